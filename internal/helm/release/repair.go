package release

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// repair writes in the manifest's order, which is the one Helm installs in.
func (t *Target) repair(
	ctx context.Context, revision *Revision, drifted []document, excuses []Excuse,
) (changes []mutation.Change, err error) {
	for _, d := range drifted {
		var made *mutation.Change
		err := t.store.Retry(ctx, store.IsWriteConflict, func(bool) error {
			again, err := t.restore(ctx, revision, d, excuses)
			made = cmp.Or(made, again)
			return err
		})
		if made != nil {
			changes = append(changes, *made)
		}
		if err == nil && made != nil && made.GroupKind() == object.CRD {
			err = wait.Served(ctx, t.store, made.After, 0)
		}
		if err != nil {
			return changes, fmt.Errorf("%s: %w", d.describe(), err)
		}
	}
	return changes, t.confirmNewest(ctx, revision)
}

// confirmNewest fails if another run has got in, since what looks like drift may then be its work.
func (t *Target) confirmNewest(ctx context.Context, revision *Revision) error {
	h, err := t.history(ctx)
	if err != nil {
		return err
	}
	return movedSince(revision, h.last())
}

func (t *Target) restore(ctx context.Context, revision *Revision, d document, excuses []Excuse) (*mutation.Change, error) {
	wanted := t.wanted(d)
	served, err := t.store.ResolveForWrite(ctx, object.Ref{APIVersion: d.APIVersion(), Kind: d.Kind(), Namespace: t.Namespace})
	if err != nil {
		return nil, err
	}
	t.place(wanted, served.Namespaced)
	live, err := t.store.Get(ctx, served, wanted.Namespace(), wanted.Name())
	if err != nil || t.otherOwner(live) != "" || excuse(excuses, wanted, live) {
		return nil, err
	}
	m, err := restoration(served, live, wanted, appliedServerSide(revision), live.ResourceVersion())
	if m == nil {
		return nil, err
	}
	// After the read, because an upgrade stores its revision before it writes an object.
	if err := t.confirmNewest(ctx, revision); err != nil {
		return nil, err
	}
	m.OfRelease = true
	entry, err := t.store.Write(ctx, *m)
	return journal.Change(entry), err
}

func (t *Target) awaitRepair(ctx context.Context, h history, changes []mutation.Change, run Run) error {
	var written bytes.Buffer
	for _, c := range changes {
		written.Write(object.Canonical(c.After))
	}
	s, err := t.begin(ctx, h, run)
	if err != nil {
		return err
	}
	resources, err := s.Build(&written, false)
	if err != nil {
		return err
	}
	return waiter{session: s}.Wait(resources, run.Timeout)
}
