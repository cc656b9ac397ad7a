package readonly

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/creack/pty"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestAWriterAppliesAReadersPlanOfManifests(t *testing.T) {
	s := newSite(t)
	s.Apply(t, "", strings.ReplaceAll(widgets, "NS", s.ns))
	// The reader may read neither CRDs nor the namespace, so a Widget's defaults come from the server's OpenAPI.
	reader := s.KubeconfigFor(t, "", s.NewUserWithRules(t, s.ns, `[{apiGroups: ["*"], resources: ["*"], verbs: [get, list]}]`), s.ns)
	writer := s.KubeconfigFor(t, "", s.NewUserWithRules(t, s.ns, `[{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]`), s.ns)
	Eventually(t, "the OpenAPI", func() bool { return strings.Contains(s.Kubectl(t, "get", "--raw", "/openapi/v3"), s.ns+".example.com") })
	for i, flags := range []string{"", " --read-only"} {
		edition := string(rune('a' + i))
		WriteFile(t, s.dir, "site.yaml", strings.ReplaceAll(workload, "NAME", edition)+`---
{apiVersion: `+s.ns+`.example.com/v1, kind: Widget, metadata: {name: a}, spec: {steps: [{run: `+edition+`}]}, status: {phase: a}}`)
		const diff = "diff -f site.yaml --server-side --prune --set-name site --read-only --out site.plan"
		report, _ := s.hawser(reader, 1, diff)
		Contains(t, report, "retries: 3")
		s.hawser(reader, 2, "apply --plan site.plan"+flags)
		s.hawser(writer, 0, "apply --plan site.plan"+flags)
		Equal(t, "the workloads", s.ObjectNames(t, "apps/v1 StatefulSet", s.ns), []string{edition})
		s.hawser(reader, 0, diff)
	}
}

// rewrite registers a webhook that sets data.a in the site's ConfigMaps to what a function returns.
func (s *site) rewrite(value func() string) {
	server := s.ServeTLS(s, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review object.Object
		_ = json.NewDecoder(r.Body).Decode(&review)
		patch := []byte(`[{"op": "add", "path": "/data/a", "value": "` + value() + `"}]`)
		review["response"] = map[string]any{"uid": review.Get("request", "uid"), "allowed": true, "patchType": "JSONPatch", "patch": patch}
		_ = json.NewEncoder(w).Encode(review)
	}))
	authority, err := os.ReadFile(s.CAFile)
	Must(s, err)
	s.Apply(s, "", `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: %[1]s}, webhooks: [{
  name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %[2]q, caBundle: %[3]s},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}, objectSelector: {matchLabels: {rewritten: "true"}},
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]}]}`,
		s.ns, server.URL, JSON(authority))
}

func TestAPlanIsEnforcedWhereAWebhookProvesThePredictionWrong(t *testing.T) {
	s := newSite(t)
	var value atomic.Value
	value.Store("rewritten")
	s.rewrite(func() string { return value.Load().(string) })
	define := func(data string) {
		WriteFile(t, s.dir, "a.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {rewritten: "true"}}, data: `+data+"}")
	}
	define("{a: given}")
	Eventually(t, "the webhook", func() bool {
		report, _ := s.hawser(s.Kubeconfig, 1, "diff -n NS -f a.yaml")
		return strings.Contains(report, "a: rewritten")
	})
	s.hawser(s.Kubeconfig, 0, "apply -n NS -f a.yaml --server-side --yes")

	// A change that the server does not make is no reason to refuse the plan.
	s.hawser(s.Kubeconfig, 1, "diff -n NS -f a.yaml --server-side --read-only --out a.plan")
	s.hawser(s.Kubeconfig, 0, "apply --plan a.plan")

	// A change that the preview did not show is refused, also without a dry run before the real write.
	define("{a: rewritten}")
	value.Store("unforeseen")
	s.hawser(s.Kubeconfig, 0, "diff -n NS -f a.yaml --server-side --read-only --out a.plan")
	s.hawser(s.Kubeconfig, 2, "apply --plan a.plan")
	s.hawser(s.Kubeconfig, 2, "apply --plan a.plan --read-only")
	Equal(t, "the value", s.Get(t, "ConfigMap", s.ns, "a").String("data", "a"), "rewritten")
}

func TestOnATerminalOnlyThePreviewIsReadOnly(t *testing.T) {
	s := newSite(t)
	WriteFile(t, s.dir, "a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	proxy := s.StartProxy(t, nil)
	for _, c := range []struct{ verb, method string }{{"apply", "POST"}, {"delete", "DELETE"}} {
		command := s.ansible(proxy.Kubeconfig).HawserCommand(t, c.verb, "-n", s.ns, "-f", "a.yaml", "--read-only")
		screen, err := pty.Start(command)
		Must(t, err)
		shown, _ := bufio.NewReader(screen).ReadString('?')
		Contains(t, shown, "the preview is read-only", "Make these changes")
		Equal(t, "the writes before the answer", writesAmong(proxy.TakeRequests()), []string{})
		_, _ = screen.WriteString("y\n")
		_, _ = io.Copy(io.Discard, screen)
		Must(t, errors.Join(command.Wait(), screen.Close()))
		writes := writesAmong(proxy.TakeRequests())
		Equal(t, "the writes after it", len(writes), 1)
		Contains(t, writes, c.method)
		Lacks(t, writes, "dryRun")
	}
}
