package sdk

import (
	"fmt"
	"slices"

	status "helm.sh/helm/v4/pkg/release/common"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/helm/bridge"
	"github.com/hawser-k8s/hawser/internal/helm/inventory"
	"github.com/hawser-k8s/hawser/internal/helm/keep"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// deletions decides, with package keep, which of a release's objects may be deleted, and warns about those that are
// kept.
type deletions struct {
	client    Client
	bridge    *bridge.Bridge
	inventory *inventory.Inventory
	records   *records
	progress  *progress
	base      *revision.Revision // the revision that Helm's action starts from
	kept      []object.Ref
	// reasonToKeep is Options.ReasonToKeep.
	reasonToKeep func(live object.Object) string
}

// deletable returns the members that exist and may be deleted, and warns about the others. written holds the objects of
// the new revision, if there is one.
func (d *deletions) deletable(members []*inventory.ManifestObject, written []object.Object) ([]*inventory.ManifestObject, error) {
	if len(members) == 0 {
		return nil, nil
	}
	rules := d.rules(written)
	candidates, err := d.candidates(members)
	if err != nil {
		return nil, err
	}
	// Objects are compared by UID, because one object can be served under two API groups, as OpenShift's roles are.
	candidates = slices.DeleteFunc(candidates, func(c keep.DeletionCandidate) bool {
		return slices.ContainsFunc(rules.Manifest, func(o object.Object) bool { return o.UID() == c.Live.UID() })
	})
	reasons := rules.ReasonsToKeep(candidates)
	goes := map[string]bool{}
	for _, c := range candidates {
		ref := c.Live.Ref()
		if reasons[ref.ID()] == "" && d.reasonToKeep != nil {
			reasons[ref.ID()] = d.reasonToKeep(c.Live)
		}
		if reason := reasons[ref.ID()]; reason != "" {
			d.keep(ref, reason)
		} else {
			goes[ref.ID()] = true
		}
	}
	return slices.DeleteFunc(members, func(m *inventory.ManifestObject) bool { return !goes[m.ID()] }), nil
}

// keep records and warns that an object is not deleted.
func (d *deletions) keep(ref object.Ref, reason string) {
	d.kept = append(d.kept, ref)
	words := "%s: %s is not deleted, because %s"
	if d.records.uninstall != nil {
		words = "%s: the uninstall leaves %s, because %s"
	}
	d.client.Warn(fmt.Sprintf(words, d.client.Release, ref, reason))
}

// candidates reads the members, and returns those that exist and that the release may have written.
func (d *deletions) candidates(members []*inventory.ManifestObject) (candidates []keep.DeletionCandidate, _ error) {
	targets := make([]store.ResourceAndRef, len(members))
	for i, m := range members {
		targets[i] = m.ResourceAndRef
	}
	d.bridge.Prefetch(targets)
	// The rollback of a failure starts from the revision that failed.
	base := d.base
	if d.records.undoing.Load() {
		base = d.records.created[len(d.records.created)-1]
	}
	for _, m := range members {
		live, err := d.bridge.Read(m.ResourceAndRef)
		c := keep.DeletionCandidate{Live: live, Documents: m.Documents, LeftByFailure: !slices.Contains(m.Revisions, base)}
		if !slices.ContainsFunc(m.Revisions, revision.WasDeployed) {
			c.FailedSince = m.Revisions[len(m.Revisions)-1].Info.LastDeployed
		}
		switch onlyFailed := c.LeftByFailure && !c.FailedSince.IsZero(); {
		case onlyFailed && apierrors.IsForbidden(err): // Missing rights may be why that revision failed.
			d.keep(m.Ref, "it cannot be read, if a failed revision has made it at all")
		case err != nil && !cluster.IsNotServed(err):
			return nil, fmt.Errorf("cannot read %s, so it cannot be deleted: %w", m.Ref, err)
		case live != nil && (!onlyFailed || d.client.Release.Owns(live)):
			candidates = append(candidates, c)
		}
	}
	return candidates, nil
}

// rules returns the rules that decide which objects are kept. written holds the new revision's objects, and is nil for
// an uninstall.
func (d *deletions) rules(written []object.Object) keep.Rules {
	rules := keep.Rules{
		Release: d.client.Release, Uninstalls: d.records.uninstalling, Manifest: written, DeletedAlongWith: d.inventory.DeletedAlongWith,
	}
	if d.records.undoing.Load() {
		rules.CreatedByRun = d.progress.created
	} else {
		rules.RollsBack = d.records.revisions().Last().Info.Status == status.StatusPendingRollback && !rules.Uninstalls
	}
	// Parse errors are ignored here, because Helm reports them for any hook or CRD that it needs.
	newest := d.records.revisions().Last()
	crds, _ := revision.ParseChartCRDs(newest.Chart)
	hooks, _ := revision.ParseHooks(newest, false)
	rules.CRDs = revision.ObjectsOf(crds)
	rules.Hooks = revision.ObjectsOf(hooks)
	return rules
}
