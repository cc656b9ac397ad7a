package converge_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestRecreateKeepsWhatTheDefinitionLacks(t *testing.T) {
	l := NewK8sFixture(t)
	l.Run("kind: Secret, name: db, " +
		"definition: {immutable: true, metadata: {labels: {app: db}}, stringData: {password: old, master: only-copy}}")
	old := l.LiveObject("Secret", "db")
	l.ExpectChange("kind: Secret, name: db, recreate: true, definition: {stringData: {password: new}}")
	now := l.LiveObject("Secret", "db")
	Equal(t, "a new object", now.UID() != old.UID(), true)
	Equal(t, "what stayed", []any{now.Get("data", "master"), now.Label("app"), now["immutable"]},
		[]any{old.Get("data", "master"), "db", true})
}

func TestRecreate(t *testing.T) {
	OnNewestAndOldestKubernetes(t, func(t *testing.T, l *K8sFixture) {
		uid := l.Run(SuspendedJobArgs, 1, 1).Get("result", "metadata", "uid")
		Contains(t, l.RunExpectingFailure(SuspendedJobArgs, 1, 2)["msg"], "Failed to patch object: Job "+l.NS+"/j",
			"spec.template: field is immutable", "set recreate: true")
		// The new object must be valid before the old object is deleted.
		Contains(t, l.RunExpectingFailure("recreate: true, "+SuspendedJobArgs, -1, 2)["msg"], "the new object is not valid")
		Equal(t, "uid", l.LiveObject("Job", "j").UID(), uid)
		r := l.ExpectChange("recreate: true, "+SuspendedJobArgs, 1, 2)
		Contains(t, r.Get("diff", "prepared"), "deleted and created again")
		Lacks(t, l.LiveObject("Job", "j").UID(), uid.(string))

		const statefulSet = `recreate: true, apply: true, kind: StatefulSet, name: s, ` +
			`definition: {spec: {serviceName: %s, replicas: %d, selector: {matchLabels: {a: b}}, ` +
			`template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: "lab.test/a:1"}]}}}}`
		uid = l.Run(statefulSet, "one", 0).Get("result", "metadata", "uid")
		l.RunExpectingFailure(statefulSet, "one", -1) // Invalid, not immutable.
		Equal(t, "uid", l.LiveObject("StatefulSet", "s").UID(), uid)
		l.ExpectChange(statefulSet, "two", 0)

		// The error quotes a label whose value is "field is immutable". That is no reason to recreate the object.
		l.Run("kind: ConfigMap, name: a")
		Lacks(t, l.RunExpectingFailure(
			`recreate: true, kind: ConfigMap, name: a, definition: {metadata: {labels: {a: "field is immutable"}}}`)["msg"],
			"set recreate")

		const claim = "recreate: true, kind: PersistentVolumeClaim, name: c, " +
			"definition: {spec: {accessModes: [%s], resources: {requests: {storage: 1Gi}}}}"
		l.Run(claim, "ReadWriteOnce")
		Contains(t, l.RunExpectingFailure(claim, "ReadWriteMany")["msg"], "is never recreated")
		Equal(t, "the claim is terminating", l.LiveObject("PersistentVolumeClaim", "c").IsTerminating(), false)
	})
}
