package wait

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ready"
	"github.com/hawser-k8s/hawser/internal/store"
)

// WhyNotReady collects reasons why an object is not ready, from its pods and events. Anything that the user may not read is
// left out.
func WhyNotReady(ctx context.Context, s *store.Store, o object.Object) []string {
	const patience, mostPods = 5 * time.Second, 3
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var reasons []string
	if o.GroupKind() == "Pod" {
		reasons = ready.PodProblems(o)
	}
	reasons = append(reasons, latestWarning(ctx, s, o)...)
	pods, _ := PodsOf(ctx, s, o)
	pods = slices.DeleteFunc(pods, func(p object.Object) bool { return p.IsTerminating() || ready.DefaultCheck(p).State == ready.Ready })
	for _, p := range pods[:min(len(pods), mostPods)] {
		troubles := append(ready.PodProblems(p), latestWarning(ctx, s, p)...)
		if len(troubles) == 0 {
			troubles = []string{ready.DefaultCheck(p).Reason}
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

// PodsOf returns the pods that a workload or Job selects.
func PodsOf(ctx context.Context, s *store.Store, o object.Object) ([]object.Object, error) {
	selector := ready.LabelSelectorOf(o)
	if o.Map("spec", "template") == nil || selector == "" {
		return nil, nil
	}
	return s.Find(ctx, object.MustBuiltinResource("Pod"), cluster.Query{Namespace: o.Namespace(), LabelSelector: selector})
}

func latestWarning(ctx context.Context, s *store.Store, o object.Object) []string {
	if event := latestEvent(ctx, s, o, "type=Warning"); event != nil {
		return []string{"latest warning: " + ready.ReasonAndMessage(event)}
	}
	return nil
}

func latestEvent(ctx context.Context, s *store.Store, o object.Object, selector string) object.Object {
	query := cluster.Query{Namespace: cmp.Or(o.Namespace(), "default"), FieldSelector: "involvedObject.uid=" + o.UID() + "," + selector}
	events, _ := s.Find(ctx, object.MustBuiltinResource("Event"), query)
	if len(events) == 0 {
		return nil
	}
	when := func(event object.Object) string {
		return cmp.Or(event.String("lastTimestamp"), event.String("eventTime"))
	}
	return slices.MaxFunc(events, func(a, b object.Object) int { return cmp.Compare(when(a), when(b)) })
}
