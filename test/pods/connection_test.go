package pods

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// ansible returns an Ansible that has no kubectl on its PATH.
func (l fixture) ansible(t *testing.T, tools string) testenv.Ansible {
	return testenv.Ansible{
		Tools: tools, Kubeconfig: l.Kubeconfig, Dir: t.TempDir(), Env: []string{"PATH=/usr/bin:/bin"}, Args: []string{"-e", "ns=" + l.ns},
	}
}

func TestConnectionPlugin(t *testing.T) {
	t.Parallel()
	for _, tools := range []string{testenv.Newest, testenv.Oldest} {
		t.Run(tools, func(t *testing.T) {
			t.Parallel()
			l := newFixture(t, tools)
			python, err := filepath.EvalSymlinks(testenv.PinnedToolPath(t, tools, "python"))
			testenv.Must(t, err)
			// The second container borrows this machine's Python.
			l.RunPod(t, l.ns, `{kind: Pod, metadata: {name: p}, spec: {
  volumes: [{name: python, hostPath: {path: %[2]q}}, {name: lib, hostPath: {path: /lib}}],
  containers: [{name: first, image: %[1]s, env: [{name: WHO, value: first}]},
    {name: python, image: %[1]s, command: [sh, -c, 'ln -s /lib/*-linux-gnu /lib64; exec sleep 9999'],
      readinessProbe: {exec: {command: [%[3]q, -V]}, periodSeconds: 1, timeoutSeconds: 30},
     volumeMounts: [{name: python, mountPath: %[2]q, readOnly: true}, {name: lib, mountPath: /lib, readOnly: true}]}]}}`,
				testenv.Image, filepath.Dir(filepath.Dir(python)), python)
			ansible := l.ansible(t, tools)
			binary := testenv.WriteFile(t, ansible.Dir, "binary", randomBytes(300_000))
			ansible.Args = append(ansible.Args, "-i", testenv.WriteFile(t, ansible.Dir, "hosts.yml", testenv.JSON(testenv.YAML(t, `all:
  vars: {ansible_connection: kubernetes.core.kubectl, ansible_kubectl_namespace: %[1]s, ansible_python_interpreter: %[2]q}
  hosts:
    localhost: {ansible_connection: local}
    p:
    full: {ansible_kubectl_pod: p, ansible_kubectl_container: python}
    unpiped: {ansible_host: p, ansible_kubectl_namespace: wrong,
      ansible_kubectl_extra_args: -n %[1]s --container=python --request-timeout 5s, ansible_pipelining: false}
    token: {ansible_host: p, ansible_kubectl_local_env_vars: {KUBECONFIG: /none},
      ansible_kubectl_server: %[3]q, ansible_kubectl_api_key: %[4]q, ansible_kubectl_verify_ssl: false}
    inline: {ansible_host: p, ansible_kubectl_context: c, ansible_kubectl_config: {clusters: [{name: c, cluster: {server: %[3]q}}],
      users: [{name: u, user: {token: %[4]q}}], contexts: [{name: c, context: {cluster: c, user: u}}]}, ansible_kubectl_ca_cert: %[5]q}
    lost: {ansible_host: p, ansible_kubectl_local_env_vars: {KUBECONFIG: /none}}
    odd: {ansible_host: p, ansible_kubectl_extra_args: --no-such-flag}
    missing:`, l.ns, python, l.Server, l.Token, l.CAFile))))
			r, _ := ansible.RunTasks(t, `
- raw: echo $WHO; echo e >&2; exit 3
  delegate_to: p
- raw: echo $WHO
  delegate_to: "{{ item }}"
  loop: [token, inline]
- copy: {src: binary, dest: "/tmp/it's there"}
  delegate_to: full
- fetch: {src: "/tmp/it's there", dest: back, flat: true}
  delegate_to: unpiped
- raw: "true"
  delegate_to: "{{ item }}"
  loop: [lost, odd, missing]
  ignore_unreachable: true
`)
			testenv.Equal(t, "raw", []any{r[0]["rc"], r[0]["stdout"], r[0]["stderr"]}, []any{3, "first\n", "e\n"})
			testenv.Equal(t, "other credentials",
				[]any{r[1].Get("results", "0", "stdout"), r[1].Get("results", "1", "stdout")}, []string{"first\n", "first\n"})
			testenv.Lacks(t, r[1:4], `"failed":true`)
			sameTrees(t, binary, filepath.Join(ansible.Dir, "back"))
			testenv.Contains(t, r[4], `"unreachable":true`, "no kubeconfig was found at /none",
				"unknown flag: --no-such-flag", "Pod "+l.ns+"/missing")
		})
	}
}

func TestCopyFindsAndDecryptsLocalFiles(t *testing.T) {
	t.Parallel()
	l := newFixture(t, testenv.Newest)
	l.idlePod(t, "p")
	ansible := l.ansible(t, testenv.Newest)
	ansible.Env = append(ansible.Env, "ANSIBLE_VAULT_PASSWORD_FILE="+testenv.WriteFile(t, ansible.Dir, "password", "sesame"))
	testenv.WriteFile(t, ansible.Dir, "files/site/index", "plain\n")
	_, err := ansible.Command(t, "ansible-vault", "encrypt", testenv.WriteFile(t, ansible.Dir, "files/key", "decrypted\n")).CombinedOutput()
	testenv.Must(t, err)
	r, _ := ansible.RunTasks(t, `
- k8s_cp: {namespace: "{{ ns }}", pod: p, local_path: key, remote_path: /tmp}
- k8s_cp: {namespace: "{{ ns }}", pod: p, local_path: site/, remote_path: /tmp}
- k8s_cp: {namespace: "{{ ns }}", pod: p, local_path: key, remote_path: /tmp/index, state: from_pod}
- k8s_exec: {namespace: "{{ ns }}", pod: p, command: cat /tmp/key /tmp/index}
`)
	testenv.Equal(t, "in the pod", r[3]["stdout_lines"], []string{"decrypted", "plain"})
	fetched, _ := os.ReadFile(filepath.Join(ansible.Dir, "key"))
	testenv.Equal(t, "beside the playbook, not over files/key", string(fetched), "plain\n")
}
