package cascade

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

const statefulSetKind = "StatefulSet.apps"

// claimsLostToScaling returns the PersistentVolumeClaims that are deleted when a write scales down a StatefulSet with
// whenScaled: Delete.
func (f *Finder) claimsLostToScaling(ctx context.Context, m mutation.Mutation, after object.Object) *mutation.CascadedDeletions {
	if m.Ref.GroupKind() != statefulSetKind || !deletesWhenScaled(after) {
		return nil
	}
	// A server-side apply that drops spec.replicas resets it to 1, and only a dry run shows that.
	if tried, err := f.cluster.DryRun(ctx, m); err == nil && m.Live != nil {
		after = tried.Response
	}
	if deletesWhenScaled(m.Live) && !dropsReplicas(m.Live, after) {
		return nil
	}
	claims, err := f.list(ctx, object.MustBuiltinResource(object.PersistentVolumeClaim), m.Ref.Namespace)
	found := &mutation.CascadedDeletions{}
	if err != nil {
		claims = claimsByName(m.Live)
		found.UnlistedKinds = []mutation.UnlistedKind{{Kind: object.PersistentVolumeClaim, Forbidden: apierrors.IsForbidden(err)}}
	}
	claims = f.withPredictedClaims(ctx, claims, m.Ref)
	// The StatefulSet controller deletes the claims of every surplus pod that it finds, including a pod that it has
	// just adopted.
	pods, _ := f.list(ctx, object.MustBuiltinResource("Pod"), m.Ref.Namespace) // If pods cannot be listed, the old replica count decides.
	found.Deleted = surplusClaims(m.Live, after, claims, pods)
	if len(found.Deleted) == 0 {
		return nil
	}
	return found
}

func surplusClaims(before, after object.Object, claims, pods []*node) (dependants []mutation.Dependant) {
	for _, claim := range claims {
		ordinal, isOurs := ordinalOf(after, claim.Ref)
		if !isOurs || hasReplica(after, ordinal) || !deletesWhenScaled(after) {
			continue
		}
		isItsPod := func(pod *node) bool { return pod.Name == fmt.Sprintf("%s-%d", after.Name(), ordinal) }
		if before != nil && hasReplica(before, ordinal) || slices.ContainsFunc(pods, isItsPod) {
			dependants = append(dependants, claim.Dependant)
		}
	}
	return dependants
}

func deletesWhenScaled(set object.Object) bool {
	return set.String("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") == "Delete"
}

// ordinals returns the range of a StatefulSet's pod ordinals: the first ordinal, and the last ordinal plus one.
func ordinals(set object.Object) (first, end int64) {
	first = set.Int("spec", "ordinals", "start")
	if set.Get("spec", "replicas") == nil {
		return first, first + 1
	}
	return first, first + set.Int("spec", "replicas")
}

func hasReplica(set object.Object, ordinal int64) bool {
	first, end := ordinals(set)
	return first <= ordinal && ordinal < end
}

func dropsReplicas(before, after object.Object) bool {
	first, end := ordinals(before)
	return first < end && (!hasReplica(after, first) || !hasReplica(after, end-1))
}

// IsRetainedClaim reports whether a claim is one of a StatefulSet's, which Kubernetes keeps although the set's next state has no
// replica for it. next is nil if the set is deleted.
func IsRetainedClaim(claim object.Ref, set, next object.Object) bool {
	ordinal, isOurs := ordinalOf(set, claim)
	if next == nil {
		return isOurs && set.String("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") != "Delete"
	}
	return isOurs && !hasReplica(next, ordinal) && !deletesWhenScaled(next)
}

// ordinalOf returns the replica ordinal of a claim if the claim belongs to the StatefulSet. Such claims are named
// TEMPLATE-SET-ORDINAL, as in data-db-0.
func ordinalOf(set object.Object, claim object.Ref) (int64, bool) {
	isNear := claim.GroupKind() == object.PersistentVolumeClaim && claim.Namespace == set.Namespace()
	for _, template := range set.MapsAt("spec", "volumeClaimTemplates") {
		rest, matches := strings.CutPrefix(claim.Name, template.Name()+"-"+set.Name()+"-")
		if ordinal, err := strconv.ParseInt(rest, 10, 64); matches && err == nil && isNear {
			return ordinal, true
		}
	}
	return 0, false
}

// claimsByName derives the names of a StatefulSet's claims from its templates and replica count, without listing
// claims.
func claimsByName(set object.Object) (claims []*node) {
	first, end := ordinals(set)
	for _, template := range set.MapsAt("spec", "volumeClaimTemplates") {
		for ordinal := first; ordinal < end; ordinal++ {
			name := fmt.Sprintf("%s-%s-%d", template.Name(), set.Name(), ordinal)
			ref := object.MustBuiltinResource(object.PersistentVolumeClaim).RefTo(set.Namespace(), name)
			claims = append(claims, &node{Dependant: mutation.Dependant{Ref: ref, UID: ref.ID(), CreatedByController: true}})
		}
	}
	return claims
}

// withPredictedClaims adds the claims that the StatefulSet controller will have created for a StatefulSet that the
// preview created or scaled up.
func (f *Finder) withPredictedClaims(ctx context.Context, items []*node, ref object.Ref) []*node {
	if ref.GroupKind() != statefulSetKind || !f.cluster.IsSimulated(ref) {
		return items
	}
	// This read is answered from the preview's memory, so it cannot fail.
	set, _ := f.cluster.Get(ctx, object.MustBuiltinResource(ref.Kind), cluster.Query{Namespace: ref.Namespace, Name: ref.Name})
	for _, claim := range claimsByName(set) {
		if !slices.ContainsFunc(items, func(it *node) bool { return it.Ref == claim.Ref }) {
			items = append(items, claim)
		}
	}
	return items
}
