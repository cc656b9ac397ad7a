// Package reconcile creates, updates or deletes many objects. It coordinates other packages: converge writes each
// object, schedule orders them, prune deletes those that have left a set, and wait waits for them.
package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/engine/prune"
	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Target is one object to create, update or delete, with the file and line that define it.
type Target struct {
	manifest.Document
	// Found is the live object, if the target was selected by a search such as a label selector. Only the object with
	// that UID is deleted, never a newer object with the same name.
	Found object.Object

	generated bool // the name was just generated, so there is no live object to read
}

// TargetsFromDocuments returns a Target for each document.
func TargetsFromDocuments(documents []manifest.Document) []Target {
	targets := make([]Target, len(documents))
	for i, document := range documents {
		targets[i].Document = document
	}
	return targets
}

// TargetFromLive returns the Target for a live object that a search returned.
func TargetFromLive(live object.Object) Target {
	return Target{Document: manifest.Document{Object: live}, Found: live}
}

// ObjectOutcome is the result for one target.
type ObjectOutcome struct {
	converge.Result
	Ref     object.Ref
	Started bool // false if an earlier failure stopped the run first
	Waited  *time.Duration
	Err     *ObjectError
}

// Report is the result of Run. It is complete even if Run failed.
type Report struct {
	Outcomes []ObjectOutcome // one for each target, in the same order
	Pruned   []ObjectOutcome
	Set      *prune.SetSnapshot // the prune set; nil without Options.Prune
}

// Changes returns the changes in the order of the targets, followed by the deletions from pruning.
func (r Report) Changes() []mutation.Change {
	return append(changesOf(r.Outcomes), changesOf(r.Pruned)...)
}

// MayChange reports whether any object changed, or could not be compared with its definition.
func (r Report) MayChange() bool {
	return slices.ContainsFunc(slices.Concat(r.Outcomes, r.Pruned), ObjectOutcome.MayChange)
}

// MayChange reports whether the object changed, or could not be compared with its definition.
func (o ObjectOutcome) MayChange() bool { return o.Change != nil || o.NotCompared }

func changesOf(outcomes []ObjectOutcome) []mutation.Change {
	changes := []mutation.Change{}
	for _, outcome := range outcomes {
		if outcome.Change != nil {
			changes = append(changes, *outcome.Change)
		}
	}
	return changes
}

// Run brings each target to the state in options. The error joins an [*Error] for each object that failed, except for
// those that ContinueOnError ignores.
func Run(ctx context.Context, s *store.Store, targets []Target, options Options) (Report, error) {
	options = options.withDefaults()
	if s.IsPreview() { // Nothing will become ready, and a preview is already a preflight.
		options.Wait = nil
		options.Preflight = false
	}
	targets = withGeneratedNames(targets, options.State, s.GeneratedNames)
	for _, target := range targets {
		s.Secrets.AddFromManifests(target.Object)
	}
	if options.Preflight {
		dryRun := newBatch(s.PreflightStore(), targets, options.forDryRun())
		dryRun.isPreflight = true
		if _, err := dryRun.execute(ctx); err != nil {
			return Report{}, &PreflightError{err}
		}
	}
	return newBatch(s, targets, options).execute(ctx)
}

// withGeneratedNames generates the name of each object that has generateName, as the server would. With the name known
// in advance, a create whose response was lost can be retried without making two objects. Under a plan the name comes
// from the plan, so applying the plan twice makes no second object either.
func withGeneratedNames(targets []Target, state DesiredState, planned *plan.GeneratedNames) []Target {
	targets = slices.Clone(targets)
	for i, target := range targets {
		if generated := target.Object.WithGeneratedName(); generated != nil && state == Present {
			if name := planned.NameFor(generated.String("metadata", "generateName")); name != "" {
				generated.Set(name, "metadata", "name")
			}
			targets[i].Object = generated
			targets[i].generated = true
		}
	}
	return targets
}
