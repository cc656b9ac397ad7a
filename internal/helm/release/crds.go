package release

import (
	"context"
	"fmt"
	"slices"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
)

// chartCRD is a CRD in crds/, and the one that the cluster has, or nil.
type chartCRD struct{ wanted, live object.Object }

// attendToCRDs warns of the CRDs in crds/ that Helm would leave behind or, with UpgradeCRDs, applies them.
func (p *plan) attendToCRDs(ctx context.Context) (changed bool, err error) {
	t := p.target
	if p.spec.SkipCRDs || len(p.spec.Chart.CRDObjects()) == 0 {
		return false, nil
	}
	stale, err := p.staleCRDs(ctx)
	if !p.spec.UpgradeCRDs {
		var names []string
		for _, crd := range stale {
			names = append(names, crd.wanted.Name())
		}
		if len(names) > 0 {
			t.warn(fmt.Sprintf("%s: Helm does not upgrade crds/, and these CRDs are missing or differ from the chart's: %s; "+
				"set upgrade_crds: true to apply them", t, strings.Join(names, ", ")))
		} else if err != nil && !apierrors.IsForbidden(err) {
			t.warn(fmt.Sprintf("%s: cannot compare its CRDs with the chart's: %v", t, err))
		}
		return false, nil
	}
	writes := make([]mutation.Mutation, len(stale))
	for i := 0; i < len(stale) && err == nil; i++ {
		writes[i], err = t.crdUpgrade(ctx, stale[i])
	}
	for i := 0; i < len(writes) && err == nil; i++ {
		var entry journal.Entry
		writes[i].OfRelease = true
		entry, err = t.store.Write(ctx, writes[i])
		changed = changed || journal.Change(entry) != nil
		if err == nil {
			err = wait.Served(ctx, t.store, entry.Answer, p.spec.Timeout)
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", writes[i].Ref, err)
		}
	}
	return changed, err
}

func (p *plan) staleCRDs(ctx context.Context) ([]chartCRD, error) {
	c, values, err := p.inputs()
	if err == nil {
		err = chartutil.ProcessDependencies(c, values)
	}
	if err != nil {
		return nil, err
	}
	documents, err := crdsOf(c)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	documents = slices.DeleteFunc(documents, func(d document) bool { // As in Helm, the first of a name counts.
		repeated := seen[d.Name()]
		seen[d.Name()] = true
		return repeated || d.GroupKind() != object.CRD || d.APIVersion() != "apiextensions.k8s.io/v1"
	})
	crds, err := parallel.Map(documents, concurrency, func(d document) (chartCRD, error) {
		live, _, err := p.target.locate(ctx, d.Object)
		return chartCRD{d.Object, live}, err
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(crds, func(crd chartCRD) bool {
		if crd.live == nil {
			return p.action == Install // Helm creates it.
		}
		return !crdDiffers(crd.live, crd.wanted)
	}), nil
}

// crdDiffers compares the specs here, since the user may lack the right to a dry run. The server
// adds defaults outside the versions, and drops empty values inside them.
func crdDiffers(live, wanted object.Object) bool {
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

// crdUpgrade returns a write that the server has accepted as a dry run.
func (t *Target) crdUpgrade(ctx context.Context, crd chartCRD) (m mutation.Mutation, err error) {
	for _, stored := range crd.live.List("status", "storedVersions") {
		isStored := func(version object.Object) bool { return version["name"] == stored }
		if !slices.ContainsFunc(crd.wanted.Objects("spec", "versions"), isStored) {
			return m, fmt.Errorf("%s: the chart drops the version %v, in which objects may still be stored, so nothing was written; "+
				"migrate them, and remove it from the CRD's status.storedVersions", crd.wanted.Ref(), stored)
		}
	}
	if other := t.otherOwner(crd.live); other != "" {
		return m, fmt.Errorf("%s belongs to %s, so nothing was written; upgrade it there, and set skip_crds: true here",
			crd.wanted.Ref(), other)
	}
	body := crd.wanted.Copy()
	body.DropBookkeeping()
	delete(body, "status")
	if authority := (object.Path{"spec", "conversion", "webhook", "clientConfig", "caBundle"}); crd.live.Get(authority...) != nil {
		body.Delete(authority...) // A controller has put it there.
	}
	m = mutation.NewApply(object.MustBuiltin("CustomResourceDefinition"), crd.live, body, mutation.Options{
		FieldManager:   fieldManager,
		ForceConflicts: true,
	})
	if _, err = t.store.Try(ctx, m); err != nil {
		err = fmt.Errorf("%s: %w", m.Ref, err)
	}
	return m, err
}
