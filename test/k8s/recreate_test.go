package k8s

import (
	"net/http"
	"os/exec"
	"syscall"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestRecreateDeletesNoData(t *testing.T) {
	l := newLab(t)
	l.SkipWithoutControllers(t)
	const database = `apply: true, recreate: true, definition: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db},
  spec: {serviceName: %s,
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, selector: {matchLabels: {app: %s}},
  template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: c, image: "lab.test/c:1"}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`
	ownedBy := func(owner object.Object) func() bool {
		return func() bool { return l.LiveObject("PersistentVolumeClaim", "data-db-0").IsOwnedBy(owner.UID()) }
	}
	l.Run(database, "one", "db")
	Eventually(t, "the claim's owner", ownedBy(l.LiveObject("StatefulSet", "db")))
	claim := l.LiveObject("PersistentVolumeClaim", "data-db-0")

	Contains(t, l.RunExpectingFailure(database, "two", "other")["msg"], "its claims would go with it", "whenDeleted to Retain")
	l.ExpectChange(database, "two", "db")
	Eventually(t, "the claim's new owner", ownedBy(l.LiveObject("StatefulSet", "db")))
	now := l.LiveObject("PersistentVolumeClaim", "data-db-0")
	Equal(t, "the claim", []any{now.UID(), now.IsTerminating()}, []any{claim.UID(), false})

	l.Run("kind: ConfigMap, name: owner, definition: {immutable: true, data: {k: one}}")
	l.Run("kind: Secret, name: dependant, "+
		"definition: {metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: %s}]}}",
		l.LiveObject("ConfigMap", "owner").UID())
	l.ExpectChange("kind: ConfigMap, name: owner, recreate: true, definition: {data: {k: two}}")
	Equal(t, "the dependant", []any{l.LiveNames("Secret"), l.LiveObject("Secret", "dependant").Get("metadata", "ownerReferences")},
		[]any{[]string{"dependant"}, nil})
}

func TestARecreationIsFinishedOnceItHasBegun(t *testing.T) {
	l := newLab(t)
	const args = "kind: ConfigMap, name: c, recreate: true, definition: {immutable: true, data: {k: %s}}"
	l.Run(args, "one")
	var command *exec.Cmd
	isDelete := func(r *http.Request) bool { return r.Method == http.MethodDelete }
	interrupt, _ := FaultAtNthRequest(0, isDelete, BeforeRequest(func() { Must(t, command.Process.Signal(syscall.SIGTERM)) }))
	engine := l.Engine
	engine.Kubeconfig = l.StartProxy(t, interrupt).Kubeconfig
	command = engine.Command(t, "k8s", l.ArgsInNamespace(args, []any{"two"}))
	output, err := command.Output()
	Must(t, err)
	Contains(t, string(output), "interrupted", "deleted and created again")
	Equal(t, "after a signal", l.LiveObject("ConfigMap", "c").Get("data", "k"), "two")

	isCreate := func(r *http.Request) bool { return IsWrite(r) && r.Method == http.MethodPost }
	forbid, _ := FaultAtNthRequest(0, isCreate,
		func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { RespondWithStatus(w, 403, "Forbidden") })
	l.Engine.Kubeconfig = l.StartProxy(t, forbid).Kubeconfig
	failed := l.RunExpectingFailure(args, "three")
	Contains(t, failed["msg"], "it was deleted to be recreated and is gone")
	Equal(t, "the account", []any{failed["changed"], failed.Get("diff", "after_header")}, []any{true, "ConfigMap " + l.NS + "/c (deleted)"})
}
