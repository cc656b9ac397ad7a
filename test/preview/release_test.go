package preview

import (
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// versionedChart has an immutable ConfigMap, a key and a port that change, and a Service that can be refused.
const versionedChart = `{apiVersion: v1, kind: ConfigMap, metadata: {name: frozen}, immutable: true, data: {k: "{{ .Values.frozen }}"} }
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {key{{ .Values.port }}: word} }
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{name: http, port: {{ .Values.port }} }]} }
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: check, annotations: {helm.sh/hook: test} } }`

func TestAPlanHoldsForEachWayOfUpgrading(t *testing.T) {
	s := newSite(t)
	release := s.chart(versionedChart)
	s.write(release("values: {frozen: a, port: 80}"))
	s.run()
	for _, options := range []string{
		"values: {frozen: a, port: 81}",
		"values: {frozen: b, port: 82}, recreate: true",
		"values: {frozen: b, port: 83}, server_side: true",
		"values: {frozen: c, port: 84}, recreate: true",
	} {
		s.write(release(options) + "\n- helm_test: {name: app, namespace: '{{ ns }}'}")
		s.diffJSON(1)
		s.hawser(0, "apply --plan site.plan")
		Equal(t, "keys and ports after "+options, []int{len(s.Get(t, "Secret", s.ns, "login").Map("data")),
			len(s.Get(t, "Service", s.ns, "web").List("spec", "ports"))}, []int{1, 1})
	}
}

func TestAtomicUndoesARecreationUnderAPlan(t *testing.T) {
	s := newSite(t)
	release := s.chart(versionedChart + "\n{{ if .Values.image }}\n---\n" + neverReadyChart + "\n{{ end }}")
	s.write(release("values: {frozen: a, port: 80}"))
	s.run()
	s.write(release("values: {frozen: b, port: 80, image: new}, recreate: true, atomic: true, timeout: 1s"))
	stdout, stderr := s.hawser(2, "apply --yes")
	Contains(t, stdout+stderr, "has been rolled back")
	Equal(t, "the value", s.Get(t, "ConfigMap", s.ns, "frozen").String("data", "k"), "a")
}

func TestCtrlCRollsAnAtomicUpgradeBack(t *testing.T) {
	s := newSite(t)
	const slowHook = `{apiVersion: v1, kind: Pod, metadata: {name: slow, annotations: {helm.sh/hook: pre-rollback} },
  spec: {automountServiceAccountToken: false, containers: [{name: c, image: lab.test/c}]} }`
	release := s.chart(versionedChart + "\n---\n" + slowHook + "\n{{ if .Values.image }}\n---\n" + neverReadyChart + "\n{{ end }}")
	s.write(release("values: {frozen: a, port: 80}"))
	s.run()
	var command *started
	var interrupt sync.Once
	s.useProxy(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Has("watch") && strings.HasSuffix(r.URL.Path, "/pods") {
			time.Sleep(4 * time.Second) // The wait reports its progress meanwhile.
			s.PatchStatus(t, "Pod", s.ns, "slow", "{phase: Succeeded}")
		} else if r.URL.Query().Has("watch") {
			interrupt.Do(func() { Must(t, syscall.Kill(-command.Process.Pid, syscall.SIGINT)) })
		} else if IsWrite(r) && strings.HasSuffix(r.URL.Path, ".v2") {
			time.Sleep(3 * time.Second) // Ansible ends before the rollback begins.
		}
		next.ServeHTTP(w, r)
	})
	s.write(release("values: {frozen: a, port: 81, image: new}, atomic: true"))
	command = s.prepare("apply --yes")
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	Equal(t, "the exit code", command.wait(), 2)
	Contains(t, command.stderr.String(), "Waiting for a release to be rolled back")
	Equal(t, "the rollback", s.Get(t, "Secret", s.ns, "sh.helm.release.v1.app.v3").Label("status"), "deployed")
	Equal(t, "what is left",
		[]any{s.Get(t, "Service", s.ns, "web").Int("spec", "ports", "0", "port"), s.ObjectNames(t, "Deployment", s.ns)},
		[]any{80, []string{}})
}
