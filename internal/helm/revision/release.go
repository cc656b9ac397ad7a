// Package revision reads what Helm stores of a release: its history, and the objects and hooks of each revision. It does no I/O.
package revision

import (
	"cmp"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Release names a release, whether or not it exists.
type Release struct{ Name, Namespace string }

func (r Release) String() string { return "release " + r.Namespace + "/" + r.Name }

// What Helm adds to every object that it writes, and leaves out of the stored manifest.
const (
	managedByLabel      = "app.kubernetes.io/managed-by"
	nameAnnotation      = object.HelmRelease
	namespaceAnnotation = object.HelmNamespace
)

// Claimed returns a copy of an object with the marks of this release.
func (r Release) Claimed(o object.Object) object.Object {
	o = o.Copy()
	o.Set("Helm", "metadata", "labels", managedByLabel)
	o.Set(r.Name, "metadata", "annotations", nameAnnotation)
	o.Set(r.Namespace, "metadata", "annotations", namespaceAnnotation)
	return o
}

// Owns reports whether a live object has the marks of this release.
func (r Release) Owns(live object.Object) bool {
	return live.Label(managedByLabel) == "Helm" && live.Annotation(nameAnnotation) == r.Name &&
		live.Annotation(namespaceAnnotation) == r.Namespace
}

// OtherOwner names the release that an object belongs to, unless that is this one or none.
func (r Release) OtherOwner(live object.Object) string {
	name, namespace := live.Annotation(nameAnnotation), live.Annotation(namespaceAnnotation)
	if name == "" || name == r.Name && namespace == r.Namespace {
		return ""
	}
	return "the release " + namespace + "/" + name
}

// Key identifies an object among those of the release, without asking the server for its scope.
func (r Release) Key(o object.Object) string {
	ref := o.Ref()
	ref.Name = cmp.Or(ref.Name, o.String("metadata", "generateName"))
	return r.KeyOf(ref)
}

// KeyOf is Key for a reference.
func (r Release) KeyOf(ref object.Ref) string {
	return ref.GroupKind() + " " + cmp.Or(ref.Namespace, r.Namespace) + "/" + ref.Name
}

// Place gives an object the namespace that it has in the cluster.
func (r Release) Place(o object.Object, namespaced bool) {
	if namespaced {
		o.Set(cmp.Or(o.Namespace(), r.Namespace), "metadata", "namespace")
	} else {
		o.Delete("metadata", "namespace")
	}
}
