package k8s

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestNothingEmptyWidensADelete(t *testing.T) {
	l := newLab(t)
	l.run("kind: Secret, name: a, definition: {metadata: {labels: {a: b}}}")
	for _, args := range []string{
		`name: "", delete_all: true`, `definition: "", delete_all: true`, `definition: [], delete_all: true`, `src: "", delete_all: true`,
		`name: "", label_selectors: [a=b]`, `definition: "", label_selectors: [a=b]`,
		`definition: {}, label_selectors: [a=b]`, `src: "", label_selectors: [a=b]`,
		`definition: {metadata: {name: ""}}, label_selectors: [a=b]`, `definition: {metadata: {name: null}}, label_selectors: [a=b]`,
		`label_selectors: ""`, `label_selectors: [" "]`, `label_selectors: []`,
		`label_selectors: [a=b, ""]`, `label_selectors: [], delete_all: true`,
		`definition: {metadata: {name: a, namespace: null}}`,
	} {
		l.expectNoChange("state: absent, kind: Secret, " + args)
	}
	l.fail(`state: absent, kind: Secret, name: "../secrets"`)
	l.Engine.Kubeconfig = l.KubeconfigFor(t, "", "", l.ns)
	Contains(t, l.Engine.Run(t, "k8s", "{state: absent, kind: Secret, name: a}")["warnings"], "no namespace was given")
	Equal(t, "secrets", l.names("Secret"), []string{"a"})
}

func TestDeleteOptionsAndTermination(t *testing.T) {
	l := newLab(t)
	uid := l.run("kind: ConfigMap, name: a, definition: {metadata: {finalizers: [example.com/f]}}").Get("result", "metadata", "uid")
	const args = "state: absent, kind: ConfigMap, name: a, "
	Equal(t, "reason", l.fail(args + "delete_options: {preconditions: {uid: other}}")["reason"], "Conflict")
	Equal(t, "reason", l.fail(args + "delete_options: {preconditions: {resourceVersion: 1}}")["reason"], "Conflict")
	Contains(t, l.expectChange(args+"delete_options: {preconditions: {uid: %q}}", uid).Get("diff", "after_header"), "ConfigMap "+l.ns+"/a")
	Contains(t, l.fail(args + "wait: true, wait_timeout: 1")["msg"], "Timed out waiting on resource", "example.com/f")

	l.run(`kind: Pod, name: p, definition: {spec: {nodeName: none, containers: [{name: a, image: "lab.test/a:1"}]}}`)
	l.expectChange("state: absent, kind: Pod, name: p, delete_options: {gracePeriodSeconds: 300}")
	l.expectChange("state: absent, kind: Pod, name: p, delete_options: {gracePeriodSeconds: 0}, wait: true")
}

func TestADeleteBySelectorKeepsANewObjectOfTheSameName(t *testing.T) {
	l := newLab(t)
	l.run("kind: Secret, name: a, definition: {metadata: {labels: {a: b}}}")
	direct := *l
	l.Engine.Kubeconfig = l.Proxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodDelete {
			direct.run("state: absent, kind: Secret, name: a")
			direct.run("kind: Secret, name: a")
		}
		next.ServeHTTP(w, r)
	}).Kubeconfig
	Equal(t, "changed", l.run("state: absent, kind: Secret, label_selectors: [a=b]")["changed"], false)
	Equal(t, "secrets", l.names("Secret"), []string{"a"})
}

func TestAbsentOnAKindThatIsNotServed(t *testing.T) {
	t.Parallel()
	c := OwnCluster(t) // A broken API service would keep other tests' namespaces from ending.
	l := &lab{Cluster: c, Engine: Engine{Kubeconfig: c.Kubeconfig}, t: t, ns: "default"}
	l.expectNoChange("state: absent, " + gadget)
	l.expectNoChange("state: absent, api_version: NS.example.com/v1, kind: Gadget, label_selectors: [a=b]")
	Contains(t, l.fail("state: absent, api_version: extensions/v1beta1, kind: Ingress, name: a")["msg"],
		"Failed to find exact match for", "networking.k8s.io/v1")
	l.run("definition: %s", crd(freeForm))
	Eventually(t, "discovery of the CRD", func() bool {
		return l.Engine.Try(t, "k8s", l.args("state: absent, api_version: NS.example.com/v2, kind: Gadget, name: g", nil)).Bool("failed")
	})

	// Its service has no endpoints, so the API server dials nothing.
	l.run(`api_version: apiregistration.k8s.io/v1, kind: APIService, name: v1.broken.example.com,
  definition: {spec: {group: broken.example.com, version: v1,
  groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {name: none, namespace: NS}}}`)
	l.Engine.Env = []string{"HAWSER_RETRY_WINDOW=0.2"}
	Eventually(t, "a broken API", func() bool { return l.Engine.Run(t, "k8s_cluster_info", "{}")["warnings"] != nil })
	l.fail("state: absent, api_version: broken.example.com/v1, kind: Thing, name: a")
	Contains(t, l.fail("state: absent, api_version: broken.example.com/v2, kind: Thing, name: a")["msg"],
		"broken.example.com/v1 is unavailable")
	Contains(t, l.Engine.Run(t, "k8s_info", "{kind: Thing}")["warnings"], "Thing was not looked for", "broken.example.com/v1")
	l.expectNoChange("state: absent, api_version: other.example.com/v1, kind: Thing, name: a")
	l.expectChange("kind: Gadget, name: g")
}

func TestACRDCanComeBackWithAnotherScope(t *testing.T) {
	l := newLab(t)
	l.run("definition: [%s, {apiVersion: NS.example.com/v1, kind: Gadget, metadata: {name: g}}]", crd(freeForm))
	l.run("state: absent, wait: true, definition: %s", crd(freeForm))
	r := l.run("definition: [%s, {apiVersion: NS.example.com/v1, kind: Gadget, metadata: {name: g}}]",
		strings.Replace(crd(freeForm), "Namespaced", "Cluster", 1))
	Equal(t, "namespace", r.Objects("result", "results")[1].Get("result", "metadata", "namespace"), nil)
}
