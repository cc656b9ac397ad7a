package release

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/helm/crds"
	"github.com/hawser-k8s/hawser/internal/helm/render"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/helm/state"
)

// findCRDs returns the documents from crds/ that will be written before the release's own objects. Those are the
// missing CRDs in an install and, with UpgradeCRDs, also the CRDs that differ. It warns about outdated CRDs that will
// not be upgraded.
func (d *deployment) findCRDs(ctx context.Context, input render.Input) (expected []revision.Document, err error) {
	if d.spec.SkipCRDs || len(d.spec.Chart.CRDObjects()) == 0 {
		return nil, nil
	}
	t, installs := d.manager, d.state.Status == state.Absent
	var documents []revision.Document
	var stale []crds.ChartAndLiveCRD
	enabled, err := input.ChartWithEnabledSubcharts()
	if err == nil {
		documents, err = revision.ParseChartCRDs(enabled)
	}
	if err == nil {
		stale, err = crds.FindOutdated(ctx, t.store, documents)
	}
	switch {
	case err != nil && d.spec.UpgradeCRDs:
		return nil, err
	case err != nil && !apierrors.IsForbidden(err):
		t.warn(fmt.Sprintf("%s: cannot compare its CRDs with the chart's: %v", t, err))
	}
	if installs {
		expected = documents
	}
	var behind []string
	for _, crd := range stale {
		switch {
		case installs && crd.Live == nil: // Helm's install creates it.
		case d.spec.UpgradeCRDs:
			d.crds = append(d.crds, crd)
			expected = append(expected, crd.Wanted)
		default:
			behind = append(behind, crd.Wanted.Name())
			expected = slices.DeleteFunc(expected, func(other revision.Document) bool { return other.Ref() == crd.Wanted.Ref() })
		}
	}
	if len(behind) > 0 {
		t.warn(fmt.Sprintf("%s: Helm does not upgrade crds/, and these CRDs are missing or differ from the chart's: %s; "+
			"%s to apply them", t, strings.Join(behind, ", "), t.store.Advice.HowToEnable("upgrade_crds")))
	}
	return expected, nil
}
