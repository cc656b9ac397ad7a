package endpoint

import (
	"fmt"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestParsePath(t *testing.T) {
	for path, want := range map[string]APIPath{
		"/version":                                {},
		"/apis/apps/v1":                           {},
		"/api/v1/namespaces/shop":                 {"v1", "", "namespaces", "shop", ""},
		"/api/v1/namespaces/shop/secrets":         {"v1", "shop", "secrets", "", ""},
		"/api/v1/namespaces/shop/pods/web/log":    {"v1", "shop", "pods", "web", "log"},
		"/api/v1/namespaces/shop/finalize":        {"v1", "", "namespaces", "shop", "finalize"},
		"/api/v1/nodes/one/proxy/metrics":         {"v1", "", "nodes", "one", "proxy/metrics"},
		"/apis/example.com/v1/gadgets/namespaces": {"example.com/v1", "", "gadgets", "namespaces", ""},
	} {
		got, _ := ParseAPIPath(path)
		Equal(t, path, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}
