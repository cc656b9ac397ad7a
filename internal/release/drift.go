package release

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/change"
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/merge"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/schema"
)

// checkDrift compares the live objects with a revision that needs no upgrade. Correcting writes the
// stored manifest again: an upgrade would also run hooks and rotate generated passwords.
func (t *Target) checkDrift(ctx context.Context, revision *Revision, spec Spec) (Outcome, error) {
	outcome := Outcome{Revision: revision}
	if spec.Drift != WarnOfDrift && spec.Drift != CorrectDrift {
		return outcome, nil
	}
	documents, err := parse("", revision.Manifest, false)
	if err != nil {
		return outcome, err
	}
	serverSide := appliedServerSide(revision)
	found, err := each(documents, func(d document) (step, error) {
		s, err := t.restore(ctx, d, serverSide, true)
		if err != nil && spec.Drift == WarnOfDrift && ctx.Err() == nil {
			t.warn(fmt.Sprintf("%s: cannot check for drift: %v", t, err))
			return step{}, nil
		}
		return s, err
	})
	if err != nil {
		return outcome, err
	}
	var names []string
	var drifted []document
	for i, s := range found {
		if s.after != nil {
			how := map[bool]string{true: "deleted", false: "edited"}[s.before == nil]
			names, drifted = append(names, fmt.Sprintf("%s was %s", s.after.Ref(), how)), append(drifted, documents[i])
		}
	}
	if len(drifted) == 0 {
		return outcome, nil
	}
	if spec.Drift == WarnOfDrift {
		t.warn(fmt.Sprintf("%s has drifted: %s; set drift: correct to put that back", t, strings.Join(names, ", ")))
		return outcome, nil
	}
	if !t.DryRun {
		found, err = t.repair(ctx, drifted, serverSide, spec)
	}
	outcome.Action, outcome.Changes = Repair, t.changes(found)
	outcome.Changed = len(outcome.Changes) > 0
	return outcome, err
}

// repair writes in the manifest's order, which is the one Helm installs in.
func (t *Target) repair(ctx context.Context, drifted []document, serverSide bool, spec Spec) (steps []step, err error) {
	var written bytes.Buffer
	for _, d := range drifted {
		s, err := t.restore(ctx, d, serverSide, false)
		for retry := t.client.Retry(); err != nil && retry.Again(ctx, err); {
			s, err = t.restore(ctx, d, serverSide, false)
		}
		if err != nil {
			return steps, err
		}
		if steps = append(steps, s); s.after != nil {
			written.Write(object.Canonical(s.after))
		}
	}
	if !spec.Wait && !spec.Atomic {
		return steps, nil
	}
	s, err := t.begin(ctx, nil)
	if err != nil {
		return steps, err
	}
	resources, err := s.Build(&written, false)
	if err != nil {
		return steps, err
	}
	return steps, waiter{session: s}.Wait(resources, spec.Timeout)
}

// restore puts one object back, and returns the zero step if it has not drifted.
func (t *Target) restore(ctx context.Context, d document, serverSide, dryRun bool) (step, error) {
	wanted := folded(t.claimed(d.Object))
	object.DropNulls(map[string]any(wanted))
	wanted.DropBookkeeping()
	delete(wanted, "status")
	live, resource, err := t.locate(ctx, wanted)
	switch {
	case cluster.IsNotServed(err) && dryRun:
		return step{after: wanted, predicted: true}, nil
	case err != nil:
		return step{}, fmt.Errorf("%s: %w", d.describe(), err)
	case wanted.Name() == "", live == nil && wanted.Get("spec", "ttlSecondsAfterFinished") != nil:
		return step{}, nil // It cannot be found again, or was meant to go.
	case t.otherOwner(live) != "":
		t.warn(fmt.Sprintf("%s: %s now belongs to %s, and is left alone", t, wanted.Ref(), t.otherOwner(live)))
		return step{}, nil
	}
	s := step{before: live, after: wanted}
	if live != nil {
		cede(wanted, live)
		structure, _ := schema.For(wanted.APIVersion(), wanted.Kind())
		if s.after, err = merge.Patch(live, wanted, structure); err != nil {
			return step{}, fmt.Errorf("%s: %w", d.describe(), err)
		}
		if !change.Differs(live, s.after) {
			return step{}, nil
		}
	}
	// Only the server can say that it differs: it fills defaults, and writes 0.5 as 500m.
	var answer object.Object
	options := cluster.WriteOptions{DryRun: dryRun, FieldManager: fieldManager, ForceConflicts: serverSide}
	switch {
	case serverSide:
		answer, err = t.client.Patch(ctx, resource, wanted.Ref(), types.ApplyPatchType, wanted, options)
	case live == nil:
		answer, err = t.client.Create(ctx, resource, wanted, options)
	default:
		version := live.ResourceVersion()
		if dryRun {
			version = ""
		}
		patchType, patch := merge.Diff(live, s.after, version)
		answer, err = t.client.Patch(ctx, resource, wanted.Ref(), patchType, patch, options)
	}
	switch {
	case err != nil && dryRun && live == nil && ctx.Err() == nil:
		s.predicted = true
	case err != nil:
		return step{}, fmt.Errorf("%s: %w", d.describe(), err)
	case !change.Differs(live, answer):
		return step{}, nil
	default:
		s.after = answer
	}
	return s, nil
}
