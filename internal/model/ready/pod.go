package ready

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// LabelSelectorOf returns an object's spec.selector as a label selector string, or "" if it has none. It also accepts the
// plain map of labels that a Service or a ReplicationController has.
func LabelSelectorOf(o object.Object) string {
	written := o.Map("spec", "selector")
	if written["matchLabels"] == nil && written["matchExpressions"] == nil {
		written = map[string]any{"matchLabels": written}
	}
	var selector metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(written, &selector) != nil {
		return ""
	}
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return ""
	}
	return parsed.String()
}

// PodProblems returns a sentence for each problem that keeps a pod from running. It omits termination messages, which
// may contain the end of a container's log.
func PodProblems(p object.Object) []string {
	var troubles []string
	if scheduled := condition(p, "PodScheduled"); scheduled.String("status") == "False" {
		troubles = append(troubles, joinWithColon("it is not scheduled", ReasonAndMessage(scheduled)))
	}
	for _, c := range append(p.MapsAt("status", "initContainerStatuses"), p.MapsAt("status", "containerStatuses")...) {
		if waiting := c.Map("state", "waiting"); waiting != nil {
			troubles = append(troubles, joinWithColon("container "+c.String("name")+" is waiting", ReasonAndMessage(waiting)))
		}
		for _, state := range []string{"state", "lastState"} {
			if code := c.Int(state, "terminated", "exitCode"); code != 0 && !c.Bool("ready") {
				troubles = append(troubles, fmt.Sprintf("container %s ended with exit code %d (%s)",
					c.String("name"), code, c.String(state, "terminated", "reason")))
				break
			}
		}
	}
	return troubles
}

// PodProblemReasons returns a short reason for each problem that keeps a pod from running, such as "ImagePullBackOff".
func PodProblemReasons(p object.Object) (causes []string) {
	if scheduled := condition(p, "PodScheduled"); scheduled.String("status") == "False" {
		causes = append(causes, scheduled.String("reason"))
	}
	for _, c := range append(p.MapsAt("status", "initContainerStatuses"), p.MapsAt("status", "containerStatuses")...) {
		switch {
		case c.Int("state", "terminated", "exitCode") != 0:
			causes = append(causes, fmt.Sprintf("exit code %d", c.Int("state", "terminated", "exitCode")))
		case c.Map("state", "running") != nil && !c.Bool("ready"):
			causes = append(causes, "running but not ready")
		default:
			causes = append(causes, c.String("state", "waiting", "reason"))
		}
	}
	return slices.DeleteFunc(causes, func(cause string) bool { return cause == "" })
}
