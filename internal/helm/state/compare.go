package state

import (
	"context"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/helmtext"
	"github.com/hawser-k8s/hawser/internal/helm/render"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// comparison decides whether a deployed revision matches what the chart and values render now.
type comparison struct {
	deployed *revision.Revision
	warnings []string // warnings to show if the revision counts as unchanged
}

// difference returns the reason why the release needs an upgrade, or "" if it does not.
func (c *comparison) difference(ctx context.Context, r *render.Renderer, reusesValues bool) (string, error) {
	was, is := c.deployed.Chart.Metadata, r.Chart.Metadata
	switch {
	case was.Name != is.Name || was.Version != is.Version || was.AppVersion != is.AppVersion:
		return "the chart's version differs", nil
	case !object.Equal(charts.WithNumbersAsFloats(c.deployed.Config), charts.WithNumbersAsFloats(r.Values)):
		return "the values differ", nil
	}
	// API discovery would be most of the cost of an unchanged release, so the comparison is tried without it first.
	if !r.NeedsCapabilities() {
		if same, _ := c.reproducedBy(ctx, r); same {
			return "", nil
		}
	}
	if err := r.DiscoverCapabilities(ctx); err != nil {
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

// reproducedBy reports whether rendering the chart gives the deployed revision. If the chart and values are those that
// made the revision, output that varies between renders, such as a random password, is ignored. Otherwise it cannot be
// told from a real change, so every difference counts.
func (c *comparison) reproducedBy(ctx context.Context, r *render.Renderer) (bool, error) {
	if r.ProducedRevision(c.deployed) {
		return c.matchesRenders(ctx, r, r)
	}
	stored, err := r.ParseRevision(c.deployed)
	if err != nil {
		return false, err
	}
	next, err := r.RenderAndParse(ctx, render.RandomnessVariant{Revision: c.deployed.Version + 1})
	return err == nil && matchesWhereStable(stored, next, next), err
}

// matchesRenders reports whether the deployed revision matches two renders in every place where the two agree.
func (c *comparison) matchesRenders(ctx context.Context, one, other *render.Renderer) (bool, error) {
	renderedAs := []int{c.deployed.Version}
	if c.deployed.Version > 1 && !helmtext.DescribesUpgrade(c.deployed.Info.Description) {
		renderedAs = append(renderedAs, 1) // A rollback or a reinstall may contain output that was rendered as revision 1.
	}
	for _, number := range renderedAs {
		if same, err := c.matchesRendersAs(ctx, number, one, other); same || err != nil {
			return same, err
		}
	}
	return false, nil
}

// matchesRendersAs is matchesRenders for one revision number. It returns false if the chart fails to render, and the
// upgrade then reports that error.
func (c *comparison) matchesRendersAs(ctx context.Context, number int, one, other *render.Renderer) (bool, error) {
	rendered, failure := one.RenderFirstThatSucceeds(ctx, render.VariantsForFirstRender(number)...)
	if failure != nil {
		return false, nil
	}
	if revision.HasSameManifests(rendered, c.deployed) && !one.ReadClock { // Identical text needs no parsing, which is the common case.
		return true, nil
	}
	stored, err := one.ParseRevision(c.deployed)
	first, failure := one.ParseRevision(rendered)
	if err != nil || failure != nil {
		return false, err
	}
	if matchesWhereStable(stored, first, first) {
		if one.ReadClock { // The output matches only because it is still the same second, or the same day.
			c.warnOfSkippedRestart(ctx, one, number, first)
		}
		return true, nil
	}
	second, failure := other.RenderAndParse(ctx, render.VariantsForSecondRender(number)...)
	if failure != nil || !matchesWhereStable(stored, first, second) || !c.hasCurrentLookups(ctx, one, number, stored, first, second) {
		return false, nil
	}
	if len(workloadsWithVaryingAnnotations(first, second)) > 0 {
		c.warnOfSkippedRestart(ctx, one, number, first)
	}
	return true, nil
}
