package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/engine/prune"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// runAsSet runs a batch and, if every object succeeded, prunes the set's members that the batch does not define. A
// member stays in the set's record until it is known to be deleted or to belong elsewhere.
func runAsSet(ctx context.Context, b *batch) (Report, error) {
	set, err := openSet(ctx, b)
	if err != nil {
		return Report{Outcomes: b.outcomes()}, err
	}
	b.run(ctx)
	report := Report{Outcomes: b.outcomes(), Set: &set.SetSnapshot}
	result := prune.RunResult{Members: set.RecordedMembers()}
	deleter := &batch{}

	var choice prune.DeleteOrKeep
	if slices.ContainsFunc(b.items, unfinished) {
		b.options.Warn(fmt.Sprintf("the set %s was not pruned, because not all of its objects were applied", b.options.Prune.Name))
	} else if choice, err = set.ChooseWhatToDelete(ctx, appliedObjects(b), b.writer.FieldManagerName()); err == nil {
		deleter = newDeleter(b, choice.Delete)
		result = deleteChosen(ctx, b, deleter, choice)
		report.Pruned = deleter.outcomes()
		for _, ref := range choice.NotCompared {
			report.Pruned = append(report.Pruned, ObjectOutcome{Ref: ref, Result: converge.Result{NotCompared: true}})
		}
	}
	result.Changed = len(report.Changes()) > 0
	if ctx.Err() == nil {
		err = errors.Join(err, set.RecordFinalMembers(ctx, result))
	}
	if err != nil {
		return report, errors.Join(joinFailures(ctx, b, deleter), err)
	}
	return report, joinFailures(ctx, b, deleter)
}

func unfinished(it *item) bool { return it.Err != nil || !it.Started }

func openSet(ctx context.Context, b *batch) (*prune.Set, error) {
	if b.options.State != Present {
		return nil, fmt.Errorf("prune cannot be used with state: %s", b.options.State)
	}
	members, err := memberRefs(ctx, b)
	if err != nil {
		return nil, err
	}
	set, err := prune.OpenSet(ctx, b.store, *b.options.Prune, members)
	if err != nil {
		return nil, err
	}
	b.setID = set.ID
	b.writer.Admit = set.CheckNotInAnotherSet

	// A new set may itself define the namespace in which its record is stored, so that namespace is created first.
	home := object.MustBuiltinResource("Namespace").RefTo("", set.Parent.Namespace)
	if i := slices.Index(members, home); i >= 0 && set.Found == nil {
		b.runConcurrently(ctx, b.items[i:i+1])
		if b.items[i].Err != nil {
			return nil, b.items[i].Err
		}
	}
	return set, set.RecordNewMembers(ctx)
}

// memberRefs returns a complete reference for every target, including those whose CRD this run has yet to create.
func memberRefs(ctx context.Context, b *batch) ([]object.Ref, error) {
	failures := b.resolveAll(ctx, b.items)
	var defined []object.Resource
	for _, it := range b.items {
		if it.Ref.GroupKind() == object.CRD {
			defined = append(defined, object.ResourcesServedBy(it.target.Object)...)
		}
	}
	var refs []object.Ref
	for _, it := range b.items {
		err := failures[it]
		if err != nil && !cluster.IsNotServed(err) {
			return nil, b.newError(it, "find", err)
		}
		for _, resource := range object.ResourcesNamed(defined, it.Ref.Kind) {
			if err != nil && resource.MatchesAPIVersion(cmp.Or(it.Ref.APIVersion, "v1")) {
				it.Ref = resource.RefTo(cmp.Or(it.Ref.Namespace, b.store.Config().Namespace), it.Ref.Name)
			}
		}
		refs = append(refs, it.Ref)
	}
	return refs, nil
}

func appliedObjects(b *batch) []object.Object {
	objects := make([]object.Object, len(b.items))
	for i, it := range b.items {
		objects[i] = it.Object
	}
	return objects
}

func newDeleter(b *batch, doomed []object.Object) *batch {
	options := b.options
	options.State = Absent
	options.Prune = nil
	options.Concurrency = max(options.Concurrency, 2)
	if options.Wait != nil {
		options.Wait = &wait.Options{Timeout: options.Wait.Timeout, Interval: options.Wait.Interval, Together: true}
	}
	targets := make([]Target, len(doomed))
	for i, live := range doomed {
		targets[i] = TargetFromLive(live)
	}
	deleter := newBatch(b.store, targets, options)
	for _, it := range deleter.items {
		it.position += len(b.items)
	}
	deleter.constraints.Unordered = true
	deleter.isPreflight = b.isPreflight
	// The delete is conditional on the resourceVersion, because another set may be taking the object over right now.
	deleter.deletion = converge.DeletionOptions{
		Options:          metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)},
		RequireUnchanged: true,
	}
	return deleter
}

func deleteChosen(ctx context.Context, b, deleter *batch, choice prune.DeleteOrKeep) prune.RunResult {
	result := prune.RunResult{IsStillApplied: func() bool { return isStillApplied(ctx, b) }}
	for _, it := range b.items {
		result.Members = append(result.Members, it.Ref)
	}
	for _, kept := range choice.Keep {
		b.options.Warn(fmt.Sprintf("%s has left the set %s but was not pruned: %s",
			kept.Object.Ref(), b.options.Prune.Name, kept.Reason))
		result.Members = append(result.Members, kept.Object.Ref())
	}
	deleter.run(ctx)
	for _, it := range deleter.items {
		if unfinished(it) {
			result.Members = append(result.Members, it.Ref)
		} else {
			result.Deleted = append(result.Deleted, it.Ref)
		}
	}
	return result
}

// isStillApplied reports, by a dry run, whether running the batch again would change nothing.
func isStillApplied(ctx context.Context, b *batch) bool {
	targets := make([]Target, len(b.items))
	for i, it := range b.items {
		targets[i].Document = it.target.Document
	}
	again := newBatch(b.store.PreflightStore(), targets, b.options.forDryRun())
	again.setID = b.setID
	again.run(ctx)
	return !slices.ContainsFunc(again.items, func(it *item) bool { return unfinished(it) || it.Change != nil })
}
