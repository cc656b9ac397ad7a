package remote

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestARunOnManagedHostsIsRecordedAndKeepsItsLock(t *testing.T) {
	onBothVersions(t, func(t *testing.T, tools string) {
		s := newSite(t, tools)
		home := s.NewNamespace(t)
		s.ansible.Dir = t.TempDir()
		// The task that waits is not Hawser's, so only a process that lasts as long as the run can renew the lock.
		testenv.WriteFile(t, s.ansible.Dir, "site.yml", fmt.Sprintf(`
- hosts: box1:box2
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {kind: ConfigMap, namespace: "{{ ns }}", name: "{{ inventory_hostname }}", definition: {data: {k: "{{ k }}"}}}
    - shell: |
        renewed() { env %s -n %s get lease site -o jsonpath={.spec.renewTime}; }
        first=$(renewed); for i in $(seq 20); do sleep 2; [ "$(renewed)" = "$first" ] || exit 0; done; exit 1
      when: k == "first"
      run_once: true
    - fail:
      when: k == "bad" and not ansible_check_mode
`, testenv.KubectlPath(t), home))
		hawser := func(code int, words string) string {
			t.Helper()
			args := strings.Fields("playbook " + strings.ReplaceAll(words, "HISTORY", home+"/site"))
			if args[1] == "apply" {
				args = append(args, s.ansible.Args...)
			}
			command := s.ansible.HawserCommand(t, args...)
			printed, _ := command.CombinedOutput()
			if command.ProcessState.ExitCode() != code {
				t.Fatalf("%s exited with %d:\n%s", words, command.ProcessState.ExitCode(), printed)
			}
			return string(printed)
		}
		expect := func(value string) {
			t.Helper()
			testenv.Equal(t, "the values, and the lock's holder", []string{
				s.Get(t, "ConfigMap", s.ns, "box1").String("data", "k"), s.Get(t, "ConfigMap", s.ns, "box2").String("data", "k"),
				s.Get(t, "Lease", home, "site").String("spec", "holderIdentity"),
			}, []string{value, value, ""})
		}
		recording := s.ansible
		recording.Env = append([]string{"ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.plan", "HAWSER_HISTORY=" + home + "/site"}, s.ansible.Env...)
		testenv.Contains(t, recording.RunPlaybook(t, s.ansible.Dir+"/site.yml", "-e", "k=first"), "This is run 1")
		expect("first")
		testenv.Contains(t, hawser(0, "apply site.yml --yes --history HISTORY -- -e k=second"), "This is run 2")
		expect("second")

		const failing = "apply site.yml --yes --history HISTORY --undo-on-failure -- -e k=bad"
		testenv.Contains(t, hawser(2, failing), "make that cluster the current context", "Nothing was written.")
		s.ansible.Kubeconfig = s.Kubeconfig
		testenv.Contains(t, hawser(2, failing), "The undo of run 3 is done.")
		expect("second")
		testenv.Contains(t, hawser(0, "history HISTORY"), "succeeded  2 created", "succeeded  2 updated", "failed     2 updated")
		hawser(0, "undo HISTORY 2 --yes")
		expect("first")
	})
}

func TestAsyncTasksAreRecorded(t *testing.T) {
	onBothVersions(t, func(t *testing.T, tools string) {
		s := newSite(t, tools)
		home := s.NewNamespace(t)
		s.ansible.Kubeconfig = s.Kubeconfig
		s.ansible.Env = append(s.ansible.Env, "ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.plan", "HAWSER_HISTORY="+home+"/site")
		for _, host := range []string{"localhost", "box"} {
			printed := s.play(t, host, `
- vars: {ansible_async_dir: "{{ tmp }}/async"}
  block:
  - {k8s: {kind: ConfigMap, namespace: "{{ ns }}", name: "{{ inventory_hostname }}"}, async: 300, poll: 0, register: job}
  - {async_status: {jid: "{{ job.ansible_job_id }}"}, register: awaited, until: awaited.finished, retries: 200, delay: 1}`)
			testenv.Contains(t, printed, "This is run")
			testenv.Equal(t, "the lock's holder", s.Get(t, "Lease", home, "site").String("spec", "holderIdentity"), "")
		}
		printed, err := s.ansible.HawserCommand(t, "playbook", "undo", home+"/site", "1", "--yes").CombinedOutput()
		testenv.Must(t, err)
		testenv.Contains(t, string(printed), "The undo of runs 1 to 2 is done. 2 deleted.")
	})
}
