package migration

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// check writes the files of a project, and returns its findings and the files that were skipped.
func check(t *testing.T, files map[string]string) (findings []Finding, skipped []string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		WriteFile(t, ".", name, content)
	}
	findings, err := FindIncompatibleTasks(".", func(file string, err error) { skipped = append(skipped, file+": "+err.Error()) })
	Must(t, err)
	return findings, skipped
}

func TestEachRuleHasARowOnTheMigrationPage(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(RepositoryRoot(), "docs/migration.md"))
	Must(t, err)
	for _, r := range rules {
		if !strings.Contains(string(page), "\n| "+r.row+" |") {
			t.Errorf("docs/migration.md has no row %q; rename or remove its rule in rules.go", r.row)
		}
	}
}

func TestTheREADMECountsTheDifferencesThatCanStopAPlaybook(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(RepositoryRoot(), "docs/migration.md"))
	Must(t, err)
	_, section, _ := strings.Cut(string(page), "\n### Those that can stop a playbook")
	section, _, _ = strings.Cut(section, "\n### ")
	rows := strings.Count(section, "\n| ") - strings.Count(section, "\n| Where |")
	readme, err := os.ReadFile(filepath.Join(RepositoryRoot(), "README.md"))
	Must(t, err)
	if want := fmt.Sprintf(" %d [differences](docs/migration.md", rows); !strings.Contains(string(readme), want) {
		t.Errorf("README.md should say %q, since the page has that many rows", want)
	}
}

func TestRules(t *testing.T) {
	eleven := "[" + strings.Repeat("{kind: Pod}, ", 11) + "]"
	// Each key is the start of a rule's row. The first task must trigger that rule, and the similar tasks after it must
	// trigger none.
	examples := map[string][]string{
		"`wait` on a Job": {
			"k8s: {wait: true, definition: {kind: Job}}", "k8s: {wait: no, kind: Job}", "k8s: {wait: true, kind: CronJob}",
			"k8s: {wait: true, kind: Job, state: absent}", "k8s_info: {wait: true, kind: Job, wait_condition: {type: Complete}}",
			"k8s: {wait: true, definition: '{{ unknown }}'}",
			"hawser.k8s.k8s: {wait: true, kind: Job}",
			"community.okd.k8s: {wait: true, kind: Job}",
		},
		"`wait` on other": {
			"k8s: {wait: true, definition: {kind: StatefulSet, spec: {updateStrategy: {type: OnDelete}}}}",
			"k8s: {wait: true, kind: StatefulSet}",
		},
		"A wait after":       {"k8s_scale: {replicas: 0}", "k8s_scale: {replicas: 0, wait: false}", "k8s_scale: {replicas: 2}"},
		"`impersonate_user`": {"{k8s_exec: {impersonate_user: a}, check_mode: false}", "k8s_log: {impersonate_user: a}"},
		"Several":            {"k8s: {definition: " + eleven + "}", "k8s: {concurrency: 1, definition: " + eleven + "}"},
		"`label_selectors`": {
			"k8s: {label_selectors: ['a in (b)']}",
			"k8s: {label_selectors: [a=b]}",
			"k8s: {state: absent, label_selectors: ['a,b']}",
		},
		"`host`": {
			"k8s_log: {kubeconfig: a, host: 'https://b'}",
			"k8s_log: {kubeconfig: a, host: null}",
			"k8s_log: {host: 'https://b', api_key: c}",
		},
		"A definition's": {"k8s: {definition: {data: {a: null}}}", "k8s: {definition: {metadata: {creationTimestamp: null}}}"},
		"A custom kind":  {"k8s: {definition: {kind: AllowList}}", "k8s: {definition: {kind: PodList, items: []}}"},
		"`diff` of": {
			"{k8s: {definition: [{}, {}]}, register: r, when: r.diff}",
			"{k8s: {definition: [{}, {}]}, register: r, when: other.diff}",
		},
		"Secret values": {"{k8s: {kind: Secret}, register: r, when: \"r['diff']\"}", "{k8s: {kind: Secret}, register: r}"},
		"Error messages": {
			`{k8s: {}, until: ["'\"message\":' in r.msg"]}`,
			`{k8s: {}, until: ["'\"code\":404' in r.msg"]}`,
			"{k8s: {}, until: r.status == 404}",
		},
		"`validate`":       {"k8s: {validate: {fail_on_error: true}}", "k8s: {validate_certs: true}"},
		"An empty `name`,": {"k8s: {state: absent, name: '', label_selectors: [a]}", "k8s: {state: absent, label_selectors: [a]}"},
		"A `host`": {
			"k8s_info: {host: 'localhost:8001'}",
			"k8s_info: {host: 'http://localhost'}",
			"k8s_info: {host: '{{ url }}'}",
			"helm: {host: a}",
		},
		"`reuse_values`": {"helm: {reuse_values: true}", "helm: {reuse_values: true, reset_values: false}"},
		"`$NAME`":        {"helm: {set_values: [{value: a=$HOME}]}", "helm: {set_values: [{value: a=5$}]}"},
		"A values file":  {"helm: {values_files: [one.txt, two.txt]}", "helm: {values_files: [one.txt, missing]}"},
		"`command`":      {"{helm: {}, register: r, when: r.command}", "{helm: {}, register: r, when: r.commands}"},
		"Charts":         {"helm: {binary_path: /bin/helm}", "helm_info: {binary_path: /bin/helm}"},
		"`helm_plugin`": {
			"helm_plugin: {plugin_path: a.tgz}",
			"helm_plugin: {plugin_path: a.tgz, verify: false}",
			"helm_plugin: {plugin_path: a}",
		},
		"`k8s_exec`":         {"k8s_exec: {}", "{k8s_exec: {}, check_mode: false}", "{block: [k8s_exec: {}], check_mode: no}"},
		"`k8s_drain` past":   {"k8s_drain: {delete_options: {wait_timeout: 5}}", "k8s_drain: {delete_options: {wait_timeout: 0}}"},
		"`k8s_drain` in":     {"{k8s_drain: {}, check_mode: true}", "k8s_drain: {}"},
		"An empty `name` in": {"k8s_scale: {name: ''}", "k8s_scale: {name: '', label_selectors: [a]}"},
		"`k8s_cp`":           {"k8s_cp: {state: from_pod, remote_path: /a/}", "k8s_cp: {remote_path: /a/}"},
		"`k8s_service`":      {"k8s_service: {definition: {kind: Pod}}", "k8s_service: {definition: {spec: {}}}"},
		"The `kubeconfig`":   {"{kubeconfig: {}, register: r, when: r.kubeconfig}", "{kubeconfig: {}, register: r, when: r.dest}"},
	}
	Equal(t, "rules with examples", len(examples), len(rules))
	for row, tasks := range examples {
		t.Run(row, func(t *testing.T) {
			i := slices.IndexFunc(rules, func(r rule) bool { return strings.HasPrefix(r.row, row) })
			if i < 0 {
				t.Fatal("there is no such rule")
			}
			files := map[string]string{"one.txt": "---\na: 1\n---\n", "two.txt": "a: 1\n---\nb: 2"}
			for n, task := range tasks {
				files[fmt.Sprint(n, ".yml")] = "- " + task
			}
			findings, skipped := check(t, files)
			Equal(t, "skipped", len(skipped), 0)
			if len(findings) != 1 || findings[0].File != "0.yml" || findings[0].Advice != rules[i].advice {
				t.Errorf("only 0.yml should meet a rule, and only this one: %v", findings)
			}
		})
	}
}

func TestEveryWayToWriteATask(t *testing.T) {
	findings, skipped := check(t, map[string]string{
		"site.yml": `
- hosts: all
  vars: {k8s: {wait: true, kind: Job}, secret: !vault "x", secret: twice}
  pre_tasks:
    - kubernetes.core.k8s_info: &job {wait: "{{ maybe }}", kind: jobs}
    - community.kubernetes.k8s: {<<: *job, name: a}
    - k8s: {<<: *job, wait: false}
  handlers:
    - k8s: name={{ a | default('b') }} kind=Job wait=yes
    - action: k8s kind=Job wait=yes
    - local_action: {module: kubernetes.core.k8s, kind: Job, wait: true}
    - {k8s: , args: *job}
  tasks:
    - module_defaults: {kubernetes.core.k8s: {kind: Job}, group/kubernetes.core.k8s: {wait: true}}
      block: [k8s_info: {kind: Pod}]
      rescue:
        - name: Inherits both
          k8s:
    - &loop {block: [*loop]}`,
		"roles/files/tasks/main.yml": `
- k8s: {wait: true, src: two.yml}
- k8s: {wait: true, template: [{path: job.j2}]}
- k8s: {wait: true, definition: "{{ lookup('template', 'job.j2') | from_yaml }}"}
- k8s: {wait: true, src: "{{ role_path }}/files/two.yml"}
- k8s: {wait: true, definition: "kind: Job"}
- k8s: {wait: true, src: missing.yml}`,
		"roles/files/files/two.yml":       "kind: Pod\n---\nkind: Job\n",
		"roles/files/templates/job.j2":    "{% if a %}\nkind: Job\n{% endif %}",
		"roles/files/templates/pod.yml":   "{% not YAML",
		"roles/files/handlers/hidden.yml": "$ANSIBLE_VAULT;1.1;AES256\n3030",
		"broken.yml":                      "- a: [",
		"empty.yml":                       "",
		".cache/old.yml":                  "- k8s_exec:",
	})
	lines := map[string][]int{}
	for _, f := range findings {
		lines[f.File] = append(lines[f.File], f.Line)
	}
	Equal(t, "lines", lines, map[string][]int{"site.yml": {5, 6, 9, 10, 11, 12, 17}, "roles/files/tasks/main.yml": {2, 3, 4, 5, 6}})
	Equal(t, "skipped", len(skipped), 2)
	Contains(t, skipped, "broken.yml: line 1", "hidden.yml: it is encrypted")
}

func TestWhichFilesAreRead(t *testing.T) {
	shared, project := t.TempDir(), t.TempDir()
	WriteFile(t, shared, "tasks/main.yml", "- k8s_exec:")
	WriteFile(t, project, "roles/own/tasks/main.json", `[{"k8s_exec": {}}]`)
	WriteFile(t, project, "package.json", "{")
	t.Chdir(project)
	for link, target := range map[string]string{"roles/linked": shared, "roles/twice": shared, "alias": "roles/own", "loop": "."} {
		Must(t, os.Symlink(target, link))
	}
	Must(t, syscall.Mkfifo("pipe.yml", 0o600))
	var skipped, files []string
	findings, err := FindIncompatibleTasks(".", func(file string, _ error) { skipped = append(skipped, file) })
	Must(t, err)
	for _, f := range findings {
		files = append(files, f.File)
	}
	Equal(t, "read", files, []string{"roles/own/tasks/main.json", "roles/linked/tasks/main.yml"})
	Equal(t, "skipped", skipped, []string{"pipe.yml"})
}
