// Package ready says whether an object is ready, as a pure function, and waits until it is.
package ready

import (
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/object"
)

// State is how far an object has come.
type State int

// The states. Failed is final: waiting longer would not help.
const (
	Pending State = iota
	Ready
	Failed
)

// Verdict is a State and, unless that is Ready, the reason.
type Verdict struct {
	State  State
	Reason string
}

// Rule judges an object that exists.
type Rule func(object.Object) Verdict

var isReady = Verdict{State: Ready}

func pending(format string, args ...any) Verdict {
	return Verdict{Pending, fmt.Sprintf(format, args...)}
}

// Status is the default Rule: rolled out for a workload, ended for a Job, Established for a CRD,
// and existing for every other kind.
func Status(o object.Object) Verdict {
	switch o.GroupKind() {
	case "Deployment.apps":
		return observed(o, deployment)
	case "StatefulSet.apps":
		return observed(o, statefulSet)
	case "DaemonSet.apps":
		return observed(o, daemonSet)
	case "ReplicaSet.apps", "ReplicationController":
		return observed(o, replicaSet)
	case "Job.batch":
		return job(o)
	case "Pod":
		return pod(o)
	case object.CRD:
		return crd(o)
	}
	return isReady
}

// Condition is a status condition to wait for, in place of the default Rule.
type Condition struct {
	Type, Status, Reason string
}

// Met is a Rule. It distrusts a status that its controller says is about an earlier generation.
func (c Condition) Met(o object.Object) Verdict {
	if seen, ok := o.Get("status", "observedGeneration").(int64); ok && seen < o.Int("metadata", "generation") {
		return notObserved
	}
	found := condition(o, c.Type)
	switch {
	case found == nil:
		return pending("it has no condition %s", c.Type)
	case found.String("status") != c.Status || c.Reason != "" && found.String("reason") != c.Reason:
		return pending("its condition %s is %s", c.Type, sentence(found.String("status"), cause(found)))
	}
	return isReady
}

var notObserved = pending("its controller has not seen the latest change yet")

func observed(o object.Object, rule Rule) Verdict {
	if o.Int("status", "observedGeneration") < o.Int("metadata", "generation") {
		return notObserved
	}
	return rule(o)
}

func condition(o object.Object, conditionType string) object.Object {
	for _, c := range o.Objects("status", "conditions") {
		if c.String("type") == conditionType {
			return c
		}
	}
	return nil
}

func holds(o object.Object, conditionType string) bool {
	return condition(o, conditionType).String("status") == "True"
}

// cause joins the reason and message of a condition, a container state or an event.
func cause(o object.Object) string { return sentence(o.String("reason"), o.String("message")) }

func sentence(head, tail string) string {
	return strings.Trim(head+": "+strings.TrimSpace(tail), ": ")
}

func job(o object.Object) Verdict {
	for _, failure := range []string{"Failed", "FailureTarget"} {
		if holds(o, failure) {
			return Verdict{Failed, sentence("it failed", cause(condition(o, failure)))}
		}
	}
	if holds(o, "Complete") || o.Bool("spec", "suspend") {
		return isReady
	}
	return pending("it has not ended (%d pods active, %d failed)", o.Int("status", "active"), o.Int("status", "failed"))
}

func pod(o object.Object) Verdict {
	switch o.String("status", "phase") {
	case "Succeeded":
		return isReady
	case "Failed":
		return Verdict{Failed, sentence("it failed", cause(o.Map("status")))}
	}
	containers := o.Objects("status", "containerStatuses")
	for _, container := range containers {
		if !container.Bool("ready") {
			return pending("container %s is not ready", container.String("name"))
		}
	}
	if len(containers) == 0 {
		return pending("it has not started")
	}
	return isReady
}

func crd(o object.Object) Verdict {
	if names := condition(o, "NamesAccepted"); names.String("status") == "False" && !holds(o, "Established") {
		return Verdict{Failed, sentence("its names are not accepted", cause(names))}
	}
	if !holds(o, "Established") {
		return pending("it is not Established")
	}
	return isReady
}
