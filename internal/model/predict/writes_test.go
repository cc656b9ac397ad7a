package predict_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
)

func TestWhatAPatchMakesOfAnObject(t *testing.T) {
	base := YAML(t, "{apiVersion: v1, kind: Pod, metadata: {name: p, uid: id}, spec: {containers: [{name: a}, {name: b}]}}")
	containers := func(items string) object.Object { return YAML(t, "{spec: {containers: [%s]}}", items) }
	for name, c := range map[string]struct {
		patchType types.PatchType
		patch     any
		want      string
	}{
		"a merge patch replaces a list": {types.MergePatchType, containers("{name: b, image: x}"), "{name: b, image: x}"},
		"a strategic patch merges by name": {
			types.StrategicMergePatchType, containers("{name: b, image: x}"), "{name: a}, {name: b, image: x}",
		},
		"a strategic patch follows a directive": {types.StrategicMergePatchType, containers("{name: a, $patch: delete}"), "{name: b}"},
		"a JSON patch goes by index": {
			types.JSONPatchType, []any{YAML(t, "{op: remove, path: /spec/containers/1}")}, "{name: a}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := predict.ObjectAfterWrite(base,
				mutation.NewPatch(object.MustBuiltinResource("Pod"), base, c.patchType, c.patch, mutation.Options{}))
			Must(t, err)
			Equal(t, "the spec and the UID", []any{got["spec"], got.UID()}, []any{containers(c.want)["spec"], "id"})
		})
	}
}

func TestADryRunsResultIsAppliedOnTopOfEarlierWrites(t *testing.T) {
	state := func(fields string) object.Object { return YAML(t, "{apiVersion: v1, kind: ConfigMap, %s}", fields) }
	for name, c := range map[string]struct{ previewed, stored, response, want string }{
		"an earlier write's key stays": {
			"data: {a: old, b: earlier}", "data: {a: old}", "data: {a: new}", `{"a":"new","b":"earlier"}`,
		},
		"a map that becomes empty is omitted": {"data: {a: old}", "data: {a: old, b: x}", "data: {b: x}", "null"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := predict.ApplyDifference(state(c.previewed), state(c.stored), state(c.response))
			Must(t, err)
			Equal(t, "the data", JSON(got["data"]), c.want)
		})
	}
}

func TestWhichUpdatesChangeAnImmutableField(t *testing.T) {
	for name, c := range map[string]struct{ kind, before, after, field string }{
		"a Deployment's selector is immutable": {"Deployment", "spec: {selector: {a: b}}", "spec: {selector: {a: c}}", "spec.selector"},
		"its replicas are not":                 {"Deployment", "spec: {replicas: 1}", "spec: {replicas: 2}", ""},
		"an immutable ConfigMap's data is":     {"ConfigMap", "immutable: true", "immutable: true, data: {a: b}", "data"},
		"another ConfigMap's data is not":      {"ConfigMap", "", "data: {a: b}", ""},
		"a storage class can be set once":      {"PersistentVolumeClaim", "", "spec: {storageClassName: a}", ""},
		"a storage class cannot be changed":    {"PersistentVolumeClaim", "spec: {storageClassName: a}", "", "spec.storageClassName"},
		"an ExternalName gives up its address": {"Service", "spec: {clusterIP: 10.0.0.1}", "spec: {type: ExternalName}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			state := func(fields string) object.Object {
				return YAML(t, "{apiVersion: %s, kind: %s, %s}", object.MustBuiltinResource(c.kind).APIVersion, c.kind, fields)
			}
			err := predict.CheckImmutableFields(state(c.before), state(c.after))
			if Equal(t, "whether it is rejected", err != nil, c.field != ""); err != nil {
				Contains(t, err, c.field+": Forbidden: field is immutable")
			}
		})
	}
}

func TestWhatTheServerDoesToACustomResource(t *testing.T) {
	crd := YAML(t, `{spec: {versions: [{name: v1, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {
  size: {type: integer, default: 1, maximum: 5}, status: {type: string}}}}}]}}`)
	widget := func(fields string) object.Object {
		return YAML(t, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, %s}", fields)
	}
	for name, c := range map[string]struct{ before, given, validation, want, warning, rejection string }{
		"a default is filled in":                 {want: "size: 1"},
		"an unknown field is pruned and named":   {given: "colour: red", want: "size: 1", warning: `unknown field "colour"`},
		"Ignore prunes it silently":              {given: "colour: red", validation: "Ignore", want: "size: 1"},
		"Strict rejects it":                      {given: "colour: red", validation: "Strict", rejection: "strict decoding error"},
		"an invalid value is rejected":           {given: "size: 9", rejection: "its maximum is 5"},
		"an unchanged invalid value is accepted": {before: "size: 9", given: "size: 9", want: "size: 9"},
		"the stored status is kept":              {before: "status: old", given: "status: new", want: "size: 1, status: old"},
	} {
		t.Run(name, func(t *testing.T) {
			var before object.Object
			if c.before != "" {
				before = widget(c.before)
			}
			o := widget(c.given)
			warnings, err := predict.AdmitCustomResource(o, before, crd,
				mutation.Mutation{Options: mutation.Options{FieldValidation: c.validation}})
			if c.rejection != "" {
				Contains(t, err, c.rejection)
				return
			}
			Must(t, err)
			Equal(t, "the object and the warnings", []any{o, strings.Join(warnings, "; ")}, []any{widget(c.want), c.warning})
		})
	}
}

func TestWhichAddressesAreLeftOutOfADryRun(t *testing.T) {
	const allocated = "type: NodePort, clusterIP: 10.0.0.1, externalTrafficPolicy: Cluster, ports: [{nodePort: 30001}]"
	service := func(spec string) object.Object { return YAML(t, "{apiVersion: v1, kind: Service, spec: {%s}}", spec) }
	for name, c := range map[string]struct{ before, given, sent, response, want string }{
		"earlier allocations are removed and put back": {
			allocated, allocated, "type: NodePort, externalTrafficPolicy: Cluster, ports: [{}]",
			"clusterIP: 10.9.9.9, ports: [{nodePort: 32000}]", "clusterIP: 10.0.0.1, ports: [{nodePort: 30001}]",
		},
		"a new node port is sent":               {allocated, "ports: [{nodePort: 30002}]", "ports: [{nodePort: 30002}]", "", ""},
		"a headless Service stays so":           {"clusterIP: None", "clusterIP: None", "clusterIP: None", "", ""},
		"a new type drops the old one's fields": {allocated, "type: ClusterIP, externalTrafficPolicy: Cluster", "type: ClusterIP", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			sent, response := service(c.given), service(c.response)
			predict.RemoveAllocatedAddresses(sent, service(c.before))(response)
			Equal(t, "what is sent", sent, service(c.sent))
			Equal(t, "the response", response, service(c.want))
		})
	}
}

func TestWhichObjectsWouldSupplyAMissingPrerequisite(t *testing.T) {
	notFound := func(resource string) metav1.Status {
		return metav1.Status{Code: http.StatusNotFound, Details: &metav1.StatusDetails{Kind: resource, Name: "a"}}
	}
	forbidden := func(message string) metav1.Status { return metav1.Status{Code: http.StatusForbidden, Message: message} }
	for name, c := range map[string]struct {
		rejection metav1.Status
		want      string
	}{
		"a namespace can come from a project":   {notFound("namespaces"), "[Namespace a Project a ProjectRequest a]"},
		"a role can be of either kind":          {notFound("rolebindings"), "[Role shop/a ClusterRole a]"},
		"a service account is in the namespace": {forbidden(`serviceaccount "a" not found`), "[ServiceAccount shop/a]"},
		"the default account comes with the namespace": {
			forbidden(`serviceaccount "default" not found`),
			"[Namespace shop Project shop ProjectRequest shop ServiceAccount shop/default]",
		},
		"a PriorityClass is cluster-wide": {forbidden("no PriorityClass with name a was found"), "[PriorityClass a]"},
		"a RuntimeClass is cluster-wide":  {forbidden(`RuntimeClass "a" not found`), "[RuntimeClass a]"},
		"another missing object is none":  {notFound("configmaps"), "[]"},
		"a lack of permission is none":    {forbidden("cannot create resource"), "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			var refs []object.Ref
			if prerequisite, isMissing := predict.MissingPrerequisite(c.rejection); isMissing {
				refs = prerequisite.SatisfiedBy("shop")
			}
			Equal(t, "the objects", fmt.Sprint(refs), c.want)
		})
	}
}

func TestWhichRejectionsWouldHappenInAnyNamespace(t *testing.T) {
	for name, c := range map[string]struct {
		rejection metav1.Status
		want      bool
	}{
		"an invalid field would":        {metav1.Status{Code: http.StatusUnprocessableEntity}, true},
		"a webhook's denial may not":    {metav1.Status{Code: http.StatusBadRequest, Message: `admission webhook "a" denied`}, false},
		"an admission policy's may not": {metav1.Status{Code: http.StatusUnprocessableEntity, Message: "ValidatingAdmissionPolicy"}, false},
		"a lack of permission may not":  {metav1.Status{Code: http.StatusForbidden}, false},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, "whether it would", predict.IsRejectedForContent(c.rejection), c.want) })
	}
}

func TestHowAnUpdateChangesTheUsageOfAQuota(t *testing.T) {
	pod := func(cpu string) string {
		return "containers: [{resources: {requests: {cpu: " + cpu + "}, limits: {cpu: 2}}}]"
	}
	for name, c := range map[string]struct {
		kind, before, after, resource, want string
		grows                               bool
	}{
		"a larger request uses more":      {"Pod", pod("500m"), pod("1"), "requests.cpu", "500m", true},
		"a smaller request uses less":     {"Pod", pod("1"), pod("500m"), "cpu", "-500m", false},
		"a load balancer uses node ports": {"Service", "", "type: LoadBalancer, ports: [{}, {}]", "services.nodeports", "2", true},
		"a claim counts against its class": {
			"PersistentVolumeClaim", "", "storageClassName: a, resources: {requests: {storage: 1Gi}}",
			"a.storageclass.storage.k8s.io/requests.storage", "1Gi", true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			usage := func(spec string) predict.QuotaUsage {
				return predict.QuotaUsageOf(object.MustBuiltinResource(c.kind), YAML(t, "{spec: {%s}}", spec))
			}
			more := usage(c.after).Minus(usage(c.before))
			amount := more[c.resource]
			Equal(t, "the amount, and whether anything grows", []any{amount.String(), more.HasIncrease()}, []any{c.want, c.grows})
		})
	}
}
