package release

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	status "helm.sh/helm/v4/pkg/release/common"
	"helm.sh/helm/v4/pkg/storage/driver"

	"github.com/hawser-k8s/hawser/internal/engine/undo"
	"github.com/hawser-k8s/hawser/internal/helm/render"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/helm/sdk"
	"github.com/hawser-k8s/hawser/internal/model/helmrecord"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/revert"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Revert takes a release back for an undo, with Helm's own rollback, install, upgrade or uninstall and its hooks. It is an
// [undo.ReleaseFunc].
func Revert(ctx context.Context, s *store.Store, request undo.ReleaseRequest) ([]mutation.ReleaseChange, error) {
	t := &Manager{Release: revision.Release{Name: request.Name, Namespace: request.Namespace}, store: s, warn: s.Warn}
	t.driver = strings.ToLower(request.RecordKind)
	outcome, err := t.revert(ctx, request)
	return outcome.ReleaseChanges(), t.wrapError(ctx, err)
}

func (t *Manager) revert(ctx context.Context, request undo.ReleaseRequest) (outcome Outcome, err error) {
	client := t.helm()
	h, err := client.AllStoredRevisions(ctx)
	if outcome = unchanged(h); err != nil {
		return outcome, err
	}
	if h.Last() == nil {
		return outcome, errors.New("its stored revisions are damaged")
	}
	changedObjects := false
	options := sdk.Options{
		Timeout: request.Timeout, SkipCRDs: true, TakeOwnership: true, KeepHistory: request.KeepsHistory,
		ReasonToKeep: request.ReasonToSpare, NoHooks: request.NoHooks,
	}
	if request.RevertObjects != nil {
		options.WriteObjects = func() (err error) {
			changedObjects, err = request.RevertObjects()
			return err
		}
	}
	if request.Operation == revert.Uninstall {
		outcome.Action = Uninstall
		if outcome.Result, err = client.Uninstall(ctx, h, options); err != nil || outcome.ChangedObjects || changedObjects {
			return outcome, err
		}
		return outcome, t.recordReleaseChange(h.Last(), nil, "the release is uninstalled")
	}
	target, err := revisionIn(request.Target)
	if err == nil {
		err = t.settle(ctx, h)
	}
	if err == nil {
		outcome.Action, outcome.Result, err = t.redeploy(ctx, h, request.Operation, target, options)
	}
	if err == nil && request.WasFailed {
		if h, err = client.AllStoredRevisions(ctx); err == nil {
			err = client.SetStatusOfLastRevision(ctx, h, status.StatusFailed,
				fmt.Sprintf("Back at revision %d, which had failed", target.Version))
		}
	}
	if err != nil || outcome.ChangedObjects || changedObjects {
		return outcome, err
	}
	return outcome, t.recordReleaseChange(outcome.Previous, outcome.Revision,
		fmt.Sprintf("the release goes back to revision %d", target.Version))
}

// settle ends the operation that a killed run has left in progress, which would block any other.
func (t *Manager) settle(ctx context.Context, h revision.History) error {
	switch condition := h.Last().Info.Status; {
	case condition == status.StatusUninstalling:
		return t.helm().SetStatusOfLastRevision(ctx, h, status.StatusUninstalled, "Uninstallation complete")
	case condition.IsPending():
		return t.helm().SetStatusOfLastRevision(ctx, h, status.StatusFailed,
			fmt.Sprintf("Marked as failed by an undo, as it was left %s", condition))
	}
	return nil
}

// redeploy makes a new revision with the content of an earlier one.
func (t *Manager) redeploy(
	ctx context.Context, h revision.History, operation revert.Operation, target *revision.Revision, options sdk.Options,
) (action Action, result sdk.Result, err error) {
	revision.RegisterSecretsForMasking(t.store.Secrets, target)
	options.ServerSide = fmt.Sprint(revision.AppliedServerSide(target))
	if operation == revert.Rollback {
		result, err = t.helm().Rollback(ctx, h, target, options)
		return Rollback, result, err
	}
	next := *target
	next.Version = h.Last().Version + 1
	next.Labels = render.LabelsWithRenumberedDigest(target, next.Version)
	if operation == revert.Install {
		result, err = t.helm().Install(ctx, h, &next, options)
		return Install, result, err
	}
	result, err = t.helm().Upgrade(ctx, h, &next, options)
	return Upgrade, result, err
}

// revisionIn decodes the record of a revision.
func revisionIn(record object.Object) (*revision.Revision, error) {
	rev := &revision.Revision{}
	if json.Unmarshal(helmrecord.JSON(record), rev) != nil || rev.Info == nil || rev.Chart == nil || rev.Chart.Metadata == nil {
		return nil, fmt.Errorf("its record %s is damaged", record.Name())
	}
	rev.Labels = map[string]string{}
	for _, key := range slices.Collect(maps.Keys(record.Map("metadata", "labels"))) {
		if !slices.Contains(driver.GetSystemLabels(), key) {
			rev.Labels[key] = record.Label(key)
		}
	}
	return rev, nil
}
