package reconcile

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/merge"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/schema"
)

// update writes to an object that exists.
func (r *run) update(ctx context.Context, it *item, live object.Object) (step, error) {
	if r.plainlyHolds(it, live) && r.trusts(it, live) {
		return step{before: live, after: live, untouched: true}, nil
	}
	base := withoutEmptyFields(live)
	var target object.Object
	var err error
	switch {
	case r.serverSide() && it.stored != nil && !r.cannotAsk(it):
		return r.updateOnServer(ctx, it, live)
	case r.Apply && !r.serverSide():
		target, err = r.applied(ctx, it, base)
	case r.Force && !r.Apply:
		target, err = replacement(it, base)
	default:
		target, err = merge.Patch(base, it.forUpdate(), r.patchType(it))
	}
	if err != nil {
		return step{}, err
	}
	if object.Equal(base, target) && r.trusts(it, live) {
		return step{before: live, after: live, untouched: true}, nil
	}
	done := step{before: live, after: target}
	if r.cannotAsk(it) {
		done.predicted = true
		return done, nil
	}
	if it.stored == nil { // An earlier document of this dry run would have created it.
		target.DropBookkeeping()
		created, err := r.create(ctx, it, target, true)
		created.before = live
		return created, err
	}
	written, err := r.send(ctx, it, target)
	if apierrors.IsInvalid(err) && !r.Apply && !r.Force {
		if plain := r.plainMerge(it, base, target); plain != nil {
			if second, secondErr := r.send(ctx, it, plain); !apierrors.IsInvalid(secondErr) {
				written, err, done.after = second, secondErr, plain
			}
		}
	}
	if err != nil {
		done.predicted = true
		return done, r.excuseMissing(err)
	}
	done.after = written
	return done, nil
}

// plainMerge returns what to try after the server refuses a strategic merge, or nil. It replaces
// lists, which is how a Service's only port gets another number: two ports would need names.
func (r *run) plainMerge(it *item, live, refused object.Object) object.Object {
	if !slices.Contains(r.mergeTypes(), "merge") {
		return nil
	}
	target, err := merge.Patch(live, it.forUpdate(), schema.Type{})
	if err != nil || object.Equal(target, refused) {
		return nil
	}
	return target
}

// plainlyHolds settles the commonest case, a patch or an apply that was made before, without a merge.
func (r *run) plainlyHolds(it *item, live object.Object) bool {
	if !r.Apply {
		return !r.Force && merge.Holds(live, it.forUpdate())
	}
	if r.serverSide() || r.TakeOwnership || live.Annotation(object.AppliedShape) != "" {
		return false
	}
	return live.Annotation(object.LastApplied) == string(object.Canonical(it.written)) && merge.Holds(live, it.forUpdate())
}

// trusts reports whether a read that matches the definition proves that nothing needs writing.
func (r *run) trusts(it *item, live object.Object) bool {
	precondition := it.definition().ResourceVersion()
	return (precondition == "" || precondition == live.ResourceVersion() || it.attempt != nil) && (!r.client.MayReadStale() || it.stored == nil)
}

func (it *item) precondition() string {
	return cmp.Or(it.definition().ResourceVersion(), it.stored.ResourceVersion())
}

func (r *run) mergeTypes() []string {
	if len(r.MergeTypes) == 0 {
		return []string{"strategic-merge", "merge"}
	}
	return r.MergeTypes
}

func (r *run) patchType(it *item) schema.Type {
	if t, builtin := schema.For(it.Ref.APIVersion, it.Ref.Kind); builtin && r.mergeTypes()[0] == "strategic-merge" {
		return t
	}
	return schema.Type{}
}

func (r *run) applied(ctx context.Context, it *item, live object.Object) (object.Object, error) {
	record, err := merge.ReadRecord(live)
	if err != nil {
		return nil, err
	}
	desired := it.forUpdate()
	for key := range it.desired {
		if _, ours := desired[key]; !ours {
			delete(record, key)
		}
	}
	t, builtin := schema.For(it.Ref.APIVersion, it.Ref.Kind)
	if builtin || it.Ref.GroupKind() == object.CRD {
		delete(record, "status")
	}
	var schemaErr error
	target, err := merge.ThreeWay(live, record, desired, t, func(path object.Path, value any) bool {
		if builtin || path[0] == "metadata" {
			return false
		}
		var custom schema.Custom
		if custom, err = r.schemaOf(ctx, it.resource); err != nil {
			schemaErr = err
		}
		for _, key := range path {
			custom = custom.Field(key)
		}
		// Nobody shares a CRD's or an API service's spec: what is extra there is a default.
		return custom.IsDefault(value) || it.Ref.GroupKind() == object.CRD || stageOf(it) == interceptors
	})
	if err = cmp.Or(err, schemaErr); err != nil {
		return nil, err
	}
	merge.WriteRecord(target, it.written)
	if record == nil || r.TakeOwnership {
		return r.handleLeftovers(ctx, it, target)
	}
	return target, nil
}

// replacement returns a target that equals live if replacing it would be pointless.
func replacement(it *item, live object.Object) (object.Object, error) {
	desired := it.forUpdate()
	target, err := merge.Replacement(live, desired)
	if err != nil {
		return nil, err
	}
	bare := live.Copy()
	bare.DropBookkeeping()
	for key, value := range live.Map("metadata") {
		if bare.Get("metadata", key) == nil {
			target.Set(value, "metadata", key)
		}
	}
	if _, named := desired["status"]; !named && live["status"] != nil {
		target["status"] = live["status"]
	}
	return target, nil
}
