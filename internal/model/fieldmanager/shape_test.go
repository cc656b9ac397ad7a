package fieldmanager

import (
	"slices"
	"testing"

	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	smd "sigs.k8s.io/structured-merge-diff/v6/schema"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

func TestEveryBuiltinFieldMergesAsInTheServersSchema(t *testing.T) {
	converter := applyconfigurations.NewTypeConverter(scheme.Scheme)
	seen := map[string]bool{}
	for kind := range scheme.Scheme.AllKnownTypes() {
		fieldType, isBuiltin := schema.TypeOfKind(kind.GroupVersion().String(), kind.Kind)
		empty, err := scheme.Scheme.New(kind)
		Must(t, err)
		empty.GetObjectKind().SetGroupVersionKind(kind)
		if typed, err := converter.ObjectToTyped(empty); isBuiltin && err == nil {
			compareShapes(t, shape{builtin: schema.StructField{Type: fieldType}}, typed.Schema(), typed.TypeRef(), seen)
		}
	}
	Equal(t, "the ports of containers were compared", seen["Container.ports"], true)
}

func compareShapes(t *testing.T, ours shape, all *smd.Schema, ref smd.TypeRef, seen map[string]bool) {
	theirs, _ := all.Resolve(ref)
	if !ours.builtin.IsKnown() || theirs.Scalar != nil {
		return
	}
	seen[ours.name] = true
	if list := theirs.List; list != nil {
		keys, merges := ours.keys()
		Equal(t, "the keys of "+ours.name, []any{merges, slices.Sorted(slices.Values(keys))},
			[]any{list.ElementRelationship == smd.Associative, slices.Sorted(slices.Values(list.Keys))})
		if merges {
			compareShapes(t, ours.item(), all, list.ElementType, seen)
		}
		return
	}
	isAtomic := theirs.Map.ElementRelationship == smd.Atomic
	Equal(t, "whether "+ours.name+", a "+ours.builtin.Name()+", is atomic", ours.isAtomicMapping(), isAtomic)
	for _, field := range theirs.Fields {
		if !isAtomic && field.Name != "status" {
			compareShapes(t, ours.field(field.Name), all, field.Type, seen)
		}
	}
}
