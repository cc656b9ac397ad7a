package release

import (
	"fmt"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// earlierHook returns a hook as the previous revision wrote it, or nil.
func (t *Target) earlierHook(ref object.Ref, previous *Revision) object.Object {
	if previous == nil {
		return nil
	}
	earlier, _ := hooksOf(previous, false) // Helm reports a hook that cannot be read.
	i := slices.IndexFunc(earlier, func(d document) bool { return t.key(d.Object) == t.keyOf(ref) })
	if i < 0 {
		return nil
	}
	t.place(earlier[i].Object, ref.Namespace != "")
	return earlier[i].Object
}

// summarise journals a change that stands for a revision that changes no object, so that the diff still says what happens.
// next is nil for an uninstall.
func (t *Target) summarise(previous, next *Revision, reason string) error {
	describe := func(revision *Revision) object.Object {
		if revision == nil {
			return nil
		}
		return object.Object{
			"apiVersion": "helm.sh/v1", "kind": "Release", "metadata": map[string]any{"namespace": t.Namespace, "name": t.Name},
			"revision": int64(revision.Version), "chart": ChartName(revision.Chart),
		}
	}
	c := mutation.Between(describe(previous), describe(next))
	c.Notes = []string{"no object changes, but " + reason}
	return t.store.Summarise(c)
}

// ChartName returns NAME-VERSION.
func ChartName(c *chart.Chart) string { return fmt.Sprintf("%s-%s", c.Name(), c.Metadata.Version) }
