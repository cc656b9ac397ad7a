package reconcile_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// written returns the resource of each write, in order.
func written(requests []string) []string {
	var resources []string
	for _, request := range requests {
		method, address, _ := strings.Cut(request, " ")
		path, _, _ := strings.Cut(address, "?")
		if steps := strings.Split(path, "/"); method == "POST" {
			resources = append(resources, steps[len(steps)-1])
		} else if method != "GET" {
			resources = append(resources, steps[len(steps)-2])
		}
	}
	return resources
}

var everyStage = `definition: [
  {kind: ValidatingWebhookConfiguration, metadata: {name: NS}},
  {apiVersion: NS.example.com/v1, kind: Gadget, metadata: {name: g, namespace: NS-new}},
  {kind: Pod, metadata: {name: p, namespace: NS-new}, spec: {serviceAccountName: runner, containers: [{name: a, image: "lab.test/a:1"}]}},
  {kind: ServiceAccount, metadata: {name: runner, namespace: NS-new}},
  {kind: Namespace, metadata: {name: NS-new}}, ` + GadgetCRD(FreeFormSchema) + `]`

func TestStages(t *testing.T) {
	OnNewestAndOldestKubernetes(t, func(t *testing.T, l *K8sFixture) {
		proxy := l.StartProxy(t, nil)
		l.Engine.Kubeconfig = proxy.Kubeconfig
		preview := l.RunInCheckMode(everyStage)
		Equal(t, "previewed, and warnings", []any{len(preview.List("diff")), preview["warnings"]}, []any{6, nil})
		Contains(t, preview.MapsAt("diff")[1]["prepared"], "predicted")

		proxy.TakeRequests()
		r := l.Run(everyStage)
		Equal(t, "order of creation", written(proxy.TakeRequests())[2:],
			[]string{"serviceaccounts", "pods", "gadgets", "validatingwebhookconfigurations"})
		Equal(t, "first result", r.MapsAt("result", "results")[0].Get("result", "kind"), "ValidatingWebhookConfiguration")
		l.ExpectNoChange(everyStage)

		proxy.TakeRequests()
		l.Run("state: absent, " + everyStage)
		Equal(t, "order of deletion", written(proxy.TakeRequests())[:4],
			[]string{"gadgets", "validatingwebhookconfigurations", "pods", "serviceaccounts"})
	})
}

func TestWrittenOrder(t *testing.T) {
	for _, option := range []string{"concurrency: 1", "wait: true"} {
		t.Run(option, func(t *testing.T) {
			l := NewK8sFixture(t)
			proxy := l.StartProxy(t, nil)
			l.Engine.Kubeconfig = proxy.Kubeconfig
			l.Run(option + ", definition: [{kind: Service, metadata: {name: s}, spec: {ports: [{port: 1}]}}, " +
				"{kind: Secret, metadata: {name: s}}, {kind: Namespace, metadata: {name: NS-2}}]")
			Equal(t, "order", written(proxy.TakeRequests()), []string{"services", "secrets", "namespaces"})
		})
	}
}

func TestTwoDocumentsForOneObject(t *testing.T) {
	l := NewK8sFixture(t)
	const args = "definition: [{kind: ConfigMap, metadata: {name: a}, data: {a: one}}, " +
		"{kind: cm, metadata: {name: a}, data: {b: two}}, {kind: ConfigMap, metadata: {name: a}, data: {b: two}}]"
	predicted, r := l.RunInCheckMode(args), l.Run(args)
	Equal(t, "the prediction", predicted["diff"], r["diff"])
	Equal(t, "changes", len(r.List("diff")), 2)
	Equal(t, "data", l.LiveObject("ConfigMap", "a")["data"], map[string]any{"a": "one", "b": "two"})
}

func TestCheckModeWarnsOfWhatTheTaskDoesNotCreate(t *testing.T) {
	l := NewK8sFixture(t)
	r := l.RunInCheckMode("definition: [{kind: ConfigMap, metadata: {name: a, namespace: NS-none}}, " +
		"{apiVersion: NS.example.com/v1, kind: Gadget, metadata: {name: g}}]")
	Equal(t, "changes", len(r.List("diff")), 2)
	Contains(t, r["warnings"], "Namespace "+l.NS+"-none does not exist", "Gadget is not served")
	l.Engine.Check = true
	Contains(t, l.RunExpectingFailure("api_version: apps/v1beta1, kind: Deployment, name: a")["msg"],
		"Failed to find exact match for apps/v1beta1.Deployment")
}

func TestCheckModeUsesTheCRDThatTheTaskWouldWrite(t *testing.T) {
	l := NewK8sFixture(t)
	l.Run("definition: [%s, {apiVersion: NS.example.com/v1, kind: Gadget, metadata: {name: g}, spec: {}}]", GadgetCRD("{type: object}"))
	r := l.ExpectChange("definition: [%s, {apiVersion: NS.example.com/v1, kind: Gadget, metadata: {name: g}, spec: {size: 1}}]",
		GadgetCRD("{type: object, properties: {size: {type: integer}}}"))
	Equal(t, "changes", len(r.List("diff")), 2)
	Equal(t, "predicted changes",
		len(l.RunInCheckMode("definition: [%s, {apiVersion: NS.example.com/v1, kind: Gadget, metadata: {name: g}, spec: {more: 1}}]",
			GadgetCRD("{type: object, properties: {more: {type: integer}}}")).List("diff")), 2)
}

// The server needs a moment to start using a changed schema, and longer for a large schema. Until then it drops the new
// fields from objects.
func TestAFieldThatACRDHasJustGainedIsKept(t *testing.T) {
	l := NewK8sFixture(t)
	var fields []string
	for i := range 5000 {
		fields = append(fields, fmt.Sprintf("old%d: {type: string}", i))
	}
	l.Run("definition: [%s, {apiVersion: NS.example.com/v1, kind: Gadget, metadata: {name: g}, spec: {}}]", GadgetCRD("{type: object}"))
	for _, field := range []string{"first", "second"} {
		fields = append(fields, field+": {x-kubernetes-int-or-string: true}")
		l.Run("definition: [%s, {apiVersion: NS.example.com/v1, kind: Gadget, metadata: {name: g}, spec: {%s: 1}}]",
			GadgetCRD("{type: object, properties: {"+strings.Join(fields, ", ")+"}}"), field)
		Equal(t, "the "+field+" new field", l.LiveObject("NS.example.com/v1 Gadget", "g").Get("spec", field), 1)
	}
}

func TestCheckModeRefusesAServerWithNoDryRun(t *testing.T) {
	l := NewK8sFixture(t)
	proxy := l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/version" {
			_, _ = w.Write([]byte(`{"gitVersion": "v1.11.0+d4cacc0"}`))
		} else {
			next.ServeHTTP(w, r)
		}
	})
	l.Engine.Kubeconfig, l.Engine.Check = proxy.Kubeconfig, true
	Contains(t, l.RunExpectingFailure("kind: ConfigMap, name: a")["msg"], "v1.11.0")
	Equal(t, "writes", written(proxy.TakeRequests()), nil)
}

func TestFailures(t *testing.T) {
	l := NewK8sFixture(t)
	file := WriteFile(t, t.TempDir(), "app.yaml", "kind: ConfigMap\nmetadata: {name: a}\n---\nkind: ConfigMap\n"+
		"metadata:\n  name: B_\n---\nkind: Service\nmetadata: {name: s}\nspec: {ports: [{port: 1}]}\n")

	r := l.RunExpectingFailure("src: %q, preflight: true", file)
	Contains(t, r["msg"], "ConfigMap "+l.NS+"/B_ ("+file+":6)", "nothing was written")
	Equal(t, "after a preflight", []any{r["changed"], l.LiveNames("ConfigMap")}, []any{false, []string{}})
	Contains(t, l.RunExpectingFailure("preflight: true, definition: [{kind: Secret, metadata: {name: a}}, " +
		"{kind: Secret, metadata: {name: a, namespace: NS-none}}]")["msg"], "nothing was written")

	r = l.RunExpectingFailure("src: %q, concurrency: 1", file)
	Equal(t, "a failure midway", []any{r["changed"], r["error"], r["status"], r["reason"], len(r.List("diff"))},
		[]any{true, 422, 422, "Unprocessable Entity", 1})
	Equal(t, "services", l.LiveNames("Service"), []string{})

	r = l.Run("src: %q, continue_on_error: true", file)
	Equal(t, "reason", r.MapsAt("result", "results")[1].Get("error", "reason"), "Unprocessable Entity")
	Equal(t, "services", l.LiveNames("Service"), []string{"s"})

	broken := WriteFile(t, t.TempDir(), "app.yaml", "kind: Secret\nmetadata: {name: a}\n---\nkind: Secret\nmetadata:\n\tname: b\n")
	Contains(t, l.RunExpectingFailure("src: %q, continue_on_error: true", broken)["msg"], broken+":6", "tab")
	Equal(t, "secrets", l.LiveNames("Secret"), []string{})
}

func TestSources(t *testing.T) {
	l, dir := NewK8sFixture(t), t.TempDir()
	WriteFile(t, dir, "b.yml", "kind: ConfigMap\nmetadata: {name: b}\ndata: {k: one, k: two}")
	WriteFile(t, dir, "a é.json", `{"kind": "ConfigMap", "metadata": {"name": "a"}}`)
	WriteFile(t, dir, "README.md", "not: [yaml")
	r := l.ExpectChange("src: %q", dir)
	Equal(t, "first", r.MapsAt("result", "results")[0].Get("result", "metadata", "name"), "a")
	Contains(t, r["warnings"], "b.yml:3", "the last one wins")
	Equal(t, "duplicate key", l.LiveObject("ConfigMap", "b").Get("data", "k"), "two")

	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	l.ExpectNoChange("src: %q", server.URL+"/b.yml")
	msg := l.RunExpectingFailure("src: %q", server.URL+"/none.yml?token=hidden")["msg"]
	Contains(t, msg, server.URL+"/none.yml", "404")
	Lacks(t, msg, "hidden")
	Contains(t, l.RunExpectingFailure("src: /none.yml")["msg"], "Could not find or access '/none.yml'")
	Contains(t, l.RunExpectingFailure("definition: {metadata: {name: a}}")["msg"], "it has no kind")
	l.ExpectNoChange("src: %q", WriteFile(t, t.TempDir(), "empty.yml", "# nothing\n"))
}

func TestTheOutputOfKubectlGet(t *testing.T) {
	for name, mode := range UpdateModeArgs {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			l.Run(mode + ", definition: [{kind: ConfigMap, metadata: {name: a}, data: {k: 'yes'}}, " +
				"{kind: Service, metadata: {name: s}, spec: {clusterIP: None}}]")
			file := WriteFile(t, t.TempDir(), "saved.yaml",
				l.Kubectl(t, "-n", l.NS, "get", "configmap/a", "service/s", "-o", "yaml", "--show-managed-fields"))
			if r := l.Run("%s, src: %q", mode, file); name != "apply" {
				Equal(t, "changed", r["changed"], false)
			}
			l.Run("state: absent, src: %q", file)
			l.Run("%s, src: %q", mode, file)
			Equal(t, "data", l.LiveObject("ConfigMap", "a")["data"], map[string]any{"k": "yes"})
			Lacks(t, l.LiveObject("Service", "s").Map("metadata", "annotations"), "resourceVersion", "status")
		})
	}
}

func TestIntegersSurvive(t *testing.T) {
	l := NewK8sFixture(t)
	l.Run("definition: %s", GadgetCRD(FreeFormSchema))
	for _, mode := range UpdateModeArgs {
		l.Run(Gadget + ", state: absent")
		l.ExpectChange(Gadget + ", " + mode + ", definition: {spec: {big: 9007199254740993, half: 0.5, whole: 2.0}}")
		r := l.ExpectChange(Gadget + ", " + mode + ", definition: {spec: {big: 9007199254740992, half: 0.5, whole: 2.0}}")
		Equal(t, mode, JSON(r.Get("diff", "before", "spec")), `{"big":9007199254740993}`)
	}
}

func TestValidate(t *testing.T) {
	l := NewK8sFixture(t)
	const typo = "kind: ConfigMap, name: a, definition: {dtaa: {a: b}}, "
	Contains(t, l.RunExpectingFailure(typo + "continue_on_error: true, validate: {fail_on_error: true}")["msg"], `unknown field "dtaa"`)
	Contains(t, l.Run(typo + "validate: {fail_on_error: false, version: '1.30'}")["warnings"],
		`unknown field \"dtaa\"`, "validate.version is not used")
	Equal(t, "warnings", l.ExpectNoChange(typo + "validate: {fail_on_error: true, strict: false}")["warnings"], nil)
	Contains(t, l.RunExpectingFailure(typo + "validate: {fail_on_error: true}")["msg"], `unknown field "dtaa"`)
}

func TestMergeTypes(t *testing.T) {
	l := NewK8sFixture(t)
	const ports = "kind: Service, name: s, merge_type: %s, definition: {spec: {ports: [{name: p%[2]d, port: %[2]d}]}}"
	l.Run(ports, "merge", 1)
	Equal(t, "merged", len(l.ExpectChange(ports, "strategic-merge", 2).List("result", "spec", "ports")), 2)
	Equal(t, "replaced", len(l.ExpectChange(ports, "[merge, strategic-merge]", 3).List("result", "spec", "ports")), 1)
	l.Run("definition: %s", GadgetCRD(FreeFormSchema))
	l.Run(Gadget)
	Equal(t, "reason", l.RunExpectingFailure(Gadget + ", merge_type: strategic-merge, definition: {spec: {a: b}}")["reason"],
		"Unsupported Media Type")
}

func TestHiddenFields(t *testing.T) {
	l := NewK8sFixture(t)
	const args = "kind: ConfigMap, name: a, hidden_fields: [data.hidden], "
	l.Run(args + "definition: {data: {hidden: one}}")
	r := l.ExpectChange(args + "definition: {data: {hidden: two}}")
	Lacks(t, []any{r["diff"], r.Get("result", "data")}, "one", "two")
	Equal(t, "a hidden field that the definition does not set", l.Run(args + "force: true")["changed"], false)
	Contains(t, l.RunExpectingFailure("kind: ConfigMap, name: a, hidden_fields: ['a[b']")["msg"],
		`hidden_fields: "a[b" is not a field path`)
}

func TestOtherWritersDoNotMakeAChange(t *testing.T) {
	l := NewK8sFixture(t)
	const args = `kind: ResourceQuota, name: q, definition: {spec: {hard: {cpu: 0.5}}}` // Only the server knows that this is 500m.
	l.Run(args)
	rivalWrote := false
	proxy := l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPatch && !rivalWrote {
			rivalWrote = true
			l.Apply(t, l.NS, "{kind: ResourceQuota, metadata: {name: q, labels: {rival: x}}}")
		}
		next.ServeHTTP(w, r)
	})
	l.Engine.Kubeconfig = proxy.Kubeconfig
	r := l.Run(args)
	Equal(t, "changed, after the rival's write", []any{r["changed"], r.Get("result", "metadata", "labels", "rival")}, []any{false, "x"})
}

// Unlike times, request counts do not depend on the machine's load, so they are what protects the speed of the common
// paths.
func TestRequestCounts(t *testing.T) {
	l := NewK8sFixture(t)
	proxy := l.StartProxy(t, nil)
	l.Engine.Kubeconfig = proxy.Kubeconfig
	expect := func(what string, want int) []string {
		t.Helper()
		requests := proxy.TakeRequests()
		Equal(t, what, len(requests), want)
		return requests
	}
	l.Run(ConfigMapsArg(1, "one"))
	expect("create one", 2)
	l.Run(ConfigMapsArg(1, "one"))
	expect("nothing to change", 1)
	l.Run(ConfigMapsArg(1, "two"))
	expect("update one", 2)
	l.RunInCheckMode(ConfigMapsArg(1, "one"))
	expect("preview one: read, version, dry run", 3)
	l.Engine.Diff = false // A diff would list every kind, to name what a deletion also destroys.
	l.Run("state: absent, " + ConfigMapsArg(1, "one"))
	expect("delete one", 2)
	l.Engine.Diff = true
	l.Run("apply: true, " + ConfigMapsArg(100, "one"))
	expect("create 100", 101)
	l.Run("apply: true, " + ConfigMapsArg(100, "one"))
	expect("100 with nothing to change", 1)
	l.Engine.Run(t, "k8s_info", l.ArgsInNamespace("kind: ConfigMap", nil))
	expect("list", 1)
	l.Engine.Run(t, "k8s_cluster_info", "kinds: [Ingress]")
	expect("discovery and version", 3)
	l.Run("definition: %s", GadgetCRD(FreeFormSchema))
	l.Run(Gadget + ", apply: true")
	proxy.TakeRequests()
	l.Run(Gadget + ", apply: true")
	expect("a custom resource with nothing to change", 2)

	// For a few objects in a much larger namespace, Hawser reads one page of the list and then each object by itself.
	l.Run("apply: true, " + ConfigMapsArg(300, "one"))
	proxy.TakeRequests()
	l.Run(strings.ReplaceAll(ConfigMapsArg(20, "one"), "name: c0", "name: c2"))
	Equal(t, "lists", len(slices.DeleteFunc(expect("20 of 300", 21), func(r string) bool { return !strings.Contains(r, "limit=40") })), 1)
}

// Ansible prints a failed task's whole result, with no -v.
func TestAFailedTaskMasksTheSecretsThatItWrote(t *testing.T) {
	l := NewK8sFixture(t)
	const secret = "{kind: Secret, metadata: {name: s}, stringData: {k: hush-hush}}"
	Lacks(t, l.RunExpectingFailure("apply: true, definition: ["+secret+", {kind: Service, metadata: {name: B_}}]"),
		"hush-hush", "aHVzaC1odXNo")
	Lacks(t, l.RunExpectingFailure("wait: true, wait_timeout: 0, wait_condition: {type: Never}, definition: ["+secret+", "+secret+"]"),
		"hush-hush", "aHVzaC1odXNo")
	Contains(t, l.Run("definition: " + secret)["result"], "aHVzaC1odXNo")
}

func TestDroppingAHiddenFieldFromAnApplyIsAChange(t *testing.T) {
	l := NewK8sFixture(t)
	l.Run("kind: ConfigMap, name: a, apply: true, definition: {data: {hidden: x}}")
	l.ExpectChange("kind: ConfigMap, name: a, apply: true, hidden_fields: [data.hidden]")
}

func TestAGeneratedNameNeedsOnlyTheRightToCreate(t *testing.T) {
	l := NewK8sFixture(t)
	l.Engine.Kubeconfig = l.KubeconfigFor(t, "",
		l.NewUserWithRules(t, l.NS, `[{apiGroups: [""], resources: [secrets], verbs: [create]}]`), "")
	l.Run("kind: Secret, generate_name: s-")
	Equal(t, "secrets", len(l.LiveNames("Secret")), 1)
}
