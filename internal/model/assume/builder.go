package assume

import (
	"maps"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// builder creates one simulated pod of a workload.
type builder struct {
	Workload
	// replaces is true if the pod replaces one that the preview deleted.
	replaces bool

	template object.Object
	revision Seed           // the seed that all pods of one pod template share
	labels   map[string]any // the labels that the controller adds to those of the template
	owner    object.Ref
	ownerUID string
}

// builder returns a builder for one pod. A replacement pod uses the workload's latest template, because deleting pods
// is how a workload with the OnDelete strategy gets updated.
func (w Workload) builder(replaces bool) *builder {
	b := &builder{Workload: w, replaces: replaces, template: w.History.Template, labels: map[string]any{}}
	if replaces && !isHeld(w.Running()) {
		b.template = templateOf(w.Running())
	}
	b.revision = w.Seed.For(w.Ref.ID(), b.template)
	b.owner, b.ownerUID = w.Running().Ref(), w.Running().UID()
	return b
}

func (b *builder) hash() string {
	const length = 10
	return b.revision.word(length)
}

// joinReplicaSet makes a Deployment's ReplicaSet the owner of the pod, and returns the ReplicaSet's name. If live pods
// remain, it uses their ReplicaSet; otherwise it invents one.
func (b *builder) joinReplicaSet(survivors []object.Object) string {
	hash, uid := b.hash(), b.revision.uid()
	if len(survivors) > 0 {
		newest := survivors[len(survivors)-1]
		hash, uid = newest.Label(templateHash), controllerOf(newest).String("uid")
	}
	b.labels[templateHash] = hash
	b.owner.Kind, b.owner.Name, b.ownerUID = "ReplicaSet", b.Ref.Name+"-"+hash, uid
	return b.owner.Name
}

// generated returns a pod whose name is prefix plus a random suffix. key distinguishes it from the other pods of the
// same template.
func (b *builder) generated(prefix string, key ...any) object.Object {
	const longestPrefix = 58
	return b.named(prefix, prefix[:min(len(prefix), longestPrefix)]+b.revision.For(key...).word(suffixLength))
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

func (b *builder) named(prefix, name string) object.Object {
	pod := made("Pod", b.Ref.Namespace, name, b.template, b.revision.For(name, b.podDeletedAt(name)), b.History.Time)
	pod.Set(prefix, "metadata", "generateName")
	maps.Copy(b.labels, pod.Map("metadata", "labels"))
	if len(b.labels) > 0 {
		pod.Set(b.labels, "metadata", "labels")
	}
	setDefault(pod, "default", "spec", "serviceAccountName")
	setController(pod, b.owner.APIVersion, b.owner.Kind, b.owner.Name, b.ownerUID)
	return pod
}

func (b *builder) start(pod, node object.Object) object.Object {
	run(pod, node, b.Seed.For(pod.UID()))
	return pod
}
