package object

import (
	"encoding/base64"
	"slices"
	"strings"
)

// These are the kinds that several packages treat specially, in the format of [Object.GroupKind].
const (
	Secret                = "Secret"
	Namespace             = "Namespace"
	CRD                   = "CustomResourceDefinition.apiextensions.k8s.io"
	PersistentVolumeClaim = "PersistentVolumeClaim"
	Project               = "Project.project.openshift.io"

	TokenRequest   = "TokenRequest.authentication.k8s.io"
	ProjectRequest = "ProjectRequest.project.openshift.io"
)

// These are the annotations that Helm reads or sets on the objects of a release.
const (
	HelmHookAnnotation             = "helm.sh/hook"
	HelmReleaseNameAnnotation      = "meta.helm.sh/release-name"
	HelmReleaseNamespaceAnnotation = "meta.helm.sh/release-namespace"
	HelmResourcePolicyAnnotation   = "helm.sh/resource-policy"
)

// HelmFieldManager is the field manager name that the helm command uses. Hawser writes releases under the same name,
// because server-side applies by the two tools would otherwise conflict.
const HelmFieldManager = "helm"

// HasHookSucceededPolicy reports whether the object is a hook that Helm deletes when it has succeeded.
func (o Object) HasHookSucceededPolicy() bool {
	return strings.Contains(o.Annotation("helm.sh/hook-delete-policy"), "hook-succeeded")
}

// IsKeepPolicy reports whether a value of the helm.sh/resource-policy annotation tells Helm not to delete the object.
func IsKeepPolicy(policy string) bool { return strings.EqualFold(strings.TrimSpace(policy), "keep") }

// These two annotations record what a client-side apply last wrote. LastAppliedAnnotation is kubectl's standard annotation.
// CompactLastAppliedAnnotation is Hawser's compact substitute, for a manifest that exceeds the size limit of annotations.
const (
	LastAppliedAnnotation        = "kubectl.kubernetes.io/last-applied-configuration"
	CompactLastAppliedAnnotation = "hawser.dev/applied-shape"
)

// RestartedAtAnnotation is the pod template annotation that a rollout restart sets.
const RestartedAtAnnotation = "kubectl.kubernetes.io/restartedAt"

// HistorySecretType is the type of the Secrets in which Hawser stores a history of runs.
const HistorySecretType = "hawser.dev/history"

// SetLastRunAnnotation is on the ConfigMap that records a set. It has a random value, so that every write changes the
// ConfigMap's resourceVersion and a concurrent run notices. Nothing reads the value.
const SetLastRunAnnotation = "hawser.dev/run"

// ApplySetPartOfLabel is the label that ties an object to its ApplySet.
const ApplySetPartOfLabel = "applyset.kubernetes.io/part-of"

// serverMetadata lists the metadata fields that only the API server sets.
var serverMetadata = []string{
	"resourceVersion", "generation", "managedFields", "uid", "creationTimestamp", "selfLink",
	"deletionTimestamp", "deletionGracePeriodSeconds",
}

// DropServerMetadata removes the metadata fields that only the API server sets, such as resourceVersion, uid and
// managedFields.
func (o Object) DropServerMetadata() {
	metadata := o.Map("metadata")
	for _, key := range serverMetadata {
		delete(metadata, key)
	}
}

// DropLastApplied removes the annotations in which a client-side apply records the last applied manifest.
func (o Object) DropLastApplied() {
	o.DeleteWithEmptyParents("metadata", "annotations", LastAppliedAnnotation)
	o.DeleteWithEmptyParents("metadata", "annotations", CompactLastAppliedAnnotation)
}

// MergeStringDataIntoData moves a Secret's stringData into its data, as the server does on every write.
func (o Object) MergeStringDataIntoData() {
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

// IsOwnedBy reports whether one of the object's ownerReferences has the given UID.
func (o Object) IsOwnedBy(uid string) bool {
	return uid != "" && slices.ContainsFunc(o.MapsAt("metadata", "ownerReferences"), func(owner Object) bool {
		return owner["uid"] == uid
	})
}

// IsNamespaceOrCRDOf reports whether o is the namespace that contains ref, or the CRD that defines ref's kind. Deleting
// o then deletes ref too.
func (o Object) IsNamespaceOrCRDOf(ref Ref) bool {
	switch o.GroupKind() {
	case CRD:
		return ref.GroupKind() == GroupKindOfCRD(o)
	case Namespace, Project:
		return ref.Namespace == o.Name()
	}
	return false
}

// MetadataOnly converts an object to the PartialObjectMetadata that the server returns to a client which asks only for
// metadata.
func (o Object) MetadataOnly() Object {
	return Object{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": o["metadata"]}
}

// IsDataBearingKind reports whether deleting an object of this kind can destroy data that applying its manifest again
// would not restore. Those kinds are PersistentVolumeClaims, PersistentVolumes, namespaces, OpenShift projects and
// CRDs.
func IsDataBearingKind(ref Ref) bool {
	return slices.Contains([]string{PersistentVolumeClaim, "PersistentVolume", Namespace, CRD, Project}, ref.GroupKind())
}

// DeletesPVCsWithStatefulSet reports whether an object is a StatefulSet whose retention policy deletes its
// PersistentVolumeClaims when the StatefulSet is deleted.
func DeletesPVCsWithStatefulSet(o Object) bool {
	policy := o.String("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	return o.GroupKind() == "StatefulSet.apps" && policy == "Delete" && len(o.List("spec", "volumeClaimTemplates")) > 0
}

// IsAdmissionConfigOrAPIService reports whether an object changes how the API server handles later requests, as a webhook
// configuration, an admission policy or an APIService does.
func IsAdmissionConfigOrAPIService(ref Ref) bool {
	return ref.Group() == "admissionregistration.k8s.io" || ref.Group() == "apiregistration.k8s.io"
}
