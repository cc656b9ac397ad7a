package state

import (
	"context"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/render"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// comparison finds whether a deployed revision is what a Renderer gives.
type comparison struct {
	deployed *revision.Revision
	warnings []string // about a revision that counts as the same
}

// difference says why the release needs an upgrade, or is "".
func (c *comparison) difference(ctx context.Context, r *render.Renderer, reusesValues bool) (string, error) {
	was, is := c.deployed.Chart.Metadata, r.Chart.Metadata
	switch {
	case was.Name != is.Name || was.Version != is.Version || was.AppVersion != is.AppVersion:
		return "the chart's version differs", nil
	case !object.Equal(charts.AsStored(c.deployed.Config), charts.AsStored(r.Values)):
		return "the values differ", nil
	}
	// Most of the cost of a task with nothing to do would be discovery, so first try without.
	if !r.NeedsCapabilities() {
		if same, _ := c.reproducedBy(ctx, r); same {
			return "", nil
		}
	}
	if err := r.Discover(ctx); err != nil {
		return "", err
	}
	if same, err := c.reproducedBy(ctx, r); same || err != nil {
		return "", err
	}
	if same, err := c.reproducedByEarlierRules(ctx, r, reusesValues); !same {
		return "the rendered manifests or hooks differ", err
	}
	c.warnings = append(c.warnings, r.Release.String()+" is unchanged, but its next upgrade will render it differently: "+
		"Hawser treats nulls as Helm 3 does, and a reused integer such as 1000000 becomes 1e+06; "+
		"see the difference with force: true in check mode")
	return "", nil
}

// reproducedBy reports whether the chart gives what the revision holds. If the inputs are the ones that made it,
// output that varies between renders is no difference. If not, nothing can tell that from an edit, and all counts.
func (c *comparison) reproducedBy(ctx context.Context, r *render.Renderer) (bool, error) {
	if r.Made(c.deployed) {
		return c.matchesRenders(ctx, r, r)
	}
	stored, err := r.OutputOf(c.deployed)
	if err != nil {
		return false, err
	}
	next, err := r.Output(ctx, render.Case{Revision: c.deployed.Version + 1})
	return err == nil && matchesWhereStable(stored, next, next), err
}

// matchesRenders reports whether the revision agrees with two renders wherever those agree.
func (c *comparison) matchesRenders(ctx context.Context, one, other *render.Renderer) (bool, error) {
	renderedAs := []int{c.deployed.Version}
	if c.deployed.Version > 1 && c.deployed.Info.Description != "Upgrade complete" {
		renderedAs = append(renderedAs, 1) // A rollback or a second install may hold an install's output.
	}
	for _, number := range renderedAs {
		if same, err := c.matchesRendersAs(ctx, number, one, other); same || err != nil {
			return same, err
		}
	}
	return false, nil
}

// matchesRendersAs is false for a chart that does not render. The upgrade's own render then says why.
func (c *comparison) matchesRendersAs(ctx context.Context, number int, one, other *render.Renderer) (bool, error) {
	rendered, failure := one.RenderAny(ctx, render.FirstCases(number)...)
	if failure != nil {
		return false, nil
	}
	if revision.SameText(rendered, c.deployed) && !one.ReadClock { // This spares most releases the parsing of both.
		return true, nil
	}
	stored, err := one.OutputOf(c.deployed)
	first, failure := one.OutputOf(rendered)
	if err != nil || failure != nil {
		return false, err
	}
	if matchesWhereStable(stored, first, first) {
		if one.ReadClock { // It may still be the same second, or day.
			c.warnOfRolling(ctx, one, number, first)
		}
		return true, nil
	}
	second, failure := other.Output(ctx, render.SecondCases(number)...)
	if failure != nil || !matchesWhereStable(stored, first, second) || !c.holdsLookups(ctx, one, number, stored, first, second) {
		return false, nil
	}
	if len(rolling(first, second)) > 0 {
		c.warnOfRolling(ctx, one, number, first)
	}
	return true, nil
}
