package state

import (
	"context"
	"math"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/render"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// reproducedByEarlierRules reports whether the deployed revision came from the same chart and values under older
// rendering rules, such as Helm 4's handling of nulls. Output that differs only because of those rules is ignored.
func (c *comparison) reproducedByEarlierRules(ctx context.Context, r *render.Renderer, reusesValues bool) (bool, error) {
	if !r.ProducedRevision(c.deployed) {
		return false, nil
	}
	earlier := *r
	if reusesValues {
		// Helm reads a stored integer back as a float, and prints a million or more as 1e+06.
		earlier.Values, _ = withIntegers(r.Values).(map[string]any)
	}
	if r.Defaults != nil {
		// With reused values, the defaults no longer have the keys that the stored values set to null.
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

// sameDefaults reports whether the chart's default values are those stored with the revision, including nulls, which
// the digest of Hawser 0.1.0 leaves out. A stored chart's values include those of the subcharts in its Chart.yaml.
func sameDefaults(input render.Input, rev *revision.Revision) bool {
	c, err := input.ChartWithEnabledSubcharts()
	return err == nil && object.Equal(charts.WithNumbersAsFloats(c.Values), charts.WithNumbersAsFloats(rev.Chart.Values))
}

// withIntegers returns a copy of values in which every whole number is an integer, as --set would give it.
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
