package k8s

import (
	"encoding/base64"
	"os"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const job = `kind: Job, name: j, definition: {spec: {suspend: true, backoffLimit: %d, ` +
	`template: {spec: {restartPolicy: Never, containers: [{name: a, image: "lab.test/a:%d"}]}}}}`

func TestForceKeepsWhatTheServerAssigned(t *testing.T) {
	onBoth(t, func(t *testing.T, l *lab) {
		l.NeedControllers(t)
		const service = "force: true, kind: Service, name: s, definition: {spec: {type: NodePort, selector: {a: %s}, ports: [{port: 80}]}}"
		before, after := l.expectChange(service, "one"), l.expectChange(service, "two")
		for _, field := range []string{"clusterIP", "ports"} {
			Equal(t, field, after.Get("result", "spec", field), before.Get("result", "spec", field))
		}

		l.expectChange("force: true, "+job, 1, 1)
		l.expectChange("force: true, "+job, 2, 1)

		const pod = `force: true, kind: Pod, name: p, definition: {spec: {containers: [{name: a, image: "lab.test/a:%d"}]}}`
		l.expectChange(pod, 1)
		l.expectChange(pod, 2)

		l.run("force: true, definition: %s", deployment("", "", ""))
		Eventually(t, "a revision", func() bool { return l.get("Deployment", "web").Annotation("deployment.kubernetes.io/revision") != "" })
		l.expectNoChange("force: true, definition: %s", deployment("", "", ""))

		const volume = "force: true, kind: PersistentVolume, name: NS, " +
			"definition: {spec: {storageClassName: NS, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /none}}}"
		const claim = "force: true, kind: PersistentVolumeClaim, name: c, " +
			"definition: {spec: {storageClassName: NS, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
		l.run(volume)
		l.run(claim)
		Eventually(t, "binding", func() bool { return l.get("PersistentVolumeClaim", "c").String("status", "phase") == "Bound" })
		l.expectNoChange(claim)
		l.expectNoChange(volume)
	})
}

func TestForceKeepsAnInjectedCABundle(t *testing.T) {
	l := newLab(t)
	const webhook = `force: true, kind: ValidatingWebhookConfiguration, name: NS, definition: {webhooks: [{name: a.example.com, ` +
		`sideEffects: None, admissionReviewVersions: [v1], timeoutSeconds: %d, clientConfig: {url: "https://127.0.0.1:1/"}}]}`
	l.expectChange(webhook, 1)
	certificate, _ := os.ReadFile(l.CAFile)
	bundle := base64.StdEncoding.EncodeToString(certificate)
	l.run("kind: ValidatingWebhookConfiguration, name: NS, "+
		"definition: {webhooks: [{name: a.example.com, clientConfig: {caBundle: %s}}]}", bundle)
	Contains(t, l.expectChange(webhook, 2).Get("result", "webhooks"), bundle)
}

func TestForceKeepsFinalizersAndOwnersUnlessNamed(t *testing.T) {
	l := newLab(t)
	owner := l.run("kind: ConfigMap, name: owner").String("result", "metadata", "uid")
	l.run("kind: ConfigMap, name: a, definition: {data: {a: x}, "+
		"metadata: {finalizers: [example.com/f], ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: %q}]}}", owner)
	Contains(t, l.expectChange("force: true, kind: ConfigMap, name: a, hidden_fields: [metadata.managedFields]")["result"],
		"example.com/f", owner)
	Lacks(t, l.expectChange("force: true, kind: ConfigMap, name: a, " +
		"definition: {metadata: {finalizers: [], ownerReferences: null}}")["result"], "example.com/f", owner)
}

func TestResourceVersionIsAPrecondition(t *testing.T) {
	for name, mode := range modes {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			proxy := l.Proxy(t, nil)
			l.Engine.Kubeconfig = proxy.Kubeconfig
			args := mode + `, kind: ConfigMap, name: a, definition: {metadata: {resourceVersion: %q}, data: {a: %s}}`
			version := l.run(args, "1", "one").String("result", "metadata", "resourceVersion")
			l.run(args, version, "two")
			proxy.Take()
			r := l.fail(args, version, "three")
			Equal(t, "reason and requests", []any{r["reason"], len(proxy.Take())}, []any{"Conflict", 2})
			Contains(t, r["msg"], "is a precondition")
		})
	}
}

func TestRecreate(t *testing.T) {
	onBoth(t, func(t *testing.T, l *lab) {
		uid := l.run(job, 1, 1).Get("result", "metadata", "uid")
		Contains(t, l.fail(job, 1, 2)["msg"], "Failed to patch object: Job "+l.ns+"/j",
			"spec.template: field is immutable", "set recreate: true")
		// The new object must be valid before the old object is deleted.
		Contains(t, l.fail("recreate: true, "+job, -1, 2)["msg"], "the new object is not valid")
		Equal(t, "uid", l.get("Job", "j").UID(), uid)
		r := l.expectChange("recreate: true, "+job, 1, 2)
		Contains(t, r.Get("diff", "prepared"), "deleted and created again")
		Lacks(t, l.get("Job", "j").UID(), uid.(string))

		const statefulSet = `recreate: true, apply: true, kind: StatefulSet, name: s, ` +
			`definition: {spec: {serviceName: %s, replicas: %d, selector: {matchLabels: {a: b}}, ` +
			`template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: "lab.test/a:1"}]}}}}`
		uid = l.run(statefulSet, "one", 0).Get("result", "metadata", "uid")
		l.fail(statefulSet, "one", -1) // Invalid, not immutable.
		Equal(t, "uid", l.get("StatefulSet", "s").UID(), uid)
		l.expectChange(statefulSet, "two", 0)

		// The error quotes a label whose value is "field is immutable". That is no reason to recreate the object.
		l.run("kind: ConfigMap, name: a")
		Lacks(t, l.fail(`recreate: true, kind: ConfigMap, name: a, definition: {metadata: {labels: {a: "field is immutable"}}}`)["msg"],
			"set recreate")

		const claim = "recreate: true, kind: PersistentVolumeClaim, name: c, " +
			"definition: {spec: {accessModes: [%s], resources: {requests: {storage: 1Gi}}}}"
		l.run(claim, "ReadWriteOnce")
		Contains(t, l.fail(claim, "ReadWriteMany")["msg"], "is never recreated")
		Equal(t, "the claim is terminating", l.get("PersistentVolumeClaim", "c").Terminating(), false)
	})
}
