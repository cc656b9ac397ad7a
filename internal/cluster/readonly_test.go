package cluster

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestAReadOnlyClientSendsNoWriteAndOpensNoStream(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		expect.Equal(t, "the request", r.Method+" "+r.URL.Path, "GET /version")
		_, _ = w.Write([]byte(`{"gitVersion": "v1.34.0"}`))
	}))
	defer server.Close()
	writer, err := New(&credentials.Config{REST: &rest.Config{Host: server.URL}}, func(string) {})
	expect.Must(t, err)
	reader := writer.AsReadOnly()
	pods, pod := object.MustBuiltinResource("Pod"), expect.YAML(t, "{metadata: {name: a, namespace: b}}")
	for _, m := range []mutation.Mutation{
		mutation.NewCreate(pods, pod, mutation.Options{}), mutation.NewApply(pods, pod, pod, mutation.Options{}),
		mutation.NewReplace(pods, pod, pod, mutation.Options{}), mutation.NewDelete(pods, pod, metav1.DeleteOptions{}),
	} {
		for _, dryRun := range []bool{false, true} {
			_, err := reader.SendWrite(t.Context(), m, dryRun)
			expect.Equal(t, "it is refused, and not in doubt", errors.Is(err, ErrReadOnly) && !IsNoResponseToWrite(err), true)
		}
	}
	_, err = reader.ConfigForExecStream(t.Context())
	expect.Contains(t, err, "read-only")
}
