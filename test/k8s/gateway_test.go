package k8s

import (
	"io"
	"net/http"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// A gateway or a stale path prefix can answer every request with 404, which must not be mistaken for an empty cluster.
func TestA404IsNotAbsence(t *testing.T) {
	l := newLab(t)
	page := func(contentType, body string) string {
		return l.ServeTLS(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			w.WriteHeader(http.StatusNotFound)
			_, _ = io.WriteString(w, body)
		})).URL
	}
	const status = `{"kind":"Status","apiVersion":"v1","code":404,"reason":"NotFound","details":{"name":"c-gone","kind":"clusters"}}`
	for name, server := range map[string]string{
		"a stale prefix":     l.Server + "/k8s/clusters/c-gone",
		"a gateway's page":   page("text/html", "<h1>Not Found</h1>"),
		"a gateway's Status": page("application/json", status),
	} {
		t.Run(name, func(t *testing.T) {
			kubeconfig := l.KubeconfigFor(t, server, "", "")
			engine, helm := ModuleRunner{Kubeconfig: kubeconfig}, ModuleRunner{Binary: "hawser-helm", Kubeconfig: kubeconfig}
			results := []object.Object{
				helm.RunExpectingFailure(t, "helm_info", "{name: a, namespace: n}"),
				helm.RunExpectingFailure(t, "helm", "{name: a, namespace: n, state: absent}"),
			}
			for _, kind := range []string{"kind: Secret", "kind: deploy", "kind: Gadget, api_version: example.com/v1"} {
				results = append(results,
					engine.RunExpectingFailure(t, "k8s_info", "{%s, namespace: n}", kind),
					engine.RunExpectingFailure(t, "k8s_info", "{%s, namespace: n, name: a}", kind),
					engine.RunExpectingFailure(t, "k8s", "{%s, namespace: n, name: a, state: absent}", kind),
					engine.RunExpectingFailure(t, "k8s", "{%s, namespace: n, label_selectors: [a=b], state: absent}", kind))
			}
			looked, _ := Ansible{Tools: Newest, Kubeconfig: kubeconfig}.RunTasks(t, `
- debug: {msg: "{{ query('hawser.k8s.k8s', kind='Secret', namespace='n', resource_name='a') }}"}
- debug: {msg: "{{ query('hawser.k8s.api_versions', 'Ingress') }}"}`)
			for _, result := range append(results, looked...) {
				Contains(t, result["msg"], "did not answer as a Kubernetes API server does")
			}
		})
	}
}

// A gateway that wants a new login may answer a write itself, with status 200.
func TestAGatewaysAnswerIsNoWrite(t *testing.T) {
	l := newLab(t)
	l.Run("kind: ConfigMap, name: c")
	for _, body := range []string{`{"message":"please log in"}`, `{"kind":"Status","status":"Failure","code":403}`} {
		l.Engine.Kubeconfig = l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if IsWrite(r) {
				_, _ = io.WriteString(w, body)
			} else {
				next.ServeHTTP(w, r)
			}
		}).Kubeconfig
		for _, args := range []string{"name: new", "name: c, definition: {data: {k: v}}", "name: c, state: absent"} {
			Contains(t, l.RunExpectingFailure("kind: ConfigMap, " + args)["msg"], "did not answer as a Kubernetes API server does")
		}
	}
}

func TestAScaleDownWhosePodsCannotBeSeen(t *testing.T) {
	l := newLab(t)
	l.SkipWithoutControllers(t)
	const args = `wait: true, definition: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 0,
  selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: c, image: "lab.test/c:1"}]}}}}`
	refusePods := func(code int, reason string) {
		l.Engine.Kubeconfig = l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/pods") {
				RespondWithStatus(w, code, reason)
			} else {
				next.ServeHTTP(w, r)
			}
		}).Kubeconfig
	}
	refusePods(http.StatusUnauthorized, "Unauthorized")
	Contains(t, l.RunExpectingFailure(args)["msg"], "cannot tell whether its pods have ended")
	refusePods(http.StatusForbidden, "Forbidden")
	Contains(t, l.Run(args)["warnings"], "some may still be running")
}
