package remote

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestTaskKeywordsOverSSH(t *testing.T) {
	onBothVersions(t, func(t *testing.T, tools string) {
		s := newSite(t, tools)
		testenv.WriteFile(t, s.sshd.Home, "it's é.yml", "{kind: ConfigMap, metadata: {name: from-the-host}}")
		testenv.Must(t, os.Symlink(s.Kubeconfig, s.sshd.Home+"/own-kubeconfig"))
		s.ansible.Dir = t.TempDir()
		testenv.WriteFile(t, s.ansible.Dir, "files/controller.yml", "{kind: ConfigMap, metadata: {name: wrong}}")
		testenv.WriteFile(t, s.ansible.Dir, "templates/t.j2", "{kind: ConfigMap, metadata: {name: rendered-{{ 1 + 1 }} }}")
		r, output := s.ansible.RunTasks(t, `
- k8s_info: {kind: Namespace, name: "{{ ns }}"}
- k8s: {src: "~/it's é.yml", kubeconfig: ~/own-kubeconfig, namespace: "{{ ns }}"}
  delegate_to: box
  environment: {KUBECONFIG: /no/such/file}
- k8s: {src: controller.yml, namespace: "{{ ns }}"}
  delegate_to: box
- k8s: {template: t.j2, namespace: "{{ ns }}"}
  delegate_to: box
- k8s: {kind: ConfigMap, name: "{{ item }}", namespace: "{{ ns }}"}
  delegate_to: box
  loop: [loop-1, loop-2]
  environment: {K8S_AUTH_HOST: %q, K8S_AUTH_API_KEY: %q, K8S_AUTH_CA_CERT: %q, KUBECONFIG: /no/such/file, PATH: /marked-path}
- k8s_json_patch: {kind: ConfigMap, name: loop-1, namespace: "{{ ns }}",
    patch: [{op: add, path: /metadata/labels, value: {quiet: not-for-the-log}}]}
  delegate_to: box
  no_log: true
- k8s: {kind: ConfigMap, generate_name: until-, namespace: "{{ ns }}"}
  delegate_to: box
  until: r6.attempts == 2
  delay: 0
- k8s_drain: {name: none}
  delegate_to: box
`, s.Server, s.Token, s.CAFile)
		testenv.Contains(t, r[0].String("msg"), "no kubeconfig was found")
		testenv.Equal(t, "the host's files", r[1].String("result", "metadata", "name"), "from-the-host")
		testenv.Contains(t, r[2].String("msg"), "Could not find or access 'controller.yml' on the host")
		testenv.Equal(t, "the controller's template", r[3].String("result", "metadata", "name"), "rendered-2")
		testenv.Equal(t, "loop, no_log and until",
			[]any{r[4]["changed"], r[4].Bool("failed"), r[5]["changed"], r[6]["attempts"]}, []any{true, false, true, 2})
		testenv.Equal(t, "the second engine", r[7]["msg"], "Node none not found.")
		testenv.Equal(t, "made", len(s.ObjectNames(t, "ConfigMap", s.ns)), 6)
		testenv.Lacks(t, output+strings.Join(s.sshCommands(t), ""), s.Token, "marked-path", "not-for-the-log")
	})
}

func TestAsync(t *testing.T) {
	onBothVersions(t, func(t *testing.T, tools string) {
		s := newSite(t, tools)
		// The job can end only after a later task has run, which proves that the play went on without waiting for it.
		output := s.play(t, "localhost:box", fmt.Sprintf(`
- vars: {ansible_async_dir: "{{ tmp }}/async", hidden: {K8S_AUTH_HOST: %q, K8S_AUTH_API_KEY: %q, K8S_AUTH_CA_CERT: %q}}
  block:
  - k8s_info: {kind: ConfigMap, namespace: "{{ ns }}", name: "{{ inventory_hostname }}", wait: true, wait_timeout: 300}
    environment: "{{ hidden }}"
    async: 300
    poll: 0
    register: job
  - k8s: {kind: ConfigMap, namespace: "{{ ns }}", name: "{{ inventory_hostname }}"}
    environment: "{{ hidden }}"
    async: 300
    poll: 1
    register: made
  - async_status: {jid: "{{ job.ansible_job_id }}"}
    register: awaited
    until: awaited.finished
    retries: 200
    delay: 1
  - k8s_json_patch: {kind: ConfigMap, namespace: "{{ ns }}", name: none, patch: []}
    environment: "{{ hidden }}"
    async: 300
    poll: 1
    register: refused
    until: refused.attempts == 2
    delay: 0
    ignore_errors: true
  - assert:
      that:
      - made is changed and made.method == 'create'
      - awaited is not changed and awaited.resources[0].metadata.name == inventory_hostname
      - refused is failed and refused.status == 404
`, s.Server, s.Token, s.CAFile), "-vvvv")
		testenv.Lacks(t, output+strings.Join(s.sshCommands(t), ""), s.Token)
		// Ansible's wrapper removes a job's files up to five seconds after the job.
		testenv.Eventually(t, "no file to hold the token", func() bool {
			leftovers, _ := exec.Command("grep", "-rl", s.Token, s.tmp, s.sshd.Home).Output()
			return len(leftovers) == 0
		})
	})
}

func TestBecome(t *testing.T) {
	onBothVersions(t, func(t *testing.T, tools string) {
		for _, program := range []string{"/usr/bin/sudo", "/usr/bin/su", "/usr/bin/python3"} {
			if _, err := os.Stat(program); err != nil || os.Getuid() != 0 {
				testenv.SkipOrFailInCI(t, "needs root and Debian packages: apt-get install sudo python3")
			}
		}
		for name, settings := range map[string]string{
			"sudo":                    "ansible_become_flags: -H -S -n --preserve-env=TMPDIR",
			"sudo without pipelining": "ansible_become_flags: -H -S -n --preserve-env=TMPDIR, ansible_pipelining: false",
			"su":                      "ansible_become_method: su, ansible_become_flags: -s /bin/sh",
		} {
			t.Run(name, func(t *testing.T) {
				s := newSite(t, tools)
				s.ownCollection(t) // The user "nobody" cannot read this collection.
				play := fmt.Sprintf(`
- vars: {ansible_python_interpreter: /usr/bin/python3, ansible_remote_tmp: "{{ tmp }}/ansible", %s}
  become: true
  become_user: nobody
  block:
  - k8s_info: {kind: Namespace, name: "{{ ns }}", kubeconfig: %q}
    register: private
    failed_when: "'permission denied' not in private.msg"
  - k8s: {kind: ConfigMap, namespace: "{{ ns }}", name: "{{ inventory_hostname }}", host: %q, validate_certs: false}
    environment: {K8S_AUTH_API_KEY: %q}
`, settings, s.Kubeconfig, s.Server, s.Token)
				for _, host := range []string{"localhost", "box"} {
					testenv.Lacks(t, s.play(t, host, play, "-vvvv"), s.Token)
					testenv.Equal(t, "nobody's cache", engines(t, s.tmp+"/hawser-65534"), oneEngine)
					testenv.Must(t, os.RemoveAll(s.tmp+"/hawser-65534"))
				}
				testenv.Equal(t, "made", s.ObjectNames(t, "ConfigMap", s.ns), []string{"box", "localhost"})
			})
		}
	})
}
