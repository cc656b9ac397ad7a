// Package object defines the types that all other packages share: a Kubernetes object as plain JSON values, a reference
// to an object, and a path to a field.
package object

import (
	"slices"
	"strings"
)

// Object is a Kubernetes object. Its values are nil, bool, string, int64, float64, json.Number
// (for an integer that int64 cannot hold), []any and map[string]any.
type Object map[string]any

// APIVersion returns the object's apiVersion, or "".
func (o Object) APIVersion() string { return o.String("apiVersion") }

// Kind returns the object's kind, or "".
func (o Object) Kind() string { return o.String("kind") }

// Name returns metadata.name, or "".
func (o Object) Name() string { return o.String("metadata", "name") }

// Namespace returns metadata.namespace, or "".
func (o Object) Namespace() string { return o.String("metadata", "namespace") }

// UID returns metadata.uid, or "".
func (o Object) UID() string { return o.String("metadata", "uid") }

// ResourceVersion returns metadata.resourceVersion, or "".
func (o Object) ResourceVersion() string { return o.String("metadata", "resourceVersion") }

// Annotation returns one annotation, or "".
func (o Object) Annotation(key string) string { return o.String("metadata", "annotations", key) }

// Label returns one label, or "".
func (o Object) Label(key string) string { return o.String("metadata", "labels", key) }

// IsTerminating reports whether the object's deletion has begun.
func (o Object) IsTerminating() bool { return o.String("metadata", "deletionTimestamp") != "" }

// Ref returns the object's apiVersion, kind, namespace and name.
func (o Object) Ref() Ref {
	return Ref{APIVersion: o.APIVersion(), Kind: o.Kind(), Namespace: o.Namespace(), Name: o.Name()}
}

// GroupKind returns the object's kind qualified by its group; see [Ref.GroupKind].
func (o Object) GroupKind() string {
	return Ref{APIVersion: o.APIVersion(), Kind: o.Kind()}.GroupKind()
}

// Lookup returns the value at a path and whether the field is present. A field whose value is null counts as present.
func (o Object) Lookup(path ...string) (any, bool) { return Path(path).lookup(map[string]any(o)) }

// Get returns the value at a path, or nil.
func (o Object) Get(path ...string) any {
	value, _ := o.Lookup(path...)
	return value
}

// String returns the string at a path, or "".
func (o Object) String(path ...string) string {
	s, _ := o.Get(path...).(string)
	return s
}

// Int returns the integer at a path, or 0.
func (o Object) Int(path ...string) int64 {
	n, _ := o.Get(path...).(int64)
	return n
}

// Bool returns the boolean at a path, or false.
func (o Object) Bool(path ...string) bool {
	b, _ := o.Get(path...).(bool)
	return b
}

// Map returns the mapping at a path, or nil. It is not a copy.
func (o Object) Map(path ...string) map[string]any {
	m, _ := o.Get(path...).(map[string]any)
	return m
}

// List returns the list at a path, or nil. It is not a copy.
func (o Object) List(path ...string) []any {
	l, _ := o.Get(path...).([]any)
	return l
}

// MapsAt returns the mappings in the list at a path. They are not copies.
func (o Object) MapsAt(path ...string) []Object {
	var found []Object
	for _, item := range o.List(path...) {
		if m, ok := item.(map[string]any); ok {
			found = append(found, m)
		}
	}
	return found
}

// Set stores a value at a path of mapping keys, and creates any parent mappings that are missing.
func (o Object) Set(value any, path ...string) {
	parent := map[string]any(o)
	for _, key := range path[:len(path)-1] {
		child, ok := parent[key].(map[string]any)
		if !ok {
			child = map[string]any{}
			parent[key] = child
		}
		parent = child
	}
	parent[path[len(path)-1]] = value
}

// Delete removes the value at a path, if there is one.
func (o Object) Delete(path ...string) { Path(path).remove(map[string]any(o), false) }

// DeleteWithEmptyParents removes the value at a path, and then each parent mapping or list that the removal leaves empty.
func (o Object) DeleteWithEmptyParents(path ...string) { Path(path).remove(map[string]any(o), true) }

// Copy returns a deep copy of the object. The copy of a nil Object is nil.
func (o Object) Copy() Object {
	if o == nil {
		return nil
	}
	return copyMap(o)
}

// Ref identifies one Kubernetes object.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// Group returns the API group, which is "" for the core group.
func (r Ref) Group() string {
	group, _, found := strings.Cut(r.APIVersion, "/")
	if !found {
		return ""
	}
	return group
}

// GroupKind returns "Deployment.apps", or a bare "Secret" for the core group.
func (r Ref) GroupKind() string {
	if group := r.Group(); group != "" {
		return r.Kind + "." + group
	}
	return r.Kind
}

// ID returns a key made of the group, kind, namespace and name. It leaves out the API version, since the server can
// serve one object in several versions.
func (r Ref) ID() string { return r.GroupKind() + "/" + r.Namespace + "/" + r.Name }

// String returns "Kind namespace/name", or "Kind name" without a namespace.
func (r Ref) String() string {
	if r.Namespace == "" {
		return strings.TrimSpace(r.Kind + " " + r.Name)
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// SortedRefs sorts references in place by [Ref.ID], and returns them without duplicates.
func SortedRefs(refs []Ref) []Ref {
	slices.SortFunc(refs, func(a, b Ref) int { return strings.Compare(a.ID(), b.ID()) })
	return slices.Compact(refs)
}
