package mutation_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func deployment(t *testing.T, fields string) object.Object {
	return YAML(t, "{apiVersion: apps/v1, kind: Deployment, %s}", fields)
}

func TestThePreconditionsOfADeletion(t *testing.T) {
	for name, c := range map[string]struct {
		uid   string
		given *metav1.Preconditions
		want  string
	}{
		"the UID that was read is added": {"read", nil, `{"uid":"read"}`},
		"a given resourceVersion is kept": {
			"read", &metav1.Preconditions{ResourceVersion: new("7")}, `{"uid":"read","resourceVersion":"7"}`,
		},
		"a given UID wins":                     {"read", metav1.NewUIDPreconditions("given"), `{"uid":"given"}`},
		"an object that was not read has none": {"", nil, `{}`},
	} {
		t.Run(name, func(t *testing.T) {
			given := JSON(c.given)
			live := deployment(t, "metadata: {uid: '"+c.uid+"'}")
			m := mutation.NewDelete(object.MustBuiltinResource("Deployment"), live, metav1.DeleteOptions{Preconditions: c.given})
			Equal(t, "the preconditions", JSON(m.DeleteOptions.Preconditions), c.want)
			Equal(t, "the caller's preconditions", JSON(c.given), given)
		})
	}
}

func TestWhatAPatchOfTheDifferenceSends(t *testing.T) {
	for name, c := range map[string]struct{ live, target, resourceVersion, want string }{
		"only the changed field is sent": {
			"spec: {replicas: 1, paused: true}", "spec: {replicas: 2, paused: true}", "", `{"spec":{"replicas":2}}`,
		},
		"a removed field is sent as null":        {"spec: {paused: true}", "spec: {}", "", `{"spec":{"paused":null}}`},
		"the resourceVersion is a precondition":  {"", "", "7", `{"metadata":{"resourceVersion":"7"}}`},
		"the server's own nulls are not removed": {"spec: {selector: null}", "spec: {}", "", `{}`},
		"a dry run's metadata is not sent":       {"metadata: {generation: 1}", "metadata: {generation: 2, managedFields: [{}]}", "", `{}`},
	} {
		t.Run(name, func(t *testing.T) {
			live, target := deployment(t, c.live), deployment(t, c.target)
			m := mutation.NewPatchFromDiff(object.MustBuiltinResource("Deployment"), live, target, c.resourceVersion, mutation.Options{})
			Equal(t, "the patch", JSON(m.Body), c.want)
		})
	}
}

func TestWhichWritesSetTheStatus(t *testing.T) {
	resource, none := object.MustBuiltinResource("Deployment"), mutation.Options{}
	live := deployment(t, "spec: {replicas: 1}, status: {replicas: 1}")
	scaled := deployment(t, "spec: {replicas: 2}, status: {replicas: 1}")
	for name, c := range map[string]struct {
		write mutation.Mutation
		want  bool
	}{
		"a patch that keeps the status does not": {mutation.NewPatchFromDiff(resource, live, scaled, "", none), false},
		"a patch to another status does":         {mutation.NewPatchFromDiff(resource, live, deployment(t, "status: {}"), "", none), true},
		"scaling does not":                       {mutation.NewScale(resource, live, scaled, 2, "1", none), false},
		"a replacement with a status does":       {mutation.NewReplace(resource, live, scaled, none), true},
		"an apply without a status does not":     {mutation.NewApply(resource, live, deployment(t, ""), none), false},
		"a write to the subresource does": {
			mutation.NewPatch(resource, live, types.JSONPatchType, nil, mutation.Options{Subresource: "status"}), true,
		},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, "whether it sets the status", c.write.SetsStatus(), c.want) })
	}
}

func TestTheActionOfAnApplyAndOfAChange(t *testing.T) {
	web := deployment(t, "metadata: {namespace: shop, name: web}")
	for name, c := range map[string]struct {
		before, after object.Object
		want          mutation.Action
	}{
		"a missing object is created":    {nil, web, mutation.Create},
		"an existing object is updated":  {web, web, mutation.Update},
		"an object that goes is deleted": {web, nil, mutation.Delete},
	} {
		t.Run(name, func(t *testing.T) {
			change := mutation.ChangeBetween(c.before, c.after)
			Equal(t, "the change", []any{change.Action, change.Ref}, []any{c.want, web.Ref()})
			if c.after != nil {
				m := mutation.NewApply(object.MustBuiltinResource("Deployment"), c.before, c.after, mutation.Options{})
				Equal(t, "the apply", []any{m.Action, m.Ref, m.IsApply()}, []any{c.want, web.Ref(), true})
			}
		})
	}
}

func TestWhichNullsAreTheServersOwn(t *testing.T) {
	for name, c := range map[string]struct{ kind, want string }{
		"a built-in kind loses all its nulls": {"apiVersion: v1, kind: Pod", `[{},{}]`},
		"a custom resource keeps them":        {"apiVersion: example.com/v1, kind: Widget", `[{"a":null},{"a":null}]`},
		"a CRD keeps those in its schema":     {"apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition", `[{"a":null},{}]`},
	} {
		t.Run(name, func(t *testing.T) {
			live := YAML(t, "{%s, spec: {a: null}, status: {a: null}}", c.kind)
			cleaned := mutation.WithoutServerNulls(live)
			Equal(t, "the spec and the status", JSON([]any{cleaned["spec"], cleaned["status"]}), c.want)
			Equal(t, "the original", JSON(live["status"]), `{"a":null}`)
		})
	}
}

func TestHowDriftIsDescribed(t *testing.T) {
	ref := object.Ref{Kind: "ConfigMap", Name: "a"}
	edited := []mutation.DriftedField{{Path: "data.a", Manager: "kubectl-edit"}, {Path: "data.b"}}
	Equal(t, "a deletion", mutation.Drift{Ref: ref, Deleted: true}.String(), "ConfigMap a was deleted")
	Equal(t, "edits", mutation.Drift{Ref: ref, Fields: edited}.String(), "ConfigMap a was edited (data.a by kubectl-edit, data.b)")
}
