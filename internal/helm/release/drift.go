package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
	"github.com/hawser-k8s/hawser/internal/model/schema"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
)

// checkDrift compares the live objects with a revision that needs no upgrade. Correcting writes the
// stored manifest again: an upgrade would also run hooks and rotate generated passwords.
func (t *Target) checkDrift(ctx context.Context, h history, spec Spec) (Outcome, error) {
	outcome := unchanged(h)
	revision := h.last()
	if spec.Drift == "" || spec.Drift == IgnoreDrift {
		return outcome, nil
	}
	documents, err := parse("", revision.Manifest, false)
	if err != nil {
		return outcome, err
	}
	serverSide := appliedServerSide(revision)
	found, err := parallel.Map(documents, concurrency, func(d document) (*mutation.Change, error) {
		drift, err := t.driftOf(ctx, d, serverSide, spec.DriftIgnore)
		if err != nil && spec.Drift == WarnOfDrift && ctx.Err() == nil {
			t.warn(fmt.Sprintf("%s: cannot check for drift: %s: %v", t, d.describe(), err))
			return nil, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", d.describe(), err)
		}
		return drift, nil
	})
	var drifts []mutation.Drift
	var drifted []document
	for i, undoing := range found {
		if undoing != nil {
			drifts = append(drifts, describeDrift(*undoing))
			drifted = append(drifted, documents[i])
		}
	}
	outcome.Drift = drifts
	if err != nil || len(drifted) == 0 {
		return outcome, err
	}
	switch spec.Drift {
	case WarnOfDrift:
		t.warn(t.String() + driftSentence(drifts))
		return outcome, nil
	case FailOnDrift:
		return outcome, errors.New("it" + driftSentence(drifts))
	}
	outcome.Action = Repair
	repaired, err := t.repair(ctx, revision, drifted, spec.DriftIgnore)
	outcome.Changed = len(repaired) > 0
	if err == nil && (spec.Wait || spec.Atomic) {
		err = t.awaitRepair(ctx, h, repaired, spec.Run)
	}
	return outcome, err
}

// driftOf returns what putting an object back would change, or nil.
func (t *Target) driftOf(ctx context.Context, d document, serverSide bool, excuses []Excuse) (*mutation.Change, error) {
	wanted := t.wanted(d)
	live, served, err := t.locate(ctx, wanted)
	switch {
	case err != nil && !cluster.IsNotServed(err):
		return nil, err
	case excuse(excuses, wanted, live):
		return nil, nil
	case err != nil:
		return new(mutation.Between(nil, wanted)), nil
	}
	if other := t.otherOwner(live); other != "" {
		t.warn(fmt.Sprintf("%s: %s now belongs to %s, and is left alone", t, wanted.Ref(), other))
		return nil, nil
	}
	if live.Terminating() {
		t.warn(fmt.Sprintf("%s: %s is being deleted, so it will not stay", t, wanted.Ref()))
	}
	m, err := restoration(served, live, wanted, serverSide, "")
	if m == nil || live == nil {
		return changeOf(m), err
	}
	// Only the server can say that it differs: it fills defaults, and writes 0.5 as 500m.
	outcome, err := t.store.Try(ctx, *m)
	if err != nil || !object.Differs(live, outcome.Answer) {
		return nil, err
	}
	return new(mutation.Between(live, outcome.Answer)), nil
}

func changeOf(m *mutation.Mutation) *mutation.Change {
	if m == nil {
		return nil
	}
	return new(mutation.Between(m.Live, m.Target))
}

// wanted returns a stored document as it should be in the cluster.
func (t *Target) wanted(d document) object.Object {
	wanted := t.claimed(d.Object)
	wanted.FoldStringData()
	object.DropNulls(wanted)
	wanted.DropBookkeeping()
	delete(wanted, "status")
	return wanted
}

// restoration returns the write that puts an object back, or nil if it has plainly not drifted.
func restoration(served object.Resource, live, wanted object.Object, serverSide bool, resourceVersion string) (*mutation.Mutation, error) {
	options := mutation.Options{FieldManager: fieldManager, ForceConflicts: serverSide}
	switch {
	case wanted.Name() == "", live == nil && wanted.Get("spec", "ttlSecondsAfterFinished") != nil:
		return nil, nil // It cannot be found again, or was meant to go.
	case live == nil && serverSide:
		return new(mutation.NewApply(served, nil, wanted, options)), nil
	case live == nil:
		return new(mutation.NewCreate(served, wanted, options)), nil
	}
	ownership.DropControllerFields(wanted, live)
	structure, _ := schema.For(wanted.APIVersion(), wanted.Kind())
	target, err := merge.Patch(live, wanted, structure)
	switch {
	case err != nil || !object.Differs(live, target):
		return nil, err
	case serverSide:
		return new(mutation.NewApply(served, live, wanted, options)), nil
	}
	return new(mutation.NewDifference(served, live, target, resourceVersion, options)), nil
}

// describeDrift names the fields that putting an object back would change.
func describeDrift(undoing mutation.Change) mutation.Drift {
	drift := mutation.Drift{Ref: undoing.Ref, Deleted: undoing.Before == nil, Fields: []mutation.DriftedField{}}
	if drift.Deleted {
		return drift
	}
	for _, path := range object.Differences(undoing.Before.Normalised(), undoing.After.Normalised()) {
		drift.Fields = append(drift.Fields, mutation.DriftedField{
			Path: path.String(),
			By:   ownership.LastEditor(undoing.Before, path, fieldManager),
		})
	}
	return drift
}

func driftSentence(drifts []mutation.Drift) string {
	var all []string
	advice := "; set drift: correct to put that back"
	for _, drift := range drifts {
		all = append(all, drift.String())
		if slices.ContainsFunc(drift.Fields, func(field mutation.DriftedField) bool { return field.By == cluster.FieldManager }) {
			advice = "; Hawser made an edit, so if a later task does that on purpose, name the field in drift_ignore; " +
				"otherwise set drift: correct to put that back"
		}
	}
	return mutation.Drifted + strings.Join(all, ", ") + advice
}
