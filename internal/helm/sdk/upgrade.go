package sdk

import (
	"context"
	"strconv"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	anyrelease "helm.sh/helm/v4/pkg/release"

	"github.com/hawser-k8s/hawser/internal/helm/render"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
)

// Upgrade upgrades a release to a rendered revision.
func (c Client) Upgrade(ctx context.Context, h revision.History, next *revision.Revision, options Options) (Result, error) {
	s, err := c.begin(ctx, h, options)
	if err != nil {
		return Result{Revision: h.Last()}, err
	}
	s.deletions.base = h.BaseForUpgrade()
	s.serverSide = options.serverSide(h.Last())
	upgrade := action.NewUpgrade(s.configuration)
	upgrade.Namespace = c.Release.Namespace
	upgrade.ResetValues = true // Any reused values have already been merged in.
	upgrade.Labels = next.Labels
	upgrade.WaitStrategy = strategyFor(options.Wait || options.Atomic)
	upgrade.WaitForJobs = options.WaitForJobs
	upgrade.Timeout = options.Timeout
	upgrade.ServerSideApply = strconv.FormatBool(s.serverSide)
	upgrade.ForceConflicts = options.ForceConflicts
	upgrade.TakeOwnership = options.TakeOwnership
	upgrade.DisableHooks = options.NoHooks
	upgrade.ForceReplace = options.Force
	upgrade.MaxHistory = options.HistoryMax
	upgrade.RollbackOnFailure = options.Atomic
	upgrade.CleanupOnFail = options.CleanupOnFail
	s.onInterrupt = func() { upgrade.CleanupOnFail = false } // Helm does not clean up after an interrupt either.
	return s.deploy(next, func(standIn *chart.Chart) (anyrelease.Releaser, error) {
		return upgrade.Run(c.Release.Name, standIn, next.Config)
	})
}

// deploy runs Helm's install or upgrade action for a revision that is already rendered.
func (s *session) deploy(next *revision.Revision, run func(standIn *chart.Chart) (anyrelease.Releaser, error)) (Result, error) {
	s.bridge.Restoring = s.client.restoresOriginal(s.ctx, s.records.base, next)
	// This stops Helm from running discovery, which the stand-in chart does not need.
	s.configuration.Capabilities = common.DefaultCapabilities
	_, err := run(s.placeholderChart(next))
	if err != nil && !s.records.wrote {
		err = explainOwnership(s, render.RedactError(next.Chart, next.Config, s.client.Store.Secrets, err))
	}
	result, err := s.result(err)
	if err != nil {
		s.endRollback(result.Revision)
	} else if result.Revision != nil {
		result.Notes = result.Revision.Info.Notes
	}
	return result, err
}
