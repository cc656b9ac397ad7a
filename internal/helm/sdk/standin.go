package sdk

import (
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	anyrelease "helm.sh/helm/v4/pkg/release"
	"helm.sh/helm/v4/pkg/storage/driver"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
)

// placeholder is all that a stand-in chart renders.
const placeholder = "# The manifest that Hawser rendered."

// standIn returns the chart with which Helm's install or upgrade makes a revision that is rendered
// already, since those take nothing but a chart. It has the real one's crds/ and a placeholder,
// which is exchanged at the two places where it would leave Helm: the client and the records.
func (s *session) standIn(rendered *revision.Revision) *chart.Chart {
	c := &chart.Chart{
		Metadata:  &chart.Metadata{Name: rendered.Chart.Name()},
		Templates: []*common.File{{Name: "templates/placeholder.yaml", Data: []byte(placeholder)}},
	}
	for _, crd := range rendered.Chart.CRDObjects() {
		c.Files = append(c.Files, crd.File)
	}
	s.rendered = rendered
	s.configuration.Releases.Driver = standInRecords{s.records, c, rendered}
	return c
}

func isPlaceholder(manifest string) bool {
	return strings.HasSuffix(strings.TrimSpace(manifest), placeholder)
}

type standInRecords struct {
	driver.Driver
	standIn  *chart.Chart
	rendered *revision.Revision
}

// Create changes Helm's own copy of the revision, from which it goes on to run the hooks.
func (r standInRecords) Create(key string, created anyrelease.Releaser) error {
	if rev, ok := created.(*revision.Revision); ok && rev.Chart == r.standIn {
		rev.Chart = r.rendered.Chart
		rev.Manifest = r.rendered.Manifest
		rev.Hooks = r.rendered.Hooks
		rev.Info.Notes = r.rendered.Info.Notes
	}
	return r.Driver.Create(key, created)
}
