package daytwo

import (
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestRollingBackToARevision(t *testing.T) {
	l := newFixture(t)
	Contains(t, l.expect("failed", "helm_rollback", "")["msg"], "it is not installed")
	Equal(t, "no history", l.try("helm_info", "history: true")["history"], []any{})
	l.expect("changed", "helm", "")
	l.expect("changed", "helm", "values: {colour: green}")
	l.expect("ok", "helm_rollback", "")
	l.expect("ok", "helm_rollback", "revision: 2")
	Contains(t, l.expect("failed", "helm_rollback", "revision: 9")["msg"], "no revision 9; it has 1 (superseded), 2 (deployed)")
	l.expect("failed", "helm_rollback", "revision: 0")

	back := l.expect("changed", "helm_rollback", "revision: 1, wait: true")
	Contains(t, back["diff"], "colour: red", "only-red (absent)")
	Lacks(t, back, "planted-password")
	Equal(t, "afterwards", []any{l.colour(), back.Get("status", "revision")}, []string{"red", "3"})
	l.expect("ok", "helm_rollback", "revision: 1")
	l.expect("ok", "helm", "")

	helm := exec.Command(PinnedToolPath(t, Incumbent, "helm"), "history", "app", "-n", l.ns, "-o", "json", "--kubeconfig", l.Kubeconfig)
	helm.Env = []string{"HOME=" + t.TempDir()}
	theirs, err := helm.Output()
	Must(t, err)
	Equal(t, "as helm history", l.try("helm_info", "history: true")["history"], YAML(t, "rows: %s", theirs)["rows"])
}

func TestRollingBackAFailure(t *testing.T) {
	l := newFixture(t)
	l.try("helm", "values: {replicas: -1}")
	Contains(t, l.expect("failed", "helm_rollback", "")["msg"], "none of its revisions was deployed")
	l.expect("changed", "helm", "")
	for range 2 {
		l.try("helm", "values: {colour: green, replicas: -1}")
	}
	Equal(t, "half upgraded", l.colour(), "green")
	l.expect("changed", "helm_rollback", "")
	l.expect("ok", "helm_rollback", "")
	Equal(t, "afterwards", []any{l.colour(), l.statuses()[1:]}, []any{"red", []string{"superseded", "failed", "failed", "deployed"}})
}

func TestARollbackDeletesWhatAFailedOneLeft(t *testing.T) {
	l := newFixture(t)
	l.try("helm", "values: {colour: green}")
	l.try("helm", "")
	direct := l.engine.Kubeconfig
	l.engine.Kubeconfig = l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, "/only-red") {
			http.Error(w, "refused", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	}).Kubeconfig
	Equal(t, "the first one fails", l.try("helm_rollback", "revision: 1")["failed"], true)
	l.engine.Kubeconfig = direct
	Equal(t, "it has left the Secret", l.Get(t, "Secret", l.ns, "only-red") != nil, true)
	l.expect("changed", "helm_rollback", "revision: 1")
	Equal(t, "the Secret after the next one", l.Get(t, "Secret", l.ns, "only-red"), nil)
}

func TestARollbacksHooks(t *testing.T) {
	l := newFixture(t)
	WriteFile(t, l.chart, "templates/hook.yaml",
		`{apiVersion: batch/v1, kind: Job, metadata: {name: undo, annotations: {helm.sh/hook: pre-rollback} },
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: lab.test/a}]} } } }`)
	l.try("helm", "")
	l.try("helm", "values: {colour: green}")
	Contains(t, l.try("helm_rollback", "revision: 1, timeout: 1s")["msg"], "Job "+l.ns+"/undo")
	Equal(t, "not left pending", l.statuses(), []string{"superseded", "deployed", "failed"})
	l.expect("changed", "helm_rollback", "revision: 1, disable_hook: true")
}

func TestGettingPastAPendingRevision(t *testing.T) {
	t.Parallel()
	for module, want := range map[string]string{"helm": "green", "helm_rollback": "red"} {
		t.Run(module, func(t *testing.T) {
			l := newFixture(t)
			l.try("helm", "")
			engine := ModuleRunner{Binary: "hawser-helm", Kubeconfig: l.Kubeconfig}
			killed := engine.Command(t, "helm",
				"{name: app, namespace: %s, chart_ref: %s, wait: true, values: {colour: blue, replicas: 1}}", l.ns, l.chart)
			Must(t, killed.Start())
			Eventually(t, "the upgrade", func() bool { return l.colour() == "blue" })
			Must(t, killed.Process.Kill())
			_ = killed.Wait()

			args := map[string]string{"helm": "values: {colour: green}, "}[module]
			for _, young := range []string{"", "recover_pending_after: 1h"} {
				Contains(t, l.expect("failed", module, "%s", args+young)["msg"], "pending-upgrade", "recover_pending_after")
			}
			l.expect("failed", module, "%srecover_pending_after: 0", args)
			Contains(t, l.expect("changed", module, "%srecover_pending_after: 1ms", args)["warnings"], "revision 2", "marked as failed")
			l.expect("ok", module, "%srecover_pending_after: 1ms", args)
			Equal(t, "afterwards", []any{l.colour(), l.statuses()}, []any{want, []string{"superseded", "failed", "deployed"}})
		})
	}
}

func TestAPlanPreviewsAndGuardsTheseTasks(t *testing.T) {
	l := newFixture(t)
	ansible := Ansible{
		Tools: Newest, Kubeconfig: l.Kubeconfig, Dir: t.TempDir(), Args: []string{"-e", "ns=" + l.ns, "-e", "chart=" + l.chart},
	}
	l.writeCRD("v1")
	l.try("helm", "")
	l.writeCRD("v1", "v2")
	WriteFile(t, ansible.Dir, "site.yml", `
- hosts: localhost
  gather_facts: false
  module_defaults: {hawser.k8s.k8s: {namespace: "{{ ns }}"}}
  tasks:
    - hawser.k8s.helm: {name: app, namespace: "{{ ns }}", chart_ref: "{{ chart }}", values: {colour: green}, upgrade_crds: true}
    - hawser.k8s.helm_rollback: {name: app, namespace: "{{ ns }}", revision: 1}
      loop: [once, twice]
    - hawser.k8s.helm_info: {name: app, namespace: "{{ ns }}", history: true}
      register: info
      failed_when: info.history | length != 3
    - hawser.k8s.k8s: {kind: ServiceAccount, name: viewer}
    - hawser.k8s.k8s: {kind: TokenRequest, name: viewer}
      register: asked
    - hawser.k8s.k8s: {kind: Secret, name: token, definition: {stringData: {token: "{{ asked.result.status.token }}"}}}
    - hawser.k8s.k8s: {kind: Service, name: web, definition: {spec: {type: LoadBalancer, ports: [{port: 80}]}}}
    - hawser.k8s.k8s: {kind: Service, name: web, subresource: status, wait_for: {path: ".status.loadBalancer.ingress[0].ip"},
        definition: {status: {loadBalancer: {ingress: [{ip: "{{ '127.0.0.1' if ansible_check_mode else address }}"}]}}}}
`)
	hawser := func(args ...string) string {
		printed, _ := ansible.HawserCommand(t, slices.Concat([]string{"playbook"}, args, ansible.Args)...).CombinedOutput()
		return string(printed)
	}
	Contains(t, hawser("diff", "site.yml", "--out", "site.plan", "--"),
		"4 to create, 4 to update, 1 to delete.", "rollback "+l.ns+"/app", "/token: data.token")
	applied := hawser("apply", "site.yml", "--plan", "site.plan", "--", "-e", "address=127.0.0.2")
	Contains(t, applied, "another status.loadBalancer.ingress[0].ip than the plan has", "ok=7 ")
	Equal(t, "afterwards", []any{l.colour(), len(l.Get(t, "Secret", l.ns, "token").String("data", "token")) > 200}, []any{"red", true})
}
