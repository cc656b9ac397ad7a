// Package drift finds the objects of a Helm release that were edited or deleted since it was deployed, and repairs
// them.
package drift

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
	"github.com/hawser-k8s/hawser/internal/store"
)

const concurrentReads = 32

// Checker compares live objects with one revision of a release.
type Checker struct {
	Release  revision.Release
	Revision *revision.Revision
	Ignores  []IgnoreRules
	Store    *store.Store
	Warn     func(string)
}

// DriftedObject is an object that no longer matches its revision.
type DriftedObject struct {
	mutation.Drift
	document revision.Document
}

// FindDrifted returns the objects that have drifted. If lenient is set, an object that cannot be checked causes a warning
// instead of an error.
func (c Checker) FindDrifted(ctx context.Context, lenient bool) ([]DriftedObject, error) {
	documents, err := revision.Parse("", c.Revision.Manifest, false)
	if err != nil {
		return nil, err
	}
	read := c.readInBulk(ctx, documents)
	found, err := parallel.Map(documents, concurrentReads, func(d revision.Document) (*mutation.Change, error) {
		undoing, err := c.repairChange(ctx, d, read)
		if err != nil && lenient && ctx.Err() == nil {
			c.Warn(fmt.Sprintf("%s: cannot check for drift: %s: %v", c.Release, d.Describe(), err))
			return nil, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", d.Describe(), err)
		}
		return undoing, nil
	})
	var drifted []DriftedObject
	for i, undoing := range found {
		if undoing != nil {
			drifted = append(drifted, DriftedObject{describe(*undoing), documents[i]})
		}
	}
	return drifted, err
}

// readInBulk uses one list to read the objects of each kind that the release has many of.
func (c Checker) readInBulk(ctx context.Context, documents []revision.Document) map[object.Ref]object.Object {
	targets, _ := parallel.Map(documents, concurrentReads, func(d revision.Document) (store.ResourceAndRef, error) {
		// An error here is reported when the object itself is checked.
		served, _ := c.Store.ResolveExactly(ctx, d.APIVersion(), d.Kind())
		return store.ResourceAndRef{Resource: served, Ref: served.RefTo(cmp.Or(d.Namespace(), c.Release.Namespace), d.Name())}, nil
	})
	return c.Store.ReadInBulk(ctx, targets)
}

// repairChange returns the change that would repair an object, or nil if it has not drifted.
func (c Checker) repairChange(ctx context.Context, d revision.Document, read map[object.Ref]object.Object) (*mutation.Change, error) {
	wanted := wantedOf(c.Release, d)
	served, err := c.Store.ResolveExactly(ctx, d.APIVersion(), d.Kind())
	if err == nil {
		c.Release.SetObjectNamespace(wanted, served.Namespaced)
	}
	live, isRead := read[wanted.Ref()]
	if err == nil && wanted.Name() != "" && !isRead {
		live, err = c.Store.Get(ctx, served, wanted.Namespace(), wanted.Name())
	}
	switch {
	case c.Store.SkipIfSecretsForbidden(wanted.Ref(), err):
		return nil, nil
	case err != nil && !cluster.IsNotServed(err):
		return nil, err
	case dropIgnored(c.Ignores, wanted, live):
		return nil, nil
	case err != nil:
		return new(mutation.ChangeBetween(nil, wanted)), nil
	}
	if other := c.Release.DescribeOtherOwner(live); other != "" {
		c.Warn(fmt.Sprintf("%s: %s now belongs to %s, and is left alone", c.Release, wanted.Ref(), other))
		return nil, nil
	}
	if live.IsTerminating() {
		c.Warn(fmt.Sprintf("%s: %s is being deleted, so it will not stay", c.Release, wanted.Ref()))
	}
	m, err := repairMutation(served, live, wanted, revision.AppliedServerSide(c.Revision), "")
	if m == nil || live == nil {
		return changeOf(m), err
	}
	// Only a dry run can confirm the difference, because the server adds defaults and normalises values, such as 0.5 to
	// 500m.
	result, err := c.Store.DryRun(ctx, *m)
	if err != nil || !object.DiffersIgnoringStatus(live, result.Response) {
		return nil, err
	}
	return new(mutation.ChangeBetween(live, result.Response)), nil
}

func changeOf(m *mutation.Mutation) *mutation.Change {
	if m == nil {
		return nil
	}
	return new(mutation.ChangeBetween(m.Live, m.Target))
}
