package helm

import (
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func immutableConfigMap(value, annotations string) string {
	return "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: frozen, annotations: {" +
		annotations + "} }, immutable: true, data: {k: " + value + "} }\n"
}

func TestRecreateGetsPastAnImmutableField(t *testing.T) {
	eachMethod(t, func(l fixture, install, upgrade string) {
		l.helm(l.chart(workload("", "", "")+immutableConfigMap("a", "")), install)
		chart := l.chart(strings.ReplaceAll(workload("", "", ""), "app: web", "app: shop") + immutableConfigMap("b", ""))
		l.check().fails(chart, upgrade, "immutable", "set recreate: true")
		preview, _ := l.expectChanges(chart, "recreate: true, "+upgrade, "~ConfigMap frozen", "~Deployment web")
		testenv.Contains(l.t, entryFor(preview, "web")["prepared"], "deleted and created again")
		l.expect("Deployment", "web", "{app: shop}", "spec", "selector", "matchLabels")
		l.expectNoChange(chart, "")
		l.engine.Run(l.t, "helm_rollback", "{name: app, namespace: %s, revision: 1, recreate: true}", l.ns)
		l.expect("ConfigMap", "frozen", "{k: a}", "data")
	})
}

func TestWhatIsNeverRecreated(t *testing.T) {
	t.Parallel()
	keptList := func(item string) string {
		return "{apiVersion: v1, kind: List, metadata: {annotations: {" + keepPolicy + "} }, items: [" + strings.TrimPrefix(item, "---") +
			"]}"
	}
	for want, c := range map[string]struct{ kind, name, before, after string }{
		"its data would go with it": {
			"PersistentVolumeClaim", "data", claim("data", ""), strings.Replace(claim("data", ""), "Once", "Many", 1),
		},
		"it has the annotation helm": {"ConfigMap", "frozen", immutableConfigMap("a", keepPolicy), immutableConfigMap("b", keepPolicy)},
		"never recreated, because it": {
			"ConfigMap", "frozen", keptList(immutableConfigMap("a", "")), keptList(immutableConfigMap("b", "")),
		},
		"the new object is not valid": {"Deployment", "web", workload("", "", ""),
			strings.ReplaceAll(workload("minReadySeconds: -1,", "", ""), "app: web", "app: shop")},
	} {
		t.Run(want, func(t *testing.T) {
			l := newFixture(t)
			l.helm(l.chart(c.before), "")
			uid := l.Get(t, c.kind, l.ns, c.name).UID()
			for _, l := range []fixture{l.check(), l} {
				l.fails(l.chart(c.after), "recreate: true", want)
			}
			l.expectPresent(c.kind, c.name, uid)
		})
	}
}

func TestAtomicUndoesARecreation(t *testing.T) {
	l := newFixture(t)
	l.helm(l.chart(immutableConfigMap("a", "")), "")
	l.fails(l.chart(immutableConfigMap("b", "")+refusedService), "recreate: true, atomic: true", "has been rolled back")
	l.expect("ConfigMap", "frozen", "{k: a}", "data")
}

func TestAHeadlessServiceThatIsToGetAnAddress(t *testing.T) {
	eachMethod(t, func(l fixture, install, upgrade string) {
		plain := service("{port: 53}")
		headless := strings.Replace(plain, "spec: {", "spec: {clusterIP: None, ", 1)
		isHeadless := func() bool { return l.Get(l.t, "Service", l.ns, "dns").String("spec", "clusterIP") == "None" }
		l.helm(l.chart(headless), install)
		testenv.Contains(l.t, l.check().helm(l.chart(plain), upgrade)["warnings"], "/dns stays headless")
		l.expectChanges(l.chart(plain), "recreate: true, "+upgrade, "~Service dns")
		testenv.Equal(l.t, "headless after the upgrade", isHeadless(), false)
		l.fails(l.chart(headless+neverReady), "recreate: true, atomic: true, timeout: 1s", "has been rolled back")
		testenv.Equal(l.t, "headless after a rollback", isHeadless(), false)
	})
}
