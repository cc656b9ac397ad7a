package module_test

import (
	"net/http"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestJSONPatch(t *testing.T) {
	l := newEditingFixture(t)
	l.Apply(t, l.ns, `{kind: ConfigMap, metadata: {name: c}, data: {a: "1", hide: x}}`)
	const task = `{kind: cm, namespace: %s, name: c, hidden_fields: [data.hide], patch: %s}`
	result := l.checkThenRun(t, "ConfigMap", "c", "k8s_json_patch", task, l.ns, `[{op: move, from: /data/a, path: /data/b}]`)
	testenv.Equal(t, "result", result.Get("result", "data"), map[string]string{"b": "1"})
	testenv.Equal(t, "diff", []any{result.Get("diff", "before", "data"), result.Get("diff", "after", "data")},
		[]map[string]string{{"a": "1"}, {"b": "1"}})
	testenv.Equal(t, "no change", l.real.Run(t, "k8s_json_patch", task, l.ns, `[{op: add, path: /data/b, value: "1"}]`)["changed"], false)

	for patch, message := range map[string]string{
		`[{op: remove, path: /data/b}, {op: test, path: /data/hide, value: other}]`: "operation 2 of the patch (test /data/hide)",
		`[{op: add, path: /data/b}]`:                                   "it has no value",
		`[{op: delete, path: /data/b}]`:                                "operation 1",
		`[{op: replace, path: /metadata/name, value: d}]`:              "cannot change the apiVersion, kind, namespace or name",
		`[{op: replace, path: /metadata/resourceVersion, value: "1"}]`: "asks for resourceVersion 1",
		`[{op: add, path: /data/b, value: 5}]`:                         "string",
	} {
		testenv.Contains(t, l.real.RunExpectingFailure(t, "k8s_json_patch", task, l.ns, patch).String("msg"),
			"Failed to patch existing object: ConfigMap "+l.ns+"/c", message)
	}
	testenv.Equal(t, "after the failures", l.Get(t, "ConfigMap", l.ns, "c")["data"], map[string]string{"b": "1", "hide": "x"})
}

func TestAppendHappensOnceDespiteFaults(t *testing.T) {
	const task = `{kind: ServiceAccount, namespace: %s, name: s, patch: [{op: add, path: /imagePullSecrets/-, value: {name: ours}}]}`
	const label = `{kind: ServiceAccount, metadata: {name: s, labels: {rival: was-here}}}`
	for name, fault := range map[string]func(*testing.T, editingFixture) testenv.ProxyHandler{
		"a lost answer": func(*testing.T, editingFixture) testenv.ProxyHandler { return losingAnswer(func() {}) },
		"a lost answer, then a rival": func(t *testing.T, l editingFixture) testenv.ProxyHandler {
			return losingAnswer(func() { l.Apply(t, l.ns, label) })
		},
		"a lost request, then a rival": func(t *testing.T, l editingFixture) testenv.ProxyHandler {
			return func(http.ResponseWriter, *http.Request, http.Handler) {
				l.Apply(t, l.ns, label)
				panic(http.ErrAbortHandler)
			}
		},
		"a conflict": func(t *testing.T, l editingFixture) testenv.ProxyHandler {
			return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				l.Apply(t, l.ns, label)
				next.ServeHTTP(w, r)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newEditingFixture(t)
			l.Apply(t, l.ns, `{kind: ServiceAccount, metadata: {name: s}, imagePullSecrets: [{name: first}]}`)
			result := l.onFirstWrite(t, fault(t, l)).Run(t, "k8s_json_patch", task, l.ns)
			testenv.Equal(t, "changed", result["changed"], true)
			testenv.Lacks(t, result["diff"], "rival")
			testenv.Equal(t, "list", l.Get(t, "ServiceAccount", l.ns, "s")["imagePullSecrets"],
				[]map[string]string{{"name": "first"}, {"name": "ours"}})
		})
	}
	t.Run("a lost answer, then a rival in the same field", func(t *testing.T) {
		l := newEditingFixture(t)
		l.Apply(t, l.ns, `{kind: ServiceAccount, metadata: {name: s}, imagePullSecrets: [{name: first}]}`)
		result := l.onFirstWrite(t, losingAnswer(func() {
			l.Apply(t, l.ns, `{kind: ServiceAccount, metadata: {name: s}, imagePullSecrets: [{name: first}, {name: ours}, {name: theirs}]}`)
		})).RunExpectingFailure(t, "k8s_json_patch", task, l.ns)
		testenv.Contains(t, result, "may or may not have happened", `"changed":true`)
		testenv.Equal(t, "items", len(l.Get(t, "ServiceAccount", l.ns, "s").List("imagePullSecrets")), 3)
	})
}

func TestJSONPatchThatRestoresADefaultIsNoChange(t *testing.T) {
	l := newEditingFixture(t)
	l.workload(t, "Deployment", "web", "a:1")
	result := l.real.Run(t, "k8s_json_patch",
		`{kind: Deployment, namespace: %s, name: web, patch: [{op: remove, path: /spec/revisionHistoryLimit}]}`, l.ns)
	testenv.Equal(t, "changed", result["changed"], false)
}
