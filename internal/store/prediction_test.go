package store_test

import (
	"encoding/json"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/cluster"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

func TestAPredictionRefusesWhatTheServerPlainlyWould(t *testing.T) {
	f := newFixture(t)
	f.Apply(t, f.ns, "{kind: ConfigMap, metadata: {name: a}, data: {a: a}}")
	maps, live, none := object.MustBuiltinResource("ConfigMap"), f.Get(t, "ConfigMap", f.ns, "a"), mutation.Options{}
	create := func(namespace, name string) mutation.Mutation {
		body := YAML(t, "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s}}", namespace, name)
		return mutation.NewCreate(maps, body, none)
	}
	deletion := func(preconditions metav1.Preconditions) mutation.Mutation {
		return mutation.NewDelete(maps, live, metav1.DeleteOptions{Preconditions: &preconditions})
	}
	failingTest := []any{map[string]any{"op": "test", "path": "/data/a", "value": "b"}}
	system := f.Get(t, "Namespace", "", "default")
	for name, c := range map[string]struct {
		write mutation.Mutation
		want  metav1.StatusReason
	}{
		"a missing namespace":      {create("missing", "a"), metav1.StatusReasonNotFound},
		"a name that is taken":     {create(f.ns, "a"), metav1.StatusReasonAlreadyExists},
		"an invalid name":          {create(f.ns, "A_"), metav1.StatusReasonInvalid},
		"a stale update":           {mutation.NewPatchFromDiff(maps, live, live, "1", none), metav1.StatusReasonConflict},
		"a JSON patch's test":      {mutation.NewPatch(maps, live, types.JSONPatchType, failingTest, none), metav1.StatusReasonInvalid},
		"a stale deletion":         {deletion(metav1.Preconditions{ResourceVersion: new("1")}), metav1.StatusReasonConflict},
		"another object's removal": {deletion(metav1.Preconditions{UID: new(types.UID("a"))}), metav1.StatusReasonConflict},
		"the default namespace": {
			mutation.NewDelete(object.MustBuiltinResource("Namespace"), system, metav1.DeleteOptions{}), metav1.StatusReasonForbidden,
		},
	} {
		for _, readOnly := range []bool{false, true} {
			_, err := f.Client.NewStore(store.Options{ReadOnly: readOnly}).DryRun(t.Context(), c.write)
			Equal(t, name, cluster.StatusOfError(err).Reason, c.want)
		}
	}
}

func TestPatchesAndSubresourcesArePredictedAsTheServerAnswers(t *testing.T) {
	f := newFixture(t)
	f.Apply(t, f.ns, strings.NewReplacer("web", "db", "name: main",
		"name: db, ports: [{containerPort: 80}]").Replace(workload("StatefulSet", "", "a:1")))
	sets := object.MustBuiltinResource("StatefulSet")
	live := f.Get(t, "StatefulSet", f.ns, "db")
	scaled := live.Copy()
	scaled.Set(int64(2), "spec", "replicas")
	rawPatch := func(patchType types.PatchType, subresource, text string) mutation.Mutation {
		return mutation.NewPatch(sets, live, patchType, json.RawMessage(text), mutation.Options{Subresource: subresource})
	}
	const both = `{"spec": {"replicas": 2}, "status": {"collisionCount": 5}}`
	for name, write := range map[string]mutation.Mutation{
		"the scale":     mutation.NewScale(sets, live, scaled, 2, "", mutation.Options{Subresource: "scale"}),
		"the status":    rawPatch(types.MergePatchType, "status", both),
		"a merge patch": rawPatch(types.MergePatchType, "", both),
		"a JSON patch": rawPatch(types.JSONPatchType, "",
			`[{"op": "remove", "path": "/spec/template/spec/containers/0/ports/0/protocol"}]`),
		"a strategic merge": rawPatch(types.StrategicMergePatchType, "",
			`{"spec": {"template": {"spec": {"containers": [{"name": "db", "$patch": "delete"}, {"name": "b", "image": "b"}]}}}}`),
	} {
		var outcomes [2]any
		for i, readOnly := range []bool{true, false} {
			result, err := f.Client.NewStore(store.Options{ReadOnly: readOnly}).DryRun(t.Context(), write)
			Must(t, err)
			outcomes[i] = []any{result.Response.Normalised(), result.Response.Get("status", "collisionCount")}
		}
		Equal(t, name, outcomes[0], outcomes[1])
	}
}
