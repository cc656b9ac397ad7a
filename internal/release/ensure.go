package release

import (
	"context"
	"fmt"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	releasecommon "helm.sh/helm/v4/pkg/release/common"

	"github.com/hawser-k8s/hawser/internal/charts"
	"github.com/hawser-k8s/hawser/internal/object"
)

// plan is an install or an upgrade that has been decided on.
type plan struct {
	*renderer
	action   Action
	reason   string
	history  history
	previous *Revision // what an upgrade starts from; nil for an install
	revision int
	next     *Revision // rendered once; a real run renders its own
}

// Ensure makes the release match a Spec.
func (t *Target) Ensure(ctx context.Context, spec Spec) (Outcome, error) {
	t.secrets.learnValues("", spec.Values)
	h, err := t.history(ctx)
	outcome := Outcome{Revision: h.last()}
	if err != nil {
		return outcome, t.fail(ctx, err)
	}
	p, err := t.plan(ctx, spec, h)
	switch {
	case err != nil:
	case p.action == None:
		outcome, err = t.checkDrift(ctx, h.last(), spec)
	case t.DryRun:
		outcome.Changes, err = p.preview(ctx)
		outcome.Action, outcome.Changed = p.action, err == nil
	default:
		outcome, err = p.carryOut(ctx)
	}
	if err == nil && (p.action == Install || p.action == Upgrade) && len(outcome.Changes) == 0 {
		outcome.Changes = t.ownChange(p.previous, p.revision, spec.Chart.Chart, p.reason)
	}
	return outcome, t.fail(ctx, err)
}

func (t *Target) plan(ctx context.Context, spec Spec, h history) (*plan, error) {
	r := &renderer{target: t, spec: spec, values: spec.Values, capabilities: common.DefaultCapabilities, lookups: lookups{ctx: ctx, target: t}}
	p, last := &plan{renderer: r, action: Install, reason: "it is not installed", history: h, revision: 1}, h.last()
	if last != nil {
		if err := t.busy(h); err != nil {
			return nil, err
		}
		p.revision = last.Version + 1
		if status := last.Info.Status; status != releasecommon.StatusUninstalled && (status != releasecommon.StatusFailed || !spec.Replace) {
			p.action, p.previous = Upgrade, h.current()
		}
	}
	rendersAs := 1
	if p.action == Upgrade {
		err := r.reuse(p.previous)
		if err == nil {
			p.reason, err = r.difference(ctx, last)
		}
		if rendersAs = p.revision; err != nil || p.reason == "" {
			return &plan{}, err
		}
	}
	// Rendering comes before any write: Helm itself would apply crds/ first.
	err := r.discover(ctx)
	if err == nil && p.action == Install && !spec.SkipCRDs {
		err = r.expectCRDs()
	}
	if err == nil {
		p.next, err = r.render(ctx, scene{revision: rendersAs})
	}
	return p, err
}

// reuse differs from Helm in keeping a null, which Helm drops on every other upgrade.
func (r *renderer) reuse(previous *Revision) (err error) {
	r.target.secrets.learnValues("", previous.Config)
	switch how := r.spec.Reuse; {
	case how == Reset, how == ReuseIfNoneGiven && len(r.values) > 0:
		return nil
	case how == ReuseAll:
		if r.defaults, err = util.CoalesceValues(previous.Chart, previous.Config); err != nil {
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
	return "the rendered manifests or hooks differ", nil
}
