package reconcile

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
)

// step is what one write did, or would do.
type step struct {
	before, after object.Object
	applied       object.Object // the answer to a server-side apply, if a patch followed it
	predicted     bool
	recreated     bool
	untouched     bool // no write was needed
}

// converge creates or updates one object. Each write carries the resourceVersion that was read, so
// the difference between the read and the answer is this write's and nobody else's; when another
// writer gets in between, it reads again.
func (r *run) converge(ctx context.Context, it *item) {
	if err := r.prepare(ctx, it); err != nil {
		r.fail(it, "read", err)
		return
	}
	retry := r.client.Retry()
	for fresh := false; ; fresh = true {
		verb := "retrieve requested"
		live, err := r.read(ctx, it, fresh)
		var done step
		switch {
		case apierrors.IsForbidden(err) && it.Ref.GroupKind() == openShiftProject && r.State == Present:
			verb = "create"
			done, err = r.requestProject(ctx, it)
		case err == nil:
			it.Method, verb = r.method(live)
			done, err = r.write(ctx, it, live)
		case it.resource.Namespaced && it.Ref.Namespace == "":
			verb = "create"
		}
		if err == nil {
			r.conclude(ctx, it, done)
			return
		}
		if cluster.IsUncertain(err) && it.attempt == nil {
			it.attempt = &attempt{live, done.after}
		}
		if !r.worthRetrying(it, live, err) || !retry.Again(ctx, err) {
			r.fail(it, verb, r.account(ctx, it, err))
			return
		}
	}
}

func (r *run) method(live object.Object) (method, verb string) {
	switch {
	case r.Apply:
		return "apply", "apply"
	case live == nil && r.State == Patched:
		return "", ""
	case live == nil:
		return "create", "create"
	case r.Force:
		return "replace", "replace"
	}
	return "update", "patch"
}

func (r *run) worthRetrying(it *item, live object.Object, err error) bool {
	if !apierrors.IsConflict(err) { // An object that already has a random name is a stranger's.
		return !it.target.generated || it.attempt != nil
	}
	_, overOwnership := errors.AsType[*ownershipError](err)
	return !overOwnership && !apierrors.HasStatusCause(err, "FieldManagerConflict") && (live == nil || it.definition().ResourceVersion() == "")
}

// write returns, with an error, the state that it tried to reach.
func (r *run) write(ctx context.Context, it *item, live object.Object) (step, error) {
	if err := r.set.admits(live); err != nil {
		return step{}, err
	}
	if live == nil && r.State == Patched && !r.Apply {
		it.warn(r, fmt.Sprintf("resource 'kind=%s,name=%s' was not found but will not be created as 'state' parameter has been set to 'patched'", it.Ref.Kind, it.Ref.Name))
		return step{}, nil
	}
	if r.Apply && it.Ref.Name == "" {
		return step{}, fmt.Errorf("name is required to apply %s.%s", it.Ref.APIVersion, it.Ref.Kind)
	}
	if live == nil {
		return r.create(ctx, it, r.fresh(it), r.DryRun)
	}
	if live.Terminating() {
		r.Warn(fmt.Sprintf("%s is being deleted, so it will not stay", it.Ref))
	}
	done, err := r.update(ctx, it, live)
	if r.Recreate && isImmutable(err) {
		return r.recreate(ctx, it, live, err)
	}
	if details := cluster.Status(err).Details; apierrors.IsNotFound(err) && details != nil && details.Kind == it.resource.Plural {
		err = conflict(it, errors.New("it was deleted while it was being updated"))
	}
	return done, err
}

// conclude records what happened, counting from the first write that may have got through.
func (r *run) conclude(ctx context.Context, it *item, done step) {
	if it.attempt != nil {
		done.before, done.untouched = it.attempt.before, false
		done.recreated = done.before != nil && done.before.UID() != done.after.UID()
	}
	it.Object, it.awaited = done.after, done.after
	if it.Change = r.describe(it, done); it.Change == nil {
		return
	}
	switch it.Ref.GroupKind() {
	case object.Namespace:
		if done.before == nil {
			r.changed.Store(it.Ref.ID(), done.after)
		}
	case object.CRD:
		r.changed.Store(done.after.String("spec", "names", "kind")+"."+done.after.String("spec", "group"), done.after)
		if err := r.establish(ctx, it, done.after); err != nil {
			r.fail(it, "establish", err)
		}
	}
}
