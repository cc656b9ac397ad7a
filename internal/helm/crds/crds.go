// Package crds compares the CRDs in a chart's crds/ folder with those in the cluster, and upgrades them, which Helm
// never does.
package crds

import (
	"context"
	"slices"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
	"github.com/hawser-k8s/hawser/internal/store"
)

const concurrentReads = 32

// ChartAndLiveCRD pairs a CRD from a chart's crds/ folder with the live CRD, which is nil if
// the cluster does not have it.
type ChartAndLiveCRD struct {
	Wanted revision.Document
	Live   object.Object
}

// FindOutdated returns the CRDs from crds/ that are missing from the cluster or differ from the live CRD.
func FindOutdated(ctx context.Context, s *store.Store, documents []revision.Document) ([]ChartAndLiveCRD, error) {
	served := object.MustBuiltinResource("CustomResourceDefinition")
	seen := map[string]bool{}
	// As in Helm, the first document of each name is used.
	documents = slices.DeleteFunc(slices.Clone(documents), func(d revision.Document) bool {
		repeated := seen[d.Name()]
		seen[d.Name()] = true
		return repeated || d.Name() == "" || d.Kind() != served.Kind || d.APIVersion() != served.APIVersion
	})
	all, err := parallel.Map(documents, concurrentReads, func(d revision.Document) (ChartAndLiveCRD, error) {
		live, err := s.Get(ctx, served, "", d.Name())
		return ChartAndLiveCRD{d, live}, err
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(crd ChartAndLiveCRD) bool { return crd.Live != nil && !differs(crd.Live, crd.Wanted.Object) }), nil
}

// differs compares two CRDs' specs locally, because the user may lack the right to a dry run. It allows for the server,
// which adds defaults outside spec.versions and drops empty values inside it.
func differs(live, wanted object.Object) bool {
	was, is := object.Object(live.Map("spec")), object.Object(wanted.Map("spec"))
	return slices.ContainsFunc(object.DifferingPaths(was, is), func(path object.Path) bool {
		last := path[len(path)-1]
		says := func(value any) bool {
			isName := len(path) > 1 && path[len(path)-2] == "properties"
			meaningful := isName || slices.Contains([]string{"default", "status", "additionalProperties"}, last)
			empty := slices.ContainsFunc([]any{false, "", []any{}, map[string]any{}}, func(zero any) bool {
				return object.Equal(zero, value)
			})
			return value != nil && (meaningful || !empty && (last != "priority" || value != int64(0)))
		}
		return last != "caBundle" && (says(is.Get(path...)) || path[0] == "versions" && says(was.Get(path...)))
	})
}
