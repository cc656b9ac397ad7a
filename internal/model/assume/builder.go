package assume

import (
	"maps"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// builder makes one pod of a workload.
type builder struct {
	Workload
	// replaces says that the pod takes the place of a deleted pod.
	replaces bool

	template object.Object
	revision Seed           // the same for all the pods of one template
	labels   map[string]any // what the controller adds to the template's labels
	owner    object.Ref
	ownerUID string
}

// builder takes the latest template for a replacement, which is how a workload with the strategy OnDelete is updated.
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

// joinReplicaSet makes a Deployment's ReplicaSet the owner, and returns its name. Live pods that stay tell which that is.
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

// generated returns a pod with a random end to its name. key tells it from the other pods of its template.
func (b *builder) generated(prefix string, key ...any) object.Object {
	const longestPrefix = 58
	return b.named(prefix, prefix[:min(len(prefix), longestPrefix)]+b.revision.For(key...).word(suffixLength))
}

const suffixLength = 5

// SortKey is an object's name without a made-up end. An assumed pod thus comes before its live siblings in every
// preview, so that a playbook which takes the first pod is not bound to a live pod by chance.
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
