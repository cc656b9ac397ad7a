package preview

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// versioned has an immutable ConfigMap, a key and a port that change, and a Service that can be refused.
const versioned = `{apiVersion: v1, kind: ConfigMap, metadata: {name: frozen}, immutable: true, data: {k: "{{ .Values.frozen }}"} }
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {key{{ .Values.port }}: word} }
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{name: http, port: {{ .Values.port }} }]} }
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: check, annotations: {helm.sh/hook: test} } }`

func TestAPlanHoldsForEachWayOfUpgrading(t *testing.T) {
	s := newSite(t)
	release := s.chart(versioned)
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
		Equal(t, "keys and ports after "+options, []int{len(s.Get(t, "Secret", s.ns, "login").Map("data")), len(s.Get(t, "Service", s.ns, "web").List("spec", "ports"))}, []int{1, 1})
	}
}

func TestAtomicTakesARecreationBackUnderAPlan(t *testing.T) {
	s := newSite(t)
	release := s.chart(versioned + "\n{{ if .Values.image }}\n---\n" + unready + "\n{{ end }}")
	s.write(release("values: {frozen: a, port: 80}"))
	s.run()
	s.write(release("values: {frozen: b, port: 80, image: new}, recreate: true, atomic: true, timeout: 1s"))
	stdout, stderr := s.hawser(2, "apply --yes")
	Contains(t, stdout+stderr, "has been rolled back")
	Equal(t, "the value", s.Get(t, "ConfigMap", s.ns, "frozen").String("data", "k"), "a")
}
