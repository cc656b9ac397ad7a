package bridge

import (
	"maps"
	"slices"
	"sync"

	"github.com/hawser-k8s/hawser/internal/model/helmrecord"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
	"github.com/hawser-k8s/hawser/internal/store"
)

const concurrentReads = 32

// objectCache caches the objects that were just read or written. Helm reads each object two or three times in sequence,
// and a Mutation needs the object that Helm based its write on.
type objectCache struct {
	mu      sync.Mutex
	answers map[object.Ref]cachedRead
}

type cachedRead struct {
	found object.Object
	err   error
}

func (k *objectCache) get(ref object.Ref) (cachedRead, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	a, isKnown := k.answers[ref]
	return a, isKnown
}

func (k *objectCache) put(ref object.Ref, found object.Object, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.answers == nil {
		k.answers = map[object.Ref]cachedRead{}
	}
	k.answers[ref] = cachedRead{found, err}
}

func (k *objectCache) drop(which func(object.Ref, cachedRead) bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.answers, which)
}

// ClearCache clears the cache of objects, which is needed after waiting. Revision records stay cached, because only this
// run writes them.
func (b *Bridge) ClearCache() {
	b.cache.drop(func(_ object.Ref, a cachedRead) bool { return !helmrecord.Is(a.found) })
}

// Read returns an object from the cache, or reads it if it is not cached. It returns nil if the object does not exist.
func (b *Bridge) Read(target store.ResourceAndRef) (object.Object, error) {
	if a, isKnown := b.cache.get(target.Ref); isKnown {
		return a.found, a.err
	}
	found, err := b.store.Get(b.ctx, target.Resource, target.Namespace, target.Name)
	b.recordError(err)
	b.cache.put(target.Ref, found, err)
	return found, err
}

// Prefetch reads objects concurrently into the cache, before Helm asks for them one by one.
func (b *Bridge) Prefetch(targets []store.ResourceAndRef) {
	targets = slices.DeleteFunc(slices.Clone(targets), func(target store.ResourceAndRef) bool {
		_, isKnown := b.cache.get(target.Ref)
		return isKnown || !target.IsComplete()
	})
	for ref, found := range b.store.ReadInBulk(b.ctx, targets) {
		b.cache.put(ref, found, nil)
	}
	parallel.Each(targets, concurrentReads, func(target store.ResourceAndRef) { _, _ = b.Read(target) }) // Errors are cached too.
}
