package preview

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/assume"
	"github.com/hawser-k8s/hawser/internal/model/fieldmanager"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
	"github.com/hawser-k8s/hawser/internal/model/predict"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// The server knows nothing of an object that the preview has created, so the preview keeps its managedFields itself.
// Writers decide by them whether a server-side apply needs a patch beside it, and the plan must have that patch.

func (l *Layer) fieldManager(ctx context.Context, m mutation.Mutation) fieldmanager.Writer {
	crd := l.definition(ctx, m.Resource)
	hasOwnStatus := crd == nil || object.DefinedVersion(crd, m.Ref.APIVersion).Get("subresources", "status") != nil
	return fieldmanager.Writer{
		Manager: cmp.Or(m.FieldManager, cluster.FieldManager), Subresource: m.Subresource,
		Custom: schema.FromCRD(crd, m.Ref.APIVersion), IgnoresStatus: hasOwnStatus && m.Subresource != "status",
	}
}

// definition returns the CRD of a custom resource. Without the right to read it, the resource's lists are taken to be atomic.
func (l *Layer) definition(ctx context.Context, resource object.Resource) object.Object {
	if e, remembered := l.memory.entry(crdOf(resource)); remembered || cluster.IsBuiltinGroup(resource.Group()) {
		return e.Now
	}
	read, _ := l.definitions.LoadOrStore(resource.CRDName(), sync.OnceValue(func() object.Object {
		crd, _ := l.below.Get(ctx, object.MustBuiltin("CustomResourceDefinition"), cluster.Query{Name: resource.CRDName(), Quiet: true})
		return crd
	}))
	return read.(func() object.Object)()
}

// applied returns what a server-side apply makes of an object that the preview has created, or the conflict that it meets.
func applied(manager fieldmanager.Writer, before object.Object, m mutation.Mutation) (object.Object, error) {
	body, _ := m.Body.(object.Object)
	body = body.Copy()
	body.DropBookkeeping()
	outcome, err := manager.Apply(mutation.WithoutEmptyFields(before), body, m.ForceConflicts)
	if err == nil {
		outcome.FoldStringData()
		predict.KeepIdentity(outcome, before)
	}
	return outcome, err
}

// setManagers gives the answer to a write the managedFields that the server would. before is nil for a creation.
func (l *Layer) setManagers(ctx context.Context, before, answer object.Object, m mutation.Mutation) {
	path := []string{"metadata", "managedFields"}
	set := func(entries []any) {
		if answer.Delete(path...); entries != nil {
			answer.Set(slices.Clone(entries), path...)
		}
	}
	switch body, _ := m.Body.(object.Object); {
	case before == nil && answer.List(path...) != nil && (!m.IsApply() || ownership.AppliedBy(answer, m.FieldManager)):
	case m.Record && !m.IsApply() || assume.IsAssumed(before): // A record is large, and an assumed object keeps its mark.
		set(before.List(path...))
	case m.IsApply():
		m.ForceConflicts = true // The write has been judged.
		outcome, _ := applied(l.fieldManager(ctx, m), before, m)
		set(outcome.List(path...))
	default:
		set(body.List(path...))
		l.fieldManager(ctx, m).Update(before, answer)
	}
}
