package playbooks

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/sandbox"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// Each module and command is given a planted secret three times: when it succeeds, when it fails by itself, and when it
// fails on a server whose error quotes the whole request. The secret must not appear in any output that did not ask for
// it.
func TestPlantedSecretsAreNotPrinted(t *testing.T) {
	t.Parallel()
	const planted = "PLANTED-hunter2-0123456789"
	c := SharedCluster(t, Newest)
	dir := t.TempDir()
	secret := "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: " + planted + "}}"
	inURL := "{apiVersion: v1, kind: Secret, metadata: {name: url}, stringData: {url: 'pg://app:" + planted + "@db'}}"
	copied := "{apiVersion: v1, kind: ConfigMap, metadata: {name: copy}, data: {args: '--password=" + planted + "'}}"
	manifests := WriteFile(t, dir, "all.yaml", copied+"\n---\n"+inURL)
	misspelt := WriteFile(t, dir, "misspelt.yaml", strings.Replace(secret, "stringData", "stringdata", 1))
	broken := WriteFile(t, dir, "broken.yaml", strings.Replace(secret, planted, "*"+planted, 1))
	WriteFile(t, dir, "chart/Chart.yaml", "{apiVersion: v2, name: demo, version: 0.1.0}")
	WriteFile(t, dir, "chart/templates/NOTES.txt", "Log in with {{ .Values.dsn }}")
	WriteFile(t, dir, "chart/templates/all.yaml",
		"apiVersion: v1\nkind: Secret\nmetadata: {name: chart}\nstringData:\n  dsn: {{ .Values.dsn }}\n---\n"+
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: chart}, "+
			"data: {copy: '{{ .Values.dsn }}', encoded: '{{ .Values.dsn | b64enc }}'}}")
	chart := filepath.Join(dir, "chart")

	tasks := [][2]string{
		{"k8s", "definition: " + secret},
		{"k8s", "apply: true, src: " + manifests},
		{"k8s", "apply: true, server_side_apply: {field_manager: m, force_conflicts: true}, prune: true, set_name: s, src: " + manifests},
		{
			"k8s", "force: true, continue_on_error: true, definition: [" +
				strings.Replace(secret, "name: db", "name: db, labels: {a: b}", 1) + ", " + copied + "]",
		},
		{"k8s", "src: " + misspelt},
		{"k8s", "src: " + broken},
		{"k8s", "wait: true, wait_timeout: 0, wait_condition: {type: Never}, definition: [" + secret + ", " + inURL + "]"},
		{"k8s_info", "kind: Secret, name: db, wait: true, wait_timeout: 0, wait_condition: {type: Never}"},
		{"k8s_json_patch", "kind: Secret, name: db, patch: [{op: add, path: /stringData, value: {more: " + planted + "-2}}]"},
		{"k8s_json_patch", "kind: Secret, name: db, patch: [{op: test, path: /data/password, value: x}]"},
		{
			"k8s_json_patch", "kind: Secret, name: db, patch: [{op: add, path: /metadata/labels, value: {c: d}}], " +
				"wait: true, wait_timeout: 0, wait_condition: {type: Never}",
		},
		{"k8s_scale", "replicas: 1, definition: " + secret},
		{"k8s_service", "name: s, definition: " + secret},
		{"helm", "name: app, chart_ref: " + chart + ", values: {dsn: " + planted + "}"},
		{"helm", "name: app, chart_ref: " + chart + ", values: {dsn: '*" + planted + "'}"},
		{"helm", "name: app, chart_ref: " + chart + ", set_values: [{value: dsn=" + planted + "-2}]"},
		{"helm", "name: app, state: absent"},
		{"k8s", "state: absent, definition: " + secret},
	}
	// These modules read no Secret, so their planted value is a credential.
	others := [][2]string{
		{"k8s_cluster_info", "kinds: [Pod]"},
		{"k8s_taint", "name: none, taints: [{key: k, effect: NoSchedule}]"}, {"k8s_drain", "name: none"},
		{"k8s_rollback", "namespace: n, kind: Deployment, name: none"},
		{"k8s_restart", "namespace: n, name: none"}, {"k8s_log", "namespace: n, name: none"},
		{"k8s_exec", "namespace: n, pod: none, command: id"},
		{"k8s_cp", "namespace: n, pod: none, remote_path: /a, content: b"}, {"helm_info", "namespace: n, name: app"},
	}
	commands := []string{
		"diff -f " + manifests, "diff -o json -f " + manifests,
		"diff -o markdown -f " + misspelt, "diff -f " + broken, "apply -y -f " + manifests,
		"apply -y --validate strict -f " + misspelt, "delete -y -f " + manifests,
		"helm diff app " + chart + " --set dsn=" + planted, "helm diff app " + chart + " --set dsn=*" + planted,
	}

	quote := func(r *http.Request) string {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		return string(body[:min(len(body), 4000)]) + " " + r.Header.Get("Authorization")
	}
	refuse := func(picks func(*http.Request) bool) ProxyHandler {
		return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if !picks(r) {
				next.ServeHTTP(w, r)
				return
			}
			w.WriteHeader(http.StatusForbidden)
			_, _ = io.WriteString(w, JSON(map[string]any{"kind": "Status", "code": 403, "message": "denied: " + quote(r)}))
		}
	}
	isRecord := func(r *http.Request) bool { return strings.Contains(r.URL.Path+quote(r), "sh.helm.release") }
	for name, intercept := range map[string]ProxyHandler{
		"an honest server":     nil,
		"a refusal of a write": refuse(func(r *http.Request) bool { return r.Method != http.MethodGet && !isRecord(r) }),
		"a refusal of all":     refuse(func(*http.Request) bool { return true }),
		"an admission warning": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if !isRecord(r) {
				w.Header().Add("Warning", "299 - "+strconv.Quote("weak: "+quote(r)))
			}
			next.ServeHTTP(w, r)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns, proxy := c.NewNamespace(t), c.StartProxy(t, intercept)
			hidden := []string{"PLANTED", base64.StdEncoding.EncodeToString([]byte("PLANTED-h")), c.Token}
			for _, check := range []bool{true, false} {
				for i, task := range slices.Concat(tasks, others) {
					engine := ModuleRunner{Kubeconfig: proxy.Kubeconfig, Check: check, Diff: true}
					if strings.HasPrefix(task[0], "helm") || task[0] == "k8s_drain" {
						engine.Binary = "hawser-helm"
					}
					if i < len(tasks) {
						task[1] += ", namespace: " + ns
					}
					result := engine.RunAllowingFailure(t, task[0], "{"+task[1]+"}")
					Lacks(t, result["msg"], "nsupported parameter", "missing required")
					if !result.Bool("failed") { // A successful task may return these unmasked.
						for _, one := range result.MapsAt("result", "results") {
							delete(one, "result")
						}
						if delete(result, "status"); result.Get("result", "results") == nil {
							delete(result, "result")
						}
					}
					Lacks(t, []any{task[0], i, result}, hidden...)
				}
			}
			for _, line := range commands {
				command := exec.Command(HawserBinary(t), append(strings.Fields(line), "-n", ns)...)
				command.Env = append(sandbox.IsolatedEnviron(), "KUBECONFIG="+proxy.Kubeconfig, "HOME="+t.TempDir())
				printed, _ := command.CombinedOutput() // Many of them fail.
				Equal(t, line+" printed something", len(printed) > 0, true)
				Lacks(t, string(printed), hidden...)
			}
		})
	}
}
