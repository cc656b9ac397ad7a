package state

import (
	"context"
	"math"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/render"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// reproducedByEarlierRules reports whether the revision is what the same chart and values gave under other
// rules than the next upgrade's. What the two sets of rules render differently is not compared.
func (c *comparison) reproducedByEarlierRules(ctx context.Context, r *render.Renderer, reusesValues bool) (bool, error) {
	if !r.Made(c.deployed) {
		return false, nil
	}
	earlier := *r
	if reusesValues {
		// A stored integer is read back as a float, and from a million on is printed as 1e+06.
		earlier.Values, _ = withIntegers(r.Values).(map[string]any)
	}
	if r.Defaults != nil {
		// The reused defaults no longer have the keys that the stored values removed.
		earlier.Defaults = c.deployed.Chart.Values
	}
	earlier.Helm4Nulls = render.MayHaveHelm4Nulls(c.deployed) && sameDefaults(earlier.Input, c.deployed)
	if !reusesValues && !earlier.Helm4Nulls {
		return false, nil
	}
	for _, first := range []*render.Renderer{&earlier, r} {
		if same, err := c.matchesRenders(ctx, first, &earlier); same || err != nil {
			return same, err
		}
	}
	return false, nil
}

// sameDefaults counts nulls, which the digest of Hawser 0.1.0 does not. A stored chart's values
// include those of the subcharts that its Chart.yaml names.
func sameDefaults(input render.Input, rev *revision.Revision) bool {
	c, err := input.EnabledChart()
	return err == nil && object.Equal(charts.AsStored(c.Values), charts.AsStored(rev.Chart.Values))
}

// withIntegers returns a copy in which each whole number is an integer, as --set gives it.
func withIntegers(value any) any {
	switch value := value.(type) {
	case map[string]any:
		copied := make(map[string]any, len(value))
		for key, item := range value {
			copied[key] = withIntegers(item)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = withIntegers(item)
		}
		return copied
	case float64:
		if value == math.Trunc(value) && math.Abs(value) < math.MaxInt64 {
			return int64(value)
		}
	}
	return value
}
