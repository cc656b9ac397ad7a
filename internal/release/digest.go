package release

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/hawser-k8s/hawser/internal/charts"
	"github.com/hawser-k8s/hawser/internal/object"
)

// digestLabel holds "v1.REVISION.HASH" on the record of a revision. The helm command copies labels
// to the revisions that it makes, so one that names another revision says nothing.
const digestLabel = "hawser.dev/digest"

func digestPrefix(revision int) string { return fmt.Sprintf("v1.%d.", revision) }

// digest covers all that a render can read of the chart, its subcharts and the values.
func (r *renderer) digest(revision int) string {
	files := readsFiles(r.spec.Chart.Chart)
	var parts []string
	charts.Walk(r.spec.Chart.Chart, func(c *chart.Chart) {
		parts = append(parts, string(object.Canonical([]any{c.ChartFullPath(), c.Metadata.Version, c.Metadata.AppVersion, withoutNulls(c.Values), sources(c, files)})))
	})
	slices.Sort(parts) // Helm loads subcharts in no fixed order.
	sum := sha256.Sum256(append(object.Canonical(withoutNulls(r.values)), strings.Join(parts, "")...))
	return fmt.Sprintf("%s%x", digestPrefix(revision), sum[:20])
}

// sameInputs reports whether a revision was made from this chart. Without a digest, only the top
// chart can be compared: a stored release has no subcharts.
func (r *renderer) sameInputs(stored *Revision) bool {
	if label := stored.Labels[digestLabel]; strings.HasPrefix(label, digestPrefix(stored.Version)) {
		return label == r.digest(stored.Version)
	}
	c := r.spec.Chart.Chart
	files := readsFiles(c)
	return object.Equal(sources(stored.Chart, files), sources(c, files)) &&
		(r.defaults != nil || len(c.Dependencies()) > 0 || object.Equal(effective(stored.Chart, stored.Config), effective(c, r.values)))
}

func effective(c *chart.Chart, values map[string]any) map[string]any {
	merged, _ := util.CoalesceValues(c, values) // A render reports the same fault.
	return withoutNulls(merged)
}

func withoutNulls(values map[string]any) map[string]any {
	values = charts.AsStored(values)
	object.DropNulls(values)
	return values
}

// sources returns the hash of each template, and of each other file if templates read those.
func sources(c *chart.Chart, withFiles bool) map[string]any {
	files := c.Templates
	if withFiles {
		files = append(files[:len(files):len(files)], c.Files...)
	}
	hashes := map[string]any{}
	for _, file := range files {
		if path.Base(file.Name) != "NOTES.txt" && file.Name != "README.md" {
			hashes[file.Name] = fmt.Sprintf("%x", sha256.Sum256(file.Data))
		}
	}
	return hashes
}

func readsFiles(c *chart.Chart) (reads bool) {
	charts.Walk(c, func(c *chart.Chart) { reads = reads || mentions(c.Templates, "Files") })
	return reads
}
