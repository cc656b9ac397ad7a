package ready

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
)

// Explain says what an object's pods and events know about why it is not ready. It does its best:
// what the user may not read is left out.
func Explain(ctx context.Context, client *cluster.Client, o object.Object) []string {
	const patience, mostPods = 5 * time.Second, 3
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var reasons []string
	if o.GroupKind() == "Pod" {
		reasons = podTroubles(o)
	}
	reasons = append(reasons, latestWarning(ctx, client, o)...)
	pods := slices.DeleteFunc(PodsOf(ctx, client, o), func(p object.Object) bool { return p.Terminating() || pod(p).State == Ready })
	for _, p := range pods[:min(len(pods), mostPods)] {
		troubles := append(podTroubles(p), latestWarning(ctx, client, p)...)
		if len(troubles) == 0 {
			troubles = []string{pod(p).Reason}
		}
		for _, trouble := range troubles {
			reasons = append(reasons, fmt.Sprintf("pod %s: %s", p.Name(), trouble))
		}
	}
	if len(pods) > mostPods {
		reasons = append(reasons, fmt.Sprintf("%d more pods are not ready", len(pods)-mostPods))
	}
	return reasons
}

// PodsOf returns the pods that a workload or Job selects, or nil if they cannot be listed.
func PodsOf(ctx context.Context, client *cluster.Client, o object.Object) []object.Object {
	selector := Selector(o)
	if o.Map("spec", "template") == nil || selector == "" {
		return nil
	}
	pods, _ := client.Find(ctx, cluster.MustBuiltin("Pod"), cluster.Query{Namespace: o.Namespace(), LabelSelector: selector})
	return pods
}

// Selector returns an object's spec.selector as text, or "" if it has none. That of a Service or a
// ReplicationController is a plain mapping of labels.
func Selector(o object.Object) string {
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

// podTroubles leaves out termination messages, which may be the tail of a log.
func podTroubles(p object.Object) []string {
	var troubles []string
	if scheduled := condition(p, "PodScheduled"); scheduled.String("status") == "False" {
		troubles = append(troubles, sentence("it is not scheduled", cause(scheduled)))
	}
	for _, c := range append(p.Objects("status", "initContainerStatuses"), p.Objects("status", "containerStatuses")...) {
		if waiting := c.Map("state", "waiting"); waiting != nil {
			troubles = append(troubles, sentence("container "+c.String("name")+" is waiting", cause(waiting)))
		}
		for _, state := range []string{"state", "lastState"} {
			if code := c.Int(state, "terminated", "exitCode"); code != 0 && !c.Bool("ready") {
				troubles = append(troubles, fmt.Sprintf("container %s ended with exit code %d (%s)", c.String("name"), code, c.String(state, "terminated", "reason")))
				break
			}
		}
	}
	return troubles
}

func latestWarning(ctx context.Context, client *cluster.Client, o object.Object) []string {
	if event := latestEvent(ctx, client, o, "type=Warning"); event != nil {
		return []string{sentence("latest warning", cause(event))}
	}
	return nil
}

func latestEvent(ctx context.Context, client *cluster.Client, o object.Object, selector string) object.Object {
	query := cluster.Query{Namespace: cmp.Or(o.Namespace(), "default"), FieldSelector: "involvedObject.uid=" + o.UID() + "," + selector}
	events, _ := client.Find(ctx, cluster.MustBuiltin("Event"), query)
	if len(events) == 0 {
		return nil
	}
	when := func(event object.Object) string {
		return cmp.Or(event.String("lastTimestamp"), event.String("eventTime"))
	}
	return slices.MaxFunc(events, func(a, b object.Object) int { return cmp.Compare(when(a), when(b)) })
}
