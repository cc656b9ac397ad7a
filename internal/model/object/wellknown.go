package object

import (
	"encoding/base64"
	"slices"
	"strings"
)

// Kinds that several packages treat specially, as [Object.GroupKind] spells them.
const (
	Secret    = "Secret"
	Namespace = "Namespace"
	CRD       = "CustomResourceDefinition.apiextensions.k8s.io"
	Claim     = "PersistentVolumeClaim"
	Project   = "Project.project.openshift.io"

	TokenRequest   = "TokenRequest.authentication.k8s.io"
	ProjectRequest = "ProjectRequest.project.openshift.io"
)

// What Helm puts on the objects of a release.
const (
	HelmHook      = "helm.sh/hook"
	HelmRelease   = "meta.helm.sh/release-name"
	HelmNamespace = "meta.helm.sh/release-namespace"
	HelmPolicy    = "helm.sh/resource-policy"
)

// HelmManager is the helm command's field manager. Under any other name, Hawser's writes would conflict with that command's.
const HelmManager = "helm"

// HasHookSucceededPolicy reports whether the object is a hook that Helm deletes when it has succeeded.
func (o Object) HasHookSucceededPolicy() bool {
	return strings.Contains(o.Annotation("helm.sh/hook-delete-policy"), "hook-succeeded")
}

// IsKeepPolicy reports whether a value of the HelmPolicy annotation forbids a deletion.
func IsKeepPolicy(policy string) bool { return strings.EqualFold(strings.TrimSpace(policy), "keep") }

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

// OwnedBy reports whether the garbage collector ties an object to the one with a UID.
func (o Object) OwnedBy(uid string) bool {
	return uid != "" && slices.ContainsFunc(o.Objects("metadata", "ownerReferences"), func(owner Object) bool {
		return owner["uid"] == uid
	})
}

// Holds reports whether an object is a namespace or CRD whose deletion would delete another.
func (o Object) Holds(ref Ref) bool {
	switch o.GroupKind() {
	case CRD:
		return ref.GroupKind() == DefinedKind(o)
	case Namespace, Project:
		return ref.Namespace == o.Name()
	}
	return false
}

// MetadataOnly returns an object as the server does for a request of its metadata alone.
func (o Object) MetadataOnly() Object {
	return Object{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": o["metadata"]}
}

// HoldsData is true of the kinds whose deletion destroys more than can be created again.
func HoldsData(ref Ref) bool {
	return slices.Contains([]string{Claim, "PersistentVolume", Namespace, CRD, Project}, ref.GroupKind())
}

// DeletesClaims reports whether an object is a StatefulSet whose deletion deletes its claims.
func DeletesClaims(o Object) bool {
	policy := o.String("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	return o.GroupKind() == "StatefulSet.apps" && policy == "Delete" && len(o.List("spec", "volumeClaimTemplates")) > 0
}

// Intercepts is true of the kinds that put a webhook, a policy or another server in the way of requests.
func Intercepts(ref Ref) bool {
	return ref.Group() == "admissionregistration.k8s.io" || ref.Group() == "apiregistration.k8s.io"
}
