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

// This file maintains managedFields for objects that exist only in the preview, since the server cannot. Hawser uses
// managedFields to decide whether a server-side apply needs an extra patch, and the plan must contain that patch.

func (l *Layer) fieldManager(ctx context.Context, m mutation.Mutation) fieldmanager.Writer {
	crd := l.customResourceDefinition(ctx, m.Resource)
	hasOwnStatus := crd == nil || object.VersionOfCRD(crd, m.Ref.APIVersion).Get("subresources", "status") != nil
	return fieldmanager.Writer{
		Manager: cmp.Or(m.FieldManager, cluster.FieldManager), Subresource: m.Subresource,
		Custom: schema.FromCRD(crd, m.Ref.APIVersion), IgnoresStatus: hasOwnStatus && m.Subresource != "status",
	}
}

// customResourceDefinition returns the CRD of a custom resource, or nil if the user may not read it. Without a CRD, all
// of the resource's lists are treated as atomic.
func (l *Layer) customResourceDefinition(ctx context.Context, resource object.Resource) object.Object {
	if e, remembered := l.previewed.entry(crdOf(resource)); remembered || cluster.IsBuiltinGroup(resource.Group()) {
		return e.Now
	}
	read, _ := l.definitions.LoadOrStore(resource.CRDName(), sync.OnceValue(func() object.Object {
		query := cluster.Query{Name: resource.CRDName(), DropWarnings: true}
		crd, _ := l.below.Get(ctx, object.MustBuiltinResource("CustomResourceDefinition"), query)
		return crd
	}))
	return read.(func() object.Object)()
}

// applied returns the result of a server-side apply to an object that exists only in the preview, or the field manager
// conflict that it causes.
func applied(manager fieldmanager.Writer, before object.Object, m mutation.Mutation) (object.Object, error) {
	body, _ := m.Body.(object.Object)
	body = body.Copy()
	body.DropServerMetadata()
	outcome, err := manager.Apply(mutation.WithoutServerNulls(before), body, m.ForceConflicts)
	if err == nil {
		outcome.MergeStringDataIntoData()
		predict.CopyUIDAndResourceVersion(outcome, before)
	}
	return outcome, err
}

// setManagers sets the managedFields that the server would give to the result of a write. before is nil for a create.
func (l *Layer) setManagers(ctx context.Context, before, answer object.Object, m mutation.Mutation) {
	path := []string{"metadata", "managedFields"}
	set := func(entries []any) {
		if answer.Delete(path...); entries != nil {
			answer.Set(slices.Clone(entries), path...)
		}
	}
	switch body, _ := m.Body.(object.Object); {
	case before == nil && answer.List(path...) != nil && (!m.IsApply() || ownership.IsAppliedBy(answer, m.FieldManager)):
	// A Helm release's record is too large to be worth tracking, and an assumed object is recognised by its
	// managedFields.
	case m.IsBookkeeping && !m.IsApply() || assume.IsAssumed(before):
		set(before.List(path...))
	case m.IsApply():
		m.ForceConflicts = true // Conflicts have already been checked.
		outcome, _ := applied(l.fieldManager(ctx, m), before, m)
		set(outcome.List(path...))
	default:
		set(body.List(path...))
		l.fieldManager(ctx, m).Update(before, answer)
	}
}
