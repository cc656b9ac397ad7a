package release

import (
	"context"
	"errors"
	"fmt"
	"time"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	status "helm.sh/helm/v4/pkg/release/common"

	"github.com/hawser-k8s/hawser/internal/helm/crds"
	"github.com/hawser-k8s/hawser/internal/helm/drift"
	"github.com/hawser-k8s/hawser/internal/helm/render"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/helm/state"
)

// InstallOrUpgrade installs or upgrades the release if it does not already match the Spec.
func (t *Manager) InstallOrUpgrade(ctx context.Context, spec Spec) (Outcome, error) {
	spec = spec.forStore(t.store)
	t.store.Secrets.AddFromHelmValues(spec.Values)
	h, err := t.helm().History(ctx)
	outcome := unchanged(h)
	if err != nil {
		return t.withoutHistory(ctx, outcome, err)
	}
	if t.store.Secrets.NoLog && h.Last() != nil { // Under no_log, the values that an earlier run deployed must be masked too.
		revision.RegisterSecretsForMasking(t.store.Secrets, h.Last())
	}
	if err := t.checkAgainstPlan(func(dry *Manager) (Outcome, error) { return dry.InstallOrUpgrade(ctx, spec) }); err != nil {
		return outcome, err
	}
	d := &deployment{manager: t, spec: spec, history: h, outcome: outcome}
	if err = d.decide(ctx); err == nil {
		err = d.act(ctx)
	}
	return d.outcome, t.wrapError(ctx, err)
}

// deployment holds the state of one call of InstallOrUpgrade.
type deployment struct {
	manager *Manager
	spec    Spec
	history revision.History
	outcome Outcome

	// The following fields are set by decide.
	state   state.StatusWithReason
	next    *revision.Revision     // the revision to make, or nil
	crds    []crds.ChartAndLiveCRD // the CRDs from crds/ to upgrade first
	drifted []drift.DriftedObject  // the drifted objects to repair
}

// decide works out what has to be done to the release, without writing anything.
func (d *deployment) decide(ctx context.Context) error {
	d.state = state.ClassifyByHistory(d.history, d.spec.policy(), time.Now())
	if d.state.Status == state.Locked {
		return errors.New(d.state.Reason)
	}
	r, err := d.renderer(ctx)
	if err == nil && d.state.Status == state.Deployed {
		d.state, err = state.ClassifyDeployed(ctx, d.history.Last(), r, d.spec.policy())
	}
	if err != nil {
		return err
	}
	for _, warning := range d.state.Warnings {
		d.manager.warn(warning)
	}
	// With drift: fail, drift is checked before an upgrade too, because the upgrade would silently undo it. It is not
	// checked after a failed revision, when the objects are not expected to match any manifest.
	if d.state.Status == state.InSync || d.state.Status == state.OutOfSync && d.spec.Drift == FailOnDrift {
		if err := d.findDrift(ctx); err != nil || d.state.Status == state.InSync {
			return err
		}
	}
	return d.renderNext(ctx, r)
}

// renderer returns the Renderer for the next revision. Its lookups and capabilities include the CRDs that will be
// written first.
func (d *deployment) renderer(ctx context.Context) (*render.Renderer, error) {
	t, spec := d.manager, d.spec
	input := render.Input{
		Release: t.Release, Chart: spec.Chart, Values: spec.Values, PostRenderer: spec.PostRenderer, SkipSchema: spec.SkipSchemaValidation,
	}
	if previous := d.previous(); previous != nil {
		t.store.Secrets.AddFromHelmValues(previous.Config)
		if err := spec.Reuse.merge(&input, previous); err != nil {
			return nil, err
		}
	} else if err := chartutil.ValidateReleaseName(t.Name); err != nil {
		return nil, fmt.Errorf("release name is invalid: %s: %w", t.Name, err)
	}
	expected, err := d.findCRDs(ctx, input)
	r := render.New(t.store, input)
	r.AddObjectsForLookup(expected)
	return r, err
}

// previous returns the revision that an upgrade starts from, or nil for an install.
func (d *deployment) previous() *revision.Revision {
	if d.state.Status == state.Absent {
		return nil
	}
	return d.history.BaseForUpgrade()
}

func (d *deployment) renderNext(ctx context.Context, r *render.Renderer) (err error) {
	number := 1
	if last := d.history.Last(); last != nil {
		number = last.Version + 1
	}
	renderedAs := number
	if d.outcome.Action = Upgrade; d.state.Status == state.Absent {
		d.outcome.Action = Install
		renderedAs = 1 // Helm renders an install as revision 1, even over an uninstalled release.
	}
	if err := r.DiscoverCapabilities(ctx); err != nil {
		return err
	}
	r.MarkUnknownFields(ctx, renderedAs)
	if d.next, err = r.Render(ctx, render.RandomnessVariant{Revision: renderedAs}); err != nil {
		return err
	}
	d.next.Version = number
	d.next.Labels = r.DigestLabels(number)
	return nil
}

// act carries out what decide has chosen.
func (d *deployment) act(ctx context.Context) error {
	t := d.manager
	if err := t.failAbandoned(ctx, d.history, d.state, d.spec); err != nil {
		return err
	}
	changedCRDs, err := crds.Upgrade(ctx, t.store, t.Release, d.crds, d.spec.Timeout)
	defer func() { d.outcome.Changed = d.outcome.Changed || changedCRDs }()
	switch {
	case err != nil:
		return err
	case d.next == nil:
		return d.repair(ctx)
	case d.outcome.Action == Install:
		d.outcome.Result, err = t.helm().Install(ctx, d.history, d.next, d.spec.Options)
	default:
		d.outcome.Result, err = t.helm().Upgrade(ctx, d.history, d.next, d.spec.Options)
	}
	if err == nil && !d.outcome.ChangedObjects {
		err = t.recordReleaseChange(d.previous(), d.next, d.state.Reason)
	}
	return err
}

// failAbandoned marks the newest revision as failed, in the cluster and in h, if it has been pending for too long.
func (t *Manager) failAbandoned(ctx context.Context, h revision.History, found state.StatusWithReason, spec Spec) error {
	if !found.Abandoned {
		return nil
	}
	stood, limit := h.Last().Info.Status, spec.RecoverPendingAfter
	description := fmt.Sprintf("Marked as failed after more than %s as %s", limit, stood)
	if err := t.helm().SetStatusOfLastRevision(ctx, h, status.StatusFailed, description); err != nil {
		return err
	}
	t.warn(fmt.Sprintf("%s: revision %d has been %s for more than %s, so it is marked as failed", t, h.Last().Version, stood, limit))
	return nil
}
