package helm

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// eachMethod runs a test with client-side apply, with server-side apply, and with an upgrade that switches from the
// first to the second.
func eachMethod(t *testing.T, test func(l fixture, install, upgrade string)) {
	t.Parallel()
	for name, options := range map[string][2]string{
		"client-side": {"", ""}, "server-side": {"server_side: true", "force_conflicts: true"}, "moving": {"", "force_conflicts: true"},
	} {
		t.Run(name, func(t *testing.T) { test(newFixture(t), options[0], options[1]) })
	}
}

// expectUpgrade checks that the preview shows exactly the diff of the real run, and that a second run changes nothing.
func (l fixture) expectUpgrade(chart, options string, want ...string) {
	l.t.Helper()
	preview, real := l.expectChanges(chart, options, want...)
	testenv.Equal(l.t, "the preview", preview["diff"], real["diff"])
	l.expectNoChange(chart, options)
}

func (l fixture) expect(kind, name, want string, path ...string) {
	l.t.Helper()
	testenv.Equal(l.t, kind+" "+name, l.Get(l.t, kind, l.ns, name).Get(path...), testenv.YAML(l.t, "want: "+want)["want"])
}

func service(ports string) string {
	return "---\n{apiVersion: v1, kind: Service, metadata: {name: dns}, spec: {ports: [" + ports + "]} }\n"
}

func TestAVariableThatWasListedTwice(t *testing.T) {
	l := newFixture(t)
	const plain = "{name: LEVEL, value: info}, {name: COLOUR, value: red}"
	for i, env := range []string{plain + ", {name: LEVEL, value: debug}", plain, plain + ", {name: LEVEL, value: trace}"} {
		l.helm(l.chart(workload("", "", "env: ["+env+"],")), "")
		l.expect("Deployment", "web", "["+env+"]", "spec", "template", "spec", "containers", "0", "env")
		l.expectNoChange(l.chart(workload("", "", "env: ["+env+"],")), "")
		testenv.Equal(t, "revisions", len(l.history()), i+1)
	}
}

func TestPortsEndAsTheChartSays(t *testing.T) {
	eachMethod(t, func(l fixture, install, upgrade string) {
		const tcp, udp = "{name: tcp, port: 53, protocol: TCP, targetPort: 53}", "{name: udp, port: 53, protocol: UDP, targetPort: 53}"
		l.helm(l.chart(service("{name: tcp, port: 54, protocol: TCP, targetPort: 53}")), install)
		for _, ports := range []string{tcp, tcp + ", " + udp, udp} {
			l.expectUpgrade(l.chart(service(ports)), upgrade, "~Service dns")
			l.expect("Service", "dns", "["+ports+"]", "spec", "ports")
		}
	})
}

func TestAKeyThatLeavesStringData(t *testing.T) {
	eachMethod(t, func(l fixture, install, upgrade string) {
		secret := func(keys string) string {
			return l.chart("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {" + keys + "} }")
		}
		l.helm(secret("a: one, b: two, c: three"), install)
		l.expectUpgrade(secret("a: one, b: two"), upgrade, "~Secret login")
		l.expectUpgrade(secret("a: one"), upgrade, "~Secret login")
		l.expect("Secret", "login", "{a: b25l}", "data")
	})
}

func TestACustomObjectEndsAsTheChartSays(t *testing.T) {
	eachMethod(t, func(l fixture, install, upgrade string) {
		l.Apply(l.t, "", l.gadgets("v1"))
		kind := l.ns + ".test/v1 Gadget"
		l.helm(l.chart(l.gadget("v1", "name: edited", "to: chart, weight: 1")), install)
		l.kubectl("patch", "gadgets."+l.ns+".test/edited", "--type=merge", "-p", `{"spec": {"to": "hand"}}`)
		l.Apply(l.t, l.ns, l.gadget("v1", "name: adopted", "to: before, theirs: x"))
		l.expectUpgrade(l.chart(l.gadget("v1", "name: edited", "to: chart, weight: 2")+l.gadget("v1", "name: adopted", "to: chart")),
			"take_ownership: true, "+upgrade, "~Gadget adopted", "~Gadget edited")
		l.expect(kind, "edited", "{to: chart, weight: 2}", "spec")
		l.expect(kind, "adopted", "{to: chart, theirs: x}", "spec")
	})
}

func TestAKeyOfAnAdoptedObjectGoesAfterAMoveToServerSideApply(t *testing.T) {
	l := newFixture(t)
	l.Apply(t, l.ns, "{kind: ConfigMap, metadata: {name: words}, data: {a: x, b: x, theirs: x}}")
	l.helm(l.chart(configMap("words", "a: x, b: x")), "take_ownership: true")
	l.expectUpgrade(l.chart(configMap("words", "a: x")), "server_side: true", "~ConfigMap words")
	l.expectUpgrade(l.chart(configMap("words", "c: x")), "", "~ConfigMap words")
	l.expect("ConfigMap", "words", "{c: x, theirs: x}", "data")
}

func TestReplicasAreLeftToAnAutoscaler(t *testing.T) {
	eachMethod(t, func(l fixture, install, upgrade string) {
		const autoscaler = `---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web} } }`
		l.helm(l.chart(workload("replicas: 6,", "", "")), install)
		l.expectChanges(l.chart(workload("", "", "")+autoscaler), upgrade, "+HorizontalPodAutoscaler web")
		l.expectChanges(l.chart(workload("replicas: null, minReadySeconds: 1,", "", "")+autoscaler), upgrade, "~Deployment web")
		l.expect("Deployment", "web", "6", "spec", "replicas")
	})
}

var refusedService = service("{port: 99999}")

func TestWhatFailedRevisionsAddedIsRemoved(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		installed bool
		options   string
	}{
		"failed upgrades":                  {true, ""},
		"failed upgrades, on the server":   {true, "server_side: true"},
		"a failed install":                 {false, ""},
		"a failed install, then replace":   {false, "replace: true"},
		"failed upgrades, then a rollback": {true, "rollback"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newFixture(t)
			good := l.chart(configMap("words", "a: x"))
			if c.installed {
				l.helm(good, map[bool]string{true: c.options}[c.options != "rollback"])
			}
			l.fails(l.chart(configMap("words", "a: x, first: x")+configMap("first", "")+claim("data", "")+refusedService), "", "99999")
			l.fails(l.chart(configMap("words", "a: x, second: x")+configMap("second", "")+refusedService), "", "99999")
			if c.options == "rollback" {
				l.engine.Run(t, "helm_rollback", "{name: app, namespace: %s}", l.ns)
			} else {
				l.expectKept(good, c.options, "/data is not deleted, because a failed operation has left it",
					"-ConfigMap first", "-ConfigMap second", "~ConfigMap words")
			}
			testenv.Equal(t, "what is left", []any{l.ObjectNames(t, "ConfigMap", l.ns), l.data("words")},
				[]any{[]string{"words"}, map[string]any{"a": "x"}})
			l.expectPresent("PersistentVolumeClaim", "data", "")
		})
	}
}

func TestCleaningUpAFailedRevisionDeletesOnlyWhatItMade(t *testing.T) {
	l := newFixture(t)
	l.helm(l.chart(greeter), "")
	l.Apply(t, l.ns, "{kind: ConfigMap, metadata: {name: adopted}, data: {only: copy}}")
	l.fails(l.chart(greeter+configMap("adopted", "")+refusedService+workload("", "", "")), "take_ownership: true", "99999")
	l.Apply(t, l.ns, workload("", "", "")) // The failed upgrade did not get this far.
	l.expectKept(l.chart(greeter), "", "/adopted is not deleted, because it was there before the failed revision", "~Release app")

	l.fails(l.chart(greeter+refusedService), "", "99999")
	l.refusing(http.MethodGet, "/services/dns").expectKept(l.chart(greeter),
		"", "/dns is not deleted, because it cannot be read", "~Release app")
}

func TestARevisionThatWroteNothingTakesNoFieldAway(t *testing.T) {
	l := newFixture(t)
	l.helm(l.chart(greeter), "")
	l.kubectl("patch", "configmap/words", "--field-manager=operator", "-p",
		`{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}, "data": {"token": "theirs"}}`)
	claims := strings.Replace(configMap("words", "greeting: hello, token: ours"),
		"name: words", "name: words\n  annotations: {"+keepPolicy+"}", 1)
	l.fails(l.chart(claims+hook("name: Bad", "pre-upgrade", "hook-failed")), "", "Bad")
	l.expectChanges(l.chart(greeter), "", "~Release app")
}
