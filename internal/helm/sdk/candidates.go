package sdk

import (
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/helm/keep"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/store"
)

// candidates reads some members, and returns those that exist and that the release may have written.
func (s *session) candidates(members []*member) (candidates []keep.Candidate, _ error) {
	addresses := make([]store.Address, len(members))
	for i, m := range members {
		addresses[i] = m.Address
	}
	s.bridge.ReadAhead(addresses)
	// What undoes a failure works from the revision that has failed.
	base := s.base
	if s.records.undoing.Load() {
		base = s.records.created[len(s.records.created)-1]
	}
	for _, m := range members {
		live, err := s.bridge.Read(m.Address)
		c := keep.Candidate{Live: live, Documents: m.documents, Overlooked: !slices.Contains(m.revisions, base)}
		if !slices.ContainsFunc(m.revisions, revision.Succeeded) {
			c.FailedSince = m.revisions[len(m.revisions)-1].Info.LastDeployed
		}
		switch onlyFailed := c.Overlooked && !c.FailedSince.IsZero(); {
		case onlyFailed && apierrors.IsForbidden(err): // That may be why its revision failed.
			s.leave(m.Ref, "it cannot be read, if a failed revision has made it at all")
		case err != nil && !cluster.IsNotServed(err):
			return nil, fmt.Errorf("cannot read %s, so it cannot be deleted: %w", m.Ref, err)
		case live != nil && (!onlyFailed || s.client.Release.Owns(live)):
			candidates = append(candidates, c)
		}
	}
	return candidates, nil
}

// rules returns what decides on a deletion. written is nil unless a revision takes the place of what is deleted.
func (s *session) rules(written kube.ResourceList) keep.Rules {
	rules := keep.Rules{Release: s.client.Release, Uninstalls: s.records.uninstalling, Manifest: objectsOf(written)}
	rules.Losses = (&losses{ctx: s.detached(), store: s.client.Store, ownedClaims: map[string]bool{}}).of
	if s.records.undoing.Load() {
		rules.CreatedByRun = s.progress.created
	}
	// Helm reports the hooks and the CRDs that it needs and cannot read.
	newest := s.revisions().Last()
	crds, _ := revision.CRDs(newest.Chart)
	hooks, _ := revision.Hooks(newest, false)
	rules.CRDs = revision.Objects(crds)
	rules.Hooks = revision.Objects(hooks)
	return rules
}
