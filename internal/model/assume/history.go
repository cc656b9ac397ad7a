package assume

import (
	"math"
	"slices"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// PodHistory tracks how a preview's writes to a workload affect its pods. The workload's final state is not enough:
// scaling to zero and back replaces all its pods, and a StatefulSet's claims remain after it is deleted.
type PodHistory struct {
	// PodsChanged is true if the previewed writes start or stop any pod, so that the live pods are no longer the right
	// answer.
	PodsChanged bool `json:"changed,omitempty"`
	// Template is the pod template of the running pods. It is nil if the workload has started no pods.
	Template object.Object `json:"template,omitempty"`
	// SurvivingLivePods is the maximum number of live pods that keep running. For a StatefulSet they are the pods with the
	// lowest ordinals.
	SurvivingLivePods int64 `json:"survivors,omitempty"`
	// DeletedWithOrphans is the workload's last state if it was deleted with the Orphan policy, which leaves its pods
	// running.
	DeletedWithOrphans object.Object `json:"orphaning,omitempty"`
	// Claims are the PersistentVolumeClaims that the StatefulSet created during the preview, and that have not been
	// deleted since.
	Claims []PlannedClaim `json:"claims,omitempty"`
	// Time is when the pods last changed, in RFC 3339 format.
	Time string `json:"time,omitempty"`
}

// NewPodHistory returns the initial PodHistory of a workload, before the preview has written to it.
func NewPodHistory(workload object.Object) *PodHistory {
	h := &PodHistory{Template: templateOf(workload), SurvivingLivePods: math.MaxInt32,
		Time: workload.String("metadata", "creationTimestamp")}
	if workload == nil || workload.Bool("spec", "suspend") {
		h.Template, h.SurvivingLivePods = nil, 0
	}
	return h
}

// WithWrite returns the PodHistory updated for one more write. It returns h unchanged if the object is not a workload.
// For a deletion, now is nil and cascades says whether the pods are deleted too.
func (h *PodHistory) WithWrite(before, now object.Object, cascades bool, at time.Time) *PodHistory {
	if !slices.Contains(WorkloadKinds, before.GroupKind()) && !slices.Contains(WorkloadKinds, now.GroupKind()) {
		return h
	}
	if h == nil {
		h = NewPodHistory(before)
	}
	next := *h
	changed := true
	switch {
	case now == nil && !cascades:
		next.DeletedWithOrphans = before
		changed = false
	case now == nil:
		next = PodHistory{}
		if !object.DeletesPVCsWithStatefulSet(before) {
			next.Claims = h.Claims
		}
	// A new workload adopts the orphaned pods of its predecessor, except that a Job never adopts another Job's pods.
	case before == nil && (h.DeletedWithOrphans == nil || now.GroupKind() == job):
		next = PodHistory{Claims: h.Claims}
		next.update(nil, now)
	case before == nil:
		changed = next.update(h.DeletedWithOrphans, now)
	default:
		changed = next.update(before, now)
	}
	if changed {
		next.PodsChanged, next.Time = true, at.UTC().Format(time.RFC3339)
	}
	return &next
}

// update applies a creation or an update of the workload to the PodHistory, and reports whether it starts or stops any
// pod.
func (h *PodHistory) update(before, now object.Object) (changed bool) {
	h.DeletedWithOrphans = nil
	h.Claims = claimsAfter(h.Claims, before, now)
	template := templateOf(now)
	if h.Template == nil && !isPausedOrSuspended(now) || rollsOut(now) && !object.Equal(h.Template, template) {
		h.Template = template
		h.SurvivingLivePods = min(h.SurvivingLivePods, now.Int("spec", "updateStrategy", "rollingUpdate", "partition"))
		changed = true
	}
	if kind := now.GroupKind(); kind != job && kind != daemonSet && podCount(before) != podCount(now) {
		h.SurvivingLivePods = min(h.SurvivingLivePods, podCount(now))
		changed = true
	}
	return changed
}
