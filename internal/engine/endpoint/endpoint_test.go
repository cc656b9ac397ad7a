package endpoint_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/engine/endpoint"
	"github.com/hawser-k8s/hawser/internal/store"
)

func TestMain(m *testing.M) { Main(m) }

// client returns a function that sends a request to a kubeconfig's server. It uses the kubeconfig's token if token is
// empty.
func client(t *testing.T, kubeconfig []byte, token string) func(method, path, body string) (int, string) {
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	Must(t, err)
	if token != "" {
		config.BearerToken = token
	}
	transport, err := rest.HTTPClientFor(config)
	Must(t, err)
	return func(method, path, body string) (int, string) {
		request, err := http.NewRequest(method, config.Host+path, strings.NewReader(body))
		Must(t, err)
		if request.Header.Set("Content-Type", "application/json"); method == http.MethodPatch {
			request.Header.Set("Content-Type", "application/merge-patch+json")
		}
		response, err := transport.Do(request)
		if err != nil {
			return 0, err.Error()
		}
		defer func() { _ = response.Body.Close() }()
		answer, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(answer)
	}
}

func TestWhatAnEndpointServes(t *testing.T) {
	t.Parallel()
	c := APIServer(t)
	ns := c.NewNamespace(t)
	c.Apply(t, ns, "{kind: ConfigMap, metadata: {name: a}, data: {k: old}}")
	e, err := endpoint.Start()
	Must(t, err)
	Contains(t, e.URL, "https://127.0.0.1:")
	open := func(func(string)) (*store.Store, error) { return Connect(t, c.Kubeconfig), nil } // It is the live cluster.
	forWriter, end := e.AddSession(t.Context(), &endpoint.Session{Open: open, MayWrite: true}, "")
	forReader, _ := e.AddSession(t.Context(), &endpoint.Session{Open: open}, "")
	Lacks(t, string(forWriter), c.Token, c.Server)
	writer, reader, stranger := client(t, forWriter, ""), client(t, forReader, ""), client(t, forWriter, c.Token)
	maps, pod := "/api/v1/namespaces/"+ns+"/configmaps", "/api/v1/namespaces/"+ns+"/pods/a"
	const patch = `{"data": {"k": "new"}}`
	for name, r := range map[string]struct {
		send               func(method, path, body string) (int, string)
		method, path, body string
		code               int
	}{
		"a read":                       {reader, "GET", maps + "/a", "", 200},
		"another token":                {stranger, "GET", "/version", "", 401},
		"a write by a reader":          {reader, "PATCH", maps + "/a", patch, 405},
		"its dry run":                  {reader, "PATCH", maps + "/a?dryRun=All", patch, 200},
		"a dry run of a creation":      {writer, "POST", maps + "?dryRun=All", `{"metadata": {"name": "b"}}`, 201},
		"one of a deletion":            {writer, "DELETE", maps + "/a?dryRun=All", "", 200},
		"one in the deletion's body":   {writer, "DELETE", maps + "/a", `{"dryRun": ["All"]}`, 200},
		"a stale replacement":          {writer, "PUT", maps + "/a", `{"metadata": {"name": "a", "resourceVersion": "1"}}`, 409},
		"one under another name":       {writer, "PUT", maps + "/a", `{"metadata": {"name": "b"}}`, 400},
		"a deletion of all":            {writer, "DELETE", maps, "", 405},
		"a command in a pod":           {writer, "GET", pod + "/exec?command=ls", "", 405},
		"a port of a pod":              {writer, "POST", pod + "/portforward", "", 405},
		"a node's proxy":               {writer, "GET", "/api/v1/nodes/a/proxy/run", "", 405},
		"the same by a detour":         {writer, "GET", "/version/../api/v1/nodes/a/proxy", "", 405},
		"the end of a namespace":       {writer, "PUT", "/api/v1/namespaces/" + ns + "/finalize", "{}", 405},
		"a write to what is no object": {writer, "POST", "/version", "{}", 405},
		"a kind that is not served":    {writer, "POST", "/apis/example.com/v1/widgets", "{}", 404},
	} {
		code, answer := r.send(r.method, r.path, r.body)
		Equal(t, name+": "+answer, code, r.code)
	}
	Equal(t, "the objects", []any{c.ObjectNames(t, "ConfigMap", ns), c.Get(t, "ConfigMap", ns, "a")["data"]},
		[]any{[]string{"a"}, map[string]any{"k": "old"}})

	end()
	code, _ := writer("GET", "/version", "")
	Equal(t, "after its program has ended", code, 401)
	e.Close()
	_, answer := reader("GET", "/version", "")
	Contains(t, answer, "connection refused")
}
