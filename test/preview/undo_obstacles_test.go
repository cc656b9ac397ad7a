package preview

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAPolicyThatRefusesOneObjectDoesNotBlockTheRestOfAnUndo(t *testing.T) {
	s := newRecordedSite(t)
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: one}, data: {k: '1'}}")
	s.Apply(t, "", `
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  metadata: {name: %[1]s}
  spec:
    matchConstraints:
      namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
      resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]
    validations: [{expression: "object.data.k >= oldObject.data.k", message: no downgrades, reason: Forbidden}]
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicyBinding
  metadata: {name: %[1]s}
  spec: {policyName: %[1]s, validationActions: [Deny]}`, s.ns)
	s.record(configMap("ns", "one", "2") + configMap("ns", "two", "2"))
	Eventually(t, "the policy", func() bool { return s.refusesValue("1") })
	Contains(t, s.undo(0, ""), "Only part of run 1", "ConfigMap "+s.ns+"/one: the server refuses to take it back", "no downgrades")
	Equal(t, "the ConfigMaps", s.ObjectNames(t, "ConfigMap", s.ns), []string{"one"})
}

func TestAnUndoGetsPastAFailingHookWithoutHooks(t *testing.T) {
	s := newRecordedSite(t)
	release := s.chart(valueChart + `
---
{apiVersion: batch/v1, kind: Job, metadata: {name: bye, annotations: {helm.sh/hook: pre-delete} },
  spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: a, image: lab.test/a}]} } } }`)
	s.record(configMap("ns", "first", "a") + release("values: {k: v}"))
	Contains(t, s.undo(2, "--timeout 1s"), "is not finished", "--no-hooks")
	s.undo(0, "--no-hooks")
	Equal(t, "the ConfigMaps and the releases", []any{s.ObjectNames(t, "ConfigMap", s.ns), s.helm("list", "--all", "--short")},
		[]any{[]string{}, ""})
}

func TestAPartialUndoKeepsTheRunThatItCanFinishLater(t *testing.T) {
	s := newRecordedSite(t)
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: held, finalizers: [example.com/x]}, data: {k: v}}")
	s.write(deletion("ConfigMap", "held") + configMap("ns", "one", "a"))
	s.withCallback("HAWSER_HISTORY_MAX=1").RunPlaybook(t, s.path("site.yml"))
	Contains(t, s.undo(0, "--timeout 100ms"), "it is still being deleted, and held by example.com/x")
	s.Kubectl(t, "patch", "-n", s.ns, "configmap", "held", "-p", `{"metadata": {"finalizers": null}}`)
	Contains(t, s.undo(0, "1"), "The undo of runs 1 to 2 is done.")
	Equal(t, "the ConfigMap and the runs", []any{s.data("held")["k"], s.runs()}, []any{"v", []string{"3 succeeded"}})
}

func TestAWriteThatReportsNoChangeIsRecordedOrNamed(t *testing.T) {
	s := newRecordedSite(t)
	service := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer service.Close()
	s.write(`
- {name: Known, command: 'kubectl -n {{ ns }} create configmap known', changed_when: false}
- {name: Unknown, command: 'env kubectl -n {{ ns }} create configmap unknown', register: r, changed_when: "'never' in r.stdout"}
- {name: Migrate, uri: {url: '` + service.URL + `', method: POST, use_proxy: false}}
- {name: Probe, uri: {url: '` + service.URL + `', use_proxy: false}}`)
	for _, run := range []func(){func() { s.apply(0, "") }, func() { s.withCallback().RunPlaybook(t, s.path("site.yml")) }} {
		run()
		stdout, _ := s.expect(0, "undo --yes -o json")
		Equal(t, "what cannot come back", YAML(t, "%s", stdout).List("verdict", "undo", "cannotComeBack"),
			[]string{"what no guard saw: Unknown on localhost", "what no guard saw: Migrate on localhost"})
		Equal(t, "the ConfigMaps", s.ObjectNames(t, "ConfigMap", s.ns), []string{"unknown"})
		s.Delete(t, "ConfigMap", s.ns, "unknown")
	}
}

// Otherwise the user might undo the latest run, and so take back the good run before this one.
func TestARunThatFailsWithoutARecordSaysSo(t *testing.T) {
	s := newRecordedSite(t)
	s.write(deletion("ConfigMap", "none") + failure + "\n  when: not ansible_check_mode")
	printed, _ := s.withCallback().TryPlaybook(t, s.path("site.yml"))
	for _, printed := range []string{printed, s.apply(2, "")} {
		Contains(t, printed, "The history "+s.history+" has no record of this run")
	}
}

func TestAnUndoGetsPastTheAdmissionThatItsRunHasAdded(t *testing.T) {
	s := newRecordedSite(t)
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: one}, data: {k: old}}")
	s.record(configMap("ns", "one", "new") + `
- k8s:
    definition:
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata: {name: "{{ ns }}"}
      webhooks:
        - name: dead.example.com
          clientConfig: {url: "https://127.0.0.1:1"}
          sideEffects: None
          admissionReviewVersions: [v1]
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "{{ ns }}"}}
          rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]`)
	Eventually(t, "the webhook", func() bool { return s.refusesValue("old") })
	// The API server can go on enforcing a policy for a moment after its deletion.
	var dryRuns, writes atomic.Int32
	s.useProxy(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch isPatch := r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/configmaps/one"); {
		case isPatch && !IsWrite(r):
			dryRuns.Add(1)
		case isPatch && writes.Add(1) <= 2:
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusForbidden)
			_, _ = io.WriteString(w, `{"kind": "Status", "apiVersion": "v1", "code": 403, "message": "ValidatingAdmissionPolicy denied"}`)
			return
		}
		next.ServeHTTP(w, r)
	})
	undo := s.withoutAnsible("undo --yes")
	undo.Env = undo.Env[:1] // The usual retry window applies.
	Equal(t, "the exit code, the value and the dry runs", []any{undo.wait(), s.data("one")["k"], dryRuns.Load()}, []any{0, "old", 1})
}

// refusesValue reports whether admission refuses a value for the ConfigMap one.
func (s *site) refusesValue(value string) bool {
	return exec.Command(KubectlPath(s), "--kubeconfig", s.Kubeconfig, "-n", s.ns, "patch", "configmap", "one", "--dry-run=server",
		"-p", `{"data": {"k": "`+value+`"}}`).Run() != nil
}

func TestWithoutAPlanACommandThatCannotBeRecordedRunsAsUsualAndIsNamed(t *testing.T) {
	s := newRecordedSite(t)
	s.record(`
- {name: Missing, shell: "oc whoami || kubectl -n {{ ns }} create configmap recorded"}
- {name: Hidden flag, shell: "F=--log-flush-frequency=1s; kubectl -n {{ ns }} create configmap hidden $F", changed_when: false}
- {name: Mixed, command: "{{ item }}", loop: ["kubectl -n {{ ns }} create configmap item", "env true"]}
- {name: Async, command: "kubectl -n {{ ns }} create configmap async", async: 60, poll: 1,
   vars: {ansible_async_dir: "{{ playbook_dir }}"}}`)
	Contains(t, s.undo(0, ""), "no guard saw: Hidden flag", "no guard saw: Mixed", "no guard saw: Async")
	Equal(t, "the ConfigMaps", s.ObjectNames(t, "ConfigMap", s.ns), []string{"async", "hidden"})
}

// kubectl gives up on its first request after half a minute, which is less than a lock may be waited for.
func TestACommandWaitsForTheLockBeforeItStarts(t *testing.T) {
	s := newRecordedSite(t)
	s.giveLockTo("somebody")
	var hadStarted atomic.Bool
	temporary := t.TempDir()
	free, _ := FaultAtNthRequest(1, func(r *http.Request) bool {
		return r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "leases/site")
	}, BeforeRequest(func() {
		kubeconfigs, _ := filepath.Glob(temporary + "/hawser-command-*/*/kubeconfig") // It is written just before kubectl starts.
		hadStarted.Store(len(kubeconfigs) > 0)
		s.expireLock()
	}))
	s.useProxy(free)
	s.write("\n- command: kubectl -n {{ ns }} create configmap {{ ns }}")
	s.withCallback("HAWSER_LOCK_TIMEOUT=1m", "TMPDIR="+temporary).RunPlaybook(t, s.path("site.yml"))
	Equal(t, "kubectl had started, and the ConfigMap exists", []bool{hadStarted.Load(), s.has("ConfigMap", s.ns)}, []bool{false, true})
}

func TestAnUninstalledReleaseIsUninstalledAgainAfterAnUndo(t *testing.T) {
	s := newRecordedSite(t)
	release := s.chart(valueChart)
	s.record(release("values: {k: a}") + release("state: absent, purge: false"))
	s.record(release("values: {k: b}") + release("state: absent"))
	s.undo(0, "")
	Equal(t, "helm history", strings.Fields(s.helmHistory()[0])[:2], []string{"1", "uninstalled"})
	Contains(t, s.undo(0, "1"), "is done.")
	Equal(t, "the releases", s.helm("list", "--all", "--short"), "")
}

func TestAnInterruptedRunIsLeftForTheUserToUndo(t *testing.T) {
	s := newRecordedSite(t)
	s.write(configMap("ns", "one", "a") + "\n- shell: env touch {{ playbook_dir }}/waiting; sleep 300")
	command := s.prepare("apply --yes --undo-on-failure --history " + s.history)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	Must(t, command.Start())
	Eventually(t, "the last task", func() bool { _, err := os.Stat(s.path("waiting")); return err == nil })
	Must(t, syscall.Kill(-command.Process.Pid, syscall.SIGINT))
	_ = command.Wait()
	Contains(t, command.stderr.String(), "To take the run back")
	Equal(t, "the runs, the lock's holder and the ConfigMap", []any{s.runs(), s.lockHolder(), s.has("ConfigMap", "one")},
		[]any{[]string{"1 interrupted"}, "", true})
}
