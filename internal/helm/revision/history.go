package revision

import (
	"fmt"
	"slices"
	"strings"

	status "helm.sh/helm/v4/pkg/release/common"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/helmtext"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// History lists a release's revisions, newest first. Revisions before a deployed revision may be missing.
type History []*Revision

// Last returns the newest revision, or nil.
func (h History) Last() *Revision {
	if len(h) == 0 {
		return nil
	}
	return h[0]
}

// BaseForUpgrade returns the revision that an upgrade starts from: the deployed revision, or else the newest.
func (h History) BaseForUpgrade() *Revision {
	if i := slices.IndexFunc(h, func(r *Revision) bool { return r.Info.Status == status.StatusDeployed }); i >= 0 {
		return h[i]
	}
	return h.Last()
}

// WithObjectsInCluster returns the revisions whose objects may be in the cluster: the last successful revision and all
// later ones, which may have failed at any point. After a failed rollback no revision has the status "deployed", and
// after a failed install none was successful.
func (h History) WithObjectsInCluster() History {
	for i, rev := range h {
		// An install over an uninstalled revision marks that revision as superseded.
		if rev.Info.Status == status.StatusUninstalled || rev.Info.Status == status.StatusSuperseded && !rev.Info.Deleted.IsZero() {
			return h[:i]
		}
		if rev.Info.Status == status.StatusDeployed || wasDeployed(rev) && h.BaseForUpgrade().Info.Status != status.StatusDeployed {
			return h[:i+1]
		}
	}
	return h
}

// WasDeployed reports whether a revision is deployed or once was.
func WasDeployed(rev *Revision) bool {
	return rev.Info.Status == status.StatusDeployed || wasDeployed(rev)
}

// wasDeployed reports whether a superseded revision was once deployed. Helm also marks a failed revision as superseded, so
// its description is checked too.
func wasDeployed(rev *Revision) bool {
	return rev.Info.Status == status.StatusSuperseded && !helmtext.DescribesFailure(rev.Info.Description)
}

// LastSuccessful returns the newest revision that was successfully deployed.
func (h History) LastSuccessful() (*Revision, error) {
	if current := h.BaseForUpgrade(); current.Info.Status == status.StatusDeployed {
		return current, nil
	}
	for _, r := range h {
		if wasDeployed(r) {
			return r, nil
		}
	}
	return nil, fmt.Errorf("none of its revisions was deployed, so there is none to go back to; it has %s", h)
}

func (h History) find(number int) *Revision {
	if i := slices.IndexFunc(h, func(r *Revision) bool { return r.Version == number }); i >= 0 {
		return h[i]
	}
	return nil
}

// RollbackTarget returns the revision to roll back to: the revision with this number or, for 0, the last successful
// one. It returns nil if the release is already there.
func (h History) RollbackTarget(number int) (*Revision, error) {
	last := h.Last().Info.Status
	switch {
	case number == 0 && (last == status.StatusFailed || last.IsPending()):
		return h.LastSuccessful()
	case number == 0, last == status.StatusDeployed && h.isOrRollsBackTo(h.Last(), number):
		return nil, nil
	case h.find(number) == nil:
		return nil, fmt.Errorf("it has no revision %d; it has %s", number, h)
	}
	return h.find(number), nil
}

// isOrRollsBackTo reports whether rev is the revision with this number, or a rollback to it, directly or through other
// rollbacks.
func (h History) isOrRollsBackTo(rev *Revision, number int) bool {
	source := helmtext.RollbackTargetRevision(rev.Info.Description)
	earlier := h.find(source)
	return rev.Version == number || source == number || earlier != nil && source < rev.Version && h.isOrRollsBackTo(earlier, number)
}

func (h History) String() string {
	var all []string
	for _, r := range slices.Backward(h) {
		all = append(all, fmt.Sprintf("%d (%s)", r.Version, r.Info.Status))
	}
	return strings.Join(all, ", ")
}

// IsRestoredByDeploying reports whether deploying next puts the release back as it was before the revisions for which
// isOfRun is true. A nil next means an uninstall.
func (h History) IsRestoredByDeploying(next *Revision, isOfRun func(*Revision) bool) bool {
	start := slices.DeleteFunc(slices.Clone(h), isOfRun)
	switch {
	case len(start) == len(h):
		return false
	// Older revisions may have been deleted because of history_max, so only revision 1 proves that the run installed
	// the release.
	case len(start) == 0:
		return next == nil && h[len(h)-1].Version == 1
	case start.Last().Info.Status == status.StatusUninstalled:
		return next == nil
	case next == nil:
		return false
	}
	was, err := start.LastSuccessful()
	return err == nil && HasSameManifests(was, next) &&
		object.Equal(charts.WithNumbersAsFloats(was.Config), charts.WithNumbersAsFloats(next.Config))
}
