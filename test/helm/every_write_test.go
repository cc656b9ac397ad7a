package helm

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func hook(name, events, policy string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\n"+
		"metadata: {%s, annotations: {helm.sh/hook: %q, helm.sh/hook-delete-policy: %s}}\n", name, events, policy)
}

// everyWriteChart is a chart whose upgrade creates, updates and deletes an object, so that a fault can hit each kind of
// write.
var everyWriteChart = greeter + "{{ if .Values.second }}\n" +
	configMap("added", "") + "{{ else }}\n" + configMap("dropped", "") + "{{ end }}\n" +
	hook("name: before", "pre-install,pre-upgrade,pre-delete", "before-hook-creation") +
	hook("generateName: once-", "post-upgrade", "hook-failed")

func (l fixture) history() (statuses []string) {
	for _, name := range l.ObjectNames(l.t, "Secret", l.ns) {
		statuses = append(statuses, l.Get(l.t, "Secret", l.ns, name).Label("status"))
	}
	return statuses
}

// A fault is injected into each write in turn. The task must still succeed, and leave the right objects and history.
func TestAFaultOnAnyWrite(t *testing.T) {
	t.Parallel()
	for name, fault := range testenv.TransientFaults {
		t.Run(name, func(t *testing.T) {
			l := newFixture(t)
			chart, direct, struck := l.chart(everyWriteChart), l.engine.Kubeconfig, 0
			for step, more := 0, true; more; step++ {
				l.ns, more = l.NewNamespace(t), false
				for _, run := range []struct{ options, objects, history string }{
					{"", "[before dropped words]", "[deployed]"},
					{"values: {second: true, greeting: hi}", "[added before once words]", "[superseded deployed]"},
					{"state: absent", "[before once]", "[]"},
				} {
					intercept, hasStruck := testenv.FaultAtNthRequest(step, testenv.IsWrite, fault)
					l.engine.Kubeconfig = l.StartProxy(t, intercept).Kubeconfig
					result := l.helm(chart, run.options)
					if l.engine.Kubeconfig = direct; hasStruck() {
						more, struck = true, struck+1
					}
					objects := regexp.MustCompile(`once-\w+`).ReplaceAllString(fmt.Sprint(l.ObjectNames(t, "ConfigMap", l.ns)), "once")
					what := fmt.Sprintf("write %d of {%s}", step, run.options)
					testenv.Equal(t, what, []any{result["changed"], objects, fmt.Sprint(l.history())},
						[]any{true, run.objects, run.history})
					testenv.Lacks(t, result["diff"], "may or may not")
				}
			}
			t.Logf("%d writes were struck", struck)
			testenv.Equal(t, "writes were struck", struck >= 20, true)
		})
	}
}

func TestTheBaseRevisionMoves(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(greeter + "{{ if .Values.theirs }}\n" + configMap("theirs", "") + "{{ end }}")
	for step := 0; ; step++ {
		l.ns = l.NewNamespace(t)
		l.helm(chart, "")
		var rival object.Object
		hold, struck := testenv.FaultAtNthRequest(step, func(*http.Request) bool { return true }, testenv.BeforeRequest(func() {
			rival = l.engine.RunAllowingFailure(t, "helm", l.args(chart, "reuse_values: true, values: {theirs: true}"))
		}))
		held := l.engine
		held.Kubeconfig = l.StartProxy(t, hold).Kubeconfig
		ours := held.RunAllowingFailure(t, "helm", l.args(chart, "reuse_values: true, values: {greeting: ours}"))
		if !struck() {
			return
		}
		for _, c := range []struct {
			result object.Object
			stands bool
		}{{ours, l.data("words")["greeting"] == "ours"}, {rival, l.Get(t, "ConfigMap", l.ns, "theirs") != nil}} {
			if c.result.Bool("failed") {
				testenv.Contains(t, c.result["msg"], "another operation (install/upgrade/rollback)")
			} else if !c.stands {
				t.Errorf("step %d: a run succeeded and was undone", step)
			}
		}
		testenv.Equal(t, "both failed", ours.Bool("failed") && rival.Bool("failed"), false)
	}
}

// At whichever point an upgrade interrupts an uninstall, a release that ends up deployed must still have its objects.
func TestAnUpgradeDuringAnUninstall(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(greeter + hook("name: first", "pre-delete", "before-hook-creation"))
	for step := 0; ; step++ {
		l.ns = l.NewNamespace(t)
		l.helm(chart, "")
		var upgrade object.Object
		hold, struck := testenv.FaultAtNthRequest(step, testenv.IsWrite, testenv.BeforeRequest(func() {
			upgrade = l.engine.RunAllowingFailure(t, "helm", l.args(chart, "values: {greeting: theirs}"))
		}))
		held := l.engine
		held.Kubeconfig = l.StartProxy(t, hold).Kubeconfig
		uninstall := held.RunAllowingFailure(t, "helm", l.args(chart, "state: absent"))
		if !struck() {
			return
		}
		if what := fmt.Sprint("step ", step); upgrade.Bool("failed") {
			testenv.Equal(t, what, []any{uninstall["msg"], l.history()}, []any{nil, nil})
		} else {
			testenv.Contains(t, uninstall["msg"], "got in first")
			testenv.Equal(t, what, []any{l.state(), l.data("words")["greeting"]}, []any{"2 deployed", "theirs"})
		}
	}
}
