// Package crds compares the CRDs in a chart's crds/ with the cluster's, and upgrades them, which Helm never does.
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

// CRD is a document in crds/, and the CRD that the cluster has, or nil.
type CRD struct {
	Wanted revision.Document
	Live   object.Object
}

// Stale returns the CRDs among the documents of crds/ that the cluster lacks, or has in another form.
func Stale(ctx context.Context, s *store.Store, documents []revision.Document) ([]CRD, error) {
	served := object.MustBuiltin("CustomResourceDefinition")
	seen := map[string]bool{}
	documents = slices.DeleteFunc(slices.Clone(documents), func(d revision.Document) bool { // As in Helm, the first of a name counts.
		repeated := seen[d.Name()]
		seen[d.Name()] = true
		return repeated || d.Name() == "" || d.Kind() != served.Kind || d.APIVersion() != served.APIVersion
	})
	all, err := parallel.Map(documents, concurrentReads, func(d revision.Document) (CRD, error) {
		live, err := s.Get(ctx, served, "", d.Name())
		return CRD{d, live}, err
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(crd CRD) bool { return crd.Live != nil && !differs(crd.Live, crd.Wanted.Object) }), nil
}

// differs compares the specs here, since the user may lack the right to a dry run. The server
// adds defaults outside the versions, and drops empty values inside them.
func differs(live, wanted object.Object) bool {
	was, is := object.Object(live.Map("spec")), object.Object(wanted.Map("spec"))
	return slices.ContainsFunc(object.Differences(was, is), func(path object.Path) bool {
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
