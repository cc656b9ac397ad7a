package reconcile

import (
	"context"
	"fmt"
	"maps"

	"github.com/hawser-k8s/hawser/internal/change"
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/merge"
	"github.com/hawser-k8s/hawser/internal/object"
)

// Editor changes existing objects in ways that depend on what they hold, where no definition could
// say what is wanted. Each write carries the resourceVersion that its plan was made from.
type Editor struct {
	Client   *cluster.Client
	Resource cluster.Resource
	DryRun   bool
	View     change.View
	// Send, if set, writes in place of a patch of the object itself, under the same condition.
	Send func(ctx context.Context, live, target object.Object) (object.Object, error)
}

// Plan is given a copy of the live object, and returns what that should become, or nil to leave it.
// It is called again after a conflict, but never once its result may have been written.
type Plan func(live object.Object) (object.Object, error)

// Edited is the account of an edit. It is true also when the edit failed.
type Edited struct {
	Object object.Object  // the server's last word on it, nothing hidden
	Change *change.Change // nil if nothing changed
}

// EditNamed is Edit for an object that is yet to be read, and that must exist.
func (e Editor) EditNamed(ctx context.Context, namespace, name string, plan Plan) (Edited, error) {
	live, err := e.Client.Require(ctx, e.Resource, namespace, name)
	if err != nil {
		return Edited{}, err
	}
	return e.Edit(ctx, live, plan)
}

// Edit carries out a plan once, on an object that has just been read.
func (e Editor) Edit(ctx context.Context, live object.Object, plan Plan) (Edited, error) {
	ref := live.Ref()
	var lost *attempt // the latest write that got no answer
	for retry := e.Client.Retry(); ; {
		target, err := plan(live.Copy())
		if err != nil {
			return Edited{Object: live}, patchError(ref, err, live)
		}
		if target == nil || object.Equal(live, target) && !e.Client.MayReadStale() {
			return Edited{Object: live}, nil
		}
		written, err := e.send(ctx, live, target)
		if err == nil {
			return e.edited(live, written), nil
		}
		if cluster.IsUncertain(err) {
			lost = &attempt{before: live, after: target}
		}
		again, failure := retry.Again(ctx, err), patchError(ref, err, live, target)
		if !again && lost == nil {
			return Edited{Object: live}, failure
		}
		current, err := e.reread(ctx, ref, again)
		if lost != nil {
			switch {
			case err == nil && object.Equal(touched(current, *lost), touched(lost.before, *lost)): // It did not get through.
			case err == nil && covers(touched(current, *lost), touched(lost.after, *lost)):
				return Edited{Object: current, Change: e.edited(lost.before, lost.after).Change}, nil
			default:
				return Edited{Object: live, Change: e.edited(lost.before, lost.after).Change}, fmt.Errorf("%w; %s", failure, noteUncertain)
			}
		}
		if err != nil {
			return Edited{Object: live}, err
		} else if !again {
			return Edited{Object: current}, failure
		}
		live = current
	}
}

func (e Editor) send(ctx context.Context, live, target object.Object) (object.Object, error) {
	if e.Send != nil {
		return e.Send(ctx, live, target)
	}
	patchType, patch := merge.Diff(live, target, live.ResourceVersion())
	return e.Client.Patch(ctx, e.Resource, live.Ref(), patchType, patch, cluster.WriteOptions{DryRun: e.DryRun})
}

// reread is brief, and outlasts an interrupt, when it is only to give an account.
func (e Editor) reread(ctx context.Context, ref object.Ref, goingOn bool) (object.Object, error) {
	if !goingOn {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), peekTimeout)
		defer cancel()
	}
	return e.Client.Require(ctx, e.Resource, ref.Namespace, ref.Name)
}

func (e Editor) edited(before, after object.Object) Edited {
	// Nobody else wrote in between, so even a new status or apply record is this write's doing.
	was, is := before.Copy(), after.Copy()
	was.DropBookkeeping()
	is.DropBookkeeping()
	if object.Equal(was, is) {
		return Edited{Object: after}
	}
	described := e.View.Change(before, after)
	if !change.Differs(before, after) {
		described.Notes = append(described.Notes, "only its status or apply record changes")
	}
	return Edited{Object: after, Change: &described}
}

// patchError opens with a phrase that playbooks match, and holds no Secret's value.
func patchError(ref object.Ref, cause error, states ...object.Object) error {
	reason := change.Scrub(withoutEcho(cause.Error()), change.SecretValues(states...))
	return &Error{Ref: ref, code: int(cluster.Status(cause).Code), cause: cause, message: fmt.Sprintf("Failed to patch existing object: %s: %s", ref, reason)}
}

// touched returns the values that an object has in the fields that a write would change.
func touched(o object.Object, write attempt) map[string]any {
	before, after := write.before.Copy(), write.after.Copy()
	after.FoldStringData()
	values := map[string]any{}
	var walk func(path object.Path, was, is map[string]any)
	walk = func(path object.Path, was, is map[string]any) {
		keys := maps.Clone(was)
		maps.Copy(keys, is)
		for key := range keys {
			wasMapping, both := was[key].(map[string]any)
			if isMapping, ok := is[key].(map[string]any); ok && both {
				walk(path.Child(key), wasMapping, isMapping)
			} else if !object.Equal(was[key], is[key]) {
				values[path.Child(key).String()] = o.Get(path.Child(key)...)
			}
		}
	}
	walk(nil, before, after)
	return values
}

// covers reports whether stored is sent, give or take the defaults that the server adds.
func covers(stored, sent any) bool {
	switch wanted := sent.(type) {
	case map[string]any:
		have, _ := stored.(map[string]any)
		for key, value := range wanted {
			if !covers(have[key], value) {
				return false
			}
		}
		return true
	case []any:
		have, _ := stored.([]any)
		for i := range wanted {
			if len(have) != len(wanted) || !covers(have[i], wanted[i]) {
				return false
			}
		}
		return len(have) == len(wanted)
	}
	return object.Equal(stored, sent)
}
