package preview

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// watchedPreview gives the playbook its own home and temporary folders, and puts the tools of the Peers environment on its
// PATH. It returns a function that previews the playbook, checks that neither the disk nor the cluster was written to,
// and returns the report.
func (s *site) watchedPreview() func(code int, ansibleArgs ...string) object.Object {
	outside, tools := s.TempDir(), s.TempDir()
	for name, path := range map[string]string{
		"helm": PinnedToolPath(s, Incumbent, "helm"), "helm4": PinnedToolPath(s, Peers, "helm"),
		"oc": PinnedToolPath(s, Peers, "oc"), "jq": PinnedToolPath(s, Peers, "jq"),
		"kubectl": PinnedToolPath(s, s.ansible.Tools, "kubectl"),
	} {
		Must(s, os.Symlink(path, filepath.Join(tools, name)))
	}
	WriteFile(s, outside, "home/.cache/keep", "")
	WriteFile(s, outside, "tmp/keep", "")
	s.setenv("HOME="+outside+"/home", "TMPDIR="+outside+"/tmp",
		"PATH="+tools+":"+filepath.Dir(PinnedToolPath(s, s.ansible.Tools, "ansible"))+":/usr/bin:/bin")
	proxy := s.StartProxy(s, nil)
	s.ansible.Kubeconfig = proxy.Kubeconfig
	return func(code int, ansibleArgs ...string) object.Object {
		s.Helper()
		_ = os.Remove(s.path("site.plan")) // There may be none.
		before := SnapshotDisk(s, s.dir, outside)
		proxy.TakeRequests()
		report := s.diffJSON(code, ansibleArgs...)
		after := SnapshotDisk(s, s.dir, outside)
		for _, own := range []string{"site.plan", "report.json"} {
			before[s.path(own)] = after[s.path(own)]
		}
		Equal(s, "what the preview changed on the disk", before.Differences(after), []string{})
		for _, request := range proxy.TakeRequests() {
			if !strings.HasPrefix(request, "GET ") && !strings.Contains(request, "dryRun=All") {
				s.Errorf("the preview sent %s", request)
			}
		}
		return report
	}
}

// applies checks that a preview is complete and names the wanted changes, and that the guarded run makes the same
// changes.
func (s *site) applies(preview func(int, ...string) object.Object, want ...string) {
	s.Helper()
	Equal(s, "not previewed", preview(1)["incomplete"], []any{})
	Equal(s, "previewed", s.changes(), want)
	_, printed := s.hawser(0, "apply --plan site.plan")
	Equal(s, "made", s.changes(), want)
	Lacks(s, printed, "were not made")
}

func (s *site) shell(script string) {
	s.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = s.dir
	if output, err := command.CombinedOutput(); err != nil {
		s.Fatalf("%v: %s", err, output)
	}
}

// reasons returns the reason that a list of the report gives for each of its tasks.
func reasons(report object.Object, list string) map[string]string {
	found := map[string]string{}
	for _, step := range report.MapsAt(list) {
		found[step.String("task")] = step.String("reason")
	}
	return found
}

func TestARewrittenFileIsAppliedAsItWillBe(t *testing.T) {
	s := newSite(t)
	preview := s.watchedPreview()
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: note}, data: {word: old}}")
	WriteFile(t, s.dir, "note.yml", "{kind: ConfigMap, metadata: {name: note}, data: {word: old}}")
	WriteFile(t, s.dir, "note.j2", "{kind: ConfigMap, metadata: {name: note}, data: {word: {{ 'new' }} }}")
	s.write(`
- {name: render, template: {src: note.j2, dest: "{{ playbook_dir }}/note.yml"}}
- k8s: {namespace: "{{ ns }}", src: note.yml}`)
	Contains(t, preview(1)["tasks"], "+  word: new")
	s.hawser(0, "apply --yes")
	Equal(t, "the object", s.Get(t, "ConfigMap", s.ns, "note").Get("data", "word"), "new")
	preview(0)

	Must(t, os.Remove(s.path("note.yml")))
	report := preview(1)
	Equal(t, "a file alone", report.Get("verdict", "headline"), "No object changes, but files do.")
	Equal(t, "its task", reasons(report, "files"), map[string]string{"render": ""})
	printed, _ := s.ansible.TryPlaybook(t, s.path("site.yml"), "--check") // A plain check keeps Ansible's meaning.
	Contains(t, printed, "Could not find or access 'note.yml'")
}

func TestFilesThatDoNotOutlastTheRunAreNoChange(t *testing.T) {
	s := newSite(t)
	preview := s.watchedPreview()
	s.write(`
- {tempfile: {state: directory}, register: scratch}
- copy: {content: "{kind: ConfigMap, metadata: {name: a}}", dest: "{{ scratch.path }}/a.yml"}
- file: {path: "{{ playbook_dir }}/build", state: directory}
- copy: {src: "{{ scratch.path }}/a.yml", dest: "{{ playbook_dir }}/build/"}
- k8s: {namespace: "{{ ns }}", src: "{{ playbook_dir }}/build"}
- file: {path: "{{ playbook_dir }}/build", state: absent}`)
	s.applies(preview, "create ConfigMap a")
	Equal(t, "other changes", preview(0)["unguarded"], []any{})
}

func TestReadersLookInTheShadow(t *testing.T) {
	for _, tools := range []string{Newest, Oldest} {
		t.Run(tools, func(t *testing.T) {
			s := newSite(t)
			s.ansible.Tools = tools
			preview := s.watchedPreview()
			s.chart(`{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Values.name }}-{{ .Values.end }}"}}`)
			for name, content := range map[string]string{
				"files/old.txt": "", "source": "{{ 'rendered' }}", "files/word.txt": "old",
				"vars/a.yml": "first: old", "chart/templates/gone.yaml": "broken: {{",
				"overlay/kustomization.yaml": "resources: [../base]", "base/kustomization.yaml": "resources: [map.yml]",
			} {
				WriteFile(t, s.dir, name, content)
			}
			s.write(`
- copy: {content: "{{ item.value }}", dest: "{{ playbook_dir }}/{{ item.key }}"}
  with_dict:
    files/word.txt: new
    vars/a.yml: "first: one"
    vars/b.yml: "second: two"
    values.yml: "name: chart"
    end.txt: file
    base/map.yml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: kustomized}}"
    ca.crt: "{{ lookup('file', (lookup('file', lookup('env', 'KUBECONFIG')) | from_yaml).clusters[0].cluster['certificate-authority']) }}"
    kubeconfig: "{{ lookup('file', lookup('env', 'KUBECONFIG')) | regex_replace('[^\" ]*ca.crt', 'ca.crt') }}"
- copy: {src: source, dest: "{{ playbook_dir }}/files/more.txt"}
- {file: {path: "{{ playbook_dir }}/{{ item }}", state: absent}, loop: [files/old.txt, chart/templates/gone.yaml]}
- include_vars: a.yml
- include_vars: {dir: vars}
- k8s: {kind: ConfigMap, namespace: "{{ ns }}", name: "{{ item }}", kubeconfig: "{{ playbook_dir }}/kubeconfig"}
  loop:
    - "file-{{ lookup('file', 'word.txt') }}"
    - "template-{{ lookup('ansible.builtin.template', 'files/more.txt') }}"
    - "glob-{{ query('fileglob', '*.txt') | sort | map('relpath', playbook_dir) | join('-') | replace('/', '.') }}"
    - "first-{{ lookup('first_found', ['files/old.txt', 'files/more.txt']) | relpath(playbook_dir) | replace('/', '.') }}"
    - "vars-{{ first }}-{{ second }}"
- k8s: {namespace: "{{ ns }}", definition: "{{ lookup('kubernetes.core.kustomize', dir=playbook_dir + '/overlay') }}"}
- helm: {name: app, namespace: "{{ ns }}", chart_ref: "{{ playbook_dir }}/chart", values_files: ["{{ playbook_dir }}/values.yml"],
    set_values: [{value: "end={{ playbook_dir }}/end.txt", value_type: file}]}`)
			var want []string
			for name := range strings.FieldsSeq(
				"file-new template-rendered glob-files.more.txt-files.word.txt first-files.more.txt vars-one-two kustomized chart-file") {
				want = append(want, "create ConfigMap "+name)
			}
			s.applies(preview, want...)
		})
	}
}

func TestOurModulesWriteIntoTheShadow(t *testing.T) {
	s := newSite(t)
	preview := s.watchedPreview()
	s.publishChart()
	WriteFile(t, s.dir, "umbrella/Chart.yaml",
		"{apiVersion: v2, name: umbrella, version: 1.0.0, dependencies: [{name: app, version: 1.0.0, repository: 'file://../pulled/app'}]}")
	s.write(`
- helm_repository: {name: shop, url: "{{ repository }}"}
- helm_pull: {chart_ref: shop/app, chart_version: 1.0.0, destination: "{{ playbook_dir }}/pulled", untar_chart: true}
- helm_template: {chart_ref: "{{ playbook_dir }}/pulled/app", name: rendered, output_dir: "{{ playbook_dir }}/out"}
  changed_when: false
- kubeconfig: {path: "{{ lookup('env', 'KUBECONFIG') }}", dest: "{{ playbook_dir }}/new/config", preferences: {colors: true}}
  check_mode: false
- k8s: {namespace: "{{ ns }}", src: "{{ playbook_dir }}/out/app/templates", kubeconfig: "{{ playbook_dir }}/new/config"}
- helm: {name: umbrella, namespace: "{{ ns }}", chart_ref: "{{ playbook_dir }}/umbrella", dependency_update: true}
- command: helm upgrade --install packed umbrella -n {{ ns }} --kubeconfig new/config
- command: helm upgrade --install fetched shop/app -n {{ ns }}`)
	s.applies(preview, "create ConfigMap rendered", "create ConfigMap umbrella", "create ConfigMap packed", "create ConfigMap fetched")
	preview(0)
}

func TestWhatCannotBeShadowedKeepsCheckModeAndIsNamed(t *testing.T) {
	s := newSite(t)
	preview := s.watchedPreview()
	s.shell(`mkdir -p tree into archive/folder; echo precious > precious; echo '{{ 1 }}' > a.j2
		ln -s "$PWD/precious" tree/out; ln -s "$PWD" archive/folder/out; tar -C archive -czf links.tgz folder
		git init -q source; git -C source -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m first
		git clone -q "file://$PWD/source" checkout; git -C checkout config core.worktree "$PWD/into"`)
	WriteFile(t, s.dir, "library/lineinfile.py",
		"#!/bin/sh\n# WANT_JSON\ngrep -q '\"_ansible_check_mode\": true' \"$1\" || touch "+s.path("own")+"\necho '{\"changed\": true}'")
	s.write(`
- {name: validate, template: {src: a.j2, dest: "{{ playbook_dir }}/a", validate: "cp %s {{ playbook_dir }}/precious"}}
- {name: hard link, file: {src: "{{ playbook_dir }}/precious", dest: "{{ playbook_dir }}/hard", state: hard}, check_mode: false}
- {name: through a tree, file: {path: "{{ playbook_dir }}/tree", state: directory, recurse: true, mode: "0700"}}
- {name: above the root, copy: {content: x, dest: "/../..{{ playbook_dir }}/precious"}}
- {name: template above the root, template: {src: a.j2, dest: "/../..{{ playbook_dir }}/precious"}}
- {name: archive, unarchive: {src: links.tgz, dest: "{{ playbook_dir }}/into", mode: "0700"}}
- {name: tar, unarchive: {src: links.tgz, dest: "{{ playbook_dir }}/into", extra_opts: [--to-command=true]}}
- {name: work tree, git: {repo: "{{ playbook_dir }}/source", dest: "{{ playbook_dir }}/checkout", force: true}}
- {name: archive of git, git: {repo: "{{ playbook_dir }}/source", dest: "{{ playbook_dir }}/new", archive: "{{ playbook_dir }}/a.zip"}}
- {name: attributes, copy: {content: x, dest: "{{ playbook_dir }}/b", attributes: +i}}
- {name: own module, lineinfile: {path: "{{ playbook_dir }}/precious", line: x}}`)
	got := reasons(preview(1), "incomplete")
	for task, reason := range map[string]string{
		"validate": "validate command was not run", "hard link": "hard link", "through a tree": "leads out", "above the root": `".."`,
		"template above the root": `".."`, "archive": "leads out", "tar": "--to-command", "work tree": "outside the repository",
		"archive of git": "option archive", "attributes": "option attributes", "own module": "it may write",
	} {
		Contains(t, task+": "+got[task], reason)
	}
}

func TestACommandThatRunsForRealGetsTheShadowsFiles(t *testing.T) {
	s := newSite(t)
	preview := s.watchedPreview()
	s.write(`
- {tempfile: {state: directory}, register: scratch, check_mode: false}
- {copy: {content: word, dest: "{{ scratch.path }}/in"}, check_mode: false}
- {command: "cp {{ scratch.path }}/in {{ scratch.path }}/out", check_mode: false, changed_when: false}
- k8s: {kind: ConfigMap, namespace: "{{ ns }}", name: "{{ lookup('file', scratch.path + '/out') }}"}`)
	s.applies(preview, "create ConfigMap word")
}

func TestTheControllerItselfReadsTheShadow(t *testing.T) {
	for _, tools := range []string{Newest, Oldest} {
		t.Run(tools, func(t *testing.T) {
			s := newSite(t)
			s.ansible.Tools = tools
			preview := s.watchedPreview()
			WriteFile(t, s.dir, "piped.txt", "old")
			WriteFile(t, s.dir, "tasks.in", configMap("ns", "included", "a"))
			WriteFile(t, s.dir, "site.yml", play("localhost", `
- {tempfile: {state: directory}, register: scratch}
- {copy: {content: "{{ item.value }}", dest: "{{ playbook_dir }}/{{ item.key }}"}, with_dict: {piped.txt: piped, later.yml: "word: varied"}}
- copy: {src: tasks.in, dest: "{{ playbook_dir }}/tasks.yml"}
- fetch: {src: "{{ playbook_dir }}/piped.txt", dest: "{{ scratch.path }}"}
  check_mode: false
- include_tasks: tasks.yml
- {command: "sh -c 'cat $WORDS'", environment: {WORDS: "{{ playbook_dir }}/piped.txt"},
    check_mode: false, changed_when: false, register: read}`+
				configMap("ns", `{{ read.stdout }}-{{ lookup("pipe", "cat piped.txt") }}`, "a")+`
  when: (scratch.path ~ '/localhost' ~ playbook_dir ~ '/piped.txt') is file and scratch.path is ansible.builtin.directory`)+
				play("localhost", configMap("ns", "{{ word }}", "a"))+"  vars_files: [later.yml]\n")
			s.applies(preview, "create ConfigMap included", "create ConfigMap piped-piped", "create ConfigMap varied")
		})
	}
}

func TestWhatAShadowCannotShowIsNamed(t *testing.T) {
	s := newSite(t)
	preview := s.watchedPreview()
	WriteFile(t, s.dir, "overlay/a", "old")
	s.write(`
- {copy: {content: new, dest: "{{ playbook_dir }}/overlay/a"}, changed_when: false}
- {name: bare word, debug: {msg: "{{ lookup('pipe', 'ls overlay') }}"}}
- {name: script, command: mkdir made}
- {name: into its folder, copy: {content: x, dest: "{{ playbook_dir }}/made/a"}}
- {name: download, unarchive: {src: "http://127.0.0.1:9/a.tgz?token=MARKED", dest: "{{ playbook_dir }}", remote_src: true},
    ignore_errors: true}`)
	report := preview(1)
	got := reasons(report, "incomplete")
	Contains(t, got["bare word"], "only to its shadow")
	Contains(t, got["into its folder"], "for want of what a skipped task brings")
	Lacks(t, JSON(report)+s.read("site.plan"), "MARKED")
}

func TestADependencyThatACommandReplacesIsAChange(t *testing.T) {
	s := newSite(t)
	preview := s.watchedPreview()
	WriteFile(t, s.dir, "app/Chart.yaml",
		"{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: dep, version: '*', repository: 'file://../dep'}]}")
	WriteFile(t, s.dir, "dep/Chart.yaml", "{apiVersion: v2, name: dep, version: 1.0.0}")
	s.write("\n- command: helm dependency update app")
	s.run()
	preview(0)
	WriteFile(t, s.dir, "dep/Chart.yaml", "{apiVersion: v2, name: dep, version: 2.0.0}")
	Equal(t, "the verdict", preview(1).Get("verdict", "headline"), "No object changes, but files do.")
}
