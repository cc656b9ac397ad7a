package assume

import (
	"maps"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// podBuilder creates one simulated pod of a workload.
type podBuilder struct {
	Workload
	// replaces is true if the pod replaces one that the preview deleted.
	replaces bool

	template object.Object
	revision Seed           // the seed that all pods of one pod template share
	labels   map[string]any // the labels that the controller adds to those of the template
	owner    object.Ref
	ownerUID string
}

// newPodBuilder returns a builder for one pod. A replacement pod uses the workload's latest template, because deleting pods
// is how a workload with the OnDelete strategy gets updated.
func (w Workload) newPodBuilder(replaces bool) *podBuilder {
	b := &podBuilder{Workload: w, replaces: replaces, template: w.History.Template, labels: map[string]any{}}
	if replaces && !isPausedOrSuspended(w.OwnerOfRunningPods()) {
		b.template = templateOf(w.OwnerOfRunningPods())
	}
	b.revision = w.Seed.Derive(w.Ref.ID(), b.template)
	b.owner, b.ownerUID = w.OwnerOfRunningPods().Ref(), w.OwnerOfRunningPods().UID()
	return b
}

func (b *podBuilder) hash() string {
	const length = 10
	return b.revision.word(length)
}

// joinReplicaSet makes a Deployment's ReplicaSet the owner of the pod, and returns the ReplicaSet's name. If live pods
// remain, it uses their ReplicaSet; otherwise it invents one.
func (b *podBuilder) joinReplicaSet(survivors []object.Object) string {
	hash, uid := b.hash(), b.revision.uid()
	if len(survivors) > 0 {
		newest := survivors[len(survivors)-1]
		hash, uid = newest.Label(templateHash), controllerOf(newest).String("uid")
	}
	b.labels[templateHash] = hash
	b.owner.Kind, b.owner.Name, b.ownerUID = "ReplicaSet", b.Ref.Name+"-"+hash, uid
	return b.owner.Name
}

// withGeneratedName returns a pod whose name is prefix plus a random suffix. key distinguishes it from the other pods
// of the same template.
func (b *podBuilder) withGeneratedName(prefix string, key ...any) object.Object {
	const longestPrefix = 58
	return b.withName(prefix, prefix[:min(len(prefix), longestPrefix)]+b.revision.Derive(key...).word(suffixLength))
}

const suffixLength = 5

// SortKey returns the name by which to sort an object in a list. For a simulated pod it omits the random suffix, so
// that pod always sorts before its live siblings. Otherwise a playbook that takes the first pod could get a live pod in
// one preview and a simulated pod in the next.
func SortKey(o object.Object) string {
	if owner, isOwned := WorkloadOf(o); isOwned && owner.GroupKind() != statefulSet && IsAssumed(o) {
		return o.Name()[:max(len(o.Name())-suffixLength, 0)]
	}
	return o.Name()
}

func (b *podBuilder) withName(prefix, name string) object.Object {
	pod := newSimulated("Pod", b.Ref.Namespace, name, b.template, b.revision.Derive(name, b.podDeletedAt(name)), b.History.Time)
	pod.Set(prefix, "metadata", "generateName")
	maps.Copy(b.labels, pod.Map("metadata", "labels"))
	if len(b.labels) > 0 {
		pod.Set(b.labels, "metadata", "labels")
	}
	setDefault(pod, "default", "spec", "serviceAccountName")
	setController(pod, b.owner.APIVersion, b.owner.Kind, b.owner.Name, b.ownerUID)
	return pod
}

func (b *podBuilder) start(pod, node object.Object) object.Object {
	setRunning(pod, node, b.Seed.Derive(pod.UID()))
	return pod
}
