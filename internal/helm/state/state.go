// Package state decides whether a Helm release needs an install, an upgrade or nothing, and says why. It writes
// nothing.
package state

import (
	"context"
	"fmt"
	"time"

	status "helm.sh/helm/v4/pkg/release/common"

	"github.com/hawser-k8s/hawser/internal/helm/render"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
)

// Status classifies a release by what has to be done to it.
type Status int

// The values of Status.
const (
	Absent    Status = iota // an install is needed
	Locked                  // another operation is in progress, so nothing may be done
	Failed                  // the newest revision is not deployed
	Deployed                // the newest revision is deployed, and has not been compared with the chart yet
	OutOfSync               // the deployed revision differs from what the chart and values render
	InSync                  // no new revision is needed
)

// StatusWithReason is a release's Status, with the reason for it.
type StatusWithReason struct {
	Status Status
	Reason string // empty for Deployed and InSync
	// Abandoned is set if the newest revision has been pending for too long. It must be marked as failed before
	// anything else is written.
	Abandoned bool
	Warnings  []string
}

// ClassifyOptions holds the task's options that affect how a release is classified.
type ClassifyOptions struct {
	Force               bool          // a deployed release is always out of sync
	Replace             bool          // a failed release counts as absent
	ReusesValues        bool          // the values include those of the previous revision
	RecoverPendingAfter time.Duration // a revision that is pending for this long counts as failed; 0 means never
}

// ClassifyByHistory classifies a release by its history alone, without rendering the chart.
func ClassifyByHistory(h revision.History, options ClassifyOptions, now time.Time) StatusWithReason {
	last := h.Last()
	if last == nil || last.Info.Status == status.StatusUninstalled {
		return StatusWithReason{Status: Absent, Reason: "it is not installed"}
	}
	condition := last.Info.Status
	abandoned := condition.IsPending() && options.RecoverPendingAfter > 0 && now.Sub(last.Info.LastDeployed) >= options.RecoverPendingAfter
	if abandoned {
		condition = status.StatusFailed
	}
	switch {
	case condition.IsPending() || condition == status.StatusUninstalling:
		return StatusWithReason{Status: Locked, Reason: whyLocked(h, now)}
	case condition == status.StatusFailed && options.Replace:
		return StatusWithReason{Status: Absent, Reason: "it is not installed", Abandoned: abandoned}
	case condition != status.StatusDeployed:
		return StatusWithReason{Status: Failed, Reason: fmt.Sprintf("revision %d is %s", last.Version, condition), Abandoned: abandoned}
	case options.Force:
		return StatusWithReason{Status: OutOfSync, Reason: "force is set"}
	}
	return StatusWithReason{Status: Deployed}
}

// ClassifyDeployed compares a deployed release with its chart and values, and returns OutOfSync or InSync.
func ClassifyDeployed(ctx context.Context, deployed *revision.Revision, r *render.Renderer, options ClassifyOptions) (StatusWithReason,
	error) {
	c := comparison{deployed: deployed}
	reason, err := c.difference(ctx, r, options.ReusesValues)
	if reason != "" || err != nil {
		return StatusWithReason{Status: OutOfSync, Reason: reason}, err
	}
	return StatusWithReason{Status: InSync, Warnings: c.warnings}, nil
}

// whyLocked returns the message for a revision that blocks upgrades, including the ways to unblock it.
func whyLocked(h revision.History, now time.Time) string {
	last := h.Last()
	since := last.Info.LastDeployed
	record := revision.StorageObjectName(last)
	wayOut := "remove the release with state: absent or 'helm uninstall'"
	switch {
	case last.Info.Status == status.StatusUninstalling:
		since = last.Info.Deleted
	case h.BaseForUpgrade() != last:
		wayOut = fmt.Sprintf("run 'helm rollback %s %d --namespace %s', or delete the revision's record, %s",
			last.Name, h.BaseForUpgrade().Version, last.Namespace, record)
	default:
		wayOut += ", or keep its objects and delete the revision's record, " + record
	}
	if last.Info.Status.IsPending() {
		wayOut = "set recover_pending_after to less than that, or " + wayOut
	}
	return fmt.Sprintf("another operation (install/upgrade/rollback) is in progress: revision %d has been %s for %s; "+
		"if nothing is working on it any more, %s",
		last.Version, last.Info.Status, max(now.Sub(since), 0).Round(time.Second), wayOut)
}
