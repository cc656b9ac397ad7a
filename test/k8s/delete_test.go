package k8s

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAbsentOnAKindThatIsNotServed(t *testing.T) {
	t.Parallel()
	c := DedicatedCluster(t) // A broken API service would keep other tests' namespaces from ending.
	l := &K8sFixture{Cluster: c, Engine: ModuleRunner{Kubeconfig: c.Kubeconfig}, T: t, NS: "default"}
	l.ExpectNoChange("state: absent, " + Gadget)
	l.ExpectNoChange("state: absent, api_version: NS.example.com/v1, kind: Gadget, label_selectors: [a=b]")
	Contains(t, l.RunExpectingFailure("state: absent, api_version: extensions/v1beta1, kind: Ingress, name: a")["msg"],
		"Failed to find exact match for", "networking.k8s.io/v1")
	l.Run("definition: %s", GadgetCRD(FreeFormSchema))
	Eventually(t, "discovery of the CRD", func() bool {
		return l.Engine.RunAllowingFailure(t, "k8s",
			l.ArgsInNamespace("state: absent, api_version: NS.example.com/v2, kind: Gadget, name: g", nil)).Bool("failed")
	})

	// Its service has no endpoints, so the API server dials nothing.
	l.Run(`api_version: apiregistration.k8s.io/v1, kind: APIService, name: v1.broken.example.com,
  definition: {spec: {group: broken.example.com, version: v1,
  groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {name: none, namespace: NS}}}`)
	l.Engine.Env = []string{"HAWSER_RETRY_WINDOW=0.2"}
	Eventually(t, "a broken API", func() bool { return l.Engine.Run(t, "k8s_cluster_info", "{}")["warnings"] != nil })
	l.RunExpectingFailure("state: absent, api_version: broken.example.com/v1, kind: Thing, name: a")
	Contains(t, l.RunExpectingFailure("state: absent, api_version: broken.example.com/v2, kind: Thing, name: a")["msg"],
		"broken.example.com/v1 is unavailable")
	Contains(t, l.Engine.Run(t, "k8s_info", "{kind: Thing}")["warnings"], "Thing was not looked for", "broken.example.com/v1")
	l.ExpectNoChange("state: absent, api_version: other.example.com/v1, kind: Thing, name: a")
	l.ExpectChange("kind: Gadget, name: g")
}

func TestACRDCanComeBackWithAnotherScope(t *testing.T) {
	l := newLab(t)
	l.Run("definition: [%s, {apiVersion: NS.example.com/v1, kind: Gadget, metadata: {name: g}}]", GadgetCRD(FreeFormSchema))
	l.Run("state: absent, wait: true, definition: %s", GadgetCRD(FreeFormSchema))
	r := l.Run("definition: [%s, {apiVersion: NS.example.com/v1, kind: Gadget, metadata: {name: g}}]",
		strings.Replace(GadgetCRD(FreeFormSchema), "Namespaced", "Cluster", 1))
	Equal(t, "namespace", r.MapsAt("result", "results")[1].Get("result", "metadata", "namespace"), nil)
}
