package wait

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ready"
)

// A wait says nothing for its first moments, and then looks at intervals.
const firstWord, wordInterval = 2 * time.Second, 4 * time.Second

type progressKey struct{}

// WithProgress makes every wait under a context say what it waits for, and again when that changes.
// say is called from several goroutines.
func WithProgress(ctx context.Context, say func(line string)) context.Context {
	return context.WithValue(ctx, progressKey{}, say)
}

// narrate says what describe returns, until the function that it returns is called.
func narrate(ctx context.Context, describe func(context.Context) string) (stop func()) {
	say, wanted := ctx.Value(progressKey{}).(func(string))
	if !wanted {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var narrator sync.WaitGroup
	narrator.Go(func() {
		for said, pause := "", firstWord; cluster.Sleep(ctx, pause); pause = wordInterval {
			if line := describe(ctx); line != said && ctx.Err() == nil {
				say(line)
				said = line
			}
		}
	})
	return func() {
		cancel()
		narrator.Wait()
	}
}

// state is what a wait last saw.
type state struct {
	object object.Object
	reason string
}

func (w Waiter) describe(ctx context.Context, ref object.Ref, latest state) string {
	ctx, cancel := context.WithTimeout(ctx, wordInterval)
	defer cancel()
	pods, _ := PodsOf(ctx, w.Store, latest.object) // The reason stands without them.
	if latest.object.GroupKind() == "Pod" {
		pods = []object.Object{latest.object}
	}
	var causes []string
	for _, pod := range pods {
		causes = append(causes, ready.PodCauses(pod)...)
	}
	slices.Sort(causes)
	return ref.String() + ": " + strings.Join(append([]string{latest.reason}, slices.Compact(causes)...), "; ")
}
