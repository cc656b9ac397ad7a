package sdk

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/hawser-k8s/hawser/internal/helm/inventory"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Uninstall deletes a release's objects, and then its stored revisions.
func (c Client) Uninstall(ctx context.Context, h revision.History, options Options) (Result, error) {
	s, err := c.begin(ctx, h, options)
	if err == nil {
		err = s.checkReadable()
	}
	if err != nil {
		return Result{Revision: h.Last()}, err
	}
	s.bridge.Restoring = c.restoresOriginal(ctx, h.Last(), nil)
	s.progress.previous = h.Last()
	s.records.uninstall = &resumableUninstall{unfinished: func() bool { return len(s.failures) > 0 || s.records.changedErr != nil }}
	uninstall := action.NewUninstall(s.configuration)
	uninstall.DisableHooks = options.NoHooks
	uninstall.KeepHistory = options.KeepHistory
	uninstall.WaitStrategy = strategyFor(options.Wait)
	uninstall.Timeout = options.Timeout
	response, err := uninstall.Run(c.Release.Name)
	result, err := s.result(cmp.Or(s.records.changedErr, err, s.lastFailure()))
	if response != nil {
		result.Notes = withKeptObjects(response.Info, s.deletions.kept)
	}
	if err != nil && s.records.wrote && s.records.changedErr == nil && result.Revision != nil {
		err = fmt.Errorf("%w; its record is kept, and the next run finishes the uninstall", err)
	}
	return result, err
}

// withKeptObjects extends Helm's list of kept objects with those that Hawser kept.
func withKeptObjects(kept string, left []object.Ref) string {
	var more string
	for _, ref := range left {
		if line := fmt.Sprintf("[%s] %s\n", ref.Kind, ref.Name); !strings.Contains(kept+more, line) {
			more += line
		}
	}
	if more == "" {
		return kept
	}
	return kept + "These resources were not deleted, for the reasons in the warnings:\n" + more
}

// checkReadable fails early, before any hook or deletion, if an object of the release cannot be read. Helm would skip
// that object and leave it behind.
func (s *session) checkReadable() error {
	members, err := s.inventory.ManifestObjects(s.records.inCluster...)
	if err == nil {
		_, err = s.deletions.candidates(members)
	}
	if err != nil {
		return fmt.Errorf("it was not uninstalled: %w", err)
	}
	return nil
}

// buildDeletable returns the objects that an uninstall deletes, in Helm's order.
func (s *session) buildDeletable() (kube.ResourceList, error) {
	members, err := s.inventory.ManifestObjects(s.records.revisions()...)
	if err != nil {
		return nil, err
	}
	rank := func(m *inventory.ManifestObject) int {
		if i := slices.Index(releaseutil.UninstallOrder, m.Kind); i >= 0 {
			return i
		}
		return len(releaseutil.UninstallOrder)
	}
	slices.SortStableFunc(members, func(a, b *inventory.ManifestObject) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Kind, b.Kind)) })
	return s.deletable(members, nil)
}
