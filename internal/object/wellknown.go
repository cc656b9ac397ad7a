package object

import "encoding/base64"

// Kinds that several packages treat specially, as [Object.GroupKind] spells them.
const (
	Secret    = "Secret"
	Namespace = "Namespace"
	CRD       = "CustomResourceDefinition.apiextensions.k8s.io"
)

// The two annotations that can hold the record of a client-side apply.
const (
	LastApplied  = "kubectl.kubernetes.io/last-applied-configuration"
	AppliedShape = "hawser.dev/applied-shape"
)

// RestartedAt is the pod template annotation that a rollout restart sets.
const RestartedAt = "kubectl.kubernetes.io/restartedAt"

// PartOfSet is the label that ties an object to its ApplySet.
const PartOfSet = "applyset.kubernetes.io/part-of"

// bookkeeping lists the metadata that only the server writes.
var bookkeeping = []string{
	"resourceVersion", "generation", "managedFields", "uid", "creationTimestamp", "selfLink",
	"deletionTimestamp", "deletionGracePeriodSeconds",
}

// DropBookkeeping removes the metadata that only the server writes.
func (o Object) DropBookkeeping() {
	metadata := o.Map("metadata")
	for _, key := range bookkeeping {
		delete(metadata, key)
	}
}

// DropRecord removes the record of a client-side apply.
func (o Object) DropRecord() {
	o.Prune("metadata", "annotations", LastApplied)
	o.Prune("metadata", "annotations", AppliedShape)
}

// FoldStringData moves a Secret's stringData into its data, as the server does on every write.
func (o Object) FoldStringData() {
	if o.GroupKind() != Secret {
		return
	}
	for key, value := range o.Map("stringData") {
		if s, ok := value.(string); ok {
			value = base64.StdEncoding.EncodeToString([]byte(s))
		} else if value == nil && o.Get("data", key) != nil {
			continue
		}
		o.Set(value, "data", key)
	}
	if value := o["stringData"]; value == nil || o.Map("stringData") != nil {
		delete(o, "stringData")
	}
}
