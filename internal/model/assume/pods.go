package assume

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Workload has the inputs for simulating the pods and the claims of one workload, such as a Deployment, in a preview.
type Workload struct {
	Ref object.Ref
	// Object is the workload's current state in the preview, or nil if the preview has deleted it.
	Object  object.Object
	History *PodHistory
	// WrittenAt is when the preview last wrote the workload, on the same clock as DeletedAt.
	WrittenAt int64
	Seed      Seed
	// DeletedAt returns when the preview last deleted an object, or 0 if it has not.
	DeletedAt func(object.Ref) int64
	// Nodes lists the cluster's nodes. It is called only if a pod has to be placed.
	Nodes func() []object.Object
}

// OwnerOfRunningPods returns the workload object that the running pods belong to. After an orphaning deletion that is
// its last state, and after a cascading deletion it is nil.
func (w Workload) OwnerOfRunningPods() object.Object {
	if w.Object == nil {
		return w.History.DeletedWithOrphans
	}
	return w.Object
}

// OwnsPod reports whether a pod belongs to the workload.
func (w Workload) OwnsPod(pod object.Object) bool {
	ref, _ := WorkloadOf(pod)
	return ref.ID() == w.Ref.ID() && (ref.GroupKind() != job || pod.IsOwnedBy(w.OwnerOfRunningPods().UID()))
}

func (w Workload) podDeletedAt(name string) int64 {
	return w.DeletedAt(object.MustBuiltinResource("Pod").RefTo(w.Ref.Namespace, name))
}

// KeptAndNewPods returns the live pods that keep running after the previewed writes, and the simulated pods that the
// controller would add.
func (w Workload) KeptAndNewPods(live []object.Object) (kept, added []object.Object) {
	if w.OwnerOfRunningPods() == nil || w.History.Template == nil {
		return nil, nil
	}
	survivors := w.survivors(live)
	kept = slices.DeleteFunc(slices.Clone(survivors), func(pod object.Object) bool { return w.podDeletedAt(pod.Name()) > 0 })
	switch w.Ref.GroupKind() {
	case statefulSet:
		return kept, w.statefulPods(kept)
	case daemonSet:
		return kept, w.daemonPods(survivors, kept)
	case job:
		return kept, w.jobPods()
	}
	return kept, w.replicas(survivors, kept)
}

// survivors returns the live pods that no previewed rollout or scale-down has stopped. A scale-down keeps the oldest
// pods.
func (w Workload) survivors(live []object.Object) []object.Object {
	count := w.History.SurvivingLivePods
	isKept := map[string]bool{}
	for replica := range min(count, podCount(w.OwnerOfRunningPods())) {
		isKept[podName(w.OwnerOfRunningPods(), replica)] = true
	}
	pods := slices.DeleteFunc(slices.Clone(live), func(pod object.Object) bool {
		hasEnded := pod.IsTerminating() || slices.Contains([]string{"Failed", "Succeeded"}, pod.String("status", "phase"))
		return !w.OwnsPod(pod) || hasEnded && w.Ref.GroupKind() != job || w.Ref.GroupKind() == statefulSet && !isKept[pod.Name()]
	})
	slices.SortStableFunc(pods, func(a, b object.Object) int {
		return cmp.Compare(a.String("metadata", "creationTimestamp"), b.String("metadata", "creationTimestamp"))
	})
	return pods[:min(int64(len(pods)), count)]
}

// replicas returns the simulated pods that bring a Deployment, a ReplicaSet or a ReplicationController up to its
// replica count.
func (w Workload) replicas(survivors, kept []object.Object) (pods []object.Object) {
	originals := int(podCount(w.OwnerOfRunningPods())) - len(survivors)
	for i := 0; int64(len(kept)+len(pods)) < podCount(w.OwnerOfRunningPods()); i++ {
		b := w.newPodBuilder(i >= originals)
		prefix := w.Ref.Name + "-"
		if w.Ref.GroupKind() == deployment {
			prefix = b.joinReplicaSet(survivors) + "-"
		}
		if pod := b.withGeneratedName(prefix, i); w.podDeletedAt(pod.Name()) == 0 {
			pods = append(pods, b.start(pod, w.nodeFor(pod, b.replaces)))
		}
	}
	return pods
}

func (w Workload) statefulPods(kept []object.Object) (pods []object.Object) {
	set := w.OwnerOfRunningPods()
	for replica := range podCount(set) {
		name := podName(set, replica)
		if slices.ContainsFunc(kept, func(pod object.Object) bool { return pod.Name() == name }) {
			continue
		}
		b := w.newPodBuilder(w.podDeletedAt(name) > 0)
		b.labels["controller-revision-hash"] = set.Name() + "-" + b.hash()
		b.labels["statefulset.kubernetes.io/pod-name"] = name
		b.labels["apps.kubernetes.io/pod-index"] = name[len(set.Name())+1:]
		pod := b.withName(set.Name()+"-", name)
		setStatefulIdentity(pod, set)
		pods = append(pods, b.start(pod, w.nodeFor(pod, b.replaces)))
	}
	return pods
}

// setStatefulIdentity sets a StatefulSet pod's hostname and subdomain, and adds a volume for each of its claims.
func setStatefulIdentity(pod, set object.Object) {
	pod.Set(pod.Name(), "spec", "hostname")
	if service := set.String("spec", "serviceName"); service != "" {
		pod.Set(service, "spec", "subdomain")
	}
	for i, template := range set.MapsAt("spec", "volumeClaimTemplates") {
		source := map[string]any{"claimName": claimName(template, pod.Name())}
		volume := map[string]any{"name": template.Name(), "persistentVolumeClaim": source}
		pod.Set(slices.Insert(pod.List("spec", "volumes"), i, any(volume)), "spec", "volumes")
	}
}

func (w Workload) daemonPods(survivors, kept []object.Object) (pods []object.Object) {
	for _, node := range w.daemonNodes(survivors) {
		isThere := func(pod object.Object) bool { return pod.String("spec", "nodeName") == node.Name() }
		for i, isServed := 0, slices.ContainsFunc(kept, isThere); !isServed; i++ {
			b := w.newPodBuilder(i > 0 || slices.ContainsFunc(survivors, isThere))
			b.labels["controller-revision-hash"] = b.hash()
			pod := b.withGeneratedName(w.Ref.Name+"-", node.Name(), i)
			if isServed = w.podDeletedAt(pod.Name()) == 0; isServed {
				pods = append(pods, b.start(pod, node))
			}
		}
	}
	return pods
}

// jobPods returns the simulated pods of a Job that the preview created. The Job is assumed complete, so a deleted pod
// is not replaced.
func (w Workload) jobPods() (pods []object.Object) {
	if w.History.SurvivingLivePods > 0 {
		return nil
	}
	for i := range podCount(w.OwnerOfRunningPods()) {
		b := w.newPodBuilder(false)
		prefix := w.Ref.Name + "-"
		if !w.OwnerOfRunningPods().Bool("spec", "manualSelector") {
			for _, domain := range []string{"", "batch.kubernetes.io/"} {
				b.labels[domain+"job-name"], b.labels[domain+"controller-uid"] = w.Ref.Name, w.OwnerOfRunningPods().UID()
			}
		}
		if w.OwnerOfRunningPods().String("spec", "completionMode") == "Indexed" {
			b.labels["batch.kubernetes.io/job-completion-index"] = strconv.FormatInt(i, 10)
			prefix = fmt.Sprintf("%s%d-", prefix, i)
		}
		if pod := b.withGeneratedName(prefix, w.OwnerOfRunningPods().UID(), i); w.podDeletedAt(pod.Name()) == 0 {
			pods = append(pods, setSucceeded(b.start(pod, w.nodeFor(pod, false))))
		}
	}
	return pods
}
