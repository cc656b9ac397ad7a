package schedule

import (
	"slices"
	"sync"

	"github.com/hawser-k8s/hawser/internal/process/parallel"
)

// RunSequencesConcurrently calls do for every item. It runs up to limit chains concurrently, and the items of each
// chain in order.
//
// The server may reject a write only because a concurrent write has not yet released a port, a host name or some quota.
// So when final is false, do may return true to ask for another attempt. No new chain then starts until the running
// chains have ended, and their remaining items have been done one at a time with final set to true.
func RunSequencesConcurrently[T any](chains [][]T, limit int, do func(item T, final bool) (again bool)) {
	for chains = slices.Clone(chains); len(chains) > 0; {
		started := runUntilRejected(chains, limit, do)
		for _, item := range slices.Concat(chains[:started]...) {
			do(item, true)
		}
		chains = chains[started:]
	}
}

// runUntilRejected runs chains until an item asks for another attempt. It removes the finished items from each chain, and
// returns the number of chains that it started.
func runUntilRejected[T any](chains [][]T, limit int, do func(item T, final bool) (again bool)) (started int) {
	var mu sync.Mutex
	refused := false
	alone := min(limit, len(chains)) == 1
	next := func() *[]T {
		mu.Lock()
		defer mu.Unlock()
		if refused {
			return nil
		}
		started++
		return &chains[started-1]
	}
	parallel.Each(make([]struct{}, len(chains)), limit, func(struct{}) {
		for chain := next(); chain != nil && len(*chain) > 0; *chain = (*chain)[1:] {
			if do((*chain)[0], alone) {
				mu.Lock()
				refused = true
				mu.Unlock()
				return
			}
		}
	})
	return started
}
