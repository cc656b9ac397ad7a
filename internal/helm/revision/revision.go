package revision

import (
	"fmt"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/model/secret"
)

// Revision is one stored revision of a Helm release, with its chart, values and manifest.
type Revision = helm.Release

// ChartNameAndVersion returns a chart's name and version, such as nginx-1.2.3.
func ChartNameAndVersion(c *chart.Chart) string {
	return fmt.Sprintf("%s-%s", c.Name(), c.Metadata.Version)
}

// StorageObjectName returns the name of the Secret or ConfigMap that stores a revision.
func StorageObjectName(rev *Revision) string {
	return fmt.Sprintf("sh.helm.release.v1.%s.v%d", rev.Name, rev.Version)
}

// AppliedServerSide reports whether a revision was made with server-side apply.
func AppliedServerSide(rev *Revision) bool { return rev.ApplyMethod == "ssa" }

// RegisterSecretsForMasking registers a revision's secret values and Secrets for masking. Parse errors are left for
// Helm to report.
func RegisterSecretsForMasking(secrets *secret.Set, rev *Revision) {
	secrets.AddFromHelmValues(rev.Config)
	hooks, _ := ParseHooks(rev, false)
	documents, _ := Parse("", rev.Manifest, false)
	secrets.AddFromManifests(ObjectsOf(append(hooks, documents...))...)
}

// CheckStillLatest fails if the release's newest revision is no longer the revision that an action was decided on.
// Either may be nil.
func CheckStillLatest(planned, now *Revision) error {
	state := func(rev *Revision) string {
		if rev == nil {
			return "not installed"
		}
		return fmt.Sprintf("%s at revision %d", rev.Info.Status, rev.Version)
	}
	if state(planned) == state(now) && (now == nil || now.Info.LastDeployed.Equal(planned.Info.LastDeployed)) {
		return nil
	}
	return fmt.Errorf("another operation (install/upgrade/rollback) got in first: the release was %s and is now %s, "+
		"so this one was not made; run it again", state(planned), state(now))
}

// HasSameManifests reports whether two revisions have identical manifests and hooks.
func HasSameManifests(a, b *Revision) bool {
	return a.Manifest == b.Manifest && slices.EqualFunc(a.Hooks, b.Hooks, func(a, b *helm.Hook) bool { return a.Manifest == b.Manifest })
}
