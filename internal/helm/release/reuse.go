package release

import (
	"fmt"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/render"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
)

// ValuesReuseMode selects what happens to the previous revision's values in an upgrade.
type ValuesReuseMode int

// The values of ValuesReuseMode, which match the flags of helm upgrade.
const (
	ReuseIfNoneGiven ValuesReuseMode = iota
	Reset
	ReuseAll       // --reuse-values: also keeps the previous chart's defaults
	ResetThenReuse // --reset-then-reuse-values: keeps only the user's values
)

// ValuesReuseModeFor returns the ValuesReuseMode for helm's three flags, with helm's precedence.
func ValuesReuseModeFor(reset, reuse, resetThenReuse bool) ValuesReuseMode {
	switch {
	case reset:
		return Reset
	case reuse:
		return ReuseAll
	case resetThenReuse:
		return ResetThenReuse
	}
	return ReuseIfNoneGiven
}

// merge adds the reused values of the previous revision to a render's input. Unlike Helm, which drops a null on every
// second upgrade, it keeps nulls.
func (mode ValuesReuseMode) merge(input *render.Input, previous *revision.Revision) (err error) {
	switch {
	case mode == Reset, mode == ReuseIfNoneGiven && len(input.Values) > 0:
		return nil
	case mode == ReuseAll:
		if input.Defaults, err = charts.ValuesWithChartDefaults(previous.Chart, previous.Config); err != nil {
			return fmt.Errorf("cannot rebuild the previous values: %w", err)
		}
	}
	input.Values = loader.MergeMaps(previous.Config, input.Values)
	return nil
}
