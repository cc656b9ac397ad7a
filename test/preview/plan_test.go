package preview

import (
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const planted = "planted-password-7f3a"

var plantedForms = []string{planted, base64.StdEncoding.EncodeToString([]byte(planted))}

const withSecrets = `
- k8s: {kind: Secret, namespace: '{{ ns }}', name: own, show_secrets: true, definition: {stringData: {password: ` + planted + `}}}
- helm: {name: app, namespace: '{{ ns }}', chart_ref: '{{ charts }}/app', values: {colour: "{{ colour | default('red') }}", password: ` +
	planted + `}}`

func TestAPlanIsBinding(t *testing.T) {
	s := newSite(t)
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: old}, data: {k: a, other: a}}")
	tasks := configMap("ns", "new", "a") + configMap("ns", "old", "b") + withSecrets
	s.write(tasks)
	stdout, _ := s.hawser(1, "diff --out site.plan")
	info, err := os.Stat(s.path("site.plan"))
	Must(t, err)
	Equal(t, "the plan's mode", info.Mode().String(), "-rw-------")
	Lacks(t, s.read("site.plan")+stdout, plantedForms...)

	refused := func(phrases []string, args ...string) {
		t.Helper()
		_, stderr := s.hawser(2, "apply --plan site.plan", args...)
		Contains(t, stderr, append(phrases, "nothing was written")...)
		Equal(t, "after a refusal", s.ObjectNames(t, "ConfigMap", s.ns), []string{"old"})
	}
	refused([]string{"create ConfigMap " + s.ns + "/app", "data.colour"}, "-e", "colour=green")

	s.write(configMap("ns", "more", "a") + configMap("ns", "old", "b") + withSecrets + "\n- command: 'true'")
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: old}, data: {k: theirs}}")
	refused([]string{"/more (k8s): it is not in the plan", "/new (k8s): it is in the plan", "data.k has changed", "would run unguarded"})

	s.write(tasks)
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: old}, data: {k: a, other: theirs}}")
	s.hawser(0, "apply --plan site.plan")
	Equal(t, "applied", s.ObjectNames(t, "ConfigMap", s.ns), []string{"app", "new", "old"})
	stdout, _ = s.hawser(0, "diff")
	Equal(t, "the second preview", strings.HasPrefix(stdout, "No changes.\n") && strings.HasSuffix(stdout, "\nNo changes.\n"), true)
}

func TestTheGuardStopsAWriteWhenTheClusterMovesInMidRun(t *testing.T) {
	t.Parallel()
	const release = "\n- helm: {name: app, namespace: '{{ ns }}', chart_ref: '{{ charts }}/app', values: {extra: true, colour: %s}}"
	for name, c := range map[string]struct{ meanwhile, task, refusal, object, field, left string }{
		"an edit": {
			`patch configmap old -p '{"data":{"k":"theirs"}}'`, configMap("ns", "old", "b"), "data.k has changed", "old", "k", "theirs",
		},
		"an appearance": {
			"create configmap new --from-literal=k=theirs", configMap("ns", "new", "b"), "the plan has it created", "new", "k", "theirs",
		},
		"a needed write": {
			`patch configmap old -p '{"data":{"k":"theirs"}}'`, configMap("ns", "old", "a"),
			"the plan does not update it", "old", "k", "theirs",
		},
		"a new match": {
			"label configmap old go=now", "\n- k8s: {kind: ConfigMap, namespace: '{{ ns }}', state: absent, label_selectors: [go=now]}",
			"the plan does not delete it", "old", "k", "a",
		},
		"an object of a release": {
			`patch configmap app -p '{"data":{"colour":"theirs"}}'`, strings.Replace(release, "%s", "blue", 1),
			"Nothing of the release was written", "app", "colour", "theirs",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.write(configMap("ns", "old", "a") + strings.Replace(release, "%s", "red", 1))
			s.run()
			s.write(kubectl(c.meanwhile) + c.task)
			stdout, _ := s.hawser(2, "apply --yes")
			Contains(t, stdout, c.refusal, "make a new plan")
			Equal(t, "what is left", s.Get(t, "ConfigMap", s.ns, c.object).String("data", c.field), c.left)
			Equal(t, "the release's records", s.ObjectNames(t, "Secret", s.ns), []string{"sh.helm.release.v1.app.v1"})
		})
	}
}

func TestAValueFromOutsideThatDiffersOnEveryRun(t *testing.T) {
	s := newSite(t)
	const task = "\n- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: a, definition: {data: {k: a, at: 'job {{ job }}'}}"
	s.write(task + "}")
	s.hawser(1, "diff --out site.plan", "-e", "job=1")
	_, stderr := s.hawser(2, "apply --plan site.plan", "-e", "job=2")
	Contains(t, stderr, "another data.at than")
	s.write(task + ", plan_ignore_fields: [data.at]}")
	s.hawser(1, "diff --out site.plan", "-e", "job=1")
	s.hawser(0, "apply --plan site.plan", "-e", "job=2")
}

func TestTheTextAroundAGeneratedValueIsBound(t *testing.T) {
	s := newSite(t)
	s.write(`
- k8s: {kind: Service, namespace: '{{ ns }}', name: db, definition: {spec: {ports: [{port: 80}]}}}
  register: db` + configMap("ns", "address", `{{ db.result.spec.clusterIP }}:{{ port | default(80) }}`) + `
- helm:
    {name: mixed, namespace: '{{ ns }}', chart_ref: '{{ charts }}/mixed',
     values: {auth: "{{ auth | default('required') }}", upstream: "http://{{ db.result.spec.clusterIP }}/{{ page | default('a') }}"}}
- k8s_info: {kind: Secret, namespace: '{{ ns }}', name: mixed}
  register: mixed
- k8s: {kind: Secret, namespace: '{{ ns }}', name: url, definition: {stringData: {
    url: "postgres://app:{{ mixed.resources[0].data.password | b64decode }}@{{ host | default('staging') }}/shop"}}}`)
	s.hawser(1, "diff --out site.plan")
	Lacks(t, s.read("site.plan"), "postgres:", "auth =")
	_, stderr := s.hawser(2, "apply --plan site.plan", "-e", "port=81 auth=none host=production")
	Contains(t, stderr, "another data.k than", "another data[app.ini] than", "another data.url than", "nothing was written")
	_, stderr = s.hawser(2, "apply --plan site.plan", "-e", "page=b")
	Contains(t, stderr, "another data[app.ini] than", "nothing was written")
	s.hawser(0, "apply --plan site.plan")
	Equal(t, "applied", s.ObjectNames(t, "Secret", s.ns), []string{"mixed", "sh.helm.release.v1.mixed.v1", "url"})
}

func TestWhatAChartMakesOfAGeneratedValueThatItLooksUp(t *testing.T) {
	s := newSite(t)
	s.write(`
- helm: {name: db, namespace: '{{ ns }}', chart_ref: '{{ charts }}/app', values: {generate: true}}
- helm: {name: reader, namespace: '{{ ns }}', chart_ref: '{{ charts }}/reader', values: {colour: "{{ colour | default('red') }}"}}`)
	s.hawser(1, "diff --out site.plan")
	_, stderr := s.hawser(2, "apply --plan site.plan", "-e", "colour=blue")
	Contains(t, stderr, "another data.colour than", "nothing was written")
	s.hawser(0, "apply --plan site.plan")
	Equal(t, "applied", s.ObjectNames(t, "ConfigMap", s.ns), []string{"db", "reader"})
}

func TestNamesThatDifferOnEveryRun(t *testing.T) {
	s := newSite(t)
	s.write(`
- k8s: {kind: ConfigMap, namespace: '{{ ns }}', generate_name: made-}
  register: made
- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: '{{ made.result.metadata.name }}', definition: {data: {k: a}}}
- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: hashed, append_hash: true, definition: {data: {k: '{{ made.result.metadata.uid }}'}}}
  register: hashed` + configMap("ns", "user", "{{ hashed.result.metadata.name }}") + `
- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: '{{ made.result.metadata.name }}', state: absent}`)
	_, stderr := s.hawser(0, "apply --yes")
	Lacks(t, stderr, "were not made")
	Equal(t, "what is left", s.ObjectNames(t, "ConfigMap", s.ns), []string{s.Get(t, "ConfigMap", s.ns, "user").String("data", "k"), "user"})
}

func TestARefusalCannotBeRescued(t *testing.T) {
	s := newSite(t)
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: old}}")
	s.write(`
- block:
    - k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: "{{ missing if ansible_check_mode else 'new' }}"}
  rescue:
    - k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: old, state: absent}
      ignore_errors: true
  always:
    - k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: tidy}`)
	stdout, stderr := s.hawser(2, "apply --yes")
	Contains(t, stdout, "nothing more is deleted")
	Contains(t, stderr, "the guard refused a write of")
	Equal(t, "what is left", s.ObjectNames(t, "ConfigMap", s.ns), []string{"old", "tidy"})
}

func TestADeletionTakesOnlyWhatItWasPlannedWith(t *testing.T) {
	s := newSite(t)
	s.write(freshNamespace + configMap("fresh", "seen", "a"))
	s.run()
	const deletion = "\n- {k8s: {kind: Namespace, name: '{{ fresh }}', state: absent}, no_log: true}"
	s.write("\n- command: env kubectl -n {{ fresh }} create secret generic since" + deletion)
	s.hawser(1, "diff --out site.plan")
	s.hawser(2, "apply --plan site.plan")
	_, stderr := s.hawser(2, "apply --plan site.plan")
	Contains(t, stderr, "would also take Secret "+s.fresh+"/since", "nothing was written")
	Equal(t, "the namespace", s.Get(t, "Namespace", "", s.fresh).String("status", "phase"), "Active")
	s.write(deletion)
	s.hawser(0, "apply --yes")
}

func TestACopyOfAnEarlierTasksSecretIsMasked(t *testing.T) {
	s := newSite(t)
	s.Apply(t, s.ns, "{kind: Secret, metadata: {name: listed, labels: {a: b}}, stringData: {password: listed-7f3a}}")
	s.Apply(t, s.ns, "{kind: Secret, metadata: {name: found}, stringData: {password: found-7f3a}}")
	s.write(`
- k8s_info: {kind: Secret, namespace: '{{ ns }}', label_selectors: [a=b]}
  register: listed
- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: copies, definition: {data: {
    a: "{{ listed.resources[0].data.password | b64decode }}",
    b: "{{ query('kubernetes.core.k8s', kind='Secret', namespace=ns, resource_name='found')[0].data.password | b64decode }}"}}}
- k8s: {kind: Secret, namespace: '{{ ns }}', name: own,
    definition: {stringData: {password: ` + planted + `}}}` + configMap("ns", "flags", "-p "+planted))
	stdout, _ := s.hawser(1, "diff --out site.plan")
	Lacks(t, stdout+s.read("site.plan"), "listed-7f3a", "found-7f3a", planted)
	Contains(t, stdout, "k: -p ***")
}

func TestAsyncTasksArePlanned(t *testing.T) {
	s := newSite(t)
	s.setenv("ANSIBLE_ASYNC_DIR=" + s.path("async"))
	s.write(freshNamespace + configMap("fresh", "polled", "a") + "\n  async: 60\n  poll: 1" + configMap("ns", "started", "a") + `
  async: 60
  poll: 0
  register: job
- async_status: {jid: '{{ job.ansible_job_id }}'}
  register: status
  until: status.finished
  retries: 60
  delay: 1`)
	s.planAndApply("create Namespace NS-new", "create ConfigMap polled", "create ConfigMap started")
}

func TestARunThatDoesNothingIsNoSuccess(t *testing.T) {
	s := newSite(t)
	WriteFile(t, s.dir, "site.yml", play("forgotten", configMap("ns", "a", "a")))
	stdout, stderr := s.hawser(2, "diff")
	Lacks(t, stdout, "No changes")
	Contains(t, stderr, "no task ran on any host")
	for _, check := range []string{"--check", "--che", "-C", "-CD", "-vvC"} {
		_, stderr = s.hawser(2, "apply --yes", check)
		Contains(t, stderr, "would apply nothing")
	}
}

func TestPlannedWritesThatWereNotMadeAreNamed(t *testing.T) {
	s := newSite(t)
	s.write(configMap("ns", "a", "a") + "\n  when: ansible_check_mode")
	_, stderr := s.hawser(0, "apply --yes")
	Contains(t, strings.Join(strings.Fields(stderr), " "), "were not made: create ConfigMap "+s.ns+"/a")
}

func TestAPreviewThatDoesNotReachItsEnd(t *testing.T) {
	s := newSite(t)
	s.write(configMap("ns", "a", "a") + "\n- {name: a script, command: 'true'}" +
		"\n- {name: only for real, command: 'true', when: not ansible_check_mode}\n- {name: the end, fail: }" + configMap("ns", "b", "a"))
	stdout, stderr := s.hawser(2, "diff -o markdown --out site.plan")
	Contains(t, stdout, "the end", "a script", "only for real", "/a</code>")
	Contains(t, stderr, "PLAY RECAP", "did not reach its end")
	_, err := os.Stat(s.path("site.plan"))
	Equal(t, "no plan is saved", os.IsNotExist(err), true)
	s.hawser(2, "apply --yes")
	Equal(t, "written", s.ObjectNames(t, "ConfigMap", s.ns), []string{})

	WriteFile(t, s.dir, "site.yml", "- hosts: [")
	_, stderr = s.hawser(2, "diff")
	Contains(t, stderr, "did not reach its end")
	_, stderr = s.hawser(2, "apply")
	Contains(t, stderr, "pass --yes")
}

func TestAFileThatIsNotThePlanOfAPlaybook(t *testing.T) {
	s := newSite(t)
	s.write(configMap("ns", "a", "a"))
	s.hawser(1, "diff --out site.plan")
	good := s.read("site.plan")
	manifests, err := os.ReadFile(filepath.Join(RepositoryRoot(), "test/promises/testdata/0.1.0/planned.plan"))
	Must(t, err)
	for content, phrase := range map[string]string{
		good[:len(good)/2]: "damaged",
		strings.Replace(good, `"create"`, `"delete"`, 1):         "damaged",
		strings.Replace(good, `"version": 2`, `"version": 9`, 1): "upgrade Hawser",
		string(manifests): "carry it out with 'hawser apply --plan'",
		"":                "it is not a plan",
	} {
		WriteFile(t, s.dir, "bad.plan", content)
		_, stderr := s.hawser(2, "apply --plan bad.plan")
		Contains(t, stderr, "bad.plan", phrase)
	}
	printed, _ := s.ansible.HawserCommand(t, "apply", "--plan", "site.plan").CombinedOutput()
	Contains(t, string(printed), "carry it out with 'hawser playbook apply --plan'")
}

func TestATaskThatWouldReachTheRealCollectionIsRefused(t *testing.T) {
	s := newSite(t)
	s.ansible.Tools = Incumbent
	s.setenv("ANSIBLE_COLLECTIONS_PATH=" + s.path("only-hawser"))
	Must(t, s.ansible.HawserCommand(t, "collection", "install", "--path", s.path("only-hawser")).Run())
	s.write(configMap("ns", "a", "a"))
	_, stderr := s.hawser(2, "apply --yes")
	Contains(t, stderr, "hawser collection status")
	Equal(t, "written", s.ObjectNames(t, "ConfigMap", s.ns), []string{})
}

func TestByEnvironmentVariables(t *testing.T) {
	t.Parallel()
	for _, tools := range []string{Newest, Oldest} {
		t.Run(tools, func(t *testing.T) {
			s := newSite(t)
			s.ansible.Tools = tools
			s.write(freshNamespace + configMap("fresh", "a", `{{ value | default("a") }}`) + `
- k8s_info: {kind: ConfigMap, namespace: '{{ fresh }}', name: a}
  register: a
  until: not ansible_check_mode
  retries: 1000`)
			fails := func(phrase string, args ...string) {
				t.Helper()
				printed, err := s.ansible.TryPlaybook(t, s.path("site.yml"), args...)
				Equal(t, "it fails", err != nil, true)
				Contains(t, strings.Join(strings.Fields(printed), " "), phrase)
			}
			s.setenv("HAWSER_PLAN_OUT=" + s.path("site.plan"))
			fails("add hawser.k8s.plan to ANSIBLE_CALLBACKS_ENABLED", "--check")
			s.setenv("ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.plan")
			fails("only a run with --check makes a plan")
			s.run("--check")
			s.setenv("HAWSER_PLAN_OUT=", "HAWSER_PLAN="+s.path("site.plan"))
			fails("another data.k", "--check", "-e", "value=b")
			s.run("--check")
			fails("another data.k", "-e", "value=b")
			s.run()
			Equal(t, "written", s.Get(t, "ConfigMap", s.fresh, "a").String("data", "k"), "a")
		})
	}
}

func TestTheUsersConfigurationAndPromptsStillApply(t *testing.T) {
	s := newSite(t)
	s.ansible.Unset = "ANSIBLE_CALLBACKS_ENABLED"
	s.setenv("ANSIBLE_CONFIG=" + WriteFile(t, s.dir, "ansible.cfg", "[defaults]\ncallbacks_enabled = hawser.k8s.report\n"))
	secrets := WriteFile(t, s.dir, "secrets.yml", "value: from-the-vault\n")
	Must(t,
		s.ansible.Command(t, "ansible-vault", "encrypt", secrets, "--vault-password-file", WriteFile(t, s.dir, "password", "sesame")).Run())
	s.write(configMap("ns", "a", "{{ value }}"))
	command := s.ansible.HawserCommand(t, append([]string{"playbook", "diff", "site.yml", "--", "--ask-vault-pass", "-e", "@secrets.yml"},
		s.ansible.Args...)...)
	command.Stdin, command.SysProcAttr = strings.NewReader("sesame\n"), &syscall.SysProcAttr{Setsid: true}
	stdout, _ := command.Output()
	Contains(t, string(stdout), "+  k: from-the-vault")
	Equal(t, "the user's callback", s.changes(), []string{"create ConfigMap a"})
}

func TestAKilledPreviewLeavesNoSecretReadable(t *testing.T) {
	s := newSite(t)
	left := t.TempDir()
	s.setenv("TMPDIR="+left, "HOME="+left)
	command := s.ansible.HawserCommand(t, append([]string{"playbook", "diff", "site.yml", "--"}, s.ansible.Args...)...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s.write(withSecrets + "\n- shell: kill -9 -$(cat " + s.path("group") + ")\n  check_mode: false")
	Must(t, command.Start())
	WriteFile(t, s.dir, "group", JSON(command.Process.Pid))
	Contains(t, command.Wait(), "killed")
	books := 0
	Must(t, filepath.WalkDir(left, func(path string, entry fs.DirEntry, err error) error {
		if !entry.Type().IsRegular() { // The key's named pipe stores nothing, and opening it would wait for a writer.
			return nil
		}
		if content, _ := os.ReadFile(path); len(content) > 0 {
			Lacks(t, string(content), plantedForms...)
			books += strings.Count(entry.Name(), "preview-")
		}
		return nil
	}))
	Equal(t, "memories that were left", books, 1)
}
