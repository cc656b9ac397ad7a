// Package report tests what a reviewer is told, with real Ansible, a real cluster and a real browser.
package report

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestMain(m *testing.M) { Main(m) }

type site struct {
	Cluster
	ansible Ansible
	ns, dir string
}

func newSite(t *testing.T, tools string) site {
	t.Parallel()
	s := site{Cluster: SharedCluster(t, Newest), dir: t.TempDir()}
	s.ns = s.NewNamespace(t)
	s.ansible = Ansible{Tools: tools, Kubeconfig: s.Kubeconfig, Args: []string{"-e", "ns=" + s.ns}, Env: []string{
		"ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.report", "HAWSER_REPORT_PATH=" + filepath.Join(s.dir, "report.md"),
	}}
	return s
}

func (s site) playbook(t *testing.T, tasks string) string {
	return WriteFile(t, s.dir, "site.yml", "- hosts: localhost\n  gather_facts: false\n  tasks:"+strings.ReplaceAll(tasks, "\n", "\n  "))
}

func (s site) report(t *testing.T) string {
	content, err := os.ReadFile(filepath.Join(s.dir, "report.md"))
	Must(t, err)
	return string(content)
}

func TestARunThatDoesNotEndSaysSoFirst(t *testing.T) {
	t.Parallel()
	const signal = "shell: kill -%s $(cat {{ playbook_dir }}/pid); sleep 2"
	for name, c := range map[string]struct{ task, says string }{
		"failed": {"fail:", "the end (fail) on localhost: failed"},
		"unreachable": {
			"ping:\n  vars: {ansible_connection: ssh, ansible_ssh_executable: '{{ playbook_dir }}/ssh'}",
			"the end (ping) on localhost: unreachable",
		},
		"aborted":     {"debug:\n  changed_when: true\n  notify: no such handler", "the end (debug): interrupted or aborted"},
		"interrupted": {fmt.Sprintf(signal, "INT"), "the end (shell): interrupted"},
		"terminated":  {fmt.Sprintf(signal, "TERM"), "the end (shell): interrupted"},
		"killed":      {fmt.Sprintf(signal, "KILL"), "its changes are not known"},
	} {
		for _, tools := range []string{Newest, Oldest} {
			t.Run(name+" "+tools, func(t *testing.T) {
				s := newSite(t, tools)
				WriteFile(t, s.dir, "report.md", "No changes.")
				WriteFile(t, s.dir, "ssh", "#!/bin/sh\nexit 255\n")
				command := s.ansible.Command(t, "ansible-playbook", s.playbook(t, "\n- name: the end\n  "+c.task))
				command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
				Must(t, command.Start())
				WriteFile(t, s.dir, "pid", JSON(command.Process.Pid))
				Equal(t, "it fails", command.Wait() != nil, true)
				_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // A worker may be left.
				Contains(t, s.report(t), "## Kubernetes changes\n\n**The run failed to reach its end", c.says)
				Lacks(t, s.report(t), "No changes")
			})
		}
	}
}

func TestTheVerdictOfAnUpgrade(t *testing.T) {
	s := newSite(t, Newest)
	chart := func(version string) string {
		WriteFile(t, s.dir, version+"/Chart.yaml", "{apiVersion: v2, name: app, version: "+version+"}")
		WriteFile(t, s.dir, version+"/templates/all.yaml", `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {a: b} },
  template: {metadata: {labels: {a: b} }, spec: {containers: [{name: web, image: "lab.test/web:{{ .Chart.Version }}"}]} } } }
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade} } }`)
		return "\n- kubernetes.core.helm: {name: app, namespace: '{{ ns }}', chart_ref: ./" + version + "}"
	}
	s.ansible.RunPlaybook(t, s.playbook(t, chart("1.0.0")))
	s.ansible.Env = append(s.ansible.Env, "HAWSER_PREVIEW=off")
	s.ansible.RunPlaybook(t, s.playbook(t, chart("2.0.0")+`
- {name: a script, command: "true"}
- {name: not wanted, command: "true", when: false}
- kubernetes.core.k8s: {kind: ConfigMap, name: polled, namespace: '{{ ns }}', server_side_apply: {field_manager: m}}
  register: polled
  until: polled.attempts == 3
  delay: 0`), "--check")
	verdict, _, _ := strings.Cut(s.report(t), "| Task |")
	Contains(t, verdict, "2 to create, 1 to update.", "reached its end",
		"/web: lab.test/web:1.0.0 → lab.test/web:2.0.0", "/app: app-1.0.0 → app-2.0.0",
		"/migrate (pre-upgrade)", "**Skipped by check mode** (1)\n\n- a script", "is ignored without apply")

	page, _ := s.ansible.HawserCommand(t, "helm", "diff", "app", filepath.Join(s.dir, "2.0.0"), "-n", s.ns, "-o", "html").Output()
	Contains(t, string(page), "<!DOCTYPE html>", "app-1.0.0 → app-2.0.0")
	s.ansible.Env = append(s.ansible.Env, "HAWSER_REPORT_PATH="+filepath.Join(s.dir, "report.html"))
	s.ansible.RunPlaybook(t, s.playbook(t, chart("2.0.0")))
	page, _ = os.ReadFile(filepath.Join(s.dir, "report.html"))
	Contains(t, string(page), "<!DOCTYPE html>", "1 created, 1 updated.", "app-1.0.0 → app-2.0.0")
}

func TestWhatADeletionTakesWithIt(t *testing.T) {
	s := newSite(t, Newest)
	s.Apply(t, "", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: vaults.%s.example.com},
  spec: {group: %[1]s.example.com,
  scope: Namespaced, names: {kind: Vault, plural: vaults},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`, s.ns)
	vault := s.ns + ".example.com/v1"
	s.Apply(t, s.ns, "[{apiVersion: %s, kind: Vault, metadata: {name: a}}, {apiVersion: %[1]s, kind: Vault, metadata: {name: b}}]", vault)
	s.Apply(t, s.ns,
		`{kind: PersistentVolumeClaim, metadata: {name: orders, ownerReferences: [{apiVersion: %s, kind: Vault, name: a, uid: %s}]},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, vault, s.Get(t, vault+" Vault", s.ns, "a").UID())
	engine, claim := ModuleRunner{Kubeconfig: s.Kubeconfig, Check: true, Diff: true}, "takes with it PersistentVolumeClaim "+s.ns+"/orders"
	for what, want := range map[string]string{
		"kind: Namespace, name: " + s.ns: claim + ", Vault (2); among them Vault " + s.ns + "/a, Vault " + s.ns + "/b\n",
		"api_version: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: vaults." +
			s.ns + ".example.com": claim + ", Vault (2);",
		"api_version: " + vault + ", kind: Vault, name: a, namespace: " + s.ns: claim + "\n",
	} {
		Contains(t, engine.Run(t, "k8s", "{state: absent, %s}", what).String("diff", "prepared"), want)
	}
	orphaning := engine.Run(t, "k8s",
		"{state: absent, api_version: %s, kind: Vault, name: a, namespace: %s, delete_options: {propagationPolicy: Orphan}}", vault, s.ns)
	Lacks(t, orphaning, "takes with it")

	engine.Kubeconfig = s.KubeconfigFor(t, "",
		s.NewUserWithRules(t, s.ns, `[{apiGroups: [""], resources: [namespaces], verbs: [get, delete]}]`), "")
	Contains(t, engine.Run(t, "k8s", "{state: absent, kind: Namespace, name: %s}", s.ns).String("diff", "prepared"), "could not look")
}
