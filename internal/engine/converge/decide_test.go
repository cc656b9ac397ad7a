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

func factsFor(t *testing.T, m Mode, definition, live string) Facts {
	t.Helper()
	o := YAML(t, definition)
	resource, builtin := object.Builtin(o.APIVersion(), o.Kind())
	if !builtin {
		resource = object.Resource{APIVersion: o.APIVersion(), Kind: o.Kind(), Plural: "gadgets", Namespaced: true}
	}
	f := Facts{
		IsReadCurrent: true,
		Definition:    m.Prepare(store.Address{Resource: resource, Ref: resource.Ref("ns", o.Name())}, o, schema.CRDSchema{}),
	}
	f.IsDefault = func(object.Path, any) bool { return false }
	f.TrimLeftovers = func(_ Definition, target object.Object) (object.Object, error) { return target, nil }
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

var serverSide = Mode{Apply: true, ServerSide: &ServerSide{FieldManager: "m"}}

func TestDecide(t *testing.T) {
	for name, c := range map[string]struct {
		mode             Mode
		definition, live string
		want             string
		holds, lacks     string
	}{
		"a missing object is posted":       {Mode{}, settings, "", "create post", `"namespace":"ns"`, "last-applied"},
		"an apply records what it creates": {Mode{Apply: true}, settings, "", "create post", "last-applied", "resourceVersion"},
		"a server-side apply creates by applying": {
			serverSide, settings, "", "create patch apply-patch+yaml", `"a":"x"`, "last-applied",
		},
		"patched creates nothing":        {Mode{MustExist: true}, settings, "", "nothing", "", ""},
		"patched creates under apply":    {Mode{MustExist: true, Apply: true}, settings, "", "create post", `"a":"x"`, "uid"},
		"a patch that holds is not sent": {Mode{}, settings, "{data: {a: x, theirs: y}}", "nothing", "", ""},
		"a patch names the version that was read": {
			Mode{}, settings, "{data: {a: old, theirs: y}}", "update patch merge", `"resourceVersion":"7"`, "theirs",
		},
		"force drops what the definition lacks": {
			Mode{Force: true}, settings, "{data: {a: x, theirs: y}}", "update put", `"resourceVersion":"7"`, "theirs",
		},
		"force leaves an equal object": {Mode{Force: true}, settings, "{data: {a: x}}", "nothing", "", ""},
		"apply wins over force": {
			Mode{Force: true, Apply: true}, settings, "{data: {a: x, theirs: y}}", "update patch merge", "last-applied", "theirs",
		},
		"only the server knows what an apply does": {
			serverSide, settings, "{data: {a: x}}", "update patch apply-patch+yaml", `"resourceVersion":"7"`, "uid",
		},
		"an unknown kind is merged by the server": {
			Mode{}, gadget, "{spec: {a: old}}", "update patch strategic-merge", `"a":"x"`, "old",
		},
		"unless the task asks for a plain merge": {
			Mode{MergeTypes: []string{"merge"}}, gadget, "{spec: {a: old}}", "update patch merge", `"a":"x"`, "Gadget",
		},
		"a null removes": {
			Mode{}, strings.Replace(settings, "a: x", "a: null", 1), "{data: {a: x, b: y}}", "update patch merge", `"a":null`, `"b"`,
		},
		"a definition's own version is the one sent": {
			Mode{}, strings.Replace(settings, "name: c", "name: c, resourceVersion: '3'", 1),
			"{data: {a: old}}", "update patch merge", `"resourceVersion":"3"`, `"7"`,
		},
		"a built-in kind's status is no difference": {
			Mode{}, "{apiVersion: v1, kind: Service, metadata: {name: s}, status: {loadBalancer: {ingress: []}}}",
			"{spec: {}}", "nothing", "", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m, err := c.mode.Decide(factsFor(t, c.mode, c.definition, c.live))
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
	f := factsFor(t, Mode{}, settings, "{data: {a: x}}")
	f.IsReadCurrent = false
	m, err := Mode{}.Decide(f)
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
		mode             Mode
		definition, live string
		refusal          error
		want             bool
	}{
		"a custom resource takes no strategic merge": {Mode{}, gadget, "{spec: {a: old}}", unsupported, true},
		"two unnamed ports become one":               {Mode{}, service, "{spec: {ports: [{port: 80}]}}", invalid, true},
		"not if the task wants only that type": {
			Mode{MergeTypes: []string{"strategic-merge"}}, gadget, "{spec: {a: old}}", unsupported, false,
		},
		"not for an apply":             {Mode{Apply: true}, service, "{spec: {ports: [{port: 80}]}}", invalid, false},
		"not the same patch again":     {Mode{}, settings, "{data: {a: old}}", invalid, false},
		"not for a port that is taken": {Mode{}, service, "{spec: {ports: [{port: 80}]}}", taken, false},
		"not for another refusal": {
			Mode{}, service, "{spec: {ports: [{port: 80}]}}", refusal(403, metav1.StatusReasonForbidden), false,
		},
	} {
		f := factsFor(t, c.mode, c.definition, c.live)
		first, err := c.mode.Decide(f)
		Must(t, err)
		Equal(t, name, c.mode.Fallback(f, *first, c.refusal) != nil, c.want)
	}
}

func TestDecideToDelete(t *testing.T) {
	const live, ending = "{metadata: {uid: u, resourceVersion: '7'}}",
		"{metadata: {uid: u, deletionTimestamp: now, deletionGracePeriodSeconds: 30}}"
	grace := func(seconds int64) Deletion {
		return Deletion{Options: metav1.DeleteOptions{GracePeriodSeconds: &seconds}}
	}
	for name, c := range map[string]struct {
		deletion   Deletion
		live, want string
	}{
		"always by UID":   {Deletion{}, live, `{"uid":"u"}`},
		"as read":         {Deletion{RequireUnchanged: true}, live, `{"uid":"u","resourceVersion":"7"}`},
		"not a successor": {Deletion{Selected: YAML(t, "metadata: {uid: old}")}, live, ""},
		"not once it has left its set": {
			Deletion{Selected: YAML(t, "metadata: {uid: u, labels: {%s: s}}", object.ApplySetPartOfLabel)}, live, "",
		},
		"not twice":                       {grace(30), ending, ""},
		"again with a shorter grace time": {grace(0), ending, `{"uid":"u"}`},
	} {
		got := ""
		if m := c.deletion.Decide(object.MustBuiltin("Pod"), YAML(t, c.live)); m != nil {
			got = JSON(m.DeleteOptions.Preconditions)
		}
		Equal(t, name, got, c.want)
	}
}
