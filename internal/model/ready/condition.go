package ready

import (
	"fmt"
	"strconv"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
)

// Condition is a status condition that a task waits for, as given by the wait_condition option.
type Condition struct {
	Type, Status, Reason string
}

// ReadinessCheck returns the readiness check for the condition. The check stays pending while the status has an older
// observedGeneration than the object. written is the generation after the task's own write, or 0.
func (c Condition) ReadinessCheck(written int64) CheckFunc {
	return func(o object.Object) CheckResult {
		current := awaitedGeneration(o, written)
		found := condition(o, c.Type)
		for _, part := range []object.Object{o.Map("status"), found} {
			if isStale(part, current) {
				return GenerationNotObserved
			}
		}
		switch {
		case found == nil:
			return Pendingf("it has no condition %s", c.Type)
		case found.String("status") != c.Status || c.Reason != "" && found.String("reason") != c.Reason:
			return Pendingf("its condition %s is %s", c.Type, joinWithColon(found.String("status"), ReasonAndMessage(found)))
		}
		return ReadyResult
	}
}

func awaitedGeneration(o object.Object, written int64) int64 {
	// Without a status subresource, each status update increments the generation, so observedGeneration never reaches
	// it.
	if ownership.LacksStatusSubresource(o) {
		return written
	}
	return o.Int("metadata", "generation")
}

// isStale reports whether the observedGeneration of a status or a condition is older than a generation. It also accepts
// a string, because Argo Rollouts writes the number that way.
func isStale(part object.Object, generation int64) bool {
	seen, err := strconv.ParseInt(fmt.Sprint(part["observedGeneration"]), 10, 64)
	return err == nil && seen < generation
}
