package release

import (
	"context"
	"fmt"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/change"
	"github.com/hawser-k8s/hawser/internal/object"
)

// step is what happens to one object, before masking. The zero step is nothing.
type step struct {
	before, after object.Object
	note          string // a step with a note shows even if the object stays the same
	predicted     bool
}

// changes is the one way from steps to what users see, for a preview and a real run alike.
func (t *Target) changes(steps []step) []change.Change {
	var changes []change.Change
	for _, s := range steps {
		t.secrets.learn(s.before, s.after)
		if s.before == nil && s.after == nil || s.note == "" && !change.Differs(s.before, s.after) {
			continue
		}
		c := change.View{ShowSecrets: t.ShowSecrets}.Change(s.before, s.after)
		if c.Predicted = s.predicted; s.note != "" {
			c.Notes = append(c.Notes, s.note)
		}
		changes = append(changes, c)
	}
	if !t.ShowSecrets {
		t.secrets.mask(changes)
	}
	return changes
}

// hookStep describes the run of a hook. One that is left from an earlier run is compared as the
// previous revision wrote it, since a Job that has run is full of the server's own fields.
func (t *Target) hookStep(ctx context.Context, hook object.Object, previous *Revision) step {
	hook = hook.Copy()
	s := step{after: hook, note: "runs as a " + hook.Annotation(helm.HookAnnotation) + " hook"}
	if strings.Contains(hook.Annotation(helm.HookDeleteAnnotation), string(helm.HookSucceeded)) {
		s.note += ", and is deleted when it has succeeded"
	}
	live, resource, _ := t.locate(ctx, hook) // Helm meets the same fault if it matters.
	if s.before = live; live != nil && previous != nil {
		earlier, _ := hooksOf(previous, false)
		if i := slices.IndexFunc(earlier, func(d document) bool { return t.key(d.Object) == t.key(hook) }); i >= 0 {
			s.before = earlier[i].Object
			t.place(s.before, resource.Namespaced)
		}
	}
	return s
}

// ownChange stands for a revision that changes no object, so that the diff still says what happens.
// A revision of 0 is an uninstall.
func (t *Target) ownChange(previous *Revision, revision int, c *chart.Chart, reason string) []change.Change {
	describe := func(revision int, c *chart.Chart) object.Object {
		return object.Object{
			"apiVersion": "helm.sh/v1", "kind": "Release", "metadata": map[string]any{"namespace": t.Namespace, "name": t.Name},
			"revision": int64(revision), "chart": ChartName(c),
		}
	}
	s := step{note: "no object changes, but " + reason}
	if previous != nil {
		s.before = describe(previous.Version, previous.Chart)
	}
	if revision > 0 {
		s.after = describe(revision, c)
	}
	return t.changes([]step{s})
}

// ChartName returns NAME-VERSION.
func ChartName(c *chart.Chart) string { return fmt.Sprintf("%s-%s", c.Name(), c.Metadata.Version) }

// shown returns Helm's own words, masked unless secrets are asked for.
func (t *Target) shown(text string) string {
	if t.ShowSecrets {
		return text
	}
	return t.secrets.scrub(text)
}
