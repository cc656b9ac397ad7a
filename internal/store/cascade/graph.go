package cascade

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
)

// node holds the few metadata fields of an object that the cascade search needs.
type node struct {
	mutation.Dependant
	owners      []ownerReference
	crd         string // the name of the CRD that would define this kind
	terminating bool
}

type ownerReference struct {
	object.Ref // the owner, in the dependant's namespace
	uid        string
}

func nodeOf(resource object.Resource, o object.Object) *node {
	it := &node{crd: resource.CRDName(), terminating: o.IsTerminating(), Dependant: mutation.Dependant{
		Ref: resource.RefTo(o.Namespace(), o.Name()), UID: o.UID(), Created: o.String("metadata", "creationTimestamp"),
		CreatedByController: ownership.IsCreatedByController(o),
		HasKeepPolicy:       object.IsKeepPolicy(o.Annotation(object.HelmResourcePolicyAnnotation)),
	}}
	for _, owner := range o.MapsAt("metadata", "ownerReferences") {
		ref := object.Ref{APIVersion: owner.APIVersion(), Kind: owner.Kind(), Namespace: o.Namespace(), Name: owner.String("name")}
		it.owners = append(it.owners, ownerReference{ref, owner.String("uid")})
	}
	return it
}

// ownerGraph is the ownership graph of the objects in one namespace, or in the whole cluster.
type ownerGraph struct {
	items    []*node
	byUID    map[string]*node
	byOwner  map[string][]*node
	unlisted []mutation.UnlistedKind
}

func newOwnerGraph(items []*node, unlisted []mutation.UnlistedKind) *ownerGraph {
	s := &ownerGraph{items: items, byUID: map[string]*node{}, byOwner: map[string][]*node{}, unlisted: unlisted}
	for _, it := range items {
		s.byUID[it.UID] = it
		for _, owner := range it.owners {
			s.byOwner[owner.uid] = append(s.byOwner[owner.uid], it)
		}
	}
	return s
}

// cascade returns what Kubernetes deletes along with root. Like the garbage collector, it deletes a dependant once none
// of its owners is left. gone holds the UIDs of objects that earlier writes have deleted. A nil graph finds nothing.
func (s *ownerGraph) cascade(
	root object.Object, withDependants bool, gone map[string]bool, exists func(ownerReference) bool,
) *mutation.CascadedDeletions {
	if s == nil {
		return nil
	}
	found := &mutation.CascadedDeletions{UnlistedKinds: s.unlisted}
	going := map[string]bool{root.UID(): true}
	keeps := func(owner ownerReference) bool { return !going[owner.uid] && !gone[owner.uid] && exists(owner) }
	take := func(it *node, via []object.Ref, ownerIsEphemeral bool) {
		if !going[it.UID] && !gone[it.UID] {
			going[it.UID] = true
			dependant := it.Dependant
			dependant.Owners = via
			dependant.Ephemeral = isEphemeral(it) || ownerIsEphemeral && !object.IsDataBearingKind(it.Ref)
			found.Deleted = append(found.Deleted, dependant)
		}
	}
	follow := func(parent mutation.Dependant, via []object.Ref, withDependants bool) {
		for _, it := range s.contents(parent.Ref) {
			take(it, slices.Concat(via, s.ownersOf(it)), slices.ContainsFunc(s.ancestors(it), isEphemeral))
		}
		for _, it := range s.byOwner[parent.UID] {
			if withDependants && !slices.ContainsFunc(it.owners, keeps) {
				take(it, via, parent.Ephemeral)
			}
		}
	}
	isOwnedPod := root.GroupKind() == "Pod" && len(root.List("metadata", "ownerReferences")) > 0
	follow(mutation.Dependant{Ref: root.Ref(), UID: root.UID(), Ephemeral: isOwnedPod}, nil, withDependants)
	// The StatefulSet controller adds owner references to the claims only a moment after whenDeleted: Delete is set, so
	// the claims are also matched by name.
	if withDependants && object.DeletesPVCsWithStatefulSet(root) {
		for _, it := range s.items {
			if ordinal, isOurs := ordinalOf(root, it.Ref); isOurs && hasReplica(root, ordinal) && !slices.ContainsFunc(it.owners, keeps) {
				take(it, nil, false)
			}
		}
	}
	for i := 0; i < len(found.Deleted); i++ {
		parent := found.Deleted[i]
		follow(parent, append(slices.Clip(parent.Owners), parent.Ref), true)
	}
	found.Deleted = slices.DeleteFunc(found.Deleted, isNamespaceDefault)
	slices.SortFunc(found.Deleted, func(a, b mutation.Dependant) int { return cmp.Compare(a.ID(), b.ID()) })
	if len(found.Deleted)+len(found.UnlistedKinds) == 0 {
		return nil
	}
	return found
}

// contents returns the objects in a namespace, or the custom resources of a CRD. For any other kind it returns nothing.
func (s *ownerGraph) contents(holder object.Ref) (held []*node) {
	if !isNamespaceOrCRD(holder) {
		return nil
	}
	for _, it := range s.items {
		if holder.GroupKind() == object.CRD && it.crd == holder.Name || holder.GroupKind() != object.CRD && it.Namespace == holder.Name {
			held = append(held, it)
		}
	}
	return held
}

// ancestors returns an object's owners, their owners, and so on, as far as they were listed.
func (s *ownerGraph) ancestors(it *node) []*node {
	found := []*node{it}
	for i := 0; i < len(found); i++ {
		for _, reference := range found[i].owners {
			if owner := s.byUID[reference.uid]; owner != nil && !slices.Contains(found, owner) {
				found = append(found, owner)
			}
		}
	}
	return found[1:]
}

func (s *ownerGraph) ownersOf(it *node) (refs []object.Ref) {
	for _, owner := range s.ancestors(it) {
		refs = append(refs, owner.Ref)
	}
	return refs
}

// replaceableKinds lists the kinds that controllers routinely replace with new objects under other names.
var replaceableKinds = []string{"Pod", "ReplicaSet.apps", "ControllerRevision.apps", "Job.batch", "EndpointSlice.discovery.k8s.io"}

// isEphemeral reports whether an object comes and goes in normal operation, like a ReplicaSet's pod, or is already
// being deleted.
func isEphemeral(it *node) bool {
	// The claim of a generic ephemeral volume is named after its pod, and is meant to be deleted with the pod.
	isPodVolume := func(owner ownerReference) bool {
		return owner.Kind == "Pod" && strings.HasPrefix(it.Name, owner.Name+"-")
	}
	if it.GroupKind() == object.PersistentVolumeClaim {
		return slices.ContainsFunc(it.owners, isPodVolume)
	}
	return it.terminating || it.GroupKind() == "Lease.coordination.k8s.io" ||
		len(it.owners) > 0 && slices.Contains(replaceableKinds, it.GroupKind())
}

func isNamespaceDefault(dependant mutation.Dependant) bool {
	return dependant.GroupKind() == "ServiceAccount" && dependant.Name == "default" ||
		dependant.GroupKind() == "ConfigMap" && dependant.Name == "kube-root-ca.crt"
}
