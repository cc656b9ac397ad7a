package merge_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// kind is an apiVersion and a kind.
type kind string

const (
	configMap  kind = "v1 ConfigMap"
	secret     kind = "v1 Secret"
	service    kind = "v1 Service"
	pod        kind = "v1 Pod"
	deployment kind = "apps/v1 Deployment"
	gadget     kind = "example.com/v1 Gadget"
)

// with returns an object of this kind that has the given YAML fields.
func (k kind) with(t *testing.T, fields string) object.Object {
	t.Helper()
	o := YAML(t, "{"+fields+"}")
	o["apiVersion"], o["kind"], _ = strings.Cut(string(k), " ")
	return o
}

func (k kind) structure() schema.Type {
	apiVersion, name, _ := strings.Cut(string(k), " ")
	t, _ := schema.TypeOfKind(apiVersion, name)
	return t
}

func noDefaults(object.Path, any) bool { return false }

func TestPatch(t *testing.T) {
	for name, c := range map[string]struct {
		kind                   kind
		live, definition, want string
	}{
		"mappings merge": {configMap, "data: {a: x}", "data: {b: x}", "data: {a: x, b: x}"},
		"null removes":   {configMap, "data: {a: x, b: x}", "data: {b: null, c: null}", "data: {a: x}"},
		"items merge by their key": {pod,
			"spec: {containers: [{name: a, image: x}, {name: b}]}",
			"spec: {containers: [{name: a, tty: true}]}",
			"spec: {containers: [{name: a, image: x, tty: true}, {name: b}]}"},
		"a directive deletes an item": {pod,
			"spec: {containers: [{name: a}, {name: b}]}",
			"spec: {containers: [{name: a, $patch: delete}]}",
			"spec: {containers: [{name: b}]}"},
		"ports that share a number stay apart": {service,
			"spec: {ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP}]}",
			"spec: {ports: [{port: 53, name: t}, {port: 53, protocol: UDP, name: u}]}",
			"spec: {ports: [{port: 53, protocol: TCP, name: t}, {port: 53, protocol: UDP, name: u}]}"},
		"a custom list is replaced":      {gadget, "spec: {l: [{name: a}]}", "spec: {l: [{name: b}]}", "spec: {l: [{name: b}]}"},
		"a custom $ key is no directive": {gadget, "spec: {a: 1}", "spec: {$patch: delete}", "spec: {a: 1, $patch: delete}"},
		"a stored null stays":            {gadget, "spec: {a: null}", "spec: {b: 1}", "spec: {a: null, b: 1}"},
	} {
		t.Run(name, func(t *testing.T) {
			live, definition := c.kind.with(t, c.live), c.kind.with(t, c.definition)
			got, err := merge.Patch(live, definition, c.kind.structure())
			Must(t, err)
			Equal(t, "merged", got, c.kind.with(t, c.want))
			Equal(t, "live afterwards", live, c.kind.with(t, c.live))
			Equal(t, "the definition afterwards", definition, c.kind.with(t, c.definition))
		})
	}
}

func TestPatchRefusesAnItemOfTheWrongType(t *testing.T) {
	_, err := merge.Patch(pod.with(t, "spec: {containers: [{name: a}]}"), pod.with(t, "spec: {containers: [a]}"), pod.structure())
	Contains(t, err, "cannot merge the definition")
}

func TestThreeWay(t *testing.T) {
	isDefault := func(path object.Path, _ any) bool { return path.String() == "spec.block.defaulted" }
	for name, c := range map[string]struct {
		kind                           kind
		live, record, definition, want string
	}{
		"a dropped key goes": {configMap,
			"data: {a: x, b: x, c: x}", "data: {a: x, b: x}", "data: {a: x}", "data: {a: x, c: x}"},
		"drift is overwritten":                  {configMap, "data: {a: edited}", "data: {a: x}", "data: {a: x}", "data: {a: x}"},
		"a dropped mapping goes":                {configMap, "data: {a: x}", "data: {a: x}", "", ""},
		"a dropped mapping keeps another's key": {configMap, "data: {a: x, b: x}", "data: {a: x}", "", "data: {b: x}"},
		"a recorded null applied nothing":       {configMap, "data: {a: x}", "data: {a: null}", "data: {}", "data: {a: x}"},
		"a dropped list keeps another's item": {pod,
			"spec: {volumes: [{name: a}, {name: b}]}", "spec: {volumes: [{name: a}]}", "spec: {}", "spec: {volumes: [{name: b}]}"},
		"a dropped struct goes with its defaults": {deployment,
			"spec: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}", "spec: {strategy: {type: RollingUpdate}}",
			"spec: {}", "spec: {}"},
		"a custom block goes with its defaults": {gadget,
			"spec: {block: {a: 1, defaulted: 1}}", "spec: {block: {a: 1}}", "spec: {}", "spec: {}"},
		"a custom block keeps another's field": {gadget,
			"spec: {block: {a: 1, b: 1}}", "spec: {block: {a: 1}}", "spec: {}", "spec: {block: {b: 1}}"},
		"one of two ports with a number goes": {service,
			"spec: {ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP}]}",
			"spec: {ports: [{port: 53}, {port: 53, protocol: UDP}]}",
			"spec: {ports: [{port: 53, protocol: UDP}]}", "spec: {ports: [{port: 53, protocol: UDP}]}"},
	} {
		t.Run(name, func(t *testing.T) {
			live, record, definition := c.kind.with(t, c.live), c.kind.with(t, c.record), c.kind.with(t, c.definition)
			got, err := merge.ThreeWay(live, record, definition, c.kind.structure(), isDefault)
			Must(t, err)
			Equal(t, "merged", got, c.kind.with(t, c.want))
		})
	}
}

func TestReplacement(t *testing.T) {
	for name, c := range map[string]struct {
		kind                   kind
		live, definition, want string
	}{
		"only finalizers stay": {configMap,
			"metadata: {finalizers: [f], labels: {a: x}}, data: {a: x}", "", "metadata: {finalizers: [f]}"},
		"finalizers go if the manifest sets them": {
			configMap, "metadata: {finalizers: [f]}", "metadata: {finalizers: null}", "metadata: {}",
		},
		"a claim's volume": {
			"v1 PersistentVolumeClaim", "spec: {volumeName: v, volumeMode: Block}", "", "spec: {volumeName: v}",
		},
		"a Job's selector": {
			"batch/v1 Job", "spec: {selector: {a: x}, suspend: true}", "", "spec: {selector: {a: x}}",
		},
		"an account's token": {
			secret, "type: kubernetes.io/service-account-token, data: {token: x, a: x}", "", "data: {token: x}",
		},
		"no other token": {secret, "type: Opaque, data: {token: x}", "", ""},
		"aggregated rules": {"rbac.authorization.k8s.io/v1 ClusterRole",
			"rules: [{verbs: [get]}]", "aggregationRule: {}", "aggregationRule: {}, rules: [{verbs: [get]}]"},
		"a webhook's CA, by its name": {"admissionregistration.k8s.io/v1 MutatingWebhookConfiguration",
			"webhooks: [{name: a, clientConfig: {caBundle: x}}]",
			"webhooks: [{name: b}, {name: a}]",
			"webhooks: [{name: b}, {name: a, clientConfig: {caBundle: x}}]"},
		"no CA for a dropped conversion": {"apiextensions.k8s.io/v1 CustomResourceDefinition",
			"spec: {conversion: {webhook: {clientConfig: {caBundle: x}}}}", "spec: {}", "spec: {}"},
		"a pod's spec only grows": {pod,
			"spec: {nodeName: x, tolerations: [{key: a}, {key: b}]}",
			"spec: {tolerations: [{key: c}, {key: a}]}",
			"spec: {nodeName: x, tolerations: [{key: a}, {key: b}, {key: c}]}"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := merge.BodyForReplace(c.kind.with(t, c.live), c.kind.with(t, c.definition))
			Must(t, err)
			Equal(t, "replacement", got, c.kind.with(t, c.want))
		})
	}
}

func TestDiff(t *testing.T) {
	for name, c := range map[string]struct {
		live, target, version string
		patchType             types.PatchType
		patch                 string
	}{
		"no change":        {"a: 1", "a: 1.0", "", types.MergePatchType, "{}"},
		"only differences": {"s: {a: 1, b: 1, c: 1}", "s: {a: 1, b: 2}", "", types.MergePatchType, "{s: {b: 2, c: null}}"},
		"a precondition":   {"a: 1", "a: 2", "7", types.MergePatchType, "{a: 2, metadata: {resourceVersion: '7'}}"},
		"a null in a list": {"s: []", "s: [null]", "", types.JSONPatchType, "[{op: add, path: /s, value: [null]}]"},
		"a stored null": {"s: {}, a/b: 1", "s: {a: null}", "7", types.JSONPatchType,
			"[{op: remove, path: /a~1b}, {op: add, path: /s, value: {a: null}}, {op: add, path: /metadata/resourceVersion, value: '7'}]"},
	} {
		t.Run(name, func(t *testing.T) {
			patchType, patch := merge.PatchBetween(gadget.with(t, c.live), gadget.with(t, c.target), c.version)
			Equal(t, "type", patchType, c.patchType)
			Equal(t, "patch", patch, YAML(t, "patch: "+c.patch)["patch"])
		})
	}
}

func TestWhetherAnObjectAlreadyContainsAManifest(t *testing.T) {
	live := deployment.with(t, "spec: {replicas: 1, paused: true, strategy: {type: Recreate, rollingUpdate: {}}}")
	for definition, want := range map[string]bool{
		"spec: {replicas: 1}":                true,
		"spec: {replicas: 2}":                false,
		"spec: {minReadySeconds: 1}":         false,
		"spec: {minReadySeconds: null}":      true,
		"spec: {paused: null}":               false,
		"spec: {strategy: {type: Recreate}}": false, // This field has its own patch strategy.
	} {
		Equal(t, definition, merge.AlreadyContains(live, deployment.with(t, definition)), want)
	}
}

func TestRemovedLeavesOutWhatCameBack(t *testing.T) {
	before := gadget.with(t, "spec: {gone: 1, back: 1, block: {gone: 1, back: 1}}")
	after := gadget.with(t, "spec: {back: 1, block: {back: 1}}")
	fields := merge.FieldsSetToNull(before, gadget.with(t, "spec: {gone: null, back: null, block: null}"))
	Equal(t, "without", merge.WithoutFields(before, fields), gadget.with(t, "spec: {}"))
	Equal(t, "removed", merge.FormatKeyedPaths(merge.ChangedFields(fields, before, after), before),
		[]string{"spec.block.gone", "spec.gone"})
}

func TestAFieldWithAnOldName(t *testing.T) {
	both := func(account string) string { return "serviceAccountName: " + account + ", serviceAccount: " + account }
	for k, spec := range map[kind]string{
		deployment:         "spec: {template: {spec: {%s}}}",
		"v1 PodTemplate":   "template: {spec: {%s}}",
		"batch/v1 CronJob": "spec: {jobTemplate: {spec: {template: {spec: {%s}}}}}",
	} {
		with := func(fields string) object.Object { return k.with(t, fmt.Sprintf(spec, fields)) }
		for _, c := range []struct{ record, definition, applied, patched string }{
			{"serviceAccountName: a", "", "", both("a")},
			{"serviceAccount: a", "", "", both("a")},
			{"", "", both("a"), both("a")},
			{"", "serviceAccountName: null", "", ""},
			{"", "serviceAccountName: ''", "", ""},
			{"serviceAccount: a", "serviceAccount: b", both("b"), both("b")},
			{"serviceAccount: a", "serviceAccountName: a", both("a"), both("a")},
			{"serviceAccountName: a", "serviceAccount: a", both("a"), both("a")},
			{"", "serviceAccountName: a, serviceAccount: b", both("a"), both("a")},
		} {
			applied, err := merge.ThreeWay(with(both("a")), with(c.record), with(c.definition), k.structure(), noDefaults)
			Must(t, err)
			Equal(t, fmt.Sprint(k, c, " applied"), applied, with(c.applied))
			patched, err := merge.Patch(with(both("a")), with(c.definition), k.structure())
			Must(t, err)
			Equal(t, fmt.Sprint(k, c, " patched"), patched, with(c.patched))
		}
		Equal(t, "nulled", merge.WithoutFields(with(both("a")), merge.FieldsSetToNull(with(both("a")), with("serviceAccount: null"))),
			with(""))
		Equal(t, "nulled and set", len(merge.FieldsSetToNull(with(both("a")), with("serviceAccount: null, serviceAccountName: a"))), 0)
	}
	custom, err := merge.Patch(gadget.with(t, "spec: {"+both("a")+"}"), gadget.with(t, "spec: {serviceAccount: null}"), gadget.structure())
	Must(t, err)
	Equal(t, "a custom kind has no alias", custom, gadget.with(t, "spec: {serviceAccountName: a}"))
}
