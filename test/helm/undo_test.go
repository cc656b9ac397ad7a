package helm

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// No preview shows what atomic deletes when it undoes a failure, so atomic may delete only what this run created.
func TestAtomicDeletesOnlyWhatTheRunMade(t *testing.T) {
	const refusedHook = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: Bad, annotations: {helm.sh/hook: pre-upgrade}}}\n"
	for name, c := range map[string]struct {
		installed bool
		failure   string
		left      []string
	}{
		"an install":                  {false, neverReady, []string{"adopted"}},
		"an upgrade":                  {true, neverReady, []string{"adopted", "words"}},
		"an upgrade that never began": {true, refusedHook, []string{"adopted", "words"}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newFixture(t)
			if c.installed {
				l.helm(l.chart(greeter), "")
			}
			l.Apply(t, l.ns, "{kind: ConfigMap, metadata: {name: adopted}, data: {only: copy}}")
			chart := l.chart(greeter + configMap("adopted", "") + configMap("new", "") + c.failure)
			result := l.fails(chart, "take_ownership: true, atomic: true, timeout: 1s", "due to")
			testenv.Equal(t, "objects", l.ObjectNames(t, "ConfigMap", l.ns), c.left)
			testenv.Contains(t, result["warnings"], "/adopted is not deleted, because it was there before this run")
		})
	}
}

func TestAHookSaysWhatItDeletes(t *testing.T) {
	l := newFixture(t)
	l.Apply(t, l.ns, "{kind: ConfigMap, metadata: {name: taken}, data: {only: copy}}")
	chart := l.chart(hook("name: taken", "pre-install,pre-upgrade", "before-hook-creation"))
	preview, real := l.expectChanges(chart, "", "~ConfigMap taken")
	testenv.Contains(t, entryFor(preview, "taken")["prepared"], "the existing one is deleted first")
	testenv.Contains(t, entryFor(real, "taken")["prepared"], "the existing one is deleted first")

	failed := l.refusing(http.MethodPost, "/configmaps").fails(chart, "force: true", "injected fault")
	testenv.Equal(t, "when the new one is refused", l.summary(failed), []string{"-ConfigMap taken"})
}

func TestCorrectingDriftUndoesNoUpgrade(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(greeter)
	l.helm(chart, "")
	readsObject := func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/configmaps/words") }
	upgrade, _ := testenv.FaultAtNthRequest(0, readsObject, testenv.BeforeRequest(func() { l.helm(chart, "values: {greeting: theirs}") }))
	held := l
	held.engine.Kubeconfig = l.StartProxy(t, upgrade).Kubeconfig
	held.fails(chart, "drift: correct", "got in first", "run it again")
	testenv.Equal(t, "the greeting", l.data("words")["greeting"], "theirs")
}

func TestAnObjectThatIsBeingDeletedIsNamed(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(strings.Replace(greeter, "name: words", "name: words\n  finalizers: [example.com/slow]", 1))
	l.helm(chart, "")
	l.kubectl("delete", "configmap/words", "--wait=false")
	testenv.Contains(t, l.helm(chart, "")["warnings"], "/words is being deleted")
}
