package release

import (
	"fmt"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/render"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
)

// Reuse says what becomes of the values of the previous revision.
type Reuse int

// The ways, as helm upgrade has them.
const (
	ReuseIfNoneGiven Reuse = iota
	Reset
	ReuseAll       // also the previous chart's defaults
	ResetThenReuse // only the user's
)

// ReuseFor gives the precedence of helm's three flags.
func ReuseFor(reset, reuse, resetThenReuse bool) Reuse {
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

// merge adds to an input what is reused of the previous revision. Unlike Helm, which drops a null on every other upgrade, it keeps one.
func (how Reuse) merge(input *render.Input, previous *revision.Revision) (err error) {
	switch {
	case how == Reset, how == ReuseIfNoneGiven && len(input.Values) > 0:
		return nil
	case how == ReuseAll:
		if input.Defaults, err = charts.WithDefaults(previous.Chart, previous.Config); err != nil {
			return fmt.Errorf("cannot rebuild the previous values: %w", err)
		}
	}
	input.Values = loader.MergeMaps(previous.Config, input.Values)
	return nil
}
