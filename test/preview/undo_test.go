package preview

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/creack/pty"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestUndoTakesBackAWholeRunAndLeavesALaterEditOfAnotherField(t *testing.T) {
	s := newRecordedSite(t)
	for _, name := range []string{"edited", "deleted"} {
		s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: %s}, data: {k: old}}", name)
	}
	release := s.chart(valueChart)
	s.helm("install", "app", s.path("chart"), "--set", "k=old")
	s.write(configMap("ns", "edited", "new") + configMap("ns", "created", "new") + deletion("ConfigMap", "deleted") +
		release("values: {k: new}") +
		"\n- command: kubectl -n {{ ns }} label configmap edited by=kubectl")
	Contains(t, s.apply(0, ""), "This is run 1 of the history "+s.history)
	Equal(t, "the lock's holder", s.lockHolder(), "")
	applied := s.snapshot()
	for _, name := range []string{"edited", "charted"} {
		s.Kubectl(t, "patch", "-n", s.ns, "configmap", name, "-p", `{"data": {"theirs": "stays"}}`)
	}

	Contains(t, s.undo(0, ""), "Undo of run 1: 1 to create, 2 to update, 1 to delete.", "rollback "+s.ns+"/app",
		"The undo of run 1 is done.")
	Equal(t, "the ConfigMaps", s.ObjectNames(t, "ConfigMap", s.ns), []string{"charted", "deleted", "edited"})
	Equal(t, "edited", s.data("edited"), map[string]any{"k": "old", "theirs": "stays"})
	Equal(t, "kubectl's label", s.Get(t, "ConfigMap", s.ns, "edited").Label("by"), "")
	Equal(t, "deleted", s.data("deleted"), map[string]any{"k": "old"})
	Equal(t, "charted", s.data("charted"), map[string]any{"k": "old", "fixed": "v", "theirs": "stays"})
	Equal(t, "helm history", s.helmHistory(), []string{"1 superseded Install complete", "2 superseded Upgrade complete",
		"3 deployed Rollback to 1"})

	// An undo is a run, so the next undo takes it back.
	for _, name := range []string{"edited", "charted"} {
		s.Kubectl(t, "patch", "-n", s.ns, "configmap", name, "-p", `{"data": {"theirs": null}}`)
	}
	s.undoAndCompare(applied, "")
	Equal(t, "the runs", s.runs(), []string{"1 succeeded", "2 succeeded", "3 succeeded"})
	s.undo(0, "1")
	Contains(t, s.undo(0, "1"), "Nothing of runs 1 to 4 is left to undo.")
	Equal(t, "the runs after an undo that had nothing to do", len(s.runs()), 4)
}

func TestALaterChangeIsAConflictUnlessForced(t *testing.T) {
	s := newRecordedSite(t)
	release := s.chart(valueChart)
	s.record(configMap("ns", "one", "old") + configMap("ns", "two", "old") + deletion("ConfigMap", "none") + release("values: {k: old}"))
	before := s.snapshot()
	s.record(configMap("ns", "one", "new") + configMap("ns", "two", "new") + configMap("ns", "three", "new") + release("values: {k: new}"))
	s.Kubectl(t, "patch", "-n", s.ns, "configmap", "one", "-p", `{"data": {"k": "theirs"}}`)
	s.Kubectl(t, "patch", "-n", s.ns, "configmap", "three", "-p", `{"data": {"more": "theirs"}}`)
	s.helm("upgrade", "app", s.path("chart"), "--set", "k=theirs")
	edited := s.snapshot()

	_, stderr := s.expect(2, "undo --yes")
	Contains(t, stderr, "ConfigMap "+s.ns+"/one: data.k has been changed since, by kubectl-patch", "--force",
		"ConfigMap "+s.ns+"/three: data.more has been changed since", "release "+s.ns+"/app: revision 3 has been made since")
	Lacks(t, stderr, "/two")
	Equal(t, "the cluster after a conflict", s.snapshot(), edited)
	Equal(t, "the runs", s.runs(), []string{"1 succeeded", "2 succeeded"})
	Equal(t, "the conflicts that are overwritten", len(s.undoAndCompare(before, "--force").List("conflicts")), 3)
}

func TestUndoAsksFirst(t *testing.T) {
	s := newRecordedSite(t)
	s.record(configMap("ns", "one", "new"))
	stdout, stderr := s.expect(2, "undo")
	Contains(t, stdout, "delete ConfigMap "+s.ns+"/one")
	Contains(t, stderr, "there is no terminal to ask on; pass --yes")
	for _, c := range []struct {
		answer string
		code   int
	}{{"n", 1}, {"y", 0}} {
		command := s.withoutAnsible("undo")
		command.Stdout, command.Stderr = nil, nil
		terminal, err := pty.Start(command.Cmd)
		Must(t, err)
		_, err = terminal.WriteString(c.answer + "\r")
		Must(t, err)
		screen, _ := io.ReadAll(terminal) // This reads until the terminal closes.
		_ = command.Wait()
		Must(t, terminal.Close())
		Contains(t, string(screen), "Undo run 1? [y/N]")
		Equal(t, "the exit code and the ConfigMap after "+c.answer, []any{command.ProcessState.ExitCode(), s.has("ConfigMap", "one")},
			[]any{c.code, c.code == 1})
	}
}

func TestUndoSparesDataUnlessItsKindIsNamed(t *testing.T) {
	s := newRecordedSite(t)
	s.Apply(t, s.ns, statefulSet(1))
	s.awaitClaims(1)
	release := s.chart(claim("of-release"))
	before := s.snapshot()
	s.record(freshNamespace + crd("") + configMap("fresh", "inside", "a") + release("values: {}") +
		"\n- k8s: {namespace: '{{ fresh }}', definition: " + claim("own") + "}" +
		"\n- k8s_scale: {api_version: apps/v1, kind: StatefulSet, namespace: '{{ ns }}', name: db, replicas: 2, wait: false}")
	s.awaitClaims(3)

	printed := s.undo(0, "")
	Contains(t, printed, "Undo of only part of run 1", "Only part of run 1 is undone.",
		"Namespace "+s.fresh+": its data would go with it; add Namespace to --prune-kinds",
		"CustomResourceDefinition widgets."+s.ns+".example.com: its data would go", "PersistentVolumeClaim "+s.fresh+"/own: its data",
		"PersistentVolumeClaim "+s.ns+"/of-release: its data", "StatefulSet "+s.ns+"/db: it keeps its replicas")
	Lacks(t, printed, "is done")
	Equal(t, "what is left", []bool{s.exists("ConfigMap", s.fresh, "inside"), s.exists(object.PersistentVolumeClaim, s.fresh, "own"),
		s.has(object.PersistentVolumeClaim, "of-release"), s.has(object.PersistentVolumeClaim,
			"data-db-1")}, []bool{false, true, true, true})
	Equal(t, "the runs", s.runs(), []string{"1 succeeded", "2 partial"})

	s.undo(0, "1 --prune-kinds Namespace")
	Equal(t, "the namespace of a claim that stays is being deleted", s.Get(t, "Namespace", "", s.fresh).IsTerminating(), false)
	Equal(t, "that claim exists", s.exists(object.PersistentVolumeClaim, s.fresh, "own"), true)
	s.undo(0, "1 --prune-kinds Namespace,PersistentVolumeClaim,CustomResourceDefinition")
	s.awaitClaims(1)
	Equal(t, "the cluster", s.snapshot(), before)
}

func TestWhatWasDeletedComesBackWithAllThatWentWithIt(t *testing.T) {
	s := newRecordedSite(t)
	widget := "\n- k8s: {api_version: '{{ group }}/v1', kind: Widget, namespace: '{{ ns }}', name: w, definition: {spec: {size: 3}}}"
	old := freshNamespace + crd("") + widget + deployment("fresh", "web", "1") + configMap("ns", "top", "a") +
		"\n- helm: {name: r, namespace: '{{ fresh }}', chart_ref: '{{ charts }}/app', values: {colour: red}}"
	s.write(old)
	s.run()
	s.Apply(t, s.fresh, "[%s, {kind: ServiceAccount, metadata: {name: default}, imagePullSecrets: [{name: pull}]}]", claim("data"))
	s.Apply(t, s.ns, "{kind: Secret, metadata: {name: middle, %s}, stringData: {k: precious-value}}", s.ownedBy("ConfigMap", "top"))
	before := s.snapshot()
	s.record(deletion("ConfigMap", "top") + "\n- k8s: {kind: Namespace, name: '{{ fresh }}', state: absent}" +
		"\n- k8s: {api_version: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: 'widgets.{{ group }}', state: absent}")

	stdout, _ := s.expect(0, "undo --yes")
	_, verdict, _ := strings.Cut(stdout, " UTC\n\n")
	Equal(t, "the verdict's opening", strings.Split(verdict, "\n")[:2],
		[]string{"Cannot come back (1):", "  PersistentVolumeClaim " + s.fresh + "/data: its data, because it was deleted"})
	Lacks(t, stdout, "precious-value")
	middle := "Secret " + s.ns + "/middle"
	oldOwner := YAML(t, "%s", before[middle]).MapsAt("metadata", "ownerReferences")[0].String("uid")
	before[middle] = strings.Replace(before[middle], oldOwner, s.Get(t, "ConfigMap", s.ns, "top").UID(), 1)
	Equal(t, "the cluster", s.snapshot(), before)
	Contains(t, s.Get(t, "ServiceAccount", s.fresh, "default")["imagePullSecrets"], "pull")
	s.write(old)
	s.hawser(0, "diff")
}

const hookChart = valueChart + `
{{ range list "pre-install" "post-upgrade" "pre-rollback" "post-rollback" "pre-delete" }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ . }}, annotations: {helm.sh/hook: {{ . }} } } }
{{ end }}`

func TestAReleaseGoesBackByARevisionWithItsHooks(t *testing.T) {
	s := newRecordedSite(t)
	release := s.chart(hookChart)
	s.record(release("values: {k: one}"))
	s.record(release("values: {k: two}, server_side: true"))
	s.undo(0, "")
	Equal(t, "after the upgrade's undo", s.ObjectNames(t, "ConfigMap", s.ns),
		[]string{"charted", "post-rollback", "pre-install", "pre-rollback"})

	s.record("\n- helm: {name: app, namespace: '{{ ns }}', state: absent}")
	Contains(t, s.undo(0, ""), "install "+s.ns+"/app")
	Equal(t, "after the uninstall's undo", s.helmHistory(), []string{"1 superseded Install complete", "2 superseded Upgrade complete",
		"3 superseded superseded by new release", "4 deployed Install complete"})
	s.write(release("values: {k: one}"))
	s.hawser(0, "diff")

	// The first revision's number now belongs to another revision.
	s.record("\n- helm: {name: app, namespace: '{{ ns }}', state: absent}" + release("values: {k: three}"))
	s.undo(0, "")
	Equal(t, "the values", s.helm("get", "values", "app", "-o", "json"), `{"k":"one"}`+"\n")
	Equal(t, "the ConfigMap", s.data("charted")["k"], "one")

	Contains(t, s.undo(0, "1"), "uninstall "+s.ns+"/app")
	Equal(t, "the releases after the install's undo", s.helm("list", "--all", "--short"), "")
	Equal(t, "the chart's ConfigMap", s.has("ConfigMap", "charted"), false)
}

func TestTheVerdictNamesWhatAJobAHookACRDAndACommandDid(t *testing.T) {
	s := newRecordedSite(t)
	const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {template: {spec: {restartPolicy: Never,
  containers: [{name: a, image: lab.test/a}]} } } }`
	versions := func(names ...string) (task string) {
		for i, name := range names {
			names[i] = fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object}}}", name, i == 0)
		}
		return "\n- k8s: {api_version: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: 'widgets.{{ group }}', definition: " +
			"{spec: {group: '{{ group }}', scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [" +
			strings.Join(names, ", ") + "]}}}"
	}
	s.write(versions("v1", "v1beta1"))
	s.run()
	release := s.chart(fmt.Sprintf(job, "hook, annotations: {helm.sh/hook: pre-install}"))
	s.write(versions("v2", "v1") + "\n- k8s: {namespace: '{{ ns }}', definition: " +
		strings.ReplaceAll(fmt.Sprintf(job, "migrate"), "\n", "") + "}" +
		"\n- {name: Unseen, command: env true}\n- {name: Harmless, command: env true, changed_when: false}" +
		"\n- {tempfile: {state: directory}, register: scratch}\n- copy: {content: a, dest: '{{ scratch.path }}/a'}" +
		"\n- file: {path: '{{ scratch.path }}', state: absent}\n- {name: Lasting, copy: {content: a, dest: '{{ playbook_dir }}/a'}}" +
		release("timeout: 1s") + "\n  ignore_errors: true")
	s.apply(0, "")
	stdout, _ := s.expect(0, "undo --yes -o json")
	crd := "CustomResourceDefinition widgets." + s.ns + ".example.com: "
	Equal(t, "what cannot come back", YAML(t, "%s", stdout).List("verdict", "undo", "cannotComeBack"), []any{
		crd + "it keeps the version v2, because objects may be stored in it",
		crd + "what its objects held in the dropped version v1beta1, which is only defined again",
		"Job " + s.ns + "/hook: what it did as a hook", "Job " + s.ns + "/migrate: what the Job did",
		"what no guard saw: Unseen on localhost", "what no guard saw: Lasting on localhost",
	})
	Equal(t, "the Jobs", s.ObjectNames(t, "Job", s.ns), []string{})
}

func TestUndoOnFailureUndoesAtOnceAndReportsBoth(t *testing.T) {
	s := newRecordedSite(t)
	release := s.chart(valueChart)
	set := func(names string) string {
		return "\n- k8s: {namespace: '{{ ns }}', " + PruneSetArgs("set", names) + "}"
	}
	immutable := "\n- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: frozen, recreate: true, " +
		"definition: {immutable: true, data: {k: %s}}}"
	old := release("values: {k: old}") + set("kept dropped") + fmt.Sprintf(immutable, "old") + deployment("ns", "web", "1")
	s.write(old)
	s.apply(0, "--undo-on-failure")
	before := s.snapshot()
	s.write(release("values: {k: new}") + set("kept added") + fmt.Sprintf(immutable, "new") + deployment("ns", "web", "2") +
		"\n  register: web" + failure + "\n  when: web.result.metadata.generation == 2 and not ansible_check_mode" +
		configMap("ns", "never", "a"))
	Contains(t, s.apply(2, "--undo-on-failure"), "These writes were made", "The run has failed, so it is undone", "Undo of run 2:",
		"The undo of run 2 is done.", "Error: ansible-playbook: exit status 2")
	Equal(t, "the cluster", s.snapshot(), before)
	Equal(t, "the runs", s.runs(), []string{"1 succeeded", "2 failed", "3 succeeded"})
	Equal(t, "the lock's holder", s.lockHolder(), "")
	s.write(old)
	s.hawser(0, "diff")
}

func TestAServerSideApplyWorksAgainAfterItsUndo(t *testing.T) {
	s := newRecordedSite(t)
	apply := "\n- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: a, " + ServerSide + ", definition: {data: {%s}}}"
	s.write(fmt.Sprintf(apply, "k: old, dropped: old"))
	s.run()
	before := s.snapshot()
	for _, task := range []string{fmt.Sprintf(apply, "k: new, added: new"), deletion("ConfigMap", "a")} {
		s.record(task)
		s.undoAndCompare(before, "")
	}
	s.record(fmt.Sprintf(apply, "k: newer"))
	Equal(t, "the data", s.data("a"), map[string]any{"k": "newer"})
}

func TestNeitherAHistoryNorAnUndoPrintsASecret(t *testing.T) {
	s := newRecordedSite(t)
	tasks := `
- set_fact: {drawn: "{{ lookup('password', playbook_dir + '/password-ROUND length=20 chars=ascii_letters') }}"}
- k8s: {kind: Secret, namespace: '{{ ns }}', name: login, definition: {stringData: {password: in-a-secret-ROUND}}}
- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: copy, definition: {data: {a: in-a-secret-ROUND, b: '{{ drawn }}', c: public-ROUND}}}
- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: quiet, definition: {data: {k: nl-ROUND}}}
  no_log: true
- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: hidden, hidden_fields: [data.k], definition: {data: {k: hf-ROUND, c: public-ROUND}}}`
	s.record(strings.ReplaceAll(tasks, "ROUND", "1"))
	// The second run cannot complete its record, as if it had been killed.
	s.useProxy(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if IsWrite(r) && r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, ".site.2") {
			RespondWithStatus(w, 403, "Forbidden")
		} else {
			next.ServeHTTP(w, r)
		}
	})
	Contains(t, s.record(strings.ReplaceAll(tasks, "ROUND", "2")), "cannot complete the history")
	secrets := []string{"in-a-secret", "aW4tYS1zZWNyZXQ", "nl-1", "nl-2", "hf-1", "hf-2", strings.TrimSpace(s.read("password-2"))}
	for _, words := range []string{"history 2", "history 2 -o json", "history 2 -o html", "history 2 -o markdown", "undo --yes",
		"history 3", "undo --yes"} {
		stdout, stderr := s.expect(0, words)
		Contains(t, stdout, "public-")
		Lacks(t, stdout+stderr, append(secrets, strings.TrimSpace(s.read("password-1")))...)
	}
	Lacks(t, s.storedHistory(), s.Token)
}

func TestAHelmCommandIsUndoneAndAnUnchangedOneAddsNoRun(t *testing.T) {
	s := newRecordedSite(t)
	s.chart(valueChart)
	upgrade := "\n- command: " + PinnedToolPath(t, Incumbent, "helm") +
		" -n {{ ns }} upgrade --install app {{ playbook_dir }}/chart --set k="
	for _, value := range []string{"old", "old", "new"} {
		s.write(upgrade + value)
		s.apply(0, "")
	}
	Equal(t, "the runs", s.runs(), []string{"1 succeeded", "2 succeeded"})
	Contains(t, s.undo(0, ""), "The undo of run 2 is done.")
	Equal(t, "the value and the revision", []any{s.data("charted")["k"], s.helmHistory()[3]}, []any{"old", "4 deployed Rollback to 2"})
}

func TestTenRunsAreKeptByDefault(t *testing.T) {
	s := newRecordedSite(t)
	s.record(configMap("ns", "one", "a"))
	for range 10 {
		s.undo(0, "")
	}
	runs := s.runs()
	Equal(t, "the number of runs, and the oldest", []any{len(runs), runs[0]}, []any{10, "2 succeeded"})
}
