package release

import (
	"cmp"
	"context"
	"errors"

	"github.com/hawser-k8s/hawser/internal/helm/drift"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func (d *deployment) checker() drift.Checker {
	t := d.manager
	return drift.Checker{Release: t.Release, Revision: d.history.Last(), Ignores: d.spec.DriftIgnore, Store: t.store, Warn: t.warn}
}

// findDrift compares the live objects with the deployed revision. Depending on the drift option, it then warns, fails,
// or notes the objects to repair.
func (d *deployment) findDrift(ctx context.Context) error {
	if d.spec.Drift == "" || d.spec.Drift == IgnoreDrift {
		return nil
	}
	drifted, err := d.checker().FindDrifted(ctx, d.spec.Drift == WarnOfDrift)
	for _, one := range drifted {
		d.outcome.Drift = append(d.outcome.Drift, one.Drift)
	}
	if err != nil || len(drifted) == 0 {
		return err
	}
	switch d.spec.Drift {
	case WarnOfDrift:
		warning := d.manager.String() + drift.DescribeWithAdvice(d.outcome.Drift, d.manager.store.Advice)
		d.outcome.DriftWarnings = append(d.outcome.DriftWarnings, warning)
		d.manager.warn(warning)
	case FailOnDrift:
		return errors.New("it" + drift.DescribeWithAdvice(d.outcome.Drift, d.manager.store.Advice))
	default:
		d.drifted = drifted
	}
	return nil
}

func (d *deployment) repair(ctx context.Context) error {
	if len(d.drifted) == 0 {
		return nil
	}
	client := d.manager.helm()
	changes, err := d.checker().Repair(ctx, d.drifted, func() error {
		h, err := client.History(ctx)
		return cmp.Or(err, revision.CheckStillLatest(d.history.Last(), h.Last()))
	})
	d.outcome.Action = Repair
	d.outcome.Changed = len(changes) > 0
	if err != nil || !d.spec.Wait && !d.spec.Atomic {
		return err
	}
	var written []object.Object
	for _, change := range changes {
		written = append(written, change.After)
	}
	return client.Wait(ctx, d.history, written, d.spec.Options)
}
