package pods

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// secretTasks has each module with arguments that succeed and arguments that fail.
var secretTasks = [][3]string{
	{
		"k8s_json_patch",
		`kind: Secret, name: s, hidden_fields: [data.old], patch: [{op: add, path: /stringData, value: {new: "{{ value }}"}}]`,
		`kind: Secret, name: s, patch: [{op: add, path: /data/new, value: ["{{ value }}"]}]`,
	},
	{
		"k8s_json_patch", `kind: Secret, name: s, patch: [{op: remove, path: /data/new}, {op: remove, path: /data/old}]`,
		`kind: Secret, name: s, patch: [{op: test, path: /data/old, value: "{{ value }}"}]`,
	},
	{"k8s_scale", `kind: Deployment, name: web, replicas: 0`, `kind: Secret, name: s, replicas: 1`},
	{"k8s_restart", `name: web, wait: true`, `name: none`},
	{"k8s_rollback", `kind: Deployment, name: web`, `kind: Secret, name: s`},
	{"k8s_service", `name: web, ports: [{port: 80}]`, `name: web, ports: [{port: 0}]`},
	{"k8s_exec", `pod: p, command: wc -c, stdin: "{{ value }}"`, `pod: p, command: "no-such-program {{ value }}"`},
	{"k8s_log", `name: p`, `name: none`},
	{"k8s_cp", `pod: p, content: "{{ value }}", remote_path: /tmp/s`, `pod: p, content: "{{ value }}", remote_path: /proc/s`},
	{
		"k8s_taint", `name: "{{ ns }}", taints: [{key: a, effect: NoSchedule}]`,
		`name: "{{ ns }}", taints: [{key: "a b", effect: NoSchedule}]`,
	},
	{"k8s_drain", `name: "{{ ns }}"`, `name: "{{ ns }}", pod_selectors: ["a b c"]`},
}

func TestCredentialsAndSecretValuesStayHidden(t *testing.T) {
	t.Parallel()
	l := newFixture(t, testenv.Newest)
	l.idlePod(t, "p")
	password, value := "password-"+l.Token[:8], "value-"+l.Token[8:16]
	certificate, key, err := l.IssueCertificate("marked", "system:masters")
	testenv.Must(t, err)
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	credentials := []string{l.Token, password, strings.Split(string(key), "\n")[1], encode(string(key))[40:100]}
	l.Apply(t, l.ns, "{kind: Secret, metadata: {name: s}, stringData: {old: %s}}\n---\n"+
		"{kind: Node, metadata: {name: %s}, spec: {unschedulable: true}}\n---\n%s", value, l.ns, deployment("web", "image: "+testenv.Image))

	// The command lines are collected during a request, because the task's processes are certain to be running then.
	var requests atomic.Int64
	proxy := l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		requests.Add(1)
		commandLines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, path := range commandLines {
			line, _ := os.ReadFile(path)
			testenv.Lacks(t, string(line), credentials...)
		}
		next.ServeHTTP(w, r)
	})
	ansible, litter := l.ansible(t, testenv.Newest), t.TempDir()
	ansible.Env = append(ansible.Env, "HOME="+litter, "TMPDIR="+litter, "ANSIBLE_KEEP_REMOTE_FILES=1")
	ansible.Args = append(ansible.Args, "-vvvv", "--diff", "-e",
		"@"+testenv.WriteFile(t, ansible.Dir, "vars.json", testenv.JSON(testenv.YAML(t, `
{value: %[1]s, token: %[2]s, password: %[3]s, server: %[4]q, ca: %[5]q,
  user: &user {client-certificate-data: %[6]s, client-key-data: %[7]s, password: %[3]s, token: %[2]s},
 config: {current-context: c, clusters: [{name: c, cluster: {server: %[4]q, certificate-authority: %[5]q}}],
   users: [{name: u, user: *user}], contexts: [{name: c, context: {cluster: c, user: u}}]}}`,
			value, l.Token, password, proxy.URL, l.CAFile, encode(string(certificate)), encode(string(key))))))

	var tasks strings.Builder
	for _, task := range secretTasks {
		namespace := `namespace: "{{ ns }}", `
		if task[0] == "k8s_taint" || task[0] == "k8s_drain" {
			namespace = ""
		}
		fmt.Fprintf(&tasks, "- %s: {%s%s, kubeconfig: \"{{ config }}\"}\n", task[0], namespace, task[1])
		fmt.Fprintf(&tasks,
			"- %s: {%s%s, host: \"{{ server }}\", ca_cert: \"{{ ca }}\", api_key: \"{{ token }}\", password: \"{{ password }}\"}\n",
			task[0], namespace, task[2])
	}
	r, output := ansible.RunTasks(t, tasks.String()+`- kubeconfig: {path: "{{ playbook_dir }}/config",
    users: [{name: u, user: "{{ user }}"}]}
- kubeconfig: {path: "{{ playbook_dir }}/config", users: [{name: u, user: {exec: "{{ password }}"}}]}
- raw: "true"
  vars: &pod {ansible_connection: kubernetes.core.kubectl, ansible_kubectl_namespace: "{{ ns }}", ansible_kubectl_pod: p,
    ansible_kubectl_config: "{{ config }}", ansible_kubectl_token: "{{ token }}", ansible_kubectl_password: "{{ password }}"}
- raw: "true"
  vars: {<<: *pod, ansible_kubectl_extra_args: "--token={{ password }}"}
  ignore_unreachable: true
`)
	for i, result := range r {
		if failed := result.Bool("failed") || result.Bool("unreachable"); failed != (i%2 == 1) {
			t.Errorf("task %d: %.500s", i, testenv.JSON(result))
		}
		testenv.Lacks(t, []any{result["diff"], result["msg"], result["warnings"]}, value, encode(value))
	}
	testenv.Contains(t, r[2]["diff"], `"old":"***"`)
	testenv.Lacks(t, output, append(credentials, value)...)
	testenv.Equal(t, "the processes were looked at", requests.Load() >= int64(len(secretTasks)), true)
	grep := exec.Command("grep", "-rlFf", "-", litter)
	grep.Stdin = strings.NewReader(strings.Join(credentials, "\n"))
	leftovers, _ := grep.Output()
	testenv.Equal(t, "files with a credential", string(leftovers), "")
}
