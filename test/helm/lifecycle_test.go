package helm

import (
	"regexp"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAChartWithEverything(t *testing.T) {
	for _, environment := range []string{testenv.Newest, testenv.Oldest} {
		t.Run(environment, func(t *testing.T) {
			l := labOn(t, environment)
			l.ns += "-new"
			shop, crd := l.shop(), "widgets."+l.ns+".test"

			testenv.Equal(t, "warnings", l.check().helm(shop, "create_namespace: true")["warnings"], nil)
			if l.Get(t, "Namespace", "", l.ns) != nil || l.Get(t, "CustomResourceDefinition", "", crd) != nil {
				t.Fatal("check mode left a namespace or a CRD")
			}
			preview, _ := l.expectChanges(shop, "create_namespace: true", "+Namespace NS", "+CustomResourceDefinition widgets.NS.test",
				"+ConfigMap migrate", "+ConfigMap settings", "+Widget gear", "+Deployment web", "+Secret kept", "+Secret rolled")
			testenv.Contains(t, entryFor(preview, "settings").String("after"), l.Get(t, "Namespace", "", "kube-system").UID(),
				`widgets: "true"`, map[string]string{testenv.Newest: `kubernetes: "34"`, testenv.Oldest: `kubernetes: "24"`}[environment])
			testenv.Contains(t, entryFor(preview, "migrate").String("prepared"), "pre-install,pre-upgrade hook")
			testenv.Equal(t, "widgets", l.data("settings")["widgets"], "true")
			l.expectNoChange(shop, "")

			kept := l.Get(t, "Secret", l.ns, "kept").String("data", "password")
			preview, real := l.expectChanges(shop, "values: {greeting: howdy, extra: true}",
				"~ConfigMap migrate", "~ConfigMap settings", "~Widget gear", "+ConfigMap extra", "~Secret rolled")
			testenv.Equal(t, "the preview against the real run", entryFor(preview, "settings"), entryFor(real, "settings"))
			testenv.Contains(t, entryFor(real, "gear").String("before"), "hello")
			testenv.Contains(t, entryFor(real, "gear").String("after"), "howdy")
			testenv.Lacks(t, real, l.Get(t, "Secret", l.ns, "rolled").String("data", "password"))
			testenv.Equal(t, "kept password", l.Get(t, "Secret", l.ns, "kept").String("data", "password"), kept)
			l.expectNoChange(shop, "values: {greeting: howdy, extra: true}")

			l.expectChanges(shop, "values: {greeting: howdy, db: {enabled: false}}, disable_hook: true",
				"-ConfigMap extra", "-Secret kept", "-Secret rolled")
			l.expectChanges(shop, "state: absent, wait: true", "+ConfigMap farewell",
				"-ConfigMap settings", "-Widget gear", "-Deployment web")
			testenv.Equal(t, "what is left", l.ObjectNames(t, "ConfigMap", l.ns), []string{"migrate"})
			testenv.Equal(t, "state", l.state(), "")
			l.expectNoChange(shop, "state: absent")
		})
	}
}

func TestSkipCRDs(t *testing.T) {
	l := newFixture(t)
	shop := l.shop()
	testenv.Contains(t, l.check().helm(shop, "skip_crds: true")["warnings"], "does not serve", "Widget")
	l.fails(shop, "skip_crds: true", "Widget")
	testenv.Equal(t, "CRD", l.Get(t, "CustomResourceDefinition", "", "widgets."+l.ns+".test"), nil)
}

func TestHistory(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(greeter)
	l.expectChanges(chart, "", "+ConfigMap words")
	preview, _ := l.expectChanges(chart, "values: {unused: 1}", "~Release app")
	testenv.Contains(t, preview["diff"], "no object changes, but the values differ")
	l.expectChanges(chart, "values: {unused: 1}, force: true, history_max: 2", "~Release app")
	testenv.Equal(t, "records", l.ObjectNames(t, "Secret", l.ns), []string{"sh.helm.release.v1.app.v2", "sh.helm.release.v1.app.v3"})
	l.with("HELM_MAX_HISTORY=1").helm(chart, "")
	testenv.Lacks(t, l.ObjectNames(t, "Secret", l.ns), "app.v2")

	l.expectChanges(chart, "state: absent, purge: false", "-ConfigMap words")
	l.expectNoChange(chart, "state: absent")
	testenv.Equal(t, "state", l.state(), "4 uninstalled")
	l.expectChanges(chart, "replace: true", "+ConfigMap words")
	testenv.Equal(t, "state", l.state(), "5 deployed")
	l.expectNoChange(chart, "replace: true")
}

func TestWhatIsNotDeleted(t *testing.T) {
	l := newFixture(t)
	kept := "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}\n"
	full := l.chart(greeter + kept + configMap("given", ""))
	l.helm(full, "")
	l.expectChanges(l.chart(greeter), "", "-ConfigMap given")
	l.expectChanges(full, "", "+ConfigMap given")
	l.kubectl("annotate", "--overwrite", "configmap/given", "meta.helm.sh/release-name=other")
	_, result := l.expectChanges(full, "state: absent", "-ConfigMap words")
	testenv.Contains(t, result["stdout"], "[ConfigMap] kept", "[ConfigMap] given")
}

func TestAClusterScopedObjectWithANamespace(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, ` +
		`metadata: {name: {{ .Release.Namespace }}, namespace: other, labels: {{ toJson .Values }} }}`)
	l.expectChanges(chart, "values: {a: b, c: d}", "+ClusterRole NS")
	l.expectChanges(chart, "values: {a: b}", "~ClusterRole NS")
	l.expectNoChange(chart, "values: {a: b}")
}

func TestTakeOwnership(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(greeter)
	l.Apply(t, l.ns, "{kind: ConfigMap, metadata: {name: words}, data: {greeting: old, other: stays}}")
	l.check().fails(chart, "", "ConfigMap "+l.ns+"/words (demo/templates/all.yaml)", "take_ownership")
	testenv.Equal(t, "changed", l.fails(chart, "", "cannot be imported")["changed"], false)
	preview, real := l.expectChanges(chart, "take_ownership: true", "~ConfigMap words")
	testenv.Equal(t, "diff", preview["diff"], real["diff"])
	testenv.Equal(t, "data", l.data("words"), map[string]any{"greeting": "hello", "other": "stays"})
}

func TestApplyMethods(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(greeter)
	operation := func() string {
		entry := l.Get(t, "ConfigMap", l.ns, "words").MapsAt("metadata", "managedFields")[0]
		return entry.String("manager") + " " + entry.String("operation")
	}
	l.helm(l.chart(configMap("words", "greeting: hello, dropped: x")), "")
	testenv.Equal(t, "an install", operation(), "helm Update")
	predicted, moved := l.expectChanges(chart, "values: {greeting: a}, server_side: true", "~ConfigMap words")
	testenv.Equal(t, "the move to server-side apply", predicted["diff"], moved["diff"])
	l.expectChanges(chart, "values: {greeting: b}", "~ConfigMap words")
	testenv.Equal(t, "an upgrade keeps the method", operation(), "helm Apply")

	l.kubectl("patch", "configmap/words", "-p", `{"data": {"greeting": "mine", "added": "x"}}`)
	l.check().fails(chart, "values: {greeting: c}", "conflict", "kubectl-patch")
	l.expectChanges(chart, "values: {greeting: c}, force_conflicts: true", "~ConfigMap words")
	l.kubectl("patch", "configmap/words", "-p", `{"data": {"greeting": "mine"}}`)
	l.expectChanges(chart, "values: {greeting: c}, drift: correct", "~ConfigMap words")
	l.expectChanges(chart, "values: {greeting: d}", "~ConfigMap words")

	preview, _ := l.expectChanges(chart, "values: {greeting: d}, force: true", "~ConfigMap words")
	testenv.Lacks(t, entryFor(preview, "words").String("after"), "added")
	testenv.Equal(t, "replaced", l.data("words"), map[string]any{"greeting": "d"})
	l.fails(chart, "force: true, server_side: true", "mutually exclusive")
}

func TestHandingOver(t *testing.T) {
	for name, environment := range map[string]string{"Helm 3": testenv.Incumbent, "Helm 4": testenv.Peers} {
		t.Run(name, func(t *testing.T) {
			l := newFixture(t)
			shop := l.shop()
			// The CRD is created first, because the helm command does not reliably see a CRD that it has only just
			// installed.
			l.Apply(t, "", l.read(shop, "crds/widget.yaml"))
			testenv.WriteFile(t, shop, "templates/objects.yaml",
				regexp.MustCompile(`(?m)^  widgets: .*\n`).ReplaceAllString(l.read(shop, "templates/objects.yaml"), ""))
			l.run(environment, "helm", "install", "app", shop, "--set", "replicas=2")
			l.expectNoChange(shop, "values: {replicas: 2}")
			l.expectChanges(shop, "values: {replicas: 3}", "~ConfigMap migrate", "~Deployment web", "~Secret rolled")
			l.run(environment, "helm", "upgrade", "app", shop, "--set", "replicas=4,greeting=theirs")
			l.expectNoChange(shop, "values: {replicas: 4, greeting: theirs}")
			l.run(environment, "helm", "rollback", "app", "2")
			l.expectNoChange(shop, "values: {replicas: 3}")
			l.run(environment, "helm", "rollback", "app", "1")
			l.expectNoChange(shop, "values: {replicas: 2}")
			testenv.Equal(t, "replicas", l.Get(t, "Deployment", l.ns, "web").Int("spec", "replicas"), 2)
		})
	}
}

func TestConnecting(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(greeter)
	l.helm(chart, "")
	nowhere := l.with("KUBECONFIG=" + l.home + "/none")
	for name, env := range map[string][]string{
		"K8S_AUTH": {"K8S_AUTH_HOST=" + l.Server, "K8S_AUTH_API_KEY=" + l.Token, "K8S_AUTH_SSL_CA_CERT=" + l.CAFile},
		"HELM":     {"HELM_KUBEAPISERVER=" + l.Server, "HELM_KUBETOKEN=" + l.Token, "HELM_KUBEINSECURE_SKIP_TLS_VERIFY=true"},
		"a file":   {"K8S_AUTH_KUBECONFIG=" + l.Kubeconfig},
	} {
		testenv.Equal(t, name, nowhere.with(append(env, "SSL_CERT_FILE=")...).state(), "1 deployed")
	}
	l.with("HELM_KUBEASUSER=nobody").fails(chart, "", "nobody", "forbidden")
	l.with("HELM_KUBECONTEXT=missing").fails(chart, "", `no context "missing"`)

	other := l.with("HELM_DRIVER=configmap")
	other.helm(other.chart(configMap("other", "")), "")
	testenv.Contains(t, l.ObjectNames(t, "ConfigMap", l.ns), "sh.helm.release.v1.app.v1")
}

func TestAUserOfOneNamespace(t *testing.T) {
	l := newFixture(t)
	user := l.NewUserWithRules(t, l.ns,
		`[{apiGroups: [""], resources: [secrets, configmaps], verbs: [get, list, create, update, patch, delete]}]`)
	l.engine.Kubeconfig = l.KubeconfigFor(t, "", user, "")
	chart := l.chart(greeter)
	l.expectChanges(chart, "wait: true", "+ConfigMap words")
	l.expectNoChange(chart, "")
	l.expectChanges(chart, "state: absent, wait: true", "-ConfigMap words")
}

func TestDriftInALargeReleaseTakesOneList(t *testing.T) {
	l := newFixture(t)
	chart := l.chart("{{ range until 40 }}\n" + configMap("c{{ . }}", "k: v") + "{{ end }}")
	l.helm(chart, "")
	l.kubectl("delete", "configmap/c7")
	proxy := l.StartProxy(t, nil)
	l.engine.Kubeconfig = proxy.Kubeconfig
	testenv.Contains(t, l.helm(chart, "")["warnings"], "has drifted: ConfigMap "+l.ns+"/c7 was deleted;")
	testenv.Equal(t, "requests", len(proxy.TakeRequests()), 2)
}

func TestRequestsWithNothingToChange(t *testing.T) {
	l := newFixture(t)
	chart, proxy := l.chart(greeter), l.StartProxy(t, nil)
	l.helm(chart, "")
	l.engine.Kubeconfig = proxy.Kubeconfig
	history := "GET /api/v1/namespaces/" + l.ns + "/secrets?labelSelector=name%3Dapp%2Cowner%3Dhelm%2Cstatus%21%3Dsuperseded"
	l.helm(chart, "")
	testenv.Equal(t, "requests", proxy.TakeRequests(), []string{history, "GET /api/v1/namespaces/" + l.ns + "/configmaps/words"})
	l.helm(chart, "drift: ignore")
	testenv.Equal(t, "requests without drift", proxy.TakeRequests(), []string{history})
	l.helm(l.chart(greeter+"# {{ .Capabilities.KubeVersion }}"), "drift: ignore")
	testenv.Equal(t, "requests with .Capabilities", len(proxy.TakeRequests()), 4)
	testenv.Equal(t, "files in the home folder", filesUnder(t, l.home), nil)
}

// Loading kubectl's translations would take a third of the binary's start-up time, and only the order in which packages
// are initialised prevents it.
func TestKubectlsTranslationsAreNotLoaded(t *testing.T) {
	l := newFixture(t).with("GODEBUG=inittrace=1")
	trace, err := l.engine.Command(t, "helm_plugin_info", "{}").CombinedOutput()
	testenv.Must(t, err)
	testenv.Contains(t, string(trace), "init k8s.io/kubectl/")
	if heavy := regexp.MustCompile(`init k8s.io/kubectl/.* \d{7,} bytes`).Find(trace); heavy != nil {
		t.Errorf("a megabyte or more: %s", heavy)
	}
}
