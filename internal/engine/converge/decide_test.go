package converge

import (
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
	"github.com/hawser-k8s/hawser/internal/store"
)

func factsFor(t *testing.T, m WriteMode, definition, live string) DecisionInputs {
	t.Helper()
	o := YAML(t, definition)
	resource, builtin := object.BuiltinResource(o.APIVersion(), o.Kind())
	if !builtin {
		resource = object.Resource{APIVersion: o.APIVersion(), Kind: o.Kind(), Plural: "gadgets", Namespaced: true}
	}
	f := DecisionInputs{
		IsReadCurrent: true,
		PreparedDefinition: m.PrepareDefinition(store.ResourceAndRef{Resource: resource, Ref: resource.RefTo("ns", o.Name())},
			o, schema.CRDSchema{}),
	}
	f.IsDefault = func(object.Path, any) bool { return false }
	f.TrimLeftovers = func(_ PreparedDefinition, target object.Object) (object.Object, error) { return target, nil }
	if live != "" {
		f.Live = YAML(t, live)
		f.Live["apiVersion"], f.Live["kind"] = o.APIVersion(), o.Kind()
		for key, value := range map[string]string{"name": o.Name(), "namespace": "ns", "resourceVersion": "7", "uid": "u"} {
			f.Live.Set(value, "metadata", key)
		}
	}
	return f
}

func sketch(m *mutation.Mutation) string {
	if m == nil {
		return "nothing"
	}
	patchType := strings.TrimSuffix(strings.TrimPrefix(string(m.PatchType), "application/"), "-patch+json")
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", m.Action, m.Verb, patchType))
}

const (
	settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: x}}"
	gadget   = "{apiVersion: example.com/v1, kind: Gadget, metadata: {name: g}, spec: {a: x}}"
)

var serverSide = WriteMode{Apply: true, ServerSide: &ServerSideOptions{FieldManager: "m"}}

func TestDecide(t *testing.T) {
	for name, c := range map[string]struct {
		mode             WriteMode
		definition, live string
		want             string
		holds, lacks     string
	}{
		"a missing object is posted":       {WriteMode{}, settings, "", "create post", `"namespace":"ns"`, "last-applied"},
		"an apply records what it creates": {WriteMode{Apply: true}, settings, "", "create post", "last-applied", "resourceVersion"},
		"a server-side apply creates by applying": {
			serverSide, settings, "", "create patch apply-patch+yaml", `"a":"x"`, "last-applied",
		},
		"patched creates nothing":        {WriteMode{MustExist: true}, settings, "", "nothing", "", ""},
		"patched creates under apply":    {WriteMode{MustExist: true, Apply: true}, settings, "", "create post", `"a":"x"`, "uid"},
		"a patch that holds is not sent": {WriteMode{}, settings, "{data: {a: x, theirs: y}}", "nothing", "", ""},
		"a patch names the version that was read": {
			WriteMode{}, settings, "{data: {a: old, theirs: y}}", "update patch merge", `"resourceVersion":"7"`, "theirs",
		},
		"force drops what the definition lacks": {
			WriteMode{Force: true}, settings, "{data: {a: x, theirs: y}}", "update put", `"resourceVersion":"7"`, "theirs",
		},
		"force leaves an equal object": {WriteMode{Force: true}, settings, "{data: {a: x}}", "nothing", "", ""},
		"apply wins over force": {
			WriteMode{Force: true, Apply: true}, settings, "{data: {a: x, theirs: y}}", "update patch merge", "last-applied", "theirs",
		},
		"only the server knows what an apply does": {
			serverSide, settings, "{data: {a: x}}", "update patch apply-patch+yaml", `"resourceVersion":"7"`, "uid",
		},
		"an unknown kind is merged by the server": {
			WriteMode{}, gadget, "{spec: {a: old}}", "update patch strategic-merge", `"a":"x"`, "old",
		},
		"unless the task asks for a plain merge": {
			WriteMode{MergeTypes: []string{"merge"}}, gadget, "{spec: {a: old}}", "update patch merge", `"a":"x"`, "Gadget",
		},
		"a null removes": {
			WriteMode{}, strings.Replace(settings, "a: x", "a: null", 1), "{data: {a: x, b: y}}", "update patch merge", `"a":null`, `"b"`,
		},
		"a definition's own version is the one sent": {
			WriteMode{}, strings.Replace(settings, "name: c", "name: c, resourceVersion: '3'", 1),
			"{data: {a: old}}", "update patch merge", `"resourceVersion":"3"`, `"7"`,
		},
		"a built-in kind's status is no difference": {
			WriteMode{}, "{apiVersion: v1, kind: Service, metadata: {name: s}, status: {loadBalancer: {ingress: []}}}",
			"{spec: {}}", "nothing", "", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m, err := c.mode.ChooseWrite(factsFor(t, c.mode, c.definition, c.live))
			Must(t, err)
			Equal(t, "the write", sketch(m), c.want)
			if m != nil {
				Contains(t, m.Body, c.holds)
				Lacks(t, m.Body, c.lacks)
			}
		})
	}
}

func TestAReadThatMayBeStaleProvesNothing(t *testing.T) {
	f := factsFor(t, WriteMode{}, settings, "{data: {a: x}}")
	f.IsReadCurrent = false
	m, err := WriteMode{}.ChooseWrite(f)
	Must(t, err)
	Equal(t, "the body", m.Body, YAML(t, "metadata: {resourceVersion: '7'}"))
}

func TestFallback(t *testing.T) {
	const service = "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {ports: [{port: 81}]}}"
	refusal := func(code int32, reason metav1.StatusReason) error {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Reason: reason}}
	}
	invalid, unsupported := refusal(422, metav1.StatusReasonInvalid), refusal(415, metav1.StatusReasonUnsupportedMediaType)
	taken := &apierrors.StatusError{ErrStatus: metav1.Status{Code: 422,
		Reason: metav1.StatusReasonInvalid, Message: "provided port is already allocated"}}
	for name, c := range map[string]struct {
		mode             WriteMode
		definition, live string
		refusal          error
		want             bool
	}{
		"a custom resource takes no strategic merge": {WriteMode{}, gadget, "{spec: {a: old}}", unsupported, true},
		"two unnamed ports become one":               {WriteMode{}, service, "{spec: {ports: [{port: 80}]}}", invalid, true},
		"not if the task wants only that type": {
			WriteMode{MergeTypes: []string{"strategic-merge"}}, gadget, "{spec: {a: old}}", unsupported, false,
		},
		"not for an apply":             {WriteMode{Apply: true}, service, "{spec: {ports: [{port: 80}]}}", invalid, false},
		"not the same patch again":     {WriteMode{}, settings, "{data: {a: old}}", invalid, false},
		"not for a port that is taken": {WriteMode{}, service, "{spec: {ports: [{port: 80}]}}", taken, false},
		"not for another refusal": {
			WriteMode{}, service, "{spec: {ports: [{port: 80}]}}", refusal(403, metav1.StatusReasonForbidden), false,
		},
	} {
		f := factsFor(t, c.mode, c.definition, c.live)
		first, err := c.mode.ChooseWrite(f)
		Must(t, err)
		Equal(t, name, c.mode.FallbackMergePatch(f, *first, c.refusal) != nil, c.want)
	}
}

func TestDecideToDelete(t *testing.T) {
	const live, ending = "{metadata: {uid: u, resourceVersion: '7'}}",
		"{metadata: {uid: u, deletionTimestamp: now, deletionGracePeriodSeconds: 30}}"
	grace := func(seconds int64) DeletionOptions {
		return DeletionOptions{Options: metav1.DeleteOptions{GracePeriodSeconds: &seconds}}
	}
	for name, c := range map[string]struct {
		deletion   DeletionOptions
		live, want string
	}{
		"always by UID":   {DeletionOptions{}, live, `{"uid":"u"}`},
		"as read":         {DeletionOptions{RequireUnchanged: true}, live, `{"uid":"u","resourceVersion":"7"}`},
		"not a successor": {DeletionOptions{Selected: YAML(t, "metadata: {uid: old}")}, live, ""},
		"not once it has left its set": {
			DeletionOptions{Selected: YAML(t, "metadata: {uid: u, labels: {%s: s}}", object.ApplySetPartOfLabel)}, live, "",
		},
		"not twice":                       {grace(30), ending, ""},
		"again with a shorter grace time": {grace(0), ending, `{"uid":"u"}`},
	} {
		got := ""
		if m := c.deletion.ChooseWrite(object.MustBuiltinResource("Pod"), YAML(t, c.live)); m != nil {
			got = JSON(m.DeleteOptions.Preconditions)
		}
		Equal(t, name, got, c.want)
	}
}
