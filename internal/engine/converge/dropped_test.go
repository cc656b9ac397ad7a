package converge_test

import (
	"encoding/base64"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestAServiceAccountIsRemovedUnderBothFieldNames(t *testing.T) {
	for name, c := range map[string]struct{ mode, first, then, want string }{
		"dropped":                 {"apply: true", "serviceAccountName: a,", "", ""},
		"old name dropped":        {"apply: true", "serviceAccount: a,", "", ""},
		"old name changed":        {"state: present", "serviceAccount: a,", "serviceAccount: b,", "b"},
		"null":                    {"state: present", "serviceAccountName: a,", "serviceAccountName: null,", ""},
		"dropped on the server":   {ServerSide, "serviceAccountName: a,", "", ""},
		"null on the server":      {ServerSide, "serviceAccountName: a,", "serviceAccountName: null,", ""},
		"old name, on the server": {ServerSide, "serviceAccount: a,", "serviceAccount: b,", "b"},
	} {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			l.Run("%s, definition: %s", c.mode, DeploymentYAML("", c.first, "replicas: 0,"))
			l.ExpectChange("%s, definition: %s", c.mode, DeploymentYAML("", c.then, "replicas: 0,"))
			Equal(t, "account", l.LiveObject("Deployment", "web").String("spec", "template", "spec", "serviceAccountName"), c.want)
		})
	}
}

// defaultWithWebhook fills in a field of the namespace's objects, wherever its parent exists.
func defaultWithWebhook(l *K8sFixture, pointer, value string) {
	path := object.Path(strings.Split(pointer, "/")[1:])
	hook := l.ServeTLS(l.T, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		review, _ := object.Decode(body)
		written := object.Object(review.Map("request", "object"))
		response := map[string]any{"uid": review.Get("request", "uid"), "allowed": true}
		if written.Get(path[:len(path)-1]...) != nil && written.Get(path...) == nil {
			response["patchType"] = "JSONPatch"
			response["patch"] = []byte(JSON([]any{map[string]any{"op": "add", "path": pointer, "value": value}}))
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, JSON(map[string]any{"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}))
	}))
	authority, err := os.ReadFile(l.CAFile)
	Must(l.T, err)
	l.Run(`definition: {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: NS}, webhooks: [{
  name: defaults.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %q, caBundle: %s},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}},
  rules: [{apiGroups: ["*"], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [gadgets, deployments]}]}]}`,
		hook.URL, base64.StdEncoding.EncodeToString(authority))
	l.T.Cleanup(func() {
		l.Run("state: absent, kind: MutatingWebhookConfiguration, api_version: admissionregistration.k8s.io/v1, name: NS")
	})
}

func TestADroppedBlockGoesWithAWebhooksDefault(t *testing.T) {
	const limits = "/spec/template/spec/containers/0/resources/limits/memory"
	sized := func(more string) string { return Gadget + ", definition: {spec: {size: 1, " + more + "}}" }
	for name, c := range map[string]struct{ pointer, with, without string }{
		"custom":        {"/spec/backup/retention", sized("backup: {bucket: a}"), sized("")},
		"applied empty": {"/spec/backup/retention", sized("backup: {}"), sized("")},
		"built in": {limits,
			"definition: " + DeploymentYAML("resources: {limits: {cpu: 1}},", "", "replicas: 0,"),
			"definition: " + DeploymentYAML("", "", "replicas: 0,")},
	} {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			l.Run("definition: %s", GadgetCRD(FreeFormSchema))
			defaultWithWebhook(l, c.pointer, "37Mi")
			Eventually(t, "the webhook is called", func() bool {
				return strings.Contains(JSON(l.RunInCheckMode(c.with)["result"]), "37Mi")
			})
			Contains(t, l.Run("apply: true, "+c.with).Get("result", "spec"), "37Mi")
			Lacks(t, l.ExpectChange("apply: true, "+c.without).Get("result", "spec"), "37Mi", "backup", "limits")
		})
	}
}
