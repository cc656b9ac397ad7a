// Package edit changes existing objects in ways that depend on what they hold, where no definition
// could say what is wanted.
package edit

import (
	"context"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Editor edits objects of one resource. Each write is on condition that the object is as it was read.
type Editor struct {
	Store    *store.Store
	Resource object.Resource
	Undoes   bool // see [mutation.Mutation.Undoes]
	// Write, if set, returns what to send in place of a patch of the object itself.
	Write func(live, target object.Object) mutation.Mutation
}

// Plan is given a copy of the live object, and returns what that should become, or nil to leave it.
// It is called again after a conflict, but never once its result may have been written.
type Plan func(live object.Object) (object.Object, error)

// Edited is the account of an edit. It is true also when the edit failed.
type Edited struct {
	Object object.Object    // the server's last word on it
	Change *mutation.Change // nil if nothing changed
}

// EditNamed is Edit for an object that is yet to be read, and that must exist.
func (e Editor) EditNamed(ctx context.Context, namespace, name string, plan Plan) (Edited, error) {
	live, err := e.Store.Require(ctx, e.Resource, namespace, name)
	if err != nil {
		return Edited{}, err
	}
	return e.Edit(ctx, live, plan)
}

// Edit carries out a plan once, on an object that has just been read.
func (e Editor) Edit(ctx context.Context, live object.Object, plan Plan) (Edited, error) {
	ref := live.Ref()
	edited := Edited{Object: live}
	worthRetrying := func(err error) bool { return store.IsWriteConflict(err) && !mutation.InDoubt(err) }
	err := e.Store.Retry(ctx, worthRetrying, func(first bool) (err error) {
		if !first {
			if live, err = e.Store.Require(ctx, e.Resource, ref.Namespace, ref.Name); err != nil {
				return err
			}
		}
		if edited, err = e.attempt(ctx, live, plan); err != nil {
			return fmt.Errorf("Failed to patch existing object: %s: %w", ref, err) // Playbooks match the phrase.
		}
		return nil
	})
	return edited, err
}

func (e Editor) attempt(ctx context.Context, live object.Object, plan Plan) (Edited, error) {
	target, err := plan(live.Copy())
	if err != nil || target == nil || object.Equal(live, target) && !e.Store.MayReadStale() {
		return Edited{Object: live}, err
	}
	write := mutation.NewDifference(e.Resource, live, target, live.ResourceVersion(), mutation.Options{})
	if e.Write != nil {
		write = e.Write(live, target)
	}
	write.Undoes = e.Undoes
	entry, err := e.Store.Write(ctx, write)
	edited := Edited{Object: entry.Answer, Change: journal.Change(entry)}
	if err != nil {
		edited.Object = live
	}
	return edited, err
}
