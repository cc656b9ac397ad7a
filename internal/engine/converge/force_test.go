package converge_test

import (
	"encoding/base64"
	"os"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestForceKeepsAnInjectedCABundle(t *testing.T) {
	l := NewLab(t)
	const webhook = `force: true, kind: ValidatingWebhookConfiguration, name: NS, definition: {webhooks: [{name: a.example.com, ` +
		`sideEffects: None, admissionReviewVersions: [v1], timeoutSeconds: %d, clientConfig: {url: "https://127.0.0.1:1/"}}]}`
	l.ExpectChange(webhook, 1)
	certificate, _ := os.ReadFile(l.CAFile)
	bundle := base64.StdEncoding.EncodeToString(certificate)
	l.Run("kind: ValidatingWebhookConfiguration, name: NS, "+
		"definition: {webhooks: [{name: a.example.com, clientConfig: {caBundle: %s}}]}", bundle)
	Contains(t, l.ExpectChange(webhook, 2).Get("result", "webhooks"), bundle)
}

func TestForceKeepsFinalizersAndOwnersUnlessNamed(t *testing.T) {
	l := NewLab(t)
	owner := l.Run("kind: ConfigMap, name: owner").String("result", "metadata", "uid")
	l.Run("kind: ConfigMap, name: a, definition: {data: {a: x}, "+
		"metadata: {finalizers: [example.com/f], ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: %q}]}}", owner)
	Contains(t, l.ExpectChange("force: true, kind: ConfigMap, name: a, hidden_fields: [metadata.managedFields]")["result"],
		"example.com/f", owner)
	Lacks(t, l.ExpectChange("force: true, kind: ConfigMap, name: a, " +
		"definition: {metadata: {finalizers: [], ownerReferences: null}}")["result"], "example.com/f", owner)
}

func TestResourceVersionIsAPrecondition(t *testing.T) {
	for name, mode := range Modes {
		t.Run(name, func(t *testing.T) {
			l := NewLab(t)
			proxy := l.Proxy(t, nil)
			l.Engine.Kubeconfig = proxy.Kubeconfig
			args := mode + `, kind: ConfigMap, name: a, definition: {metadata: {resourceVersion: %q}, data: {a: %s}}`
			version := l.Run(args, "1", "one").String("result", "metadata", "resourceVersion")
			l.Run(args, version, "two")
			proxy.Take()
			r := l.Fail(args, version, "three")
			Equal(t, "reason and requests", []any{r["reason"], len(proxy.Take())}, []any{"Conflict", 2})
			Contains(t, r["msg"], "is a precondition")
		})
	}
}
