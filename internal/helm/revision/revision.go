package revision

import (
	"fmt"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/model/secret"
)

// Revision is one stored state of a release.
type Revision = helm.Release

// ChartName returns NAME-VERSION.
func ChartName(c *chart.Chart) string { return fmt.Sprintf("%s-%s", c.Name(), c.Metadata.Version) }

// RecordName returns the name of the Secret or ConfigMap that stores a revision.
func RecordName(rev *Revision) string {
	return fmt.Sprintf("sh.helm.release.v1.%s.v%d", rev.Name, rev.Version)
}

// AppliedServerSide reports whether a revision was made with server-side apply.
func AppliedServerSide(rev *Revision) bool { return rev.ApplyMethod == "ssa" }

// LearnSecrets teaches the redactor the secrets of a revision. What cannot be parsed is left to Helm to report.
func LearnSecrets(secrets *secret.Set, rev *Revision) {
	secrets.LearnValues(rev.Config)
	hooks, _ := Hooks(rev, false)
	documents, _ := Parse("", rev.Manifest, false)
	secrets.Define(Objects(append(hooks, documents...))...)
}

// MovedSince fails if the newest revision is no longer the one that a run was planned on. Either may be nil.
func MovedSince(planned, now *Revision) error {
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

// SameText reports whether two revisions have the very same manifest and hooks.
func SameText(a, b *Revision) bool {
	return a.Manifest == b.Manifest && slices.EqualFunc(a.Hooks, b.Hooks, func(a, b *helm.Hook) bool { return a.Manifest == b.Manifest })
}
