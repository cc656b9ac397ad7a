package endpoint_test

import (
	"os/exec"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/engine/endpoint"
	"github.com/hawser-k8s/hawser/internal/store"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

const manifests = `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "lab.test/a:1"}]}}}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.NS.example.com},
  spec: {group: NS.example.com, scope: Namespaced, names: {kind: Widget, plural: widgets, shortNames: [wd]}, versions: [{name: v1,
  served: true, storage: true, subresources: {status: {}}, additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .spec.size}],
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
`

// previewedKubectl returns a function that runs the real kubectl against a preview, and returns all that it prints.
func previewedKubectl(l *K8sFixture, session *endpoint.Session, redactor *redact.Redactor) func(command string) string {
	e, err := endpoint.Start()
	Must(l.T, err)
	l.T.Cleanup(e.Close)
	session.Open = func(warn func(string)) (*store.Store, error) {
		connection, err := store.Connect(l.Client.Config(), &redactor.Secrets, warn)
		return connection.NewStore(store.Options{Mode: store.Preview}), err
	}
	kubeconfig, _ := e.AddSession(l.T.Context(), session, l.NS)
	dir := l.T.TempDir()
	for name, content := range map[string]string{
		"kubeconfig": string(kubeconfig), "all.yaml": manifests,
		"widget.yaml":    "{apiVersion: NS.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 7}}",
		"generated.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {generateName: job-}}",
		"replaced.yaml":  "{apiVersion: v1, kind: ConfigMap, metadata: {name: live}, data: {k: replaced}}",
	} {
		if name != "kubeconfig" {
			content = strings.ReplaceAll(content, "NS", l.NS)
		}
		WriteFile(l.T, dir, name, content)
	}
	return func(command string) string {
		kubectl := exec.Command(KubectlPath(l.T), strings.Fields(strings.ReplaceAll(command, "NS", l.NS))...)
		kubectl.Dir, kubectl.Env = dir, []string{"HOME=" + dir, "KUBECONFIG=kubeconfig"}
		output, _ := kubectl.CombinedOutput() // The cases check the output, including that of a failure.
		return strings.Join(strings.Fields(string(output)), " ")
	}
}

func TestKubectlSeesItsOwnPreviewedWrites(t *testing.T) {
	t.Parallel()
	const install = "create --validate=false -f all.yaml"
	for name, steps := range map[string][][2]string{
		"a new object is in tables beside live objects": {
			{"create configmap new --from-literal=a=b --from-literal=c=d", "created"},
			{"get configmaps", "live 1"}, {"get configmap new", "new 2"},
		},
		"a live object is patched, replaced and deleted": {
			{"label configmap live a=b", "labeled"}, {"get configmaps -l a=b -o name", "configmap/live"},
			{`patch configmap live --type=json -p [{"op":"remove","path":"/data/k"}]`, "patched"},
			{"replace --validate=false -f replaced.yaml", "replaced"}, {"get configmap live -o jsonpath={.data.k}", "replaced"},
			{"delete configmap live", "deleted"}, {"get configmap live", "NotFound"},
		},
		"a patch that was already previewed changes nothing": {
			{`patch configmap live -p {"data":{"k":"x"}}`, "patched"}, {`patch configmap live -p {"data":{"k":"x"}}`, "(no change)"},
		},
		"a taken name is refused": {{"create configmap live", "already exists"}},
		"a name can be generated": {{"create --validate=false -f generated.yaml", "configmap/job-"}},
		"a new workload can be scaled, and is ready": {
			{install, "created"}, {"scale deployment/web --current-replicas=1 --replicas=3", "scaled"},
			{"rollout status deployment/web", "successfully rolled out"}, {"get deployments", "web 3/3"},
		},
		"a new CRD is served, with its short name and columns": {
			{install, "created"}, {"create --validate=false -f widget.yaml", "created"}, {"get wd.NS.example.com", "NAME SIZE w 7"},
			{"get --raw /apis/NS.example.com/v1", "widgets/status"}, {"get --raw /apis/NS.example.com", "preferredVersion"},
			{"get --raw /apis/NS.example.com/v2", "NotFound"}, {`patch wd.NS.example.com w -p {"spec":{}}`, "not supported"},
		},
		"a question about rights gets the server's answer": {{"auth can-i create pods", "yes"}},
		"a token is a placeholder":                         {{"create token default", "known-only-when-applied"}},
		"a new pod has no log": {
			{"run p --image=lab.test/a:1", "created"}, {"get --raw /api/v1/namespaces/NS/pods/p/log", "does not run yet"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			l.Apply(t, l.NS, "{kind: ConfigMap, metadata: {name: live}, data: {k: old}}")
			before := l.LiveObject("ConfigMap", "live")
			kubectl := previewedKubectl(l, &endpoint.Session{MayWrite: true}, &redact.Redactor{})
			for _, step := range steps {
				Contains(t, kubectl(step[0]), step[1])
			}
			Equal(t, "the real cluster", []any{l.LiveNames("ConfigMap"), l.LiveNames("Deployment"), l.LiveObject("ConfigMap", "live")},
				[]any{[]string{"live"}, []string{}, before})
		})
	}
}

func TestASecretThatKubectlReadsIsMaskedAfterwards(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{"by name": "get secret s -o json", "in a list": "get secrets -o json"} {
		t.Run(name, func(t *testing.T) {
			l, redactor := NewK8sFixture(t), &redact.Redactor{}
			l.Apply(t, l.NS, "{kind: Secret, metadata: {name: s}, stringData: {k: correct-horse}}")
			Contains(t, previewedKubectl(l, &endpoint.Session{}, redactor)(command), `"kind": "Secret"`)
			Lacks(t, redactor.MaskMessage("it is correct-horse"), "correct-horse")
		})
	}
}

func TestTheOutcomeSaysWhyAProgramFailed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		command string
		want    endpoint.SessionOutcome
	}{
		"a missing object is no error": {"get configmap none", endpoint.SessionOutcome{}},
		"an invalid object":            {"create configmap Bad_", endpoint.SessionOutcome{HadError: true, Invalid: true}},
		"a request that is not served": {
			"get --raw /api/v1/nodes/a/proxy", endpoint.SessionOutcome{HadError: true, Unsupported: "nodes/proxy"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			session := &endpoint.Session{MayWrite: true}
			previewedKubectl(NewK8sFixture(t), session, &redact.Redactor{})(c.command)
			Equal(t, "outcome", session.Outcome(), c.want)
		})
	}
}
