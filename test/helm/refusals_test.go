package helm

import (
	"fmt"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const pod = "---\n{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: 'lab.test/c:1'}]}}\n"

// The preview fails exactly where the real run does.
func TestAPreviewMeetsTheRealRefusals(t *testing.T) {
	quota := func(hard string) func(*fixture) {
		return func(l *fixture) {
			l.Apply(l.t, l.ns, "{kind: ResourceQuota, metadata: {name: q}, spec: {hard: {%s}}}", hard)
			testenv.Eventually(l.t, "the quota's status", func() bool {
				return len(l.Get(l.t, "ResourceQuota", l.ns, "q").Map("status", "used")) > 0
			})
		}
	}
	user := func(records, objects string) func(*fixture) {
		return func(l *fixture) {
			rules := fmt.Sprintf(`[{apiGroups: [""], resources: [secrets], verbs: [get, list, %s]}, `+
				`{apiGroups: [""], resources: [configmaps, services], verbs: [%s]}]`, records, objects)
			l.engine.Kubeconfig = l.KubeconfigFor(l.t, "", l.NewUserWithRules(l.t, l.ns, rules), "")
		}
	}
	restricted := func(l *fixture) {
		l.kubectl("label", "namespace", l.ns, "pod-security.kubernetes.io/enforce=restricted")
		testenv.Eventually(l.t, "the service account", func() bool { return l.Get(l.t, "ServiceAccount", l.ns, "default") != nil })
	}
	service := func(name string) string {
		return "---\n{apiVersion: v1, kind: Service, metadata: {name: " + name + "}, spec: {clusterIP: None}}\n"
	}
	const all = "get, create, update, patch, delete"
	for name, c := range map[string]struct {
		before  string // the chart that is installed first, if any
		limit   func(*fixture)
		chart   string
		options string
		refusal string
	}{
		"Pod Security": {"", restricted, pod, "", "violates PodSecurity"},
		"Pod Security after an idle hook": {
			"", restricted, pod + hook("name: h", "pre-install", "hook-failed"), "", "violates PodSecurity",
		},
		"a quota that one object passes":      {"", quota("services: 0"), service("a"), "", "exceeded quota"},
		"a quota that two pass together":      {"", quota("services: 1"), service("a") + service("b"), "", "exceeded quota"},
		"a quota that is just enough":         {"", quota("services: 2"), service("a") + service("b"), "", ""},
		"a quota that the record passes":      {greeter, quota("secrets: 1"), service("a"), "", "exceeded quota"},
		"a rename, which creates first":       {service("a"), quota("services: 1"), service("b"), "", "exceeded quota"},
		"enough rights":                       {greeter, user(all, all), service("a"), "", ""},
		"no right to create":                  {"", user(all, "get"), greeter, "", "cannot create"},
		"no right to patch":                   {greeter, user(all, "get, create"), greeter, "values: {greeting: new}", "cannot patch"},
		"no right to delete what is dropped":  {greeter, user(all, "get, create"), service("a"), "", "cannot delete"},
		"no right to create the record":       {"", user("update", all), greeter, "", "cannot create"},
		"no right to update the record":       {"", user("create", all), greeter, "", "cannot update"},
		"no right to delete the record":       {greeter, user("create, update", all), greeter, "state: absent", "cannot delete"},
		"no right to delete, in an uninstall": {greeter, user(all, "get"), greeter, "state: absent", "cannot delete"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newFixture(t)
			l.SkipWithoutControllers(t)
			if c.before != "" {
				l.helm(l.chart(c.before), "")
			}
			c.limit(&l)
			for _, l := range []fixture{l.check(), l} {
				if c.refusal == "" {
					l.helm(l.chart(c.chart), c.options)
				} else {
					l.fails(l.chart(c.chart), c.options, c.refusal)
				}
			}
		})
	}
}

func TestAnAPIThatIsDown(t *testing.T) {
	t.Parallel()
	c := testenv.DedicatedCluster(t) // While the API is down, no namespace can be deleted.
	l := fixture{
		Cluster: c, t: t, ns: c.NewNamespace(t), engine: testenv.ModuleRunner{Binary: "hawser-helm", Kubeconfig: c.Kubeconfig, Diff: true},
	}
	c.Apply(t, "", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.example.test},
  spec: {group: example.test,
  scope: Namespaced, names: {plural: things, kind: Thing},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)
	asks := func(api, name string) string {
		return fmt.Sprintf("{{ if .Capabilities.APIVersions.Has %q }}\n%s{{ end }}\n", api, configMap(name, ""))
	}
	chart := l.chart(greeter + asks("example.test/v1", "version") + asks("example.test/v1/Thing", "kind"))
	l.expectChanges(chart, "", "+ConfigMap words", "+ConfigMap version", "+ConfigMap kind")
	// The Service does not exist, so the API server dials nothing.
	c.Apply(t, "", `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.example.test, labels: null},
  spec: {group: example.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1,
    insecureSkipTLSVerify: true, service: {namespace: %s, name: down}}}`, l.ns)
	testenv.Eventually(t, "the outage", func() bool {
		c.Client.InvalidateDiscovery()
		catalog, err := c.Client.DiscoverAPIs(t.Context())
		return err == nil && len(catalog.Unavailable) > 0
	})
	l.expectNoChange(chart, "")
	l.expectChanges(chart, "values: {greeting: new}", "~ConfigMap words")
}

func TestAChartWithOneObjectTwice(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(greeter + greeter)
	l.check().fails(chart, "", "already exists")
	l.fails(chart, "", "already exists")
}
