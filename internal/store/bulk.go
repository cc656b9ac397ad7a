package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
)

const (
	fewestForAList  = 16 // below this, concurrent reads cost one round trip as well
	largestPage     = 2000
	worthReading    = 4 // listed objects for each wanted one, past which single reads are cheaper
	concurrentReads = 32
)

// Address is an object with the resource that serves it.
type Address struct {
	Resource object.Resource
	object.Ref
}

// Complete reports whether there can be an object at the address.
func (a Address) Complete() bool {
	return a.Resource.Kind != "" && a.Name != "" && (!a.Resource.Namespaced || a.Namespace != "")
}

// ReadInBulk reads many objects of one kind and namespace with a list. It is only a shortcut: the
// answer has a key for each object that it could settle, with nil for one that does not exist. It
// gives up for lack of rights, or where the namespace is far larger.
func (s *Store) ReadInBulk(ctx context.Context, addresses []Address) map[object.Ref]object.Object {
	groups := map[object.Ref][]Address{}
	for _, address := range addresses {
		// Other people's CRDs are too large to read for nothing.
		if address.Complete() && address.GroupKind() != object.CRD {
			key := address.Resource.Ref(address.Namespace, "")
			groups[key] = append(groups[key], address)
		}
	}
	maps.DeleteFunc(groups, func(_ object.Ref, group []Address) bool { return len(group) < fewestForAList })
	list := func(group []Address) (map[object.Ref]object.Object, error) { return s.listFor(ctx, group), nil }
	lists, _ := parallel.Map(slices.Collect(maps.Values(groups)), concurrentReads, list)
	settled := map[object.Ref]object.Object{}
	for _, list := range lists {
		maps.Copy(settled, list)
	}
	return settled
}

func (s *Store) listFor(ctx context.Context, group []Address) map[object.Ref]object.Object {
	wanted := map[string]object.Ref{}
	settled := map[object.Ref]object.Object{}
	for _, address := range group {
		wanted[address.Name] = address.Ref
	}
	query := cluster.Query{Namespace: group[0].Namespace}
	cursor := cluster.Cursor{Limit: min(2*len(wanted), largestPage)}
	for budget := worthReading * len(wanted); ; {
		page, err := s.top.Page(ctx, group[0].Resource, query, cursor)
		if err != nil {
			return settled
		}
		for _, found := range page.Items {
			if ref, isWanted := wanted[found.Name()]; isWanted {
				s.Secrets.Learn(found)
				settled[ref] = found
				if s.Guard != nil && s.Guard.AwaitsEnd(found) { // Only a read of its own waits for that.
					delete(settled, ref)
				}
				delete(wanted, found.Name())
			}
		}
		if cursor.Token = page.Continue; cursor.Token == "" {
			break
		}
		budget -= len(page.Items)
		if len(wanted) == 0 || budget <= 0 || page.Remaining > int64(worthReading*len(wanted)) {
			return settled
		}
	}
	for _, ref := range wanted {
		settled[ref] = nil
	}
	return settled
}

// ReadAll returns the object that each reference names, or nil where there is none. If a
// reference's API version is no longer served, it reads under another.
func (s *Store) ReadAll(ctx context.Context, refs []object.Ref) ([]object.Object, error) {
	addresses := make([]Address, len(refs))
	for i, ref := range refs {
		resource, err := s.AnyVersion(ctx, ref)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", ref, err)
		}
		addresses[i] = Address{resource, resource.Ref(ref.Namespace, ref.Name)}
	}
	settled := s.ReadInBulk(ctx, addresses)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	found, _ := parallel.Map(addresses, concurrentReads, func(address Address) (object.Object, error) {
		if o, known := settled[address.Ref]; known || !address.Complete() || !address.Resource.Readable() {
			return o, nil
		}
		o, err := s.Get(ctx, address.Resource, address.Namespace, address.Name)
		if err != nil {
			cancel(fmt.Errorf("cannot read %s: %w", address.Ref, err))
		}
		return o, nil
	})
	return found, context.Cause(ctx)
}
