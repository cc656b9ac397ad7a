package bridge

import (
	"maps"
	"slices"
	"sync"

	"github.com/hawser-k8s/hawser/internal/engine/endpoint"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
	"github.com/hawser-k8s/hawser/internal/store"
)

const concurrentReads = 32

// known caches the objects that were just read or written. Helm reads each object two or three times in sequence, and a
// Mutation needs the object that Helm based its write on.
type known struct {
	mu      sync.Mutex
	answers map[object.Ref]answer
}

type answer struct {
	found object.Object
	err   error
}

func (k *known) get(ref object.Ref) (answer, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	a, isKnown := k.answers[ref]
	return a, isKnown
}

func (k *known) keep(ref object.Ref, found object.Object, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.answers == nil {
		k.answers = map[object.Ref]answer{}
	}
	k.answers[ref] = answer{found, err}
}

func (k *known) drop(which func(object.Ref, answer) bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.answers, which)
}

// Forget clears the cache of objects, which is needed after waiting. Revision records stay cached, because only this
// run writes them.
func (b *Bridge) Forget() {
	b.known.drop(func(_ object.Ref, a answer) bool { return !endpoint.IsRevision(a.found) })
}

// Read returns an object from the cache, or reads it if it is not cached. It returns nil if the object does not exist.
func (b *Bridge) Read(address store.Address) (object.Object, error) {
	if a, isKnown := b.known.get(address.Ref); isKnown {
		return a.found, a.err
	}
	found, err := b.store.Get(b.ctx, address.Resource, address.Namespace, address.Name)
	b.known.keep(address.Ref, found, err)
	return found, err
}

// ReadAhead reads objects concurrently into the cache, before Helm asks for them one by one.
func (b *Bridge) ReadAhead(addresses []store.Address) {
	addresses = slices.DeleteFunc(slices.Clone(addresses), func(address store.Address) bool {
		_, isKnown := b.known.get(address.Ref)
		return isKnown || !address.Complete()
	})
	for ref, found := range b.store.ReadInBulk(b.ctx, addresses) {
		b.known.keep(ref, found, nil)
	}
	parallel.Each(addresses, concurrentReads, func(address store.Address) { _, _ = b.Read(address) }) // Errors are cached too.
}
