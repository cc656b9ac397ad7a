// Package reconcile runs many objects to one state. It only conducts: package converge writes an
// object, schedule orders them, prune keeps a set, and wait follows them.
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

// Target is one object to work on.
type Target struct {
	manifest.Document
	// Found is the live object, where a search chose the target. Only that very object is deleted,
	// never a successor of its name.
	Found object.Object

	generated bool // its name is new, so there is nothing to read
}

// Targets makes a Target of each document.
func Targets(documents []manifest.Document) []Target {
	targets := make([]Target, len(documents))
	for i, document := range documents {
		targets[i].Document = document
	}
	return targets
}

// Found makes a Target of an object that a search returned.
func Found(live object.Object) Target {
	return Target{Document: manifest.Document{Object: live}, Found: live}
}

// Outcome is what became of one target.
type Outcome struct {
	converge.Result
	Ref     object.Ref
	Started bool // false if an earlier failure stopped the run first
	Waited  *time.Duration
	Err     *Error
}

// Report is the account of a run. It is true and complete also when the run failed.
type Report struct {
	Outcomes []Outcome // one for each target, in their order
	Pruned   []Outcome
	Set      *prune.State // with Options.Prune
}

// Changes returns the changes in the order of the targets, then those of pruning.
func (r Report) Changes() []mutation.Change {
	return append(changesOf(r.Outcomes), changesOf(r.Pruned)...)
}

// MayChange reports whether the run changes anything, or has an object that it could not compare.
func (r Report) MayChange() bool {
	return slices.ContainsFunc(slices.Concat(r.Outcomes, r.Pruned), Outcome.MayChange)
}

// MayChange reports whether the object changes, or could not be compared.
func (o Outcome) MayChange() bool { return o.Change != nil || o.Uncompared }

func changesOf(outcomes []Outcome) []mutation.Change {
	changes := []mutation.Change{}
	for _, outcome := range outcomes {
		if outcome.Change != nil {
			changes = append(changes, *outcome.Change)
		}
	}
	return changes
}

// Run reconciles the targets. The error joins those of the objects that failed, unless
// ContinueOnError excuses them; each is an [*Error].
func Run(ctx context.Context, s *store.Store, targets []Target, options Options) (Report, error) {
	options = options.withDefaults()
	targets = named(targets, options.State, s.Names)
	for _, target := range targets {
		s.Secrets.Define(target.Object)
	}
	if options.Preflight {
		rehearsal := newBatch(s.Preflight(), targets, options.silent())
		rehearsal.exhaustive = true
		if _, err := rehearsal.execute(ctx); err != nil {
			return Report{}, &PreflightError{err}
		}
	}
	return newBatch(s, targets, options).execute(ctx)
}

// named gives each object with a generateName its name, as the server would. Knowing the name
// before the write is what lets a create whose answer was lost be retried without making two.
// Under a plan the name is the plan's, so that applying the plan again makes no second object either.
func named(targets []Target, state State, planned *plan.Names) []Target {
	targets = slices.Clone(targets)
	for i, target := range targets {
		if generated := target.Object.WithGeneratedName(); generated != nil && state == Present {
			if name := planned.For(generated.String("metadata", "generateName")); name != "" {
				generated.Set(name, "metadata", "name")
			}
			targets[i].Object = generated
			targets[i].generated = true
		}
	}
	return targets
}
