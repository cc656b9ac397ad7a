// Package schema describes the structure of Kubernetes objects. For built-in kinds it uses their Go types, which needs
// no request. For custom resources it uses the OpenAPI schema from the CRD or the server.
package schema

import (
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// kindsByAPIVersion has the Go types of the built-in kinds. Each API version is loaded on first use, because building
// client-go's scheme of all of them would add 3 ms to every task.
var kindsByAPIVersion = map[string]func() map[string]reflect.Type{
	"v1":                              lazyKinds(corev1.SchemeGroupVersion, corev1.AddToScheme),
	"admissionregistration.k8s.io/v1": lazyKinds(admissionregistrationv1.SchemeGroupVersion, admissionregistrationv1.AddToScheme),
	"apps/v1":                         lazyKinds(appsv1.SchemeGroupVersion, appsv1.AddToScheme),
	"autoscaling/v1":                  lazyKinds(autoscalingv1.SchemeGroupVersion, autoscalingv1.AddToScheme),
	"autoscaling/v2":                  lazyKinds(autoscalingv2.SchemeGroupVersion, autoscalingv2.AddToScheme),
	"batch/v1":                        lazyKinds(batchv1.SchemeGroupVersion, batchv1.AddToScheme),
	"coordination.k8s.io/v1":          lazyKinds(coordinationv1.SchemeGroupVersion, coordinationv1.AddToScheme),
	"discovery.k8s.io/v1":             lazyKinds(discoveryv1.SchemeGroupVersion, discoveryv1.AddToScheme),
	"flowcontrol.apiserver.k8s.io/v1": lazyKinds(flowcontrolv1.SchemeGroupVersion, flowcontrolv1.AddToScheme),
	"networking.k8s.io/v1":            lazyKinds(networkingv1.SchemeGroupVersion, networkingv1.AddToScheme),
	"node.k8s.io/v1":                  lazyKinds(nodev1.SchemeGroupVersion, nodev1.AddToScheme),
	"policy/v1":                       lazyKinds(policyv1.SchemeGroupVersion, policyv1.AddToScheme),
	"rbac.authorization.k8s.io/v1":    lazyKinds(rbacv1.SchemeGroupVersion, rbacv1.AddToScheme),
	"scheduling.k8s.io/v1":            lazyKinds(schedulingv1.SchemeGroupVersion, schedulingv1.AddToScheme),
	"storage.k8s.io/v1":               lazyKinds(storagev1.SchemeGroupVersion, storagev1.AddToScheme),
}

func lazyKinds(version kschema.GroupVersion, register func(*runtime.Scheme) error) func() map[string]reflect.Type {
	return sync.OnceValue(func() map[string]reflect.Type {
		scheme := runtime.NewScheme()
		_ = register(scheme) // This fails only if a type is registered twice.
		return scheme.KnownTypes(version)
	})
}

// anyObject is the Go type used for kinds that are not built in, of which only the metadata's structure is known.
type anyObject struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
}

// Type is the Go type of a built-in object, or of a field in one, which decides how strategic merge treats it. The zero
// Type is unknown: mappings are merged key by key, and lists are replaced whole. A field that a known type lacks is
// unknown too.
type Type struct{ goType reflect.Type }

// TypeOfKind returns the Go type of a kind, and whether the kind is built into Kubernetes. For any other kind, the Type
// describes only metadata.
func TypeOfKind(apiVersion, kind string) (t Type, builtin bool) {
	if kinds := kindsByAPIVersion[apiVersion]; kinds != nil && kinds()[kind] != nil {
		return Type{kinds()[kind]}, true
	}
	return Type{reflect.TypeFor[anyObject]()}, false
}

func typeOf(goType reflect.Type) Type {
	for goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	// Types with their own JSON decoding, such as quantities and times, do not have the JSON structure that their Go
	// fields suggest.
	if reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return Type{}
	}
	return Type{goType}
}

func (t Type) is(kind reflect.Kind) bool { return t.goType != nil && t.goType.Kind() == kind }

// IsKnown reports whether the value's Go type is known, which it is not inside a custom resource.
func (t Type) IsKnown() bool { return t.goType != nil }

// IsStruct reports whether the type is a struct with fixed fields, as opposed to a map, a list or a scalar.
func (t Type) IsStruct() bool { return t.is(reflect.Struct) }

// IsString reports whether a value of the type must be a JSON string. That includes []byte, which is written in
// base64.
func (t Type) IsString() bool {
	return t.is(reflect.String) || t.is(reflect.Slice) && t.goType.Elem().Kind() == reflect.Uint8
}

// StructField is the Go type of one field of a built-in object, together with its strategic merge settings.
type StructField struct {
	Type
	meta strategicpatch.PatchMeta
}

// Field returns the type and the merge settings of a struct's field or of a map's value. It is the zero Field if they
// are unknown.
func (t Type) Field(key string) StructField {
	if t.is(reflect.Map) {
		return StructField{Type: typeOf(t.goType.Elem())}
	}
	if !t.IsStruct() {
		return StructField{}
	}
	if known, isKnown := structFields.Load(structField{t.goType, key}); isKnown {
		return known.(StructField)
	}
	var field StructField
	found, meta, err := strategicpatch.PatchMetaFromStruct{T: t.goType}.LookupPatchMetadataForStruct(key)
	if fromStruct, ok := found.(strategicpatch.PatchMetaFromStruct); ok && err == nil {
		field = StructField{typeOf(fromStruct.T), meta}
	}
	structFields.Store(structField{t.goType, key}, field)
	return field
}

// structFields caches the result of [Type.Field] for compiled-in types, because the library's lookup took half the time
// of a merge. Filling a table in advance would add a millisecond to each task for the fields of a Deployment alone.
var structFields sync.Map

type structField struct {
	goType reflect.Type
	key    string
}

// IsMergingList reports whether the field is a list that strategic merge combines item by item, and does not replace whole.
func (f StructField) IsMergingList() bool {
	return slices.Contains(f.meta.GetPatchStrategies(), "merge")
}

// HasPatchStrategy reports whether the field has a patchStrategy tag, such as "merge", "replace" or "retainKeys".
func (f StructField) HasPatchStrategy() bool {
	return slices.ContainsFunc(f.meta.GetPatchStrategies(), func(s string) bool { return s != "" })
}

// MergeKey returns the name of the field that identifies an item of the list in a strategic merge, such as "name", or
// "".
func (f StructField) MergeKey() string { return f.meta.GetPatchMergeKey() }

// ListItemType returns the type of a list's items.
func (t Type) ListItemType() Type {
	if !t.is(reflect.Slice) {
		return Type{}
	}
	return typeOf(t.goType.Elem())
}

// LookupPatchMetadataForStruct implements [strategicpatch.LookupPatchMeta].
func (t Type) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	field := t.Field(key)
	return field.Type, field.meta, nil
}

// LookupPatchMetadataForSlice implements [strategicpatch.LookupPatchMeta].
func (t Type) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	field := t.Field(key)
	return field.ListItemType(), field.meta, nil
}

// Name implements [strategicpatch.LookupPatchMeta].
func (t Type) Name() string {
	if t.goType == nil {
		return "unknown"
	}
	return t.goType.Name()
}
