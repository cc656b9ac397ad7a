package module

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ready"
)

// waitOptions holds the options that control waiting, such as wait and wait_timeout.
type waitOptions struct {
	enabled        bool
	sleep, timeout int64
	condition      *ready.Condition
	waitFor        *waitFor
	field          *ready.JSONPathCondition
}

type waitFor struct {
	path  string
	value any
}

func (w *waitOptions) declare(s *option.Set) {
	s.BoolVar(&w.enabled, "wait",
		"Whether to wait until the objects are ready: rolled out for a workload, ended for a Job that is not suspended, "+
			"running or succeeded for a Pod, Established for a CRD, and existing for other kinds. "+
			"A failed Job or Pod, or a passed progress deadline, fails the wait at once.").Default(false)
	s.IntVar(&w.timeout, "wait_timeout", "How many seconds to wait for each object.").Default(120)
	w.declareSleep(s)
	option.DictVar(s, &w.condition, "wait_condition",
		"A status condition to wait for, in place of readiness.", func(s *option.Set, c *ready.Condition) {
			s.StringVar(&c.Type, "type", "The condition's type. Without it, `wait_condition` is ignored.")
			s.StringVar(&c.Status, "status", "The status that it must have.").Default("True").Choices("True", "False", "Unknown")
			s.StringVar(&c.Reason, "reason", "The reason that it must have.")
		})
}

func (w *waitOptions) declareSleep(s *option.Set) {
	s.IntVar(&w.sleep, "wait_sleep", "The longest pause, in seconds, between two polls. It matters only where watching is not possible.").
		Default(5)
}

func (w *waitOptions) declareWaitFor(s *option.Set) {
	option.DictVar(s, &w.waitFor, "wait_for",
		"A field to wait for in place of readiness, as `kubectl wait --for=jsonpath` does. It implies `wait`.",
		func(s *option.Set, f *waitFor) {
			s.StringVar(&f.path, "path", "A JSONPath, such as `.status.loadBalancer.ingress[0].ip`.").Required()
			s.RawVar(&f.value, "value", "The value that it must have. Without one, the field must exist.")
		})
	s.MutuallyExclusive("wait_condition", "wait_for")
}

// parseWaitFor parses the wait_for option, so that an invalid path fails the task before any work.
func (w *waitOptions) parseWaitFor() (err error) {
	if w.waitFor == nil {
		return nil
	}
	if w.field, err = ready.NewJSONPathCondition(w.waitFor.path, w.waitFor.value); err != nil {
		return fmt.Errorf("wait_for: %w", err)
	}
	w.enabled = true
	return nil
}

// settings returns the engine's wait options, or nil if the task does not wait.
func (w *waitOptions) settings() *wait.Options {
	if !w.enabled {
		return nil
	}
	options := &wait.Options{
		Field:    w.field,
		Timeout:  time.Duration(w.timeout) * time.Second,
		Interval: time.Duration(w.sleep) * time.Second,
	}
	if w.condition != nil && w.condition.Type != "" {
		options.Condition = w.condition
	}
	return options
}

// await waits for an edited object to become ready. It returns the object's last state and the seconds that the wait
// took.
func await(ctx context.Context, waiter wait.Waiter, resource object.Resource, o object.Object) (object.Object, int, error) {
	start := time.Now()
	last, err := waiter.UntilReady(ctx, resource, o)
	if failure, ok := errors.AsType[*wait.Error](err); ok && failure.TimedOut {
		// Playbooks match the opening words, which are those of kubernetes.core.
		err = fmt.Errorf("Timed out waiting on resource %s: %w", o.Ref(), err)
	} else if err != nil {
		err = fmt.Errorf("Failed to wait for object: %s: %w", o.Ref(), err)
	}
	return last, int(time.Since(start).Seconds()), err
}
