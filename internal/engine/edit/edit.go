// Package edit makes read-modify-write changes to existing objects, such as adding a taint, where the new value depends
// on the current value.
package edit

import (
	"context"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Editor edits objects of one resource. Each write carries the resourceVersion that was read, and is decided again
// after a conflict.
type Editor struct {
	Store    *store.Store
	Resource object.Resource
	IsUndo   bool // see [mutation.Mutation.IsRollback]
	// Write, if set, builds the Mutation to send instead of an ordinary patch, for example a write to the scale
	// subresource.
	Write func(live, target object.Object) mutation.Mutation
}

// Func receives a copy of the live object and returns the edited object, or nil to leave it unchanged. It is called
// again after a conflict, but never after a write that may have been applied.
type Func func(live object.Object) (object.Object, error)

// Result is the result of an edit. It is filled in even if the edit failed.
type Result struct {
	Object object.Object    // the object as the server last returned it
	Change *mutation.Change // nil if nothing changed
}

// Error is a failure to change an object that has been read.
type Error struct {
	Ref object.Ref
	Err error
}

// Error opens with the words of kubernetes.core, because playbooks match them.
func (e *Error) Error() string {
	return fmt.Sprintf("Failed to patch existing object: %s: %v", e.Ref, e.Err)
}
func (e *Error) Unwrap() error { return e.Err }

// EditNamed reads an object by name and edits it. A missing object is an error.
func (e Editor) EditNamed(ctx context.Context, namespace, name string, editFunc Func) (Result, error) {
	live, err := e.Store.GetExisting(ctx, e.Resource, namespace, name)
	if err != nil {
		return Result{}, err
	}
	return e.Edit(ctx, live, editFunc)
}

// Edit applies an edit to an object that the caller has just read. The edit takes effect at most once.
func (e Editor) Edit(ctx context.Context, live object.Object, editFunc Func) (Result, error) {
	ref := live.Ref()
	edited := Result{Object: live}
	worthRetrying := func(err error) bool { return store.IsWriteConflict(err) && !mutation.IsUnknownOutcome(err) }
	err := e.Store.Retry(ctx, worthRetrying, func(first bool) (err error) {
		if !first {
			if live, err = e.Store.GetExisting(ctx, e.Resource, ref.Namespace, ref.Name); err != nil {
				return err
			}
		}
		if edited, err = e.attempt(ctx, live, editFunc); err != nil {
			return &Error{ref, err}
		}
		return nil
	})
	return edited, err
}

func (e Editor) attempt(ctx context.Context, live object.Object, editFunc Func) (Result, error) {
	target, err := editFunc(live.Copy())
	if err != nil || target == nil || object.Equal(live, target) && !e.Store.ReadsMayBeCached() {
		return Result{Object: live}, err
	}
	write := mutation.NewPatchFromDiff(e.Resource, live, target, live.ResourceVersion(), mutation.Options{})
	if e.Write != nil {
		write = e.Write(live, target)
	}
	write.IsRollback = e.IsUndo
	entry, err := e.Store.Write(ctx, write)
	edited := Result{Object: entry.Response, Change: journal.NetChange(entry)}
	if err != nil {
		edited.Object = live
	}
	return edited, err
}
