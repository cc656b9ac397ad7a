package sdk

import (
	"cmp"
	"context"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/action"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
)

// RunTests runs the newest revision's test hooks for which picks returns true, in Helm's order, until one fails. It returns
// those hooks. LastRun is empty in a hook that was not reached.
func (c Client) RunTests(ctx context.Context, h revision.History, picks func(*helm.Hook) bool, options Options) ([]*helm.Hook, Result,
	error) {
	s, err := c.begin(ctx, h, options)
	if err != nil {
		return nil, Result{Revision: h.Last()}, err
	}
	s.serverSide = revision.AppliedServerSide(h.Last())
	s.records.testing = true
	test := action.NewReleaseTesting(s.configuration)
	test.Timeout = options.Timeout
	var tests []*helm.Hook
	for _, hook := range h.Last().Hooks {
		if picks(hook) {
			tests = append(tests, hook)
			test.Filters[action.IncludeNameFilter] = append(test.Filters[action.IncludeNameFilter], hook.Name)
		}
	}
	slices.SortStableFunc(tests, func(a, b *helm.Hook) int { return cmp.Or(a.Weight-b.Weight, cmp.Compare(a.Name, b.Name)) })
	began := time.Now()
	tested, applyDeletePolicies, err := test.Run(c.Release.Name)
	err = cmp.Or(err, applyDeletePolicies())
	if tested, ok := tested.(*revision.Revision); ok && s.records.changedErr == nil {
		err = cmp.Or(err, s.storeTestRuns(tested, began))
	}
	result, err := s.result(err)
	for i, hook := range tests {
		if hook.LastRun.StartedAt.Before(began) {
			tests[i] = &helm.Hook{Name: hook.Name, Kind: hook.Kind}
		}
	}
	return tests, result, err
}

// storeTestRuns saves the tests' results in the stored revision, where helm status shows them. If another run has
// changed the release meanwhile, it saves nothing, because that would mark this revision as deployed again.
func (s *session) storeTestRuns(tested *revision.Revision, began time.Time) error {
	for _, hook := range tested.Hooks {
		if !hook.LastRun.StartedAt.Before(began) {
			s.records.hookWith(hook.Manifest).LastRun = hook.LastRun
		}
	}
	now, err := s.client.History(context.WithoutCancel(s.ctx))
	if err != nil || revision.CheckStillLatest(s.records.base, now.Last()) != nil {
		return err
	}
	s.records.testing = false
	return s.configuration.Releases.Update(s.records.base)
}
