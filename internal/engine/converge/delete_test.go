package converge_test

import (
	"net/http"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestNothingEmptyWidensADelete(t *testing.T) {
	l := NewK8sFixture(t)
	l.Run("kind: Secret, name: a, definition: {metadata: {labels: {a: b}}}")
	for _, args := range []string{
		`name: "", delete_all: true`, `definition: "", delete_all: true`, `definition: [], delete_all: true`, `src: "", delete_all: true`,
		`name: "", label_selectors: [a=b]`, `definition: "", label_selectors: [a=b]`,
		`definition: {}, label_selectors: [a=b]`, `src: "", label_selectors: [a=b]`,
		`definition: {metadata: {name: ""}}, label_selectors: [a=b]`, `definition: {metadata: {name: null}}, label_selectors: [a=b]`,
		`label_selectors: ""`, `label_selectors: [" "]`, `label_selectors: []`,
		`label_selectors: [a=b, ""]`, `label_selectors: [], delete_all: true`,
		`definition: {metadata: {name: a, namespace: null}}`,
	} {
		l.ExpectNoChange("state: absent, kind: Secret, " + args)
	}
	l.RunExpectingFailure(`state: absent, kind: Secret, name: "../secrets"`)
	l.Engine.Kubeconfig = l.KubeconfigFor(t, "", "", l.NS)
	Contains(t, l.Engine.Run(t, "k8s", "{state: absent, kind: Secret, name: a}")["warnings"], "no namespace was given")
	Equal(t, "secrets", l.LiveNames("Secret"), []string{"a"})
}

func TestDeleteOptionsAndTermination(t *testing.T) {
	l := NewK8sFixture(t)
	uid := l.Run("kind: ConfigMap, name: a, definition: {metadata: {finalizers: [example.com/f]}}").Get("result", "metadata", "uid")
	const args = "state: absent, kind: ConfigMap, name: a, "
	Equal(t, "reason", l.RunExpectingFailure(args + "delete_options: {preconditions: {uid: other}}")["reason"], "Conflict")
	Equal(t, "reason", l.RunExpectingFailure(args + "delete_options: {preconditions: {resourceVersion: 1}}")["reason"], "Conflict")
	Contains(t, l.ExpectChange(args+"delete_options: {preconditions: {uid: %q}}", uid).Get("diff", "after_header"), "ConfigMap "+l.NS+"/a")
	Contains(t, l.RunExpectingFailure(args + "wait: true, wait_timeout: 1")["msg"], "Timed out waiting on resource", "example.com/f")

	l.Run(`kind: Pod, name: p, definition: {spec: {nodeName: none, containers: [{name: a, image: "lab.test/a:1"}]}}`)
	l.ExpectChange("state: absent, kind: Pod, name: p, delete_options: {gracePeriodSeconds: 300}")
	l.ExpectChange("state: absent, kind: Pod, name: p, delete_options: {gracePeriodSeconds: 0}, wait: true")
}

func TestADeleteBySelectorKeepsANewObjectOfTheSameName(t *testing.T) {
	l := NewK8sFixture(t)
	l.Run("kind: Secret, name: a, definition: {metadata: {labels: {a: b}}}")
	direct := *l
	l.Engine.Kubeconfig = l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodDelete {
			direct.Run("state: absent, kind: Secret, name: a")
			direct.Run("kind: Secret, name: a")
		}
		next.ServeHTTP(w, r)
	}).Kubeconfig
	Equal(t, "changed", l.Run("state: absent, kind: Secret, label_selectors: [a=b]")["changed"], false)
	Equal(t, "secrets", l.LiveNames("Secret"), []string{"a"})
}
