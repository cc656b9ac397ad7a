// Package parallel processes the elements of a slice on a limited number of goroutines.
package parallel

import (
	"cmp"
	"sync"
	"sync/atomic"
)

// Each calls do for every element, on at most limit goroutines, and starts them in order.
func Each[T any](elements []T, limit int, do func(T)) {
	indexes(len(elements), limit, func(i int) { do(elements[i]) })
}

// Map is like Each, but returns the results in the order of the elements. It processes all elements, and returns the
// error of the first that failed.
func Map[In, Out any](elements []In, limit int, do func(In) (Out, error)) ([]Out, error) {
	results, failures := make([]Out, len(elements)), make([]error, len(elements))
	indexes(len(elements), limit, func(i int) { results[i], failures[i] = do(elements[i]) })
	return results, cmp.Or(failures...)
}

func indexes(count, limit int, do func(int)) {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(limit, count) {
		workers.Go(func() {
			for i := int(taken.Add(1)) - 1; i < count; i = int(taken.Add(1)) - 1 {
				do(i)
			}
		})
	}
	workers.Wait()
}
