// Package playbooks tests what depends on Ansible itself, on its oldest and newest release.
package playbooks

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestMain(m *testing.M) { Main(m) }

// onBoth gives a test each Ansible, with {{ ns }} set to a new namespace.
func onBoth(t *testing.T, test func(t *testing.T, c Cluster, a Ansible, ns string)) {
	t.Parallel()
	for _, tools := range []string{Newest, Oldest} {
		t.Run(tools, func(t *testing.T) {
			t.Parallel()
			c := SharedCluster(t, Newest)
			ns := c.NewNamespace(t)
			test(t, c, Ansible{Tools: tools, Kubeconfig: c.Kubeconfig, Dir: t.TempDir(), Args: []string{"-e", "ns=" + ns}}, ns)
		})
	}
}

func output(t *testing.T, a Ansible, command string, args ...string) string {
	t.Helper()
	printed, err := a.Command(t, command, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", command, args, err, printed)
	}
	return string(printed)
}

func TestEveryWayToNameAModule(t *testing.T) {
	onBoth(t, func(t *testing.T, c Cluster, a Ansible, ns string) {
		a.Kubeconfig = "/none"
		printed := a.RunPlaybook(t, WriteFile(t, a.Dir, "site.yml", `
- hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {kubeconfig: `+c.Kubeconfig+`}
    kubernetes.core.k8s: {namespace: "{{ ns }}", kind: Secret}
  tasks:
    - kubernetes.core.k8s: {name: full}
    - k8s: name=short wait=yes
    - hawser.k8s.k8s: {name: own}
    - action: kubernetes.core.k8s name=action
    - k8s_info: {kind: Secret, namespace: "{{ ns }}"}
      register: found
      failed_when: found.resources | length != 4
- hosts: localhost
  gather_facts: false
  collections: [kubernetes.core]
  module_defaults:
    group/k8s: {kubeconfig: `+c.Kubeconfig+`}
  tasks:
    - k8s_cluster_info: {kinds: Secret}
`))
		Lacks(t, printed, "WARNING")
		Equal(t, "secrets", c.ObjectNames(t, "Secret", ns), []string{"action", "full", "own", "short"})
	})
}

func TestTaskKeywords(t *testing.T) {
	onBoth(t, func(t *testing.T, c Cluster, a Ansible, ns string) {
		a.Kubeconfig = "/none"
		results, printed := a.RunTasks(t, `
- k8s: {kind: ConfigMap, name: a, namespace: "{{ ns }}", definition: {data: {day: 2026-01-02, k: hush-hush}}}
  environment: {KUBECONFIG: %[1]s}
  no_log: true
  diff: true
- k8s: {kind: ConfigMap, name: a, namespace: "{{ ns }}"}
- k8s: {kind: ConfigMap, name: b, namespace: "{{ ns }}", definition: {dtaa: {}}, kubeconfig: %[1]s}
- k8s: {kind: ConfigMap, name: b, namespace: "{{ ns }}", wait: true, wait_condition: {type: Never}, kubeconfig: %[1]s}
  timeout: 1
- kubernetes.core.k8s: {kind: ConfigMap, wait: maybe}
- kubernetes.core.k8s: {kind: ConfigMap, typo: a}
- debug: {msg: "{{ query('kubernetes.core.k8s', kind='Secret', namespace=ns, kubeconfig='%[1]s', typo='a') }}"}
`, c.Kubeconfig)
		Equal(t, "data", c.Get(t, "ConfigMap", ns, "a")["data"], map[string]any{"day": "2026-01-02", "k": "hush-hush"})
		Lacks(t, printed, "+  k: hush-hush", `"k": "hush-hush"`, "Passing `warnings`")
		Contains(t, results[1]["msg"], "no kubeconfig was found at /none")
		Contains(t, printed, "[WARNING]: ConfigMap "+ns+"/b: unknown field")
		Contains(t, printed, "[WARNING]: the k8s lookup has no option typo")
		Equal(t, "timed out", results[3]["failed"], true)
		Contains(t, results[4]["msg"], "argument 'wait' is of type str and we were unable to convert to bool")
		Contains(t, results[5]["msg"],
			"Unsupported parameters for (kubernetes.core.k8s) module: typo. Supported parameters include: api_key")
	})
}

func TestRolesAndVaults(t *testing.T) {
	onBoth(t, func(t *testing.T, c Cluster, a Ansible, ns string) {
		role := filepath.Join(a.Dir, "roles", "app")
		kubeconfig, _ := os.ReadFile(c.Kubeconfig)
		password := "--vault-password-file=" + WriteFile(t, a.Dir, "password", "open sesame")
		output(t, a, "ansible-vault", "encrypt", password,
			WriteFile(t, role, "files/kubeconfig", string(kubeconfig)),
			WriteFile(t, role, "files/one.yml", "{kind: Secret, metadata: {name: file}}"),
			WriteFile(t, role, "files/many/two.yml", "{kind: Secret, metadata: {name: folder}}"),
			WriteFile(t, role, "templates/three.j2", "\ufeff{kind: Secret, metadata: {name: {{ 'template' }} }}"))
		WriteFile(t, role, "templates/empty.j2", "{% if false %}x{% endif %}")
		WriteFile(t, role, "templates/data.j2", "{{ {'kind': 'Secret', 'metadata': {'name': 'data'}} }}")
		WriteFile(t, role, "templates/broken.j2", "{{ nobody }}")
		WriteFile(t, role, "vars/main.yml", output(t, a, "ansible-vault", "encrypt_string", password, "--name=hidden", "inline"))
		WriteFile(t, role, "tasks/main.yml", `
- kubernetes.core.k8s: {kubeconfig: kubeconfig, namespace: "{{ ns }}", src: "{{ item }}"}
  loop: [one.yml, many]
- kubernetes.core.k8s: {kubeconfig: kubeconfig, namespace: "{{ ns }}", template: "{{ item }}"}
  loop: [three.j2, empty.j2, {path: data.j2}]
- kubernetes.core.k8s: {kubeconfig: kubeconfig, namespace: "{{ ns }}", kind: Secret, name: "{{ hidden }}"}
- ansible.builtin.assert: {that: "query('kubernetes.core.k8s', kind='Secret', namespace=ns, resource_name=hidden,
    kubeconfig=role_path ~ '/files/kubeconfig') | length == 1"}
- kubernetes.core.k8s: {kubeconfig: kubeconfig, template: broken.j2}
  register: broken
  ignore_errors: true
- ansible.builtin.assert: {that: "'broken.j2' in broken.msg and 'nobody' in broken.msg"}
`)
		a.Kubeconfig = "/none"
		a.RunPlaybook(t, WriteFile(t, a.Dir, "site.yml", "- {hosts: localhost, gather_facts: false, roles: [app]}"), password)
		Equal(t, "secrets", c.ObjectNames(t, "Secret", ns), []string{"data", "file", "folder", "inline", "template"})
	})
}

func TestTextFromTheClusterIsNeverEvaluated(t *testing.T) {
	onBoth(t, func(t *testing.T, c Cluster, a Ansible, ns string) {
		const trap = "{{ 1 + 1 }}"
		c.Apply(t, ns, "{kind: ConfigMap, metadata: {name: a}, data: {k: %q}}", trap)
		WriteFile(t, a.Dir, "base/kustomization.yaml",
			"configMapGenerator: [{name: built, literals: ['k="+trap+"']}]\ngeneratorOptions: {disableNameSuffixHash: true}")
		WriteFile(t, a.Dir, "copy.j2", "{kind: ConfigMap, metadata: {name: rendered}, data: {k: {{ r0.resources[0].data.k | to_json }} }}")
		results, _ := a.RunTasks(t, `
- k8s_info: {kind: ConfigMap, name: a, namespace: "{{ ns }}"}
- k8s: {kind: ConfigMap, name: a, namespace: "{{ ns }}", definition: {data: {k: null}}}
  check_mode: true
  diff: true
- k8s: {kind: ConfigMap, name: a, namespace: "{{ ns }}", definition: {metadata: {labels: {a: "{{ r0.resources[0].data.k }}"}}}}
- ansible.builtin.set_fact:
    looked_up: "{{ lookup('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='a') }}"
    from_info: "{{ r0.resources[0].data.k }}"
    from_diff: "{{ r1.diff.before.data.k }}"
    from_error: "{{ r2.msg }}"
- k8s: {kind: ConfigMap, name: copy, namespace: "{{ ns }}", definition: {data: {a: "{{ looked_up.data.k }}",
    b: "{{ from_info }}", c: "{{ from_diff }}", d: "{{ item.data.k }}", e: "{{ from_error }}"}}}
  loop: "{{ query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='a') }}"
- k8s: {namespace: "{{ ns }}", definition: "{{ lookup('kubernetes.core.kustomize', dir=playbook_dir ~ '/base') }}"}
- k8s: {namespace: "{{ ns }}", template: copy.j2}
`)
		copied := c.Get(t, "ConfigMap", ns, "copy")
		for _, key := range []string{"a", "b", "c", "d", "e"} {
			Contains(t, copied.String("data", key), trap)
		}
		Equal(t, "built and rendered",
			[]any{results[5].Get("result", "data", "k"), results[6].Get("result", "data", "k")}, []string{trap, trap})
	})
}

func TestKustomizeOptions(t *testing.T) {
	t.Parallel()
	a, peers := Ansible{Tools: Newest, Dir: t.TempDir()}, filepath.Dir(PinnedToolPath(t, Peers, "kustomize"))
	WriteFile(t, a.Dir, "base/kustomization.yaml", "helmCharts: [{name: c, releaseName: r}]")
	WriteFile(t, a.Dir, "base/charts/c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}")
	WriteFile(t, a.Dir, "base/charts/c/values.yaml", "{}")
	WriteFile(t, a.Dir, "base/charts/c/templates/a.yaml", "apiVersion: v1\nkind: Secret\nmetadata:\n  name: inflated\n")
	WriteFile(t, a.Dir, "plain/kustomization.yaml", "configMapGenerator: [{name: plain}]")
	WriteFile(t, a.Dir, "my kustomize", "#!/bin/sh\necho \"$1 $GREETING\"")
	results, _ := a.RunTasks(t, `
- debug: {msg: "{{ lookup('kubernetes.core.kustomize', dir=playbook_dir ~ '/base', enable_helm=true, opt_dirs=['%[1]s']) }}"}
- debug: {msg: "{{ lookup('kubernetes.core.kustomize', dir=playbook_dir ~ '/base') }}"}
- debug: {msg: "{{ lookup('kubernetes.core.kustomize', dir=playbook_dir ~ '/plain', binary_path='%[1]s/kustomize') }}"}
- debug: {msg: "{{ lookup('kubernetes.core.kustomize', dir=playbook_dir ~ '/plain', binary_path='kubectl') }}"}
- debug: {msg: "{{ lookup('kubernetes.core.kustomize', binary_path=playbook_dir ~ '/my kustomize', environment='GREETING=a=b') }}"}
`, peers)
	for i, phrase := range []string{"name: inflated", "--enable-helm", "name: plain-", "name: plain-", "build a=b"} {
		Contains(t, results[i]["msg"], phrase)
	}
}

func TestEveryPluginHasDocumentation(t *testing.T) {
	onBoth(t, func(t *testing.T, _ Cluster, a Ansible, _ string) {
		for kind, pattern := range map[string]string{
			"module": "modules/*.py", "lookup": "lookup/*.py", "filter": "filter/*.yml",
			"connection": "connection/*.py", "callback": "callback/*.py",
		} {
			files, _ := filepath.Glob(filepath.Join(RepositoryRoot(), "collection/plugins", pattern))
			args := []string{"--type", kind}
			for _, file := range files {
				args = append(args, "hawser.k8s."+strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
			}
			Lacks(t, output(t, a, "ansible-doc", args...), "[WARNING]", "[ERROR]")
			docs, err := object.Decode([]byte(output(t, a, "ansible-doc", append(args, "--json")...)))
			Must(t, err)
			for _, name := range args[2:] {
				if docs.String(name, "examples") == "" || len(docs.Map(name, "doc", "options")) == 0 {
					t.Errorf("%s %s has no examples or no options", kind, name)
				}
			}
		}
		Contains(t, output(t, a, "ansible-doc", "kubernetes.core.k8s"), "take_ownership")
	})
}
