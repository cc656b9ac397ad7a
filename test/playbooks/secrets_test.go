package playbooks

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestNoCredentialOrSecretLeaks(t *testing.T) {
	onBoth(t, func(t *testing.T, c Cluster, a Ansible, ns string) {
		marked := "marked-" + ns
		_, key, err := c.IssueCertificate("nobody")
		Must(t, err)
		credentials := []string{c.Token, marked + "-password", marked + "-proxy", marked + "-token", base64.StdEncoding.EncodeToString(key)}
		values := []string{marked + "-old", marked + "-new"}
		for _, value := range values {
			values = append(values, base64.StdEncoding.EncodeToString([]byte(value)))
		}

		// The command lines are collected during a request, because the task's processes are certain to be running
		// then.
		var arguments sync.Map
		proxy := c.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
			for _, file := range files {
				line, _ := os.ReadFile(file)
				if strings.Contains(string(line), "hawser") || strings.Contains(string(line), "ansible") {
					arguments.Store(string(line), true)
				}
			}
			next.ServeHTTP(w, r)
		})
		kept := t.TempDir()
		variables := WriteFile(t, t.TempDir(), "vars.json", JSON(map[string]any{
			"token": c.Token, "marked": marked, "key": key, "server": proxy.URL, "ca": c.CAFile,
		}))
		a.Kubeconfig = "/none"
		a.Args = append(a.Args, "-vvvv", "--diff", "-e", "@"+variables)
		a.Env = []string{
			"HOME=" + kept, "TMPDIR=" + kept, "ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.report",
			"HAWSER_REPORT_PATH=" + filepath.Join(kept, "report.md"),
		}

		const secret = `kind: Secret, name: s, namespace: "{{ ns }}", host: "{{ server }}", api_key: "{{ token }}", ca_cert: "{{ ca }}", `
		const inline = `{current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}], ` +
			`clusters: [{name: a, cluster: {server: "{{ server }}", certificate-authority: "{{ ca }}"}}], users: %s}`
		var tasks strings.Builder
		for _, module := range []string{
			`k8s: {kind: Namespace, name: "{{ ns }}", `,
			`k8s_info: {kind: Namespace, name: "{{ ns }}", `, `k8s_cluster_info: {kinds: Pod, `,
		} {
			for _, auth := range []string{
				`host: "{{ server }}", api_key: "{{ token }}", ca_cert: "{{ ca }}"}`,
				`host: "{{ server }}", api_key: "{{ token }}", nonsense: x}`,
				`host: "{{ server }}", username: u, password: "{{ marked }}-password", ca_cert: "{{ ca }}"}`,
				`host: "{{ server }}", api_key: "{{ token }}", ` +
					`proxy: "http://u:{{ marked }}-proxy@127.0.0.1:1", no_proxy: "127.0.0.1", ca_cert: "{{ ca }}"}`,
				`host: "{{ server }}", ca_cert: "{{ ca }}"}` + "\n  environment: {K8S_AUTH_API_KEY: '{{ token }}'}",
				"kubeconfig: " + fmt.Sprintf(inline, `[{name: a, user: {token: "{{ token }}"}}]`) + "}",
				"kubeconfig: " + fmt.Sprintf(inline, `[{name: a, user: {token: "{{ marked }}-token"}}, {name: a, user: {}}]`) + "}",
				"kubeconfig: " + fmt.Sprintf(inline,
					`[{name: a, user: {client-key-data: "{{ key }}", client-certificate-data: eA==}}]`) + "}",
			} {
				tasks.WriteString("- " + module + auth + "\n")
			}
		}
		first := strings.Count(tasks.String(), "\n- ") + 1
		for _, args := range []string{
			`apply: true, definition: {stringData: {k: "{{ marked }}-old"}}`,
			`apply: true, definition: {stringData: {k: "{{ marked }}-new"}}`,
			`definition: {data: {k: "{{ marked }}-old"}}`,                     // not base64
			`definition: {immutable: 3, stringData: {j: "{{ marked }}-old"}}`, // The server quotes the whole object.
			`definition: {type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: "{{ marked }}-old"}}, recreate: true`,
			`apply: true, server_side_apply: {field_manager: m}, definition: {data: {k: "{{ marked }}-old"}}`,
			`definition: "stringData:\n  k: {{ marked }}-old\n bad: [{{ marked }}-new"`,
			`definition: "stringData: {k: *{{ marked }}-old}"`,
			`state: absent`,
		} {
			tasks.WriteString("- k8s: {" + secret + args + "}\n")
		}
		results, printed := a.RunTasks(t, tasks.String())

		failures := 0
		for _, result := range results[first:] {
			Lacks(t, []any{result["diff"], result["msg"], result["warnings"]}, values...)
			if result.Bool("failed") {
				failures++
			}
		}
		Equal(t, "failures, and the first result", []any{failures, results[0]["failed"]}, []any{6, false})
		Lacks(t, printed, credentials...)
		Lacks(t, results, credentials...)
		lines := 0
		arguments.Range(func(line, _ any) bool { lines++; Lacks(t, line, append(credentials, values...)...); return true })
		Equal(t, "processes were seen", lines > 0, true)
		Must(t, filepath.WalkDir(kept, func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path)
			Lacks(t, path+string(content), append(credentials, values...)...)
			return err
		}))
	})
}

func TestFiftyForksOnTwoClusters(t *testing.T) {
	t.Parallel()
	clusters := []Cluster{SharedCluster(t, Newest), SharedCluster(t, Oldest)}
	dir, ns := t.TempDir(), UniqueName(t)
	var inventory strings.Builder
	want := [2][]string{}
	for i := range 50 {
		c, host := clusters[i%2], fmt.Sprintf("h%02d", i)
		c.Apply(t, "", "{kind: Namespace, metadata: {name: %s}}", ns)
		// Each host has a user of its own, who may write its own Secret and no other.
		c.Apply(t, ns, "{kind: Secret, metadata: {name: %s}}", host)
		user := c.NewUserWithRules(t, ns, `[{apiGroups: [""], resources: [secrets], resourceNames: [`+host+`], verbs: [get, patch]}]`)
		fmt.Fprintf(&inventory, "%s config=%s minor=%d\n", host, c.KubeconfigFor(t, "", user, ns), []int{34, 24}[i%2])
		want[i%2] = append(want[i%2], host)
	}
	Ansible{Tools: Newest}.RunPlaybook(t, WriteFile(t, dir, "site.yml", `
- hosts: all
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {kubeconfig: "{{ config }}", kind: secrets, name: "{{ inventory_hostname }}",
        definition: {metadata: {labels: {by: "{{ inventory_hostname }}"}}}}
    - kubernetes.core.k8s_cluster_info: {kubeconfig: "{{ config }}"}
      register: info
      failed_when: info.version.server.kubernetes.minor | int != minor | int or ('batch/v1beta1' in info.apis) != (minor | int == 24)
`), "--forks=50", "--connection=local", "--inventory", WriteFile(t, dir, "hosts", inventory.String()))
	for i, c := range clusters {
		for _, host := range want[i] {
			Equal(t, "label", c.Get(t, "Secret", ns, host).Label("by"), host)
		}
		Equal(t, "secrets", c.ObjectNames(t, "Secret", ns), want[i])
	}
}

// /proc stands in for a read-only home, since not even root can write there.
func TestAHomeThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	c := SharedCluster(t, Newest)
	for _, home := range []string{"/proc", "/none", ""} {
		ns, temporary := c.NewNamespace(t), t.TempDir()
		results, _ := Ansible{Tools: Newest, Kubeconfig: c.Kubeconfig,
			Env: []string{"HOME=" + home, "ANSIBLE_HOME=" + temporary, "ANSIBLE_REMOTE_TEMP=" + temporary}}.RunTasks(t, `
- k8s: {kind: cm, name: a, namespace: %[1]s}
- debug: {msg: "{{ query('hawser.k8s.api_versions', 'cm') }}"}
`, ns)
		Equal(t, "with HOME="+home, []any{results[0]["changed"], results[1]["msg"]}, []any{true, []string{"v1"}})
	}
}
