package render

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// digestLabel is a label on a revision's record, with the value FORMAT.REVISION.HASH. The helm command copies labels to
// later revisions, so a digest that names another revision is ignored.
const digestLabel = "hawser.dev/digest"

// The versions of the digest. Hawser 0.1.0 wrote v1: it rendered by Helm 4's rules and left nulls out of the hash.
const (
	digestFormat      = "v2"
	firstDigestFormat = "v1"
)

func digestPrefix(format string, number int) string { return fmt.Sprintf("%s.%d.", format, number) }

// digestOf returns a revision's digest in the given format, or "" if it has none of its own.
func digestOf(rev *revision.Revision, format string) string {
	if label := rev.Labels[digestLabel]; strings.HasPrefix(label, digestPrefix(format, rev.Version)) {
		return label
	}
	return ""
}

// DigestLabels returns the labels to store with the revision of this number.
func (i Input) DigestLabels(number int) map[string]string {
	return map[string]string{digestLabel: i.digest(digestFormat, number)}
}

// LabelsWithRenumberedDigest returns the labels for a new revision that repeats an earlier one, with the earlier digest
// under the new number.
func LabelsWithRenumberedDigest(earlier *revision.Revision, number int) map[string]string {
	labels := maps.Clone(earlier.Labels)
	if hash, hasDigest := strings.CutPrefix(labels[digestLabel], digestPrefix(digestFormat, earlier.Version)); hasDigest {
		labels[digestLabel] = digestPrefix(digestFormat, number) + hash
	}
	return labels
}

// MayHaveHelm4Nulls reports whether a revision may have been rendered with Helm 4's handling of null values. It is
// false only for a revision with a v2 digest.
func MayHaveHelm4Nulls(rev *revision.Revision) bool { return digestOf(rev, digestFormat) == "" }

// digest hashes everything that a render can read from the chart, its subcharts and the values.
func (i Input) digest(format string, number int) string {
	files := readsFiles(i.Chart.Chart)
	normal := charts.WithNumbersAsFloats
	if format == firstDigestFormat {
		normal = withoutNulls
	}
	var parts []string
	charts.WalkWithSubcharts(i.Chart.Chart, func(c *chart.Chart) {
		part := []any{c.ChartFullPath(), c.Metadata.Version, c.Metadata.AppVersion, normal(c.Values), sources(c, files)}
		parts = append(parts, string(object.CanonicalJSON(part)))
	})
	slices.Sort(parts) // Helm loads subcharts in no fixed order.
	sum := sha256.Sum256(append(object.CanonicalJSON(normal(i.Values)), strings.Join(parts, "")...))
	return fmt.Sprintf("%s%x", digestPrefix(format, number), sum[:20])
}

// ProducedRevision reports whether a stored revision was made from this chart and these values. Without a digest only
// the top-level chart can be compared, because Helm does not store subcharts.
func (i Input) ProducedRevision(stored *revision.Revision) bool {
	for _, format := range []string{digestFormat, firstDigestFormat} {
		if label := digestOf(stored, format); label != "" {
			return label == i.digest(format, stored.Version)
		}
	}
	c := i.Chart.Chart
	files := readsFiles(c)
	return object.Equal(sources(stored.Chart, files), sources(c, files)) &&
		(i.Defaults != nil || len(c.Dependencies()) > 0 || object.Equal(effective(stored.Chart, stored.Config), effective(c, i.Values)))
}

func effective(c *chart.Chart, values map[string]any) map[string]any {
	merged, _ := charts.ValuesWithChartDefaults(c, values) // Rendering the chart reports the same error.
	return withoutNulls(merged)
}

func withoutNulls(values map[string]any) map[string]any {
	values = charts.WithNumbersAsFloats(values)
	object.DropNulls(values)
	return values
}

// sources returns the hash of each template and, if templates use .Files, of each other file.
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
	charts.WalkWithSubcharts(c, func(c *chart.Chart) { reads = reads || mentions(c.Templates, "Files") })
	return reads
}
