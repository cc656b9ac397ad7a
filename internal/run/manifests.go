package run

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/run/planfile"
	"github.com/hawser-k8s/hawser/internal/store"
)

// ManifestsRun is one run of hawser diff, apply or delete on a set of manifests.
type ManifestsRun struct {
	Connection *store.Connection
	Targets    []reconcile.Target
	Options    reconcile.Options
	// ReadOnly makes the previews send only reads.
	ReadOnly bool
}

// Plan previews the run, and returns its plan and its journal entries. It fails if any object fails, because an
// incomplete preview cannot be approved.
func (m ManifestsRun) Plan(ctx context.Context) (*planfile.ManifestsPlan, []journal.Entry, error) {
	done, entries, err := m.preview(ctx, false)
	if err != nil {
		return nil, nil, err
	}
	p := &planfile.ManifestsPlan{Options: m.Options, Plan: *plan.New(journal.FromEntries(entries))}
	for i, outcome := range done.Outcomes {
		// The namespace from the kubeconfig and any generated name are saved, so that the apply uses the same ones.
		definition := m.Targets[i].Object.Copy()
		if outcome.Ref.Name != "" {
			definition.Set(outcome.Ref.Name, "metadata", "name")
		}
		if outcome.Ref.Namespace != "" {
			definition.Set(outcome.Ref.Namespace, "metadata", "namespace")
		}
		source := m.Targets[i].Source
		p.Objects = append(p.Objects, planfile.SavedDefinition{Definition: definition, File: source.Name, Line: source.Line})
	}
	return p, entries, nil
}

func (m ManifestsRun) preview(ctx context.Context, quiet bool) (reconcile.Report, []journal.Entry, error) {
	options := m.Options
	options.ContinueOnError = true
	options.Progress = nil
	if quiet {
		options.Warn = nil
	}
	log := &journal.Log{}
	settings := store.Options{Mode: store.Preview, ReadOnly: m.ReadOnly, Quiet: quiet, Journal: log, FindsCascades: true}
	if !quiet {
		settings.ListedRBAC = &plan.InMemoryStore{}
	}
	done, err := reconcile.Run(ctx, m.Connection.NewStore(settings), m.Targets, options)
	return done, log.Entries(), withIgnoredFailures(ctx, done, err)
}

// Apply makes the changes without a plan. It returns the journal entries even if it fails.
func (m ManifestsRun) Apply(ctx context.Context) ([]journal.Entry, error) { return m.write(ctx, nil) }

// ApplyPlan previews a saved plan's objects again, and writes nothing if the result differs from the plan. Otherwise it
// makes the changes under the guard. Options that a plan does not store, such as waiting, come from m.
func (m ManifestsRun) ApplyPlan(ctx context.Context, p *planfile.ManifestsPlan) ([]journal.Entry, error) {
	m.Targets = p.Targets()
	m.Options = p.OptionsMergedWith(m.Options)
	if err := m.checkUnchanged(ctx, p.Version1); err != nil {
		return nil, err
	}
	_, previewed, err := m.preview(ctx, true)
	if err != nil {
		return nil, fmt.Errorf("%w\nThe plan no longer passes a preview, so nothing was written.", err)
	}
	now := journal.FromEntries(previewed)
	approved := p.ApprovedWrites(now)
	state := &plan.InMemoryStore{}
	if err := errors.Join(approved.CheckPreview(now), approved.StoreIn(state)); err != nil && p.Version1 != nil {
		return nil, fmt.Errorf("%w\nThe plan is from Hawser 0.2.0 or earlier, which did not record what a deletion takes with it.", err)
	} else if err != nil {
		return nil, err
	}
	return m.write(ctx, plan.NewGuard(state, journal.ClusterIdentity{}, plan.GuardedTask{}))
}

func (m ManifestsRun) write(ctx context.Context, guard *plan.Guard) ([]journal.Entry, error) {
	log := &journal.Log{}
	done, err := reconcile.Run(ctx, m.Connection.NewStore(store.Options{Journal: log, Guard: guard}), m.Targets, m.Options)
	return log.Entries(), withIgnoredFailures(ctx, done, err)
}

// checkUnchanged fails if any object has changed since a version 1 plan was made. That format has one fingerprint for
// each whole object.
func (m ManifestsRun) checkUnchanged(ctx context.Context, planned []planfile.Version1Object) error {
	refs := make([]object.Ref, len(planned))
	for i, one := range planned {
		refs[i] = one.Ref
	}
	found, err := m.Connection.NewStore(store.Options{}).ReadAll(ctx, refs)
	if err != nil {
		return err
	}
	var stale []string
	for i, one := range planned {
		switch {
		case one.Fingerprint == object.Fingerprint(found[i]):
		case one.Fingerprint == "":
			stale = append(stale, one.Ref.String()+" has appeared")
		case found[i] == nil:
			stale = append(stale, one.Ref.String()+" has gone")
		default:
			stale = append(stale, one.Ref.String()+" has changed")
		}
	}
	if len(stale) > 0 {
		return fmt.Errorf("the cluster is no longer as it was previewed, so nothing was written; preview again:\n  %s",
			strings.Join(stale, "\n  "))
	}
	return nil
}

// withIgnoredFailures returns an error with every object's failure, including those that ContinueOnError ignored.
func withIgnoredFailures(ctx context.Context, done reconcile.Report, err error) error {
	var failures reconcile.ObjectErrors
	for _, outcome := range append(done.Outcomes, done.Pruned...) {
		if outcome.Err != nil {
			failures = append(failures, outcome.Err)
		}
	}
	if _, some := errors.AsType[reconcile.ObjectErrors](err); len(failures) > 0 && ctx.Err() == nil && (err == nil || some) {
		return failures
	}
	return err
}
