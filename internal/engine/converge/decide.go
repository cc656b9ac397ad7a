package converge

import (
	"cmp"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

// DecisionInputs holds everything that ChooseWrite needs to know about one object.
type DecisionInputs struct {
	PreparedDefinition
	Live               object.Object   // the live object, or nil if it does not exist
	Applied, Attempted []object.Object // see [Job]
	// IsReadCurrent is set if Live is known to be current, so that no write is needed when it already matches the
	// definition. It is false behind a caching proxy.
	IsReadCurrent bool
	// NoStrategicMerge is set if the server has rejected a strategic merge patch for this kind.
	NoStrategicMerge bool

	// IsDefault reports whether a value in a custom resource equals the default in its schema.
	IsDefault func(path object.Path, value any) bool
	// TrimLeftovers handles leftover fields, which are in the live object but not in the definition. It returns target
	// without those that should be removed.
	TrimLeftovers func(wanted PreparedDefinition, target object.Object) (object.Object, error)
}

// ChooseWrite returns the write that makes the live object match the definition, or nil if none is needed. It does no I/O.
// An update carries the resourceVersion that was read, so any difference between the read and the response is caused by
// this write and not by another client.
func (m WriteMode) ChooseWrite(f DecisionInputs) (*mutation.Mutation, error) {
	switch {
	case m.Apply && f.Name == "":
		return nil, fmt.Errorf("name is required to apply %s.%s", f.APIVersion, f.Kind)
	case f.Live == nil && m.MustExist && !m.Apply:
		return nil, nil
	case f.Live == nil:
		return new(m.creation(f.PreparedDefinition, m.creationBody(f.PreparedDefinition))), nil
	case f.IsReadCurrent && m.alreadyMatches(f):
		return nil, nil
	case m.appliesServerSide():
		return new(m.serverSideUpdate(f)), nil
	}
	base := mutation.WithoutServerNulls(f.Live)
	target, err := m.target(f, base)
	if err != nil || f.IsReadCurrent && object.Equal(base, target) {
		return nil, err
	}
	return new(m.update(f, target)), nil
}

// FallbackMergePatch returns the JSON merge patch to try after the server has rejected a strategic merge patch, or nil
// if there is none. kubernetes.core tries its merge types in the same order.
func (m WriteMode) FallbackMergePatch(f DecisionInputs, refused mutation.Mutation, refusal error) *mutation.Mutation {
	if !m.patches() || !m.allowsPlainMerge() || f.Live == nil {
		return nil
	}
	if apierrors.IsUnsupportedMediaType(refusal) && m.serverMustMerge(f) {
		return new(m.difference(f, refused.Target))
	}
	// Another merge type cannot free a port or an IP that is in use. If it has been freed meanwhile, the fallback would
	// succeed and needlessly replace whole lists.
	if !apierrors.IsInvalid(refusal) || servertext.IsPortOrIPInUse(refusal) {
		return nil
	}
	// A JSON merge patch replaces lists instead of merging them. That is the only way to renumber a Service's single
	// unnamed port, since a merge would leave two ports, which must have names.
	target, err := merge.Patch(mutation.WithoutServerNulls(f.Live), f.forUpdate(), schema.Type{})
	if err != nil || object.Equal(target, refused.Target) {
		return nil
	}
	return new(m.difference(f, target))
}

// creationBody returns the request body with which an object is created.
func (m WriteMode) creationBody(w PreparedDefinition) object.Object {
	body := merge.BodyForCreate(w.desired)
	if m.appliesClientSide() && !m.ForHelm {
		merge.WriteLastApplied(body, w.recorded)
	}
	return body
}

// creation returns the write that creates an object. It is a POST, because an Ansible operator's proxy adds its owner
// reference only to a POST. The exception is server-side apply, where a later apply would conflict with the fields of a
// POST.
func (m WriteMode) creation(w PreparedDefinition, body object.Object) mutation.Mutation {
	if m.appliesServerSide() {
		return mutation.NewApply(w.Resource, nil, merge.WithStringDataAsWritten(body, w.recorded), m.options())
	}
	return mutation.NewCreate(w.Resource, body, m.options())
}

func (m WriteMode) serverSideUpdate(f DecisionInputs) mutation.Mutation {
	body := merge.BodyForCreate(f.forUpdate())
	body.Set(f.resourceVersion(), "metadata", "resourceVersion")
	return mutation.NewApply(f.Resource, f.Live, merge.WithStringDataAsWritten(body, f.recorded), m.options())
}

func (f DecisionInputs) resourceVersion() string {
	return cmp.Or(f.precondition, f.Live.ResourceVersion())
}

// alreadyMatches is the fast path for the most common case, in which the same patch or apply was made before. It reports
// whether the live object already matches, without computing a merge.
func (m WriteMode) alreadyMatches(f DecisionInputs) bool {
	if m.patches() {
		return merge.AlreadyContains(f.Live, f.forUpdate())
	}
	if !m.appliesClientSide() || m.ForHelm || m.TakeOwnership || f.Live.Annotation(object.CompactLastAppliedAnnotation) != "" {
		return false
	}
	sameRecord := f.Live.Annotation(object.LastAppliedAnnotation) == string(object.CanonicalJSON(f.recorded))
	return sameRecord && merge.AlreadyContains(f.Live, f.forUpdate())
}

func (m WriteMode) update(f DecisionInputs, target object.Object) mutation.Mutation {
	if m.replaces() {
		target.Set(f.resourceVersion(), "metadata", "resourceVersion")
		target.Delete("metadata", "managedFields")
		return mutation.NewReplace(f.Resource, f.Live, target, m.options())
	}
	if !m.serverMustMerge(f) {
		return m.difference(f, target)
	}
	patch := f.forUpdate().Copy()
	patch.Set(f.resourceVersion(), "metadata", "resourceVersion")
	update := mutation.NewPatch(f.Resource, f.Live, types.StrategicMergePatchType, patch, m.options())
	update.Target = target
	return update
}

func (m WriteMode) difference(f DecisionInputs, target object.Object) mutation.Mutation {
	return mutation.NewPatchFromDiff(f.Resource, f.Live, target, f.resourceVersion(), m.options())
}

// serverMustMerge reports whether the definition must be sent as a strategic merge patch instead of being merged
// locally. That is so for an unknown kind, which may belong to an aggregated API with merge keys that Hawser does not
// know. Once the server rejects that patch type, the kind is known to be a custom resource.
func (m WriteMode) serverMustMerge(f DecisionInputs) bool {
	unknownLists := !isBuiltin(f.Ref) && !f.NoStrategicMerge
	return unknownLists && m.patches() && m.startsStrategic() && !merge.HasNullToStore(f.desired)
}
