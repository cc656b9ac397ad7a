package assume

import (
	"math"
	"slices"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// History is what the previewed writes to a workload have done to its pods. The last state alone cannot say that: a
// workload that is scaled to zero and back has new pods, and a StatefulSet's claims outlast it.
type History struct {
	// Changed says that the workload's pods are no longer the live ones.
	Changed bool `json:"changed,omitempty"`
	// Template is the one that the pods were started from. It is nil if none have been started.
	Template object.Object `json:"template,omitempty"`
	// Survivors is the most live pods that are left. Those of a StatefulSet are the first by ordinal.
	Survivors int64 `json:"survivors,omitempty"`
	// Orphaning is the workload as it was before a deletion that left its pods running.
	Orphaning object.Object `json:"orphaning,omitempty"`
	// Claims are those that a StatefulSet has asked for, and that have not been deleted with it or with a replica.
	Claims []Claim `json:"claims,omitempty"`
	// Time is that of the latest change to the pods.
	Time string `json:"time,omitempty"`
}

// Live returns the History of a workload that the preview has not written.
func Live(workload object.Object) *History {
	h := &History{Template: templateOf(workload), Survivors: math.MaxInt32, Time: workload.String("metadata", "creationTimestamp")}
	if workload == nil || workload.Bool("spec", "suspend") {
		h.Template, h.Survivors = nil, 0
	}
	return h
}

// After returns the History after one more write. It is nil for an object that is no workload. For a deletion,
// now is nil and cascades says whether the dependants go too.
func (h *History) After(before, now object.Object, cascades bool, at time.Time) *History {
	if !slices.Contains(WorkloadKinds, before.GroupKind()) && !slices.Contains(WorkloadKinds, now.GroupKind()) {
		return h
	}
	if h == nil {
		h = Live(before)
	}
	next := *h
	changed := true
	switch {
	case now == nil && !cascades:
		next.Orphaning = before
		changed = false
	case now == nil:
		next = History{}
		if !object.DeletesClaims(before) {
			next.Claims = h.Claims
		}
	case before == nil && (h.Orphaning == nil || now.GroupKind() == job): // A Job adopts no pods of an earlier Job.
		next = History{Claims: h.Claims}
		next.update(nil, now)
	case before == nil:
		changed = next.update(h.Orphaning, now)
	default:
		changed = next.update(before, now)
	}
	if changed {
		next.Changed, next.Time = true, at.UTC().Format(time.RFC3339)
	}
	return &next
}

// update reports whether a creation or an update starts or ends any pod.
func (h *History) update(before, now object.Object) (changed bool) {
	h.Orphaning = nil
	h.Claims = claimsAfter(h.Claims, before, now)
	template := templateOf(now)
	if h.Template == nil && !isHeld(now) || rollsOut(now) && !object.Equal(h.Template, template) {
		h.Template = template
		h.Survivors = min(h.Survivors, now.Int("spec", "updateStrategy", "rollingUpdate", "partition"))
		changed = true
	}
	if kind := now.GroupKind(); kind != job && kind != daemonSet && podCount(before) != podCount(now) {
		h.Survivors = min(h.Survivors, podCount(now))
		changed = true
	}
	return changed
}
