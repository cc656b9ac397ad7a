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

// Progress is first printed after a short delay, so that quick waits print nothing, and is then checked at intervals.
const firstProgressDelay, progressInterval = 2 * time.Second, 4 * time.Second

type progressKey struct{}

// WithProgressReporter returns a context under which every wait reports what it is waiting for, and reports again when that
// changes. say is called from several goroutines.
func WithProgressReporter(ctx context.Context, say func(line string)) context.Context {
	return context.WithValue(ctx, progressKey{}, say)
}

// ReportWaiting reports once what the caller is about to wait for, if the context has a progress reporter.
func ReportWaiting(ctx context.Context, line string) {
	if say, wanted := ctx.Value(progressKey{}).(func(string)); wanted {
		say(line)
	}
}

// reportProgress reports the result of describe whenever it changes, until stop is called.
func reportProgress(ctx context.Context, describe func(context.Context) string) (stop func()) {
	say, wanted := ctx.Value(progressKey{}).(func(string))
	if !wanted {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var narrator sync.WaitGroup
	narrator.Go(func() {
		for said, pause := "", firstProgressDelay; cluster.Sleep(ctx, pause); pause = progressInterval {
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

// observation is the object that a wait last saw, and the reason why it was not ready.
type observation struct {
	object object.Object
	reason string
}

func (w Waiter) describe(ctx context.Context, ref object.Ref, latest observation) string {
	ctx, cancel := context.WithTimeout(ctx, progressInterval)
	defer cancel()
	pods, _ := PodsOf(ctx, w.Store, latest.object) // If the pods cannot be listed, the reason is reported without them.
	if latest.object.GroupKind() == "Pod" {
		pods = []object.Object{latest.object}
	}
	var causes []string
	for _, pod := range pods {
		causes = append(causes, ready.PodProblemReasons(pod)...)
	}
	slices.Sort(causes)
	return ref.String() + ": " + strings.Join(append([]string{latest.reason}, slices.Compact(causes)...), "; ")
}
