package release

import (
	"cmp"
	"context"
	"fmt"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	releasecommon "helm.sh/helm/v4/pkg/release/common"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// plan is an install or an upgrade that has been decided on.
type plan struct {
	*renderer
	action   Action
	reason   string
	history  history
	previous *Revision // what an upgrade starts from; nil for an install
	revision int
}

// Ensure makes the release match a Spec.
func (t *Target) Ensure(ctx context.Context, spec Spec) (Outcome, error) {
	t.store.Secrets.LearnValues(spec.Values)
	h, err := t.history(ctx)
	outcome := unchanged(h)
	if err != nil {
		return outcome, t.fail(ctx, err)
	}
	if t.store.Secrets.NoLog && h.last() != nil { // What it wrote in an earlier run stays hidden in this one.
		_, _ = t.learn(h.last())
	}
	atOnce := spec
	atOnce.Wait = false
	atOnce.Atomic = false
	if err := t.rehearse(func(dry *Target) (Outcome, error) { return dry.Ensure(ctx, atOnce) }); err != nil {
		return outcome, err
	}
	p, err := t.plan(ctx, spec, h)
	if err != nil {
		return outcome, t.fail(ctx, err)
	}
	// The gate comes before any write, since an upgrade would undo the edits unseen. After a failed
	// revision, the objects are not expected to match any manifest.
	gated := spec.Drift == FailOnDrift && p.action == Upgrade && h.last().Info.Status == releasecommon.StatusDeployed
	if gated {
		if outcome, err = t.checkDrift(ctx, h, spec); err != nil {
			return outcome, t.fail(ctx, err)
		}
	}
	changedCRDs, err := p.attendToCRDs(ctx)
	if err == nil {
		err = p.decide(ctx)
	}
	switch {
	case err != nil, gated && p.action == None:
	case p.action == None:
		outcome, err = t.checkDrift(ctx, h, spec)
	default:
		p.noteUnknown(ctx)
		outcome, err = p.carryOut(ctx)
	}
	if err == nil && p.action != None && !outcome.changedObjects {
		err = t.summarise(p.previous, &Revision{Version: p.revision, Chart: spec.Chart.Chart}, p.reason)
	}
	outcome.Changed = outcome.Changed || changedCRDs
	return outcome, t.fail(ctx, err)
}

// plan tells an install from an upgrade, and settles the values.
func (t *Target) plan(ctx context.Context, spec Spec, h history) (*plan, error) {
	r := &renderer{
		target:       t,
		spec:         spec,
		values:       spec.Values,
		capabilities: common.DefaultCapabilities,
		lookups:      &lookups{ctx: ctx, target: t},
	}
	p := &plan{renderer: r, action: Install, reason: "it is not installed", history: h, revision: 1}
	last := h.last()
	if last == nil {
		return p, nil
	}
	if err := cmp.Or(t.recoverPending(ctx, h, spec.RecoverPendingAfter), t.busy(h)); err != nil {
		return nil, err
	}
	p.revision = last.Version + 1
	if status := last.Info.Status; status == releasecommon.StatusUninstalled || status == releasecommon.StatusFailed && spec.Replace {
		return p, nil
	}
	p.action = Upgrade
	p.previous = h.current()
	return p, r.reuse(p.previous)
}

// decide finds whether an upgrade is needed, and prepares the render.
func (p *plan) decide(ctx context.Context) (err error) {
	if p.action == Install {
		return p.prepareInstall(ctx)
	}
	if p.reason, err = p.difference(ctx, p.history.last()); err != nil || p.reason == "" {
		p.action = None
		return err
	}
	if _, err := p.target.storedDocuments(ctx, p.previous); err != nil {
		return err
	}
	return p.discover(ctx)
}

func (p *plan) prepareInstall(ctx context.Context) error {
	if err := chartutil.ValidateReleaseName(p.target.Name); err != nil {
		return fmt.Errorf("release name is invalid: %s: %w", p.target.Name, err)
	}
	if err := p.discover(ctx); err != nil || p.spec.SkipCRDs {
		return err
	}
	return p.expectCRDs()
}

// reuse differs from Helm in keeping a null, which Helm drops on every other upgrade.
func (r *renderer) reuse(previous *Revision) (err error) {
	r.target.store.Secrets.LearnValues(previous.Config)
	switch how := r.spec.Reuse; {
	case how == Reset, how == ReuseIfNoneGiven && len(r.values) > 0:
		return nil
	case how == ReuseAll:
		if r.defaults, err = charts.WithDefaults(previous.Chart, previous.Config); err != nil {
			return fmt.Errorf("cannot rebuild the previous values: %w", err)
		}
	}
	r.values = loader.MergeMaps(previous.Config, r.values)
	return nil
}

// difference says why a release needs an upgrade, or is "".
func (r *renderer) difference(ctx context.Context, last *Revision) (string, error) {
	was, is := last.Chart.Metadata, r.spec.Chart.Metadata
	switch {
	case r.spec.Force:
		return "force is set", nil
	case last.Info.Status != releasecommon.StatusDeployed:
		return fmt.Sprintf("revision %d is %s", last.Version, last.Info.Status), nil
	case was.Name != is.Name || was.Version != is.Version || was.AppVersion != is.AppVersion:
		return "the chart's version differs", nil
	case !object.Equal(charts.AsStored(last.Config), charts.AsStored(r.values)):
		return "the values differ", nil
	}
	// Most of the cost of a task with nothing to do would be discovery, so first try without.
	if !r.needsCapabilities() {
		if same, _ := r.reproduces(ctx, last); same {
			return "", nil
		}
	}
	if err := r.discover(ctx); err != nil {
		return "", err
	}
	if same, err := r.reproduces(ctx, last); same || err != nil {
		return "", err
	}
	if same, err := r.reproducedEarlier(ctx, last); !same {
		return "the rendered manifests or hooks differ", err
	}
	r.target.warn(r.target.String() + " is unchanged, but its next upgrade will render it differently: " +
		"Hawser treats nulls as Helm 3 does, and a reused integer such as 1000000 becomes 1e+06; " +
		"see the difference with force: true in check mode")
	return "", nil
}
