package converge

import (
	"cmp"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// Facts are all that a decision rests on.
type Facts struct {
	Wanted
	Live               object.Object   // nil if there is no object
	Applied, Attempted []object.Object // see [Job]
	// Trusted says that a read which matches the definition proves that nothing needs writing.
	Trusted bool
	// NoStrategicMerge says that the server has refused one for this kind.
	NoStrategicMerge bool

	// IsDefault tells whether a value in a custom resource is its schema's default.
	IsDefault func(path object.Path, value any) bool
	// Trim returns a target without the leftover fields that are to go.
	Trim func(wanted Wanted, target object.Object) (object.Object, error)
}

// Decide returns the write that takes the live object to what is wanted, or nil if none is needed.
// An update is on condition that the object is still as it was read, so the difference between the
// read and the answer is this write's and nobody else's.
func (m Mode) Decide(f Facts) (*mutation.Mutation, error) {
	switch {
	case m.Apply && f.Name == "":
		return nil, fmt.Errorf("name is required to apply %s.%s", f.APIVersion, f.Kind)
	case f.Live == nil && m.MustExist && !m.Apply:
		return nil, nil
	case f.Live == nil:
		return new(m.creation(f.Wanted, m.firstBody(f.Wanted))), nil
	case f.Trusted && m.plainlyHolds(f):
		return nil, nil
	case m.appliesOnServer():
		return new(m.serverSideUpdate(f)), nil
	}
	base := mutation.WithoutEmptyFields(f.Live)
	target, err := m.target(f, base)
	if err != nil || f.Trusted && object.Equal(base, target) {
		return nil, err
	}
	return new(m.update(f, target)), nil
}

// Fallback returns what to send after the server has refused a patch, or nil.
func (m Mode) Fallback(f Facts, refused mutation.Mutation, refusal error) *mutation.Mutation {
	if !m.patches() || !m.allowsPlainMerge() || f.Live == nil {
		return nil
	}
	if apierrors.IsUnsupportedMediaType(refusal) && m.serverMustMerge(f) {
		return new(m.difference(f, refused.Target))
	}
	// No merge frees a port or an IP. If its holder gave it up meanwhile, a fallback would replace lists for nothing.
	if !apierrors.IsInvalid(refusal) || strings.Contains(refusal.Error(), "is already allocated") {
		return nil
	}
	// A plain merge replaces lists, which is how a Service's only port gets another number: two
	// ports would need names.
	target, err := merge.Patch(mutation.WithoutEmptyFields(f.Live), f.forUpdate(), schema.Type{})
	if err != nil || object.Equal(target, refused.Target) {
		return nil
	}
	return new(m.difference(f, target))
}

// firstBody returns the object as it is first sent.
func (m Mode) firstBody(w Wanted) object.Object {
	body := merge.Settled(w.desired)
	if m.appliesHere() && !m.ForHelm {
		merge.WriteRecord(body, w.recorded)
	}
	return body
}

// creation posts, which is the only way to get an Ansible operator's owner reference. A server-side
// apply cannot: its next apply would conflict with its own creation.
func (m Mode) creation(w Wanted, body object.Object) mutation.Mutation {
	if m.appliesOnServer() {
		return mutation.NewApply(w.Resource, nil, merge.Unfolded(body, w.recorded), m.options())
	}
	return mutation.NewCreate(w.Resource, body, m.options())
}

func (m Mode) serverSideUpdate(f Facts) mutation.Mutation {
	body := merge.Settled(f.forUpdate())
	body.Set(f.resourceVersion(), "metadata", "resourceVersion")
	return mutation.NewApply(f.Resource, f.Live, merge.Unfolded(body, f.recorded), m.options())
}

func (f Facts) resourceVersion() string { return cmp.Or(f.precondition, f.Live.ResourceVersion()) }

// plainlyHolds settles the commonest case, a patch or an apply that was made before, without a merge.
func (m Mode) plainlyHolds(f Facts) bool {
	if m.patches() {
		return merge.Holds(f.Live, f.forUpdate())
	}
	if !m.appliesHere() || m.ForHelm || m.TakeOwnership || f.Live.Annotation(object.AppliedShape) != "" {
		return false
	}
	sameRecord := f.Live.Annotation(object.LastApplied) == string(object.Canonical(f.recorded))
	return sameRecord && merge.Holds(f.Live, f.forUpdate())
}

func (m Mode) update(f Facts, target object.Object) mutation.Mutation {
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

func (m Mode) difference(f Facts, target object.Object) mutation.Mutation {
	return mutation.NewDifference(f.Resource, f.Live, target, f.resourceVersion(), m.options())
}

// serverMustMerge is true for a kind that Hawser has no type for, until the server has said that
// it is a custom resource: it may be an aggregated API's, whose lists merge by keys unknown here.
func (m Mode) serverMustMerge(f Facts) bool {
	unknownLists := !isBuiltin(f.Ref) && !f.NoStrategicMerge
	return unknownLists && m.patches() && m.startsStrategic() && !merge.StoresNull(f.desired)
}
