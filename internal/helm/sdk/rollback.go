package sdk

import (
	"context"
	"strconv"

	"helm.sh/helm/v4/pkg/action"
	status "helm.sh/helm/v4/pkg/release/common"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
)

// Rollback makes a new revision with the content of an earlier revision.
func (c Client) Rollback(ctx context.Context, h revision.History, to *revision.Revision, options Options) (Result, error) {
	if err := c.requireServed(ctx, to); err != nil && options.WriteObjects == nil {
		return Result{Revision: h.Last()}, err
	}
	revision.RegisterSecretsForMasking(c.Store.Secrets, to)
	s, err := c.begin(ctx, h, options)
	if err != nil {
		return Result{Revision: h.Last()}, err
	}
	s.bridge.Restoring = c.restoresOriginal(ctx, h.Last(), to)
	s.serverSide = options.serverSide(to)
	rollback := action.NewRollback(s.configuration)
	rollback.Version = to.Version
	rollback.MaxHistory = options.HistoryMax
	rollback.DisableHooks = options.NoHooks
	rollback.WaitStrategy = strategyFor(options.Wait)
	rollback.WaitForJobs = options.WaitForJobs
	rollback.Timeout = options.Timeout
	rollback.ServerSideApply = strconv.FormatBool(s.serverSide)
	rollback.ForceConflicts = options.ForceConflicts
	rollback.ForceReplace = options.Force
	rollback.CleanupOnFail = options.CleanupOnFail
	result, err := s.result(rollback.Run(c.Release.Name))
	if err != nil {
		s.endRollback(result.Revision)
	}
	return result, err
}

// endRollback marks this action's rollback as failed. Helm leaves a rollback pending when one of its hooks fails.
func (s *session) endRollback(last *revision.Revision) {
	own := s.records.wanted()
	if last != nil && own != nil && last.Version == own.Version && last.Info.Status == status.StatusPendingRollback {
		last.SetStatus(status.StatusFailed, "Rollback failed")
		_ = s.configuration.Releases.Update(last) // The rollback's own error is the one to report.
	}
}
