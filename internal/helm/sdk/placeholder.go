package sdk

import (
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	anyrelease "helm.sh/helm/v4/pkg/release"
	"helm.sh/helm/v4/pkg/storage/driver"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
)

// placeholder is the only text that the stand-in chart renders.
const placeholder = "# The manifest that Hawser rendered."

// placeholderChart returns a minimal chart through which Helm installs a revision that Hawser has already rendered, since Helm's
// actions accept only a chart. It has the real chart's crds/ and a placeholder template. The placeholder is replaced by
// the real manifest when Helm passes it to the Kubernetes client and to the storage.
func (s *session) placeholderChart(rendered *revision.Revision) *chart.Chart {
	c := &chart.Chart{
		Metadata:  &chart.Metadata{Name: rendered.Chart.Name()},
		Templates: []*common.File{{Name: "templates/placeholder.yaml", Data: []byte(placeholder)}},
	}
	for _, crd := range rendered.Chart.CRDObjects() {
		c.Files = append(c.Files, crd.File)
	}
	s.rendered = rendered
	s.configuration.Releases.Driver = placeholderRecords{s.records, c, rendered}
	return c
}

func isPlaceholder(manifest string) bool {
	return strings.HasSuffix(strings.TrimSpace(manifest), placeholder)
}

type placeholderRecords struct {
	driver.Driver
	standIn  *chart.Chart
	rendered *revision.Revision
}

// Create replaces the placeholder in Helm's own copy of the revision, from which Helm then runs the hooks.
func (r placeholderRecords) Create(key string, created anyrelease.Releaser) error {
	if rev, ok := created.(*revision.Revision); ok && rev.Chart == r.standIn {
		rev.Chart = r.rendered.Chart
		rev.Manifest = r.rendered.Manifest
		rev.Hooks = r.rendered.Hooks
		rev.Info.Notes = r.rendered.Info.Notes
	}
	return r.Driver.Create(key, created)
}
