package reconcile

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/schema"
)

const (
	fewestForAList = 16 // below this, concurrent reads cost one round trip as well
	largestPage    = 2000
	worthReading   = 4 // listed objects for each wanted one, past which single reads are cheaper
)

// readInBulk reads many objects of one kind and namespace with a list. It is only a shortcut: what
// it cannot settle, for lack of rights or because the namespace is far larger, is read one by one.
func (r *run) readInBulk(ctx context.Context, chains [][]*item) {
	if len(chains) < fewestForAList {
		return
	}
	groups := map[object.Ref]map[string]*item{}
	for _, chain := range chains {
		it := chain[0]
		// Other people's CRDs are too large to read for nothing.
		if it.known || it.unserved || it.previous != nil || it.Ref.Name == "" || it.Ref.GroupKind() == object.CRD || it.resource.Namespaced && it.Ref.Namespace == "" {
			continue
		}
		key := it.resource.Ref(it.Ref.Namespace, "")
		if groups[key] == nil {
			groups[key] = map[string]*item{}
		}
		groups[key][it.Ref.Name] = it
	}
	var large []map[string]*item
	for _, group := range groups {
		if len(group) >= fewestForAList {
			large = append(large, group)
		}
	}
	each(large, r.Concurrency, func(group map[string]*item) { r.list(ctx, group) })
}

func (r *run) list(ctx context.Context, wanted map[string]*item) {
	var sample *item
	for _, sample = range wanted {
		break
	}
	limit, budget := min(2*len(wanted), largestPage), worthReading*len(wanted)
	for token := ""; ; {
		page, err := r.client.ListPage(ctx, sample.resource, cluster.Query{Namespace: sample.Ref.Namespace}, limit, token)
		if err != nil {
			return
		}
		for _, live := range page.Items {
			if it := wanted[live.Name()]; it != nil {
				it.known, it.stored = true, live
				delete(wanted, live.Name())
			}
		}
		if token = page.Continue; token == "" {
			break
		}
		if budget -= len(page.Items); len(wanted) == 0 || budget <= 0 || page.Remaining > int64(worthReading*len(wanted)) {
			return
		}
	}
	for _, it := range wanted {
		it.known = true // not to exist
	}
}

// read returns the state that an item builds on. For a second document about one object that is
// the outcome of the first: a read could be stale, and in a dry run it would be.
func (r *run) read(ctx context.Context, it *item, fresh bool) (object.Object, error) {
	if previous := it.previous; previous != nil && previous.Err == nil && previous.Method != "delete" && (!fresh || r.DryRun) {
		if it.stored = previous.Object; r.DryRun {
			it.stored = previous.stored
		}
		if !fresh {
			return previous.Object, nil
		}
	}
	if it.unserved || it.Ref.Name == "" || !it.resource.Readable() {
		return nil, nil
	}
	if !it.known || fresh {
		var err error
		if it.stored, err = r.client.Get(ctx, it.resource, it.Ref.Namespace, it.Ref.Name); err != nil {
			return nil, err
		}
	}
	if it.previous == nil && it.attempt == nil && (r.DryRun || r.Expect != nil) {
		it.Fingerprint = Fingerprint(it.stored)
		if err := r.expected(it); err != nil {
			return nil, err
		}
	}
	return it.stored, nil
}

// withoutEmptyFields drops the nulls that the server prints for a built-in kind's empty fields.
func withoutEmptyFields(live object.Object) object.Object {
	if _, builtin := schema.For(live.APIVersion(), live.Kind()); (builtin || live.GroupKind() == object.CRD) && object.HasNull(live) {
		live = live.Copy()
		if builtin {
			object.DropNulls(live)
		} else {
			object.DropNulls(live["status"])
		}
	}
	return live
}

// Fingerprint identifies a state of an object, status and bookkeeping aside. That of nil is "".
func Fingerprint(live object.Object) string {
	if live == nil {
		return ""
	}
	state := live.Copy()
	state.DropBookkeeping()
	delete(state, "status")
	sum := sha256.Sum256(object.Canonical([]any{live.UID(), live.Terminating(), state}))
	return hex.EncodeToString(sum[:])
}

func (r *run) expected(it *item) error {
	if r.Expect == nil {
		return nil
	}
	fingerprint, planned := r.Expect[it.Ref.ID()]
	// A namespace comes with objects of its own, such as its default service account.
	_, inNewNamespace := r.changed.Load(namespaceID(it.Ref.Namespace))
	if planned && (fingerprint == it.Fingerprint || fingerprint == "" && inNewNamespace) {
		return nil
	}
	return errors.New("it has changed since the plan was made; make a new plan")
}

func namespaceID(name string) string {
	return object.Ref{APIVersion: "v1", Kind: object.Namespace, Name: name}.ID()
}
