package preview

import (
	"bufio"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// awaitToken has a controller make a token, which no preview can know, and registers its Secret as got.
const awaitToken = `
- k8s: {kind: ServiceAccount, name: robot, namespace: '{{ ns }}'}
- k8s:
    kind: Secret
    name: robot
    namespace: '{{ ns }}'
    definition: {type: kubernetes.io/service-account-token, metadata: {annotations: {kubernetes.io/service-account.name: robot}}}
  notify: announce
- name: await
  k8s_info: {kind: Secret, name: robot, namespace: '{{ ns }}'}
  register: got
  until: got.resources[0].data.token is defined
  delay: 1
  retries: 20`

const copyToken = `
- name: copy
  k8s: {kind: Secret, name: copy, namespace: '{{ ns }}', definition: {data: {token: '{{ got.resources[0].data.token }}'}}}`

// writeStaged adds the handler that awaitToken notifies, and more plays.
func (s *site) writeStaged(tasks, later string) {
	handler := "  handlers:\n  - {name: announce, k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: announced}}\n"
	WriteFile(s, s.dir, "site.yml", play("localhost", tasks)+handler+later)
}

func (s *site) has(kind, name string) bool { return s.exists(kind, s.ns, name) }

func TestTwoStagesCarryOutWhatNeedsAControllersValue(t *testing.T) {
	for _, tools := range []string{Newest, Oldest} {
		t.Run(tools, func(t *testing.T) {
			s := newSite(t)
			s.ansible.Tools = tools
			indent := strings.NewReplacer("\n", "\n  ").Replace
			s.writeStaged(awaitToken+"\n- any_errors_fatal: true\n  block:"+indent(copyToken)+
				"\n  rescue:"+indent(configMap("ns", "rescued", "a"))+
				"\n- set_fact: {later: localhost}\n- copy: {content: a, dest: '{{ playbook_dir }}/written'}",
				play(`"{{ hostvars.localhost.later }}"`, configMap("ns", "last", "a")))
			shown, _ := s.hawser(1, "diff --staged --out site.plan")
			Contains(s, shown, "This is one stage", "The stage ends before (1):\n  copy (k8s) at site.yml:",
				`it needs what "await" finds only once`)
			Lacks(s, shown, "reached its end", "rescued")
			_, printed := s.hawser(2, "apply --plan site.plan")
			Contains(s, printed, "pass --staged")
			_, printed = s.hawser(3, "apply --staged --plan site.plan")
			Contains(s, printed, `The stage has ended before the task "copy"`)
			Equal(s, "the first stage", s.changes(),
				[]string{"create ServiceAccount robot", "create Secret robot", "create ConfigMap announced"})
			_, err := os.Stat(s.path("written"))
			Equal(s, "the later file is not there", os.IsNotExist(err), true)

			shown, _ = s.hawser(1, "diff --staged --out site.plan")
			Contains(s, shown, "reached its end")
			s.hawser(0, "apply --staged --plan site.plan")
			Equal(s, "the second stage", s.changes(), []string{"create Secret copy", "create ConfigMap last"})
		})
	}
}

func TestWhichStopsEndAStage(t *testing.T) {
	for name, c := range map[string]struct {
		tasks string
		ends  string // the reason, or "" for an error
	}{
		"a controller's value": {awaitToken + copyToken, `what "await" finds`},
		"an object that an operator makes": {configMap("ns", "a", "a") +
			"\n- k8s_scale: {kind: Deployment, api_version: apps/v1, namespace: '{{ ns }}', name: made, replicas: 2}",
			"what is there only once"},
		"a skipped task's file": {"\n- {name: make, command: touch made}\n- slurp: {src: made}", `what "make" leaves`},
		"a skipped task's output": {"\n- {name: ask, command: 'true', register: asked}" +
			configMap("ns", "a", "{{ asked.stdout | from_json }}"),
			`the result of "ask"`},
		"a refusal by the server":     {awaitToken + configMap("ns", "Bad_{{ got.resources | length }}", "a"), ""},
		"a variable that is misspelt": {awaitToken + configMap("ns", "a", "{{ got.resources | length }} {{ gto }}"), ""},
		"the same in a loop": {
			awaitToken + configMap("ns", "a{{ item }}", "x{{ gto if item else got }}") + "\n  loop: [0, 1]", "",
		},
		"a file that is misspelt": {awaitToken + "\n- k8s: {src: missing.yml}", ""},
		"an object that nothing makes": {
			"\n- k8s_scale: {kind: Deployment, api_version: apps/v1, namespace: '{{ ns }}', name: a, replicas: 2}", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.writeStaged(c.tasks, "")
			_, printed := s.hawser(2, "diff")
			Equal(s, "the error names the flag", strings.Contains(printed, "pass --staged"), c.ends != "")
			if c.ends == "" {
				s.hawser(2, "diff --staged --out site.plan")
				_, err := os.Stat(s.path("site.plan"))
				Equal(s, "no plan is saved", os.IsNotExist(err), true)
				return
			}
			Contains(s, s.diffStaged(), c.ends)
		})
	}
}

func (s *site) diffStaged() string {
	s.Helper()
	shown, _ := s.hawser(1, "diff --staged --out site.plan")
	return shown
}

func TestAStageEndsBeforeATaskThatWouldWriteASkippedTasksEmptyOutput(t *testing.T) {
	s := newSite(t)
	s.write("\n- {name: ask, command: env echo real, register: asked}" + configMap("ns", "guarded", "a") + "\n  when: asked.rc == 0" +
		configMap("ns", "answer", "{{ asked.stdout }}"))
	Contains(s, s.diffStaged(), `the result of "ask", which every preview skips`, "1 to create")
	s.hawser(0, "apply --staged --yes")
	Equal(s, "the answer", s.Get(s, "ConfigMap", s.ns, "answer").String("data", "k"), "real")
}

func TestAStageGoesOnThroughTasksThatChangeNothing(t *testing.T) {
	s := newSite(t)
	s.write(configMap("ns", "same", "a"))
	s.run()
	s.writeStaged(awaitToken+"\n- debug: {msg: '{{ got.resources[0].data.token | length }}'}"+configMap("ns", "same", "a")+`
- command: kubectl get -n {{ ns }} secret robot
- file: {path: '{{ playbook_dir }}', state: directory}`, "")
	s.diffStaged()
	s.hawser(0, "apply --staged --plan site.plan")
	Equal(s, "the handler has run", s.has("ConfigMap", "announced"), true)
}

func TestNoKindOfTaskWritesBeyondThePlanOfAStage(t *testing.T) {
	for name, task := range map[string]string{
		"a kubectl command":                 "\n- command: kubectl create -n {{ ns }} configmap beyond",
		"a script":                          kubectl("create configmap beyond") + "\n  changed_when: false",
		"a chart":                           "",
		"a deletion of what the run made":   deletion("ServiceAccount", "robot"),
		"a set, which would write a record": "\n- hawser.k8s.k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: member, set_name: beyond}",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			if task == "" {
				task = s.chart("{apiVersion: v1, kind: ConfigMap, metadata: {name: beyond}}")("")
			}
			s.writeStaged(awaitToken+"\n- assert: {that: 'got.resources[0].data.token is defined'}"+task, "")
			s.diffStaged()
			s.hawser(3, "apply --staged --plan site.plan")
			Equal(s, "the ConfigMaps", s.ObjectNames(s, "ConfigMap", s.ns), []string{"announced"})
			Equal(s, "the Secrets", s.ObjectNames(s, "Secret", s.ns), []string{"robot"})
		})
	}
}

func TestAStageEndsInTheRightTurnOfALoop(t *testing.T) {
	s := newSite(t)
	WriteFile(s, s.dir, "turn.yml", configMap("ns", "turn-{{ item }}", `is {{ got.resources[0].data.token | length if item == 2 else 0 }}`))
	s.writeStaged(awaitToken+"\n- {include_tasks: turn.yml, loop: [1, 2, 3]}", "")
	s.diffStaged()
	s.hawser(3, "apply --staged --plan site.plan")
	Equal(s, "the ConfigMaps", s.ObjectNames(s, "ConfigMap", s.ns), []string{"announced", "turn-1"})
}

func TestAHandlerThatNeedsALaterStageIsAnError(t *testing.T) {
	s := newSite(t)
	WriteFile(s, s.dir, "site.yml", play("localhost", awaitToken)+"  handlers:"+
		strings.ReplaceAll(strings.Replace(copyToken, "name: copy", "name: announce", 1), "\n", "\n  "))
	s.hawser(2, "diff --staged --out site.plan")
}

func TestWithYesAStageGoesOnButNotIntoADeletion(t *testing.T) {
	s := newSite(t)
	s.write(configMap("ns", "precious", "a"))
	s.run()
	s.watchedPreview()
	s.chart(randomChart)
	s.writeStaged(awaitToken+copyToken+`
- copy: {content: '{apiVersion: v1, kind: ConfigMap, metadata: {name: from-file}}', dest: '{{ playbook_dir }}/made.yml'}
- command: kubectl apply -n {{ ns }} -f made.yml
- command: helm upgrade --install app chart -n {{ ns }} --set user=a`+deletion("ConfigMap", "precious")+configMap("ns", "last", "a"), "")
	_, printed := s.hawser(3, "apply --staged --yes")
	Contains(s, printed, "create Secret "+s.ns+"/copy", "delete ConfigMap "+s.ns+"/precious", "it may delete what no preview has shown")
	Lacks(s, printed, s.Get(s, "Secret", s.ns, "copy").String("data", "token"))
	Equal(s, "the ConfigMaps", s.ObjectNames(s, "ConfigMap", s.ns), []string{"announced", "from-file", "precious"})
	Equal(s, "the chart's Secret", s.has("Secret", "app-login"), true)
}

// runOnTerminal runs a command on a terminal and answers its questions. Each turn has the last words of a question, a text
// that must be shown before it, and the answer.
func (s *site) runOnTerminal(words string, turns ...[3]string) (rest string, code int) {
	s.Helper()
	command := s.command(words)
	terminal, err := pty.Start(command)
	Must(s, err)
	defer func() { _ = terminal.Close() }()
	screen := bufio.NewReader(terminal)
	for _, turn := range turns {
		shown := ""
		for !strings.HasSuffix(shown, turn[0]) {
			more, err := screen.ReadString(']')
			if shown += more; err != nil {
				s.Fatalf("no question after %s", tail(shown))
			}
		}
		Contains(s, shown, turn[1])
		time.Sleep(time.Second) // Ansible's pause drops what is typed while it sets the terminal up.
		_, err = terminal.WriteString(turn[2] + "\r")
		Must(s, err)
	}
	rest, _ = screen.ReadString(0) // This reads until the terminal closes.
	_ = command.Wait()
	return rest, command.ProcessState.ExitCode()
}

func TestOnATerminalEachLaterTaskIsShownAndAsked(t *testing.T) {
	s := newSite(t)
	s.writeStaged(awaitToken+copyToken+configMap("ns", "declined", "a")+configMap("ns", "last", "a"), "")
	rest, code := s.runOnTerminal("apply --staged",
		s.asked("create Secret", "robot", "y"), s.asked("create Secret", "copy", "y"), s.asked("create ConfigMap", "declined", "n"))
	Contains(s, rest, "you have declined it")
	Equal(s, "the exit code", code, 3)
	Equal(s, "the ConfigMaps", s.ObjectNames(s, "ConfigMap", s.ns), []string{"announced"})
	Equal(s, "the approved copy", s.has("Secret", "copy"), true)
}

func (s *site) asked(change, name, answer string) [3]string {
	return [3]string{"[y/N]", change + " " + s.ns + "/" + name, answer}
}

// withDeletingHandler writes a playbook whose task beyond the first stage notifies a handler that deletes a Secret.
func (s *site) withDeletingHandler() {
	s.writeStaged(awaitToken+copyToken+"\n  notify: drop", "  - {name: drop, command: 'kubectl delete -n {{ ns }} secret copy'}\n")
}

func TestADeclinedHandlerIsNotRun(t *testing.T) {
	s := newSite(t)
	s.withDeletingHandler()
	rest, code := s.runOnTerminal("apply --staged",
		s.asked("create Secret", "robot", "y"), s.asked("create Secret", "copy", "y"), s.asked("delete Secret", "copy", "n"))
	Contains(s, rest, `the handler "drop" was not run`)
	Equal(s, "the exit code", code, 2)
	Equal(s, "the Secrets", s.ObjectNames(s, "Secret", s.ns), []string{"copy", "robot"})
}

func TestWithYesAStageEndsBeforeATaskWhoseHandlerDeletes(t *testing.T) {
	s := newSite(t)
	s.withDeletingHandler()
	_, printed := s.hawser(3, "apply --staged --yes")
	Contains(s, printed, `it would notify the handler "drop"`)
	Equal(s, "the Secrets", s.ObjectNames(s, "Secret", s.ns), []string{"robot"})
}

func TestAStageAfterWhichTheNextPlanWouldBeTheSameIsAnError(t *testing.T) {
	for name, task := range map[string]string{
		"a value":     configMap("ns", "a", "{{ asked.stdout }}"),
		"a condition": configMap("ns", "a", "a") + "\n  when: asked.stdout == 'real'",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.write("\n- {command: env echo real, register: asked}" + task)
			s.diffStaged()
			_, printed := s.hawser(2, "apply --staged --plan site.plan")
			Contains(s, printed, "no plan will have it")
			s.hawser(0, "apply --staged --yes")
		})
	}
}

func TestAStageWarnsOfALaterTaskThatWaitsForItsChange(t *testing.T) {
	s := newSite(t)
	s.writeStaged(configMap("ns", "settings", "a")+"\n  register: settings"+awaitToken+copyToken+
		configMap("ns", "restart", "a")+"\n  name: restart\n  when: settings is changed", "")
	Contains(s, s.diffStaged(), `the task "restart" lies beyond this stage`)
}

func TestALaterTasksReportMasksAGeneratedPassword(t *testing.T) {
	s := newSite(t)
	s.writeStaged(awaitToken+copyToken+configMap("ns", "client", `mysql -p{{ lookup("password", "kept") }}`), "")
	shown, printed := s.hawser(0, "apply --staged --yes")
	Contains(s, printed, "k: mysql -p***")
	Lacks(s, shown+printed, strings.TrimSpace(s.read("kept")))
}

func TestTheHandlersOfTheApprovedPartRunWhateverFollows(t *testing.T) {
	const needs = "\n- debug: {msg: '{{ got.resources[0].data.token | length }}'}"
	for name, c := range map[string]struct {
		tasks string
		code  int
	}{
		"a later task fails": {needs + "\n- fail:", 2},
		"its rescue is refused": {
			needs + "\n- block: [fail: ]\n  rescue: [k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: rescued}]", 2,
		},
		"a later task changes nothing, and notifies": {
			needs + "\n- {command: 'kubectl get -n {{ ns }} secret robot', notify: unplanned}", 3,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.writeStaged(awaitToken+c.tasks, "")
			unplanned := "  handlers:\n  - {name: unplanned, k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: unplanned}}\n"
			WriteFile(s, s.dir, "site.yml", strings.Replace(s.read("site.yml"), "  handlers:\n", unplanned, 1))
			s.diffStaged()
			s.hawser(c.code, "apply --staged --plan site.plan")
			Equal(s, "the ConfigMaps", s.ObjectNames(s, "ConfigMap", s.ns), []string{"announced"})
		})
	}
}

func TestAProbeWithARescueEndsNoStage(t *testing.T) {
	s := newSite(t)
	s.write(configMap("ns", "first", "a") + `
- block: [{k8s_info: {kind: ConfigMap, namespace: '{{ ns }}', name: once}, register: found, failed_when: not found.resources}]
  rescue: [k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: once}]`)
	Contains(s, s.diffStaged(), "2 to create.", "The run reached its end.")
	s.hawser(0, "apply --staged --plan site.plan")
}

func TestHostsThatRunFreeEndAStageTogether(t *testing.T) {
	s := newSite(t)
	WriteFile(s, s.dir, "site.yml", play("all", `
- {command: env sleep 2, check_mode: false, changed_when: false, when: inventory_hostname == slow}`+
		configMap("ns", "{{ inventory_hostname }}", "a")+`
- {k8s_info: {kind: Secret, namespace: '{{ ns }}', name: none}, register: got}`+copyToken)+"  strategy: free\n  connection: local\n")
	shown, _ := s.hawser(1, "diff --staged", "-i", "a,b", "-e", "slow=b", "-e",
		"ansible_python_interpreter="+PinnedToolPath(s, Newest, "python"))
	Contains(s, shown, "2 to create")
}

func TestWithYesAStageEndsBeforeAScriptThatNamesAWrite(t *testing.T) {
	for name, task := range map[string]string{
		"raw": "raw: kubectl delete -n {{ ns }} secret robot", "script": "script: delete.sh {{ ns }}",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			WriteFile(s, s.dir, "delete.sh", "#!/bin/sh\nkubectl delete -n $1 secret robot\n")
			s.writeStaged(awaitToken+copyToken+"\n- "+task, "")
			s.hawser(3, "apply --staged --yes")
			Equal(s, "the Secrets", s.ObjectNames(s, "Secret", s.ns), []string{"copy", "robot"})
		})
	}
}

func TestStagesUnderTheCallbackAlone(t *testing.T) {
	s := newSite(t)
	s.writeStaged(awaitToken+copyToken, "")
	s.setenv("ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.plan", "HAWSER_PLAN_OUT="+s.path("site.plan"))
	printed, _ := s.ansible.TryPlaybook(s, s.path("site.yml"), "--check")
	Contains(s, printed, "set HAWSER_STAGED=true")
	s.setenv("HAWSER_STAGED=true")
	s.run("--check")
	s.setenv("HAWSER_PLAN_OUT=", "HAWSER_PLAN="+s.path("site.plan"))
	_, err := s.ansible.TryPlaybook(s, s.path("site.yml"))
	Contains(s, err.Error(), "exit status 3")
	Equal(s, "the Secrets", s.ObjectNames(s, "Secret", s.ns), []string{"robot"})
}
