package k8s

import (
	"fmt"
	"net/http"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// The first run is paused at each of its requests in turn, while a second run goes from start to end.
func TestTwoRunsOfOneSet(t *testing.T) {
	version := func(value, secrets string) string {
		return "apply: true, " + set("s", secrets, "{kind: ConfigMap, metadata: {name: one}, data: {k: "+value+"}}",
			"{kind: ConfigMap, metadata: {name: two}, data: {k: "+value+"}}")
	}
	first, second := version("first", "kept a"), version("second", "kept b")
	for name, rival := range map[string]string{"that differ": second, "that agree": first} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			for step := 0; ; step++ {
				l.ns = l.Namespace(t)
				l.run(version("old", "kept old"))
				var theirs object.Object
				hold, struck := FaultAt(step, func(*http.Request) bool { return true }, Meanwhile(func() {
					theirs = l.Engine.Try(t, "k8s", l.args(rival, nil))
				}))
				held := l.Engine
				held.Kubeconfig = l.Proxy(t, hold).Kubeconfig
				ours := held.Try(t, "k8s", l.args(first, nil))
				if !struck() {
					Equal(t, "there were steps", step > 8, true)
					return
				}
				Equal(t, "the run that was not held failed", theirs["msg"], nil)
				if ours.Bool("failed") {
					Equal(t, fmt.Sprintf("step %d failed beside a run that agrees: %s", step, ours["msg"]), rival == first, false)
					Contains(t, ours["msg"], "another run changed the set s")
				} else if l.check(first).Bool("changed") && l.check(rival).Bool("changed") {
					t.Errorf("step %d: both runs succeeded, and the objects are a mix: %v", step, l.names("Secret"))
				}
				l.run(version("last", "kept"))
				Equal(t, fmt.Sprintf("step %d: what a later run leaves", step), l.names("Secret"), []string{"kept"})
			}
		})
	}
}

func TestPruningKeepsWhatWouldCascadeToAKeptObject(t *testing.T) {
	l := newLab(t)
	const claim = "{kind: PersistentVolumeClaim, metadata: {name: data, namespace: NS-team}, " +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	l.run(set("s", "kept", "{kind: Namespace, metadata: {name: NS-team}}", claim))
	result := l.expectNoChange(set("s", "kept") + ", prune_kinds: [Namespace]")
	Contains(t, result["warnings"], "Namespace "+l.ns+"-team has left the set s but was not pruned",
		"PersistentVolumeClaim "+l.ns+"-team/data")
	Equal(t, "pruned with both kinds",
		len(l.expectChange(set("s", "kept")+", prune_kinds: [Namespace, PersistentVolumeClaim]").List("pruned")), 2)
}

func TestPruningKeepsTheOwnerOfAClaim(t *testing.T) {
	l := newLab(t)
	l.run(set("s", "kept owner"))
	l.run(
		`kind: PersistentVolumeClaim, name: data, definition: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}},
  metadata: {ownerReferences: [{apiVersion: v1, kind: Secret, name: owner, uid: %s}]}}`, l.get("Secret", "owner").UID())
	Contains(t, l.expectNoChange(set("s", "kept"))["warnings"], "PersistentVolumeClaim "+l.ns+"/data would go with it")
	Equal(t, "pruned when claims may go", len(l.expectChange(set("s", "kept")+", prune_kinds: [PersistentVolumeClaim]").List("pruned")), 1)
}

func TestPruningKeepsWhatHelmHasAdopted(t *testing.T) {
	l, chart := newLab(t), t.TempDir()
	l.run("apply: true, " + set("s", "kept moved"))
	WriteFile(t, chart, "Chart.yaml", "{apiVersion: v2, name: demo, version: 0.1.0}")
	WriteFile(t, chart, "templates/all.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: moved}}")
	Engine{Binary: "hawser-helm", Kubeconfig: l.Kubeconfig}.Run(t, "helm",
		"{name: web, namespace: %s, chart_ref: %q, take_ownership: true}", l.ns, chart)
	Contains(t, l.expectNoChange("apply: true, " + set("s", "kept"))["warnings"], "the Helm release "+l.ns+"/web owns it")
	Contains(t, l.names("Secret"), "moved")
}

func TestManifestsJoinedWithoutASeparator(t *testing.T) {
	l := newLab(t)
	l.run(set("s", "a b"))
	const joined = `definition: "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\napiVersion: v1\nkind: Secret\nmetadata: {name: b}"`
	Contains(t, l.run(joined)["warnings"], `without a line of \"---\"`)
	Contains(t, l.fail("prune: true, set_name: s, " + joined)["msg"], `without a line of "---"`, "nothing was written")
	Equal(t, "left", l.names("Secret"), []string{"a", "b"})
}
