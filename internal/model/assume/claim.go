package assume

import (
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// PlannedClaim is a PersistentVolumeClaim that a StatefulSet will create from one of its volumeClaimTemplates.
type PlannedClaim struct {
	Name     string        `json:"name"`
	Template object.Object `json:"template"`
}

func claimName(template object.Object, pod string) string { return template.Name() + "-" + pod }

func podName(set object.Object, replica int64) string {
	return fmt.Sprintf("%s-%d", set.Name(), set.Int("spec", "ordinals", "start")+replica)
}

// claimsOf returns the claims for all replicas of a StatefulSet. As in Kubernetes, each gets the labels of the
// StatefulSet's selector.
func claimsOf(set object.Object) (claims []PlannedClaim) {
	for _, template := range set.MapsAt("spec", "volumeClaimTemplates") {
		template = template.Copy()
		for key, value := range set.Map("spec", "selector", "matchLabels") {
			template.Set(value, "metadata", "labels", key)
		}
		for replica := range podCount(set) {
			claims = append(claims, PlannedClaim{claimName(template, podName(set, replica)), template})
		}
	}
	return claims
}

func namesOf(claims []PlannedClaim) map[string]bool {
	names := map[string]bool{}
	for _, claim := range claims {
		names[claim.Name] = true
	}
	return names
}

// claimsAfter updates a StatefulSet's simulated claims after a write. It adds those of new replicas, and drops those
// that the retention policy deletes on scaling down.
func claimsAfter(claims []PlannedClaim, before, now object.Object) []PlannedClaim {
	wanted := claimsOf(now)
	claims = slices.Clone(claims)
	if isWanted := namesOf(wanted); now.String("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") == "Delete" {
		claims = slices.DeleteFunc(claims, func(c PlannedClaim) bool { return !isWanted[c.Name] })
	}
	exists := namesOf(slices.Concat(claims, claimsOf(before)))
	return append(claims, slices.DeleteFunc(wanted, func(c PlannedClaim) bool { return exists[c.Name] })...)
}

// SimulatedClaims returns the simulated, bound PersistentVolumeClaims of a StatefulSet. The caller must prefer an
// existing claim of the same name.
func (w Workload) SimulatedClaims() (claims []object.Object) {
	isInUse := namesOf(claimsOf(w.Object))
	for _, c := range w.History.Claims {
		deleted := w.DeletedAt(object.MustBuiltinResource(object.PersistentVolumeClaim).RefTo(w.Ref.Namespace, c.Name))
		if deleted > w.WrittenAt || deleted > 0 && !isInUse[c.Name] {
			continue
		}
		seed := w.Seed.Derive(object.PersistentVolumeClaim, w.Ref.Namespace, c.Name, deleted)
		claim := newSimulated(object.PersistentVolumeClaim, w.Ref.Namespace, c.Name, c.Template, seed, w.History.Time)
		bind(claim, seed)
		claims = append(claims, claim)
	}
	return claims
}

// bind makes a claim look Bound, to an invented volume of the requested size.
func bind(claim object.Object, seed Seed) {
	setDefault(claim, "pvc-"+seed.uid(), "spec", "volumeName")
	claim.Set("Bound", "status", "phase")
	if modes := claim.List("spec", "accessModes"); modes != nil {
		claim.Set(object.CopyValue(modes), "status", "accessModes")
	}
	if size := claim.Get("spec", "resources", "requests", "storage"); size != nil {
		claim.Set(size, "status", "capacity", "storage")
	}
}
