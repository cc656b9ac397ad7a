package drift

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Repair writes the drifted objects again from the stored manifest, in Helm's install order. It is used instead of an
// upgrade, which would also run hooks and rotate generated passwords. confirmNewest must fail if another run has made a
// new revision, because that run's changes would look like drift.
func (c Checker) Repair(ctx context.Context, drifted []DriftedObject, confirmNewest func() error) (changes []mutation.Change, err error) {
	for _, d := range drifted {
		var made *mutation.Change
		err := c.Store.Retry(ctx, store.IsWriteConflict, func(bool) error {
			again, err := c.restore(ctx, d.document, confirmNewest)
			made = cmp.Or(made, again)
			return err
		})
		if made != nil {
			changes = append(changes, *made)
		}
		if err == nil && made != nil && made.GroupKind() == object.CRD {
			err = wait.UntilCRDServed(ctx, c.Store, made.After, 0)
		}
		if err != nil {
			return changes, fmt.Errorf("%s: %w", d.document.Describe(), err)
		}
	}
	return changes, confirmNewest()
}

func (c Checker) restore(ctx context.Context, d revision.Document, confirmNewest func() error) (*mutation.Change, error) {
	wanted := wantedOf(c.Release, d)
	served, err := c.Store.ResolveOrAssumeCRD(ctx, object.Ref{APIVersion: d.APIVersion(), Kind: d.Kind(), Namespace: c.Release.Namespace})
	if err != nil {
		return nil, err
	}
	c.Release.SetObjectNamespace(wanted, served.Namespaced)
	live, err := c.Store.Get(ctx, served, wanted.Namespace(), wanted.Name())
	if err != nil || c.Release.DescribeOtherOwner(live) != "" || dropIgnored(c.Ignores, wanted, live) {
		return nil, err
	}
	m, err := repairMutation(served, live, wanted, revision.AppliedServerSide(c.Revision), live.ResourceVersion())
	if m == nil {
		return nil, err
	}
	// This check comes after the read, because an upgrade stores its revision before it writes any object.
	if err := confirmNewest(); err != nil {
		return nil, err
	}
	m.IsHelmWrite = true
	entry, err := c.Store.Write(ctx, *m)
	return journal.NetChange(entry), err
}
