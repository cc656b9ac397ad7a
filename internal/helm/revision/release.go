// Package revision interprets what Helm stores for a release: its history, and each revision's objects and hooks. It
// does no I/O.
package revision

import (
	"cmp"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Release identifies a Helm release by name and namespace. The release need not exist.
type Release struct{ Name, Namespace string }

func (r Release) String() string { return "release " + r.Namespace + "/" + r.Name }

// The label and annotations that Helm adds to every object that it writes. They are not in the stored manifest.
const (
	managedByLabel      = "app.kubernetes.io/managed-by"
	nameAnnotation      = object.HelmReleaseNameAnnotation
	namespaceAnnotation = object.HelmReleaseNamespaceAnnotation
)

// WithOwnershipMetadata returns a copy of an object with the label and annotations that mark it as part of this release.
func (r Release) WithOwnershipMetadata(o object.Object) object.Object {
	o = o.Copy()
	o.Set("Helm", "metadata", "labels", managedByLabel)
	o.Set(r.Name, "metadata", "annotations", nameAnnotation)
	o.Set(r.Namespace, "metadata", "annotations", namespaceAnnotation)
	return o
}

// Owns reports whether a live object has the label and annotations of this release.
func (r Release) Owns(live object.Object) bool {
	return live.Label(managedByLabel) == "Helm" && live.Annotation(nameAnnotation) == r.Name &&
		live.Annotation(namespaceAnnotation) == r.Namespace
}

// DescribeOtherOwner describes the release that an object belongs to, or returns "" if that is this release or none.
func (r Release) DescribeOtherOwner(live object.Object) string {
	name, namespace := live.Annotation(nameAnnotation), live.Annotation(namespaceAnnotation)
	if name == "" || name == r.Name && namespace == r.Namespace {
		return ""
	}
	return "the release " + namespace + "/" + name
}

// ObjectKey identifies an object within the release. It needs no discovery, because a cluster-scoped object is keyed as
// if it were in the release's namespace.
func (r Release) ObjectKey(o object.Object) string {
	ref := o.Ref()
	ref.Name = cmp.Or(ref.Name, o.String("metadata", "generateName"))
	return r.ObjectKeyOfRef(ref)
}

// ObjectKeyOfRef is like ObjectKey, for an object reference.
func (r Release) ObjectKeyOfRef(ref object.Ref) string {
	return ref.GroupKind() + " " + cmp.Or(ref.Namespace, r.Namespace) + "/" + ref.Name
}

// SetObjectNamespace sets the namespace that an object has in the cluster: the release's by default, and none for a
// cluster-scoped kind.
func (r Release) SetObjectNamespace(o object.Object, namespaced bool) {
	if namespaced {
		o.Set(cmp.Or(o.Namespace(), r.Namespace), "metadata", "namespace")
	} else {
		o.Delete("metadata", "namespace")
	}
}
