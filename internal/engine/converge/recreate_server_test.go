package converge_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestRecreateKeepsWhatTheDefinitionLacks(t *testing.T) {
	l := NewLab(t)
	l.Run("kind: Secret, name: db, " +
		"definition: {immutable: true, metadata: {labels: {app: db}}, stringData: {password: old, master: only-copy}}")
	old := l.Live("Secret", "db")
	l.ExpectChange("kind: Secret, name: db, recreate: true, definition: {stringData: {password: new}}")
	now := l.Live("Secret", "db")
	Equal(t, "a new object", now.UID() != old.UID(), true)
	Equal(t, "what stayed", []any{now.Get("data", "master"), now.Label("app"), now["immutable"]},
		[]any{old.Get("data", "master"), "db", true})
}

func TestRecreate(t *testing.T) {
	OnBothVersions(t, func(t *testing.T, l *Lab) {
		uid := l.Run(SuspendedJob, 1, 1).Get("result", "metadata", "uid")
		Contains(t, l.Fail(SuspendedJob, 1, 2)["msg"], "Failed to patch object: Job "+l.NS+"/j",
			"spec.template: field is immutable", "set recreate: true")
		// The new object must be valid before the old object is deleted.
		Contains(t, l.Fail("recreate: true, "+SuspendedJob, -1, 2)["msg"], "the new object is not valid")
		Equal(t, "uid", l.Live("Job", "j").UID(), uid)
		r := l.ExpectChange("recreate: true, "+SuspendedJob, 1, 2)
		Contains(t, r.Get("diff", "prepared"), "deleted and created again")
		Lacks(t, l.Live("Job", "j").UID(), uid.(string))

		const statefulSet = `recreate: true, apply: true, kind: StatefulSet, name: s, ` +
			`definition: {spec: {serviceName: %s, replicas: %d, selector: {matchLabels: {a: b}}, ` +
			`template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: "lab.test/a:1"}]}}}}`
		uid = l.Run(statefulSet, "one", 0).Get("result", "metadata", "uid")
		l.Fail(statefulSet, "one", -1) // Invalid, not immutable.
		Equal(t, "uid", l.Live("StatefulSet", "s").UID(), uid)
		l.ExpectChange(statefulSet, "two", 0)

		// The error quotes a label whose value is "field is immutable". That is no reason to recreate the object.
		l.Run("kind: ConfigMap, name: a")
		Lacks(t, l.Fail(`recreate: true, kind: ConfigMap, name: a, definition: {metadata: {labels: {a: "field is immutable"}}}`)["msg"],
			"set recreate")

		const claim = "recreate: true, kind: PersistentVolumeClaim, name: c, " +
			"definition: {spec: {accessModes: [%s], resources: {requests: {storage: 1Gi}}}}"
		l.Run(claim, "ReadWriteOnce")
		Contains(t, l.Fail(claim, "ReadWriteMany")["msg"], "is never recreated")
		Equal(t, "the claim is terminating", l.Live("PersistentVolumeClaim", "c").IsTerminating(), false)
	})
}
