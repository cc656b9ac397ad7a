package revision

import (
	"fmt"
	"slices"
	"strings"

	status "helm.sh/helm/v4/pkg/release/common"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// History is revisions, the newest first. Those before a deployed one may be missing.
type History []*Revision

// Last returns the newest revision, or nil.
func (h History) Last() *Revision {
	if len(h) == 0 {
		return nil
	}
	return h[0]
}

// Current returns the revision that an upgrade starts from.
func (h History) Current() *Revision {
	if i := slices.IndexFunc(h, func(r *Revision) bool { return r.Info.Status == status.StatusDeployed }); i >= 0 {
		return h[i]
	}
	return h.Last()
}

// InCluster returns the revisions whose objects may be in the cluster: the last good one, and all since, which
// may have failed at any point. After a failed rollback none is deployed, and after a failed install none is good.
func (h History) InCluster() History {
	for i, rev := range h {
		// An install over an uninstalled revision marks it as superseded.
		if rev.Info.Status == status.StatusUninstalled || rev.Info.Status == status.StatusSuperseded && !rev.Info.Deleted.IsZero() {
			return h[:i]
		}
		if rev.Info.Status == status.StatusDeployed || wasGood(rev) && h.Current().Info.Status != status.StatusDeployed {
			return h[:i+1]
		}
	}
	return h
}

// Succeeded reports whether a revision is deployed, or was.
func Succeeded(rev *Revision) bool { return rev.Info.Status == status.StatusDeployed || wasGood(rev) }

// wasGood mistrusts "superseded", which Helm also calls a failed revision that another has followed.
func wasGood(rev *Revision) bool {
	return rev.Info.Status == status.StatusSuperseded && !strings.Contains(strings.ToLower(rev.Info.Description), "failed")
}

// LastGood returns the newest revision that was deployed.
func (h History) LastGood() (*Revision, error) {
	if current := h.Current(); current.Info.Status == status.StatusDeployed {
		return current, nil
	}
	for _, r := range h {
		if wasGood(r) {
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

// RollbackTarget returns the revision with a number or, with 0, the last good one. It is nil if there is nothing to do.
func (h History) RollbackTarget(number int) (*Revision, error) {
	last := h.Last().Info.Status
	switch {
	case number == 0 && (last == status.StatusFailed || last.IsPending()):
		return h.LastGood()
	case number == 0, last == status.StatusDeployed && h.holds(h.Last(), number):
		return nil, nil
	case h.find(number) == nil:
		return nil, fmt.Errorf("it has no revision %d; it has %s", number, h)
	}
	return h.find(number), nil
}

// holds reports whether a revision is the one with a number, or a rollback that leads to it.
func (h History) holds(rev *Revision, number int) bool {
	var source int
	_, _ = fmt.Sscanf(rev.Info.Description, "Rollback to %d", &source) // Helm 3 records it nowhere else.
	earlier := h.find(source)
	return rev.Version == number || source == number || earlier != nil && source < rev.Version && h.holds(earlier, number)
}

func (h History) String() string {
	var all []string
	for _, r := range slices.Backward(h) {
		all = append(all, fmt.Sprintf("%d (%s)", r.Version, r.Info.Status))
	}
	return strings.Join(all, ", ")
}

// RestoredBy reports whether making next the release, or with nil uninstalling it, takes back all the revisions that isOfRun picks.
func (h History) RestoredBy(next *Revision, isOfRun func(*Revision) bool) bool {
	start := slices.DeleteFunc(slices.Clone(h), isOfRun)
	switch {
	case len(start) == len(h):
		return false
	case len(start) == 0: // Helm may have dropped the earlier revisions, to keep to history_max.
		return next == nil && h[len(h)-1].Version == 1
	case start.Last().Info.Status == status.StatusUninstalled:
		return next == nil
	case next == nil:
		return false
	}
	was, err := start.LastGood()
	return err == nil && SameText(was, next) && object.Equal(charts.AsStored(was.Config), charts.AsStored(next.Config))
}
