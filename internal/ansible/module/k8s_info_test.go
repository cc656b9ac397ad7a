package module_test

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestInfoReadsPages(t *testing.T) {
	l := NewK8sFixture(t)
	l.Run(ConfigMapsArg(620, "x"))
	expire := false
	proxy := l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if expire && r.URL.Query().Has("continue") {
			RespondWithStatus(w, http.StatusGone, "Expired")
		} else {
			next.ServeHTTP(w, r)
		}
	})
	l.Engine.Kubeconfig = proxy.Kubeconfig
	args := l.ArgsInNamespace(`kind: ConfigMap, field_selectors: "metadata.name!=kube-root-ca.crt", metadata_only: %v`, []any{true})
	found := l.Engine.Run(t, "k8s_info", args).MapsAt("resources")
	Equal(t, "objects and requests", []any{len(found), len(proxy.TakeRequests())}, []any{620, 2})
	Equal(t, "metadata only", []any{found[619].Kind(), found[619].Name(), found[619]["data"]}, []any{"PartialObjectMetadata", "c619", nil})

	expire = true
	found = l.Engine.Run(t, "k8s_info", strings.Replace(args, "true", "false", 1)).MapsAt("resources")
	Equal(t, "after a token expired", []any{len(found), found[0].Kind(), found[0].APIVersion()}, []any{620, "ConfigMap", "v1"})
}

func TestInfoWaitsForAMatch(t *testing.T) {
	l := NewK8sFixture(t)
	Contains(t, l.Engine.Run(t, "k8s_info", l.ArgsInNamespace("kind: Secret, wait: true, wait_timeout: 1", nil))["warnings"],
		"matched within 1 seconds")
	l.Engine.Kubeconfig = l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Has("watch") {
			l.Apply(t, l.NS, "{kind: Secret, metadata: {name: late}}")
		}
		next.ServeHTTP(w, r)
	}).Kubeconfig
	Equal(t, "resources", len(l.Engine.Run(t, "k8s_info", l.ArgsInNamespace("kind: Secret, wait: true", nil)).List("resources")), 1)
	Contains(t, l.Engine.RunExpectingFailure(t, "k8s_info",
		l.ArgsInNamespace("kind: Secret, wait: true, wait_timeout: 1, wait_condition: {type: Ready}", nil))["msg"],
		"Failed to gather information about Secret(s)", "Secret "+l.NS+"/late: it has no condition Ready")
}

func TestAnAddressThatIsNoAPIServer(t *testing.T) {
	l := NewK8sFixture(t)
	l.Engine.Kubeconfig = l.KubeconfigFor(t, l.ServeTLS(t, http.NotFoundHandler()).URL, "", "")
	Contains(t, l.RunExpectingFailure("state: absent, kind: Secret, name: a")["msg"], "did not answer as a Kubernetes API server")
	Contains(t, l.Engine.RunExpectingFailure(t, "k8s_info", "kind: Secret")["msg"], "did not answer as a Kubernetes API server")
}
