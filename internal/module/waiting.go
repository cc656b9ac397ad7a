package module

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/option"
	"github.com/hawser-k8s/hawser/internal/ready"
	"github.com/hawser-k8s/hawser/internal/reconcile"
)

// waiting is the options that say whether and how to wait.
type waiting struct {
	enabled        bool
	sleep, timeout int64
	condition      *ready.Condition
}

func (w *waiting) declare(s *option.Set) {
	s.Bool(&w.enabled, "wait", "Whether to wait until the objects are ready: rolled out for a workload, ended for a Job that is not suspended, running or succeeded for a Pod, Established for a CRD, and existing for other kinds. A failed Job or Pod, or a passed progress deadline, fails the wait at once.").Default(false)
	s.Int(&w.timeout, "wait_timeout", "How many seconds to wait for each object.").Default(120)
	s.Int(&w.sleep, "wait_sleep", "The longest pause, in seconds, between two polls. It matters only where watching is not possible.").Default(5)
	option.Dict(s, &w.condition, "wait_condition", "A status condition to wait for, in place of readiness.", func(s *option.Set, c *ready.Condition) {
		s.String(&c.Type, "type", "The condition's type. Without it, `wait_condition` is ignored.")
		s.String(&c.Status, "status", "The status that it must have.").Default("True").Choices("True", "False", "Unknown")
		s.String(&c.Reason, "reason", "The reason that it must have.")
	})
}

// settings returns nil if the task does not wait.
func (w *waiting) settings() *reconcile.Wait {
	if !w.enabled {
		return nil
	}
	wait := &reconcile.Wait{Timeout: time.Duration(w.timeout) * time.Second, Interval: time.Duration(w.sleep) * time.Second}
	if w.condition != nil && w.condition.Type != "" {
		wait.Condition = w.condition
	}
	return wait
}

// await waits for an object that was edited, and returns its last state and the seconds that it took.
func await(ctx context.Context, waiter ready.Waiter, resource cluster.Resource, o object.Object) (object.Object, int, error) {
	start := time.Now()
	last, err := waiter.Ready(ctx, resource, o)
	if failure, ok := errors.AsType[*ready.Error](err); ok && failure.TimedOut {
		err = fmt.Errorf("Timed out waiting on resource %s: %w", o.Ref(), err) // Playbooks match the phrase.
	} else if err != nil {
		err = fmt.Errorf("Failed to wait for object: %s: %w", o.Ref(), err)
	}
	return last, int(time.Since(start).Seconds()), err
}
