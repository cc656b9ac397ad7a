package module_test

import (
	"net/http"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestScale(t *testing.T) {
	l := newEditingFixture(t)
	l.workload(t, "Deployment", "a", "a:1")
	l.workload(t, "StatefulSet", "b", "a:1")
	replicas := func(kind, name string) int64 { return l.Get(t, kind, l.ns, name).Int("spec", "replicas") }
	const task = `{kind: %s, namespace: %s, name: %s, replicas: %d, wait: false}`
	result := l.checkThenRun(t, "Deployment", "a", "k8s_scale", task, "deploy", l.ns, "a", 0)
	testenv.Equal(t, "diff", []any{result.Get("diff", "before"), result.Get("diff", "after")},
		[]object.Object{testenv.YAML(t, "spec: {replicas: 1}"), testenv.YAML(t, "spec: {replicas: 0}")})
	testenv.Equal(t, "again", l.real.Run(t, "k8s_scale", task, "deploy", l.ns, "a", 0)["changed"], false)

	l.as(t, `[{apiGroups: [apps], resources: [statefulsets], verbs: [get]}, `+
		`{apiGroups: [apps], resources: [statefulsets/scale], verbs: [patch]}]`).Run(t, "k8s_scale", task, "StatefulSet", l.ns, "b", 2)
	testenv.Equal(t, "with only the right to scale", replicas("StatefulSet", "b"), 2)

	testenv.Contains(t, l.real.RunExpectingFailure(t, "k8s_scale", task, "Deployment", l.ns, `""`, 9), "name is empty")
	result = l.real.RunExpectingFailure(t, "k8s_scale", `{kind: Deployment, namespace: %s, name: a, replicas: 1, wait_timeout: 1}`, l.ns)
	testenv.Contains(t, result, "Resource scaling timed out: Deployment "+l.ns+"/a", `"changed":true`)

	result = l.onFirstWrite(t, losingAnswer(func() {})).Run(t, "k8s_scale",
		`{kind: StatefulSet, namespace: %s, name: b, replicas: 3, current_replicas: 2, wait: false}`, l.ns)
	testenv.Equal(t, "after a lost answer", []any{result["changed"], replicas("StatefulSet", "b")}, []any{true, 3})

	result = l.onFirstWrite(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		l.Apply(t, l.ns, `{kind: StatefulSet, metadata: {name: b}, spec: {replicas: 4}}`)
		next.ServeHTTP(w, r)
	}).Run(t, "k8s_scale", `{kind: StatefulSet, namespace: %s, name: b, replicas: 0, current_replicas: 3}`, l.ns)
	testenv.Equal(t, "a precondition that a rival breaks", []any{result["changed"], replicas("StatefulSet", "b")}, []any{false, 4})
	testenv.Contains(t, result["warnings"], "current replicas 3 does not match with actual 4")
}

func TestScaleOfSeveral(t *testing.T) {
	l := newEditingFixture(t)
	l.workload(t, "Deployment", "a", "a:1")
	l.Apply(t, l.ns, `{kind: ConfigMap, metadata: {name: c}}`)
	const task = `{namespace: %s, replicas: 2, wait: false, continue_on_error: %v, ` +
		`definition: [{kind: ConfigMap, metadata: {name: c}}, {kind: Deployment, metadata: {name: a}}]}`
	testenv.Contains(t, l.real.RunExpectingFailure(t, "k8s_scale", task, l.ns, false),
		"Failed to retrieve the available count", `"changed":false`)
	result := l.real.Run(t, "k8s_scale", task, l.ns, true)
	testenv.Contains(t, result["warnings"], "kind=ConfigMap")
	testenv.Contains(t, result["diff"], "Deployment "+l.ns+"/a", "replicas: 2")
}

func TestRollback(t *testing.T) {
	for _, kind := range []string{"Deployment", "DaemonSet"} {
		t.Run(kind, func(t *testing.T) {
			l := newEditingFixtureWithControllers(t)
			for _, image := range []string{"a:1", "a:2", "a:3"} {
				l.workload(t, kind, "web", image)
				l.awaitController(t, kind, "web")
			}
			const task = `{kind: %s, namespace: %s, name: web}`
			image := func() string {
				return l.Get(t, kind, l.ns, "web").String("spec", "template", "spec", "containers", "0", "image")
			}
			testenv.Contains(t, l.checkThenRun(t, kind, "web", "k8s_rollback", task, kind, l.ns)["diff"], "a:3", "a:2")
			testenv.Equal(t, "image", image(), "lab.test/a:2")
			testenv.Equal(t, "annotation", l.Get(t, kind, l.ns, "web").Annotation("owner"), "us")

			l.awaitController(t, kind, "web")
			result := l.onFirstWrite(t, losingAnswer(func() {})).Run(t, "k8s_rollback", task, kind, l.ns)
			testenv.Equal(t, "after a lost answer", []any{result["changed"], image()}, []any{true, "lab.test/a:3"})
			testenv.Contains(t, l.real.RunExpectingFailure(t, "k8s_rollback", `{kind: %s, namespace: %s, name: ""}`, kind, l.ns),
				"name is empty")
		})
	}
}

func TestRollbackOfATemplateThatHasNoRevisionYet(t *testing.T) {
	l := newEditingFixtureWithControllers(t)
	l.workload(t, "Deployment", "web", "a:1")
	l.awaitController(t, "Deployment", "web")
	l.Apply(t, l.ns, `{kind: Deployment, metadata: {name: web}, spec: {paused: true}}`)
	l.workload(t, "Deployment", "web", "a:2")
	l.real.Run(t, "k8s_rollback", `{kind: Deployment, namespace: %s, name: web}`, l.ns)
	testenv.Contains(t, l.Get(t, "Deployment", l.ns, "web")["spec"], "lab.test/a:1")
}

func TestRestart(t *testing.T) {
	l := newEditingFixture(t)
	l.workload(t, "Deployment", "a", "a:1")
	l.workload(t, "Deployment", "b", "a:1")
	result := l.checkThenRun(t, "Deployment", "a", "k8s_restart", `{namespace: %s, label_selectors: [tier=web]}`, l.ns)
	testenv.Contains(t, result["diff"], l.ns+"/a", l.ns+"/b", object.RestartedAtAnnotation)

	before := l.Get(t, "Deployment", l.ns, "a").Get("spec", "template")
	result = l.onFirstWrite(t, losingAnswer(func() {})).Run(t, "k8s_restart", `{namespace: %s, name: a}`, l.ns)
	testenv.Equal(t, "at once again",
		[]any{result["changed"], object.Equal(before, l.Get(t, "Deployment", l.ns, "a").Get("spec", "template"))}, []bool{true, false})

	l.Apply(t, l.ns, `{kind: Deployment, metadata: {name: b}, spec: {paused: true}}`)
	for args, message := range map[string]string{
		`name: b`: "it is paused", `name: c`: "not found",
		`name: a, kind: Pod`: "a Pod cannot be restarted", `label_selectors: [""]`: "must not be empty",
	} {
		testenv.Contains(t, l.real.RunExpectingFailure(t, "k8s_restart", `{namespace: %s, %s}`, l.ns, args), message, `"changed":false`)
	}
}

func TestService(t *testing.T) {
	l := newEditingFixture(t)
	const task = `{namespace: %s, name: s, selector: {a: b}, ports: [{port: 80}], %s}`
	testenv.Contains(t, l.checkThenRun(t, "Service", "s", "k8s_service", task, l.ns, "")["diff"], "Service "+l.ns+"/s (absent)")
	for _, mode := range []string{"", "force: true", "merge_type: [json]"} {
		testenv.Equal(t, "again with "+mode, l.real.Run(t, "k8s_service", task, l.ns, mode)["changed"], false)
	}
	l.checkThenRun(t, "Service", "s", "k8s_service", task, l.ns, "type: NodePort, apply: true")
	testenv.Equal(t, "applied again", l.real.Run(t, "k8s_service", task, l.ns, "type: NodePort, apply: true")["changed"], false)
	testenv.Contains(t, l.real.RunExpectingFailure(t, "k8s_service", task, l.ns, "definition: {kind: Secret}"), "must be one Service")
	l.checkThenRun(t, "Service", "s", "k8s_service", task, l.ns, "state: absent")
	testenv.Equal(t, "left", l.ObjectNames(t, "Service", l.ns), []string{})
}
