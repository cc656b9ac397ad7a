package k8s

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestAUserWithOneNamespace(t *testing.T) {
	for name, verbs := range map[string]string{"all verbs": `"*"`, "no list or watch": "get, create, patch, update, delete"} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.SkipWithoutControllers(t)
			l.Run("definition: %s", GadgetCRD(FreeFormSchema))
			l.Engine.Kubeconfig = l.KubeconfigFor(t, "",
				l.NewUserWithRules(t, l.NS, `[{apiGroups: ["*"], resources: [configmaps, deployments, gadgets], verbs: [`+verbs+`]}]`),
				l.NS)
			l.ExpectChange("apply: true, prune: true, set_name: set, " + ConfigMapsArg(30, "one"))
			Equal(t, "pruned", len(l.ExpectChange("apply: true, prune: true, set_name: set, "+ConfigMapsArg(20, "two")).List("pruned")), 10)
			l.ExpectChange(Gadget + ", definition: {spec: {a: null, b: c}}")
			r := l.Run("wait: true, definition: %s", DeploymentYAML("", "", "replicas: 0,"))
			Equal(t, "observed", r.Get("result", "status", "observedGeneration"), 1)
			Contains(t, l.RunExpectingFailure("wait: true, wait_timeout: 1, definition: %s", DeploymentYAML("", "", "replicas: 1,"))["msg"],
				"Timed out waiting on resource")
			l.Run("state: absent, wait: true, kind: Deployment, name: web, delete_options: {propagationPolicy: Foreground}")
			Equal(t, "deployments", l.LiveNames("Deployment"), []string{})
			Equal(t, "found",
				len(l.Engine.Run(t, "k8s_info", l.ArgsInNamespace("kind: ConfigMap, name: c000, wait: true", nil)).List("resources")), 1)
			l.ExpectNoChange("state: absent, api_version: none.example.com/v1, kind: Thing, name: a")
		})
	}
}

// operatorProxy behaves as the proxy of an Ansible operator does.
type operatorProxy struct {
	*K8sFixture
	upstream http.Handler

	mu    sync.Mutex
	stale map[string][]byte // the outdated body that the next read of each path gets
}

func (p *operatorProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	owner, _, _ := r.BasicAuth()
	r.Header.Set("Authorization", "Bearer "+p.Token)
	forward := func(method, address string) *httptest.ResponseRecorder {
		request := httptest.NewRequestWithContext(context.Background(), method, address, nil)
		request.Header = r.Header.Clone()
		recorder := httptest.NewRecorder()
		p.upstream.ServeHTTP(recorder, request)
		return recorder
	}
	p.mu.Lock()
	stale, isStale := p.stale[r.URL.Path]
	if delete(p.stale, r.URL.Path); r.Method == http.MethodPatch && !isStale {
		p.stale[r.URL.Path] = forward(http.MethodGet, r.URL.Path).Body.Bytes()
	}
	p.mu.Unlock()

	query := r.URL.Query()
	switch {
	case r.Method == http.MethodPost: // The proxy adds owner references only to JSON that is posted.
		body, _ := io.ReadAll(r.Body)
		created, err := object.Decode(body)
		reference, _ := base64.RawURLEncoding.DecodeString(owner)
		if ownerReference, _ := object.Decode(reference); err == nil && ownerReference != nil {
			created.Set([]any{ownerReference}, "metadata", "ownerReferences")
			body = []byte(JSON(created))
		}
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	case query.Has("watch"): // A watch on one object gets the bare object, and is closed.
		_, _ = w.Write(forward(http.MethodGet,
			r.URL.Path+"/"+strings.TrimPrefix(query.Get("fieldSelector"), "metadata.name=")).Body.Bytes())
		return
	case query.Has("limit"): // A list ignores its limit, and has a token that leads back to itself.
		list, _ := object.Decode(forward(http.MethodGet, r.URL.Path).Body.Bytes())
		list.Set("continue-not-supported", "metadata", "continue")
		_, _ = io.WriteString(w, JSON(list))
		return
	case r.Method == http.MethodGet && isStale: // The first read after a write has not seen it.
		_, _ = w.Write(stale)
		return
	}
	p.upstream.ServeHTTP(w, r)
}

func TestInsideAnOperator(t *testing.T) {
	l := newLab(t)
	l.SkipWithoutControllers(t)
	uid := l.Run("kind: Secret, name: owner").String("result", "metadata", "uid")
	owner := base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Secret","name":"owner","uid":%q}`, uid))
	server := httptest.NewServer(&operatorProxy{K8sFixture: l, upstream: l.ForwardingHandler(t), stale: map[string][]byte{}})
	defer server.Close()
	l.Engine.Kubeconfig = l.KubeconfigFor(t, strings.Replace(server.URL, "//", "//"+owner+"@", 1), "{}", l.NS)

	for _, mode := range []string{"patch", "apply", "force"} {
		Contains(t, l.Run("%s, kind: Secret, name: %s", UpdateModeArgs[mode], mode).Get("result", "metadata", "ownerReferences"), uid)
	}
	l.Run(ConfigMapsArg(20, "one"))
	Equal(t, "listed", len(l.Engine.Run(t, "k8s_info", l.ArgsInNamespace("kind: ConfigMap", nil)).List("resources")), 21)

	// The second task reads "one" from the cache, and must not take that for "ok".
	l.Run(ConfigMapsArg(1, "two"))
	Equal(t, "changed", l.Run(ConfigMapsArg(1, "one"))["changed"], true)
	Equal(t, "data", l.LiveObject("ConfigMap", "c000")["data"], map[string]any{"k": "one"})

	// The wait reads the old, ready generation from the cache, and must not take that for ready.
	Equal(t, "observed",
		l.Run("wait: true, definition: %s", DeploymentYAML("", "", "replicas: 0,")).Get("result", "status", "observedGeneration"), 1)
	Contains(t, l.RunExpectingFailure("wait: true, wait_timeout: 2, definition: %s", DeploymentYAML("", "", "replicas: 1,"))["msg"],
		"Timed out waiting on resource")

	// What real roles do, with the user in the kubeconfig as the operator writes it.
	kubeconfig := l.KubeconfigFor(t, strings.Replace(server.URL, "//", "//"+owner+"@", 1), "{username: "+owner+", password: unused}", l.NS)
	results, _ := Ansible{Tools: Oldest, Kubeconfig: kubeconfig}.RunTasks(t, `
- k8s:
    definition: |
      {kind: ConfigMap, metadata: {name: role},
        data: {count: "{{ query('k8s', kind='Secret', namespace='%[1]s', resource_name='owner') | length }}"}}
      ---
      {kind: ConfigMap, metadata: {name: c001}}
- k8s_info: {api_version: route.openshift.io/v1, kind: Route}
- k8s: {kind: ConfigMap, name: B_}
`, l.NS)
	Equal(t, "branches", []any{results[0].Get("result", "results", "0", "method"), results[0].Get("result", "results", "1", "changed"),
		results[1]["api_found"], results[2]["error"]}, []any{"create", false, false, 422})
	Contains(t, l.LiveObject("ConfigMap", "role"), uid, `"count":"1"`)
}

func TestAForbiddenProjectIsRequested(t *testing.T) {
	t.Parallel()
	c := DedicatedCluster(t)
	l := &K8sFixture{Cluster: c, Engine: ModuleRunner{Kubeconfig: c.Kubeconfig}, T: t, NS: "default"}
	for _, kind := range []string{"Project", "ProjectRequest"} {
		l.Run("definition: %s", strings.NewReplacer("NS.example.com", "project.openshift.io", "Gadget",
			kind, "gadget", strings.ToLower(kind), "Namespaced", "Cluster").Replace(GadgetCRD(FreeFormSchema)))
	}
	l.Run(`definition: [{kind: ClusterRole, metadata: {name: r},
  rules: [{apiGroups: ["*"], resources: [projectrequests], verbs: [create]}]},
  {kind: ClusterRoleBinding, metadata: {name: r},
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: r}, subjects: [{kind: User, name: dev}]}]`)
	r := l.Run("impersonate_user: dev, api_version: project.openshift.io/v1, kind: Project, name: shop")
	Equal(t, "result", []any{r["changed"], r["method"], l.ObjectNames(t, "ProjectRequest", "")}, []any{true, "create", []string{"shop"}})
}
