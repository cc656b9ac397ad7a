package assume

import (
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Claim is a PersistentVolumeClaim that a StatefulSet asks for.
type Claim struct {
	Name     string        `json:"name"`
	Template object.Object `json:"template"`
}

func claimName(template object.Object, pod string) string { return template.Name() + "-" + pod }

func podName(set object.Object, replica int64) string {
	return fmt.Sprintf("%s-%d", set.Name(), set.Int("spec", "ordinals", "start")+replica)
}

// claimsOf returns the claims of a StatefulSet's replicas. They get the labels of its selector.
func claimsOf(set object.Object) (claims []Claim) {
	for _, template := range set.Objects("spec", "volumeClaimTemplates") {
		template = template.Copy()
		for key, value := range set.Map("spec", "selector", "matchLabels") {
			template.Set(value, "metadata", "labels", key)
		}
		for replica := range podCount(set) {
			claims = append(claims, Claim{claimName(template, podName(set, replica)), template})
		}
	}
	return claims
}

func namesOf(claims []Claim) map[string]bool {
	names := map[string]bool{}
	for _, claim := range claims {
		names[claim.Name] = true
	}
	return names
}

// claimsAfter adds the claims of the replicas that a write adds, and drops those that it deletes by scaling down.
func claimsAfter(claims []Claim, before, now object.Object) []Claim {
	wanted := claimsOf(now)
	claims = slices.Clone(claims)
	if isWanted := namesOf(wanted); now.String("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") == "Delete" {
		claims = slices.DeleteFunc(claims, func(c Claim) bool { return !isWanted[c.Name] })
	}
	exists := namesOf(slices.Concat(claims, claimsOf(before)))
	return append(claims, slices.DeleteFunc(wanted, func(c Claim) bool { return exists[c.Name] })...)
}

// Claims returns the bound claims that a StatefulSet will have made, unless a claim of the same name exists.
func (w Workload) Claims() (claims []object.Object) {
	isInUse := namesOf(claimsOf(w.Object))
	for _, c := range w.History.Claims {
		deleted := w.DeletedAt(object.MustBuiltin(object.Claim).Ref(w.Ref.Namespace, c.Name))
		if deleted > w.Written || deleted > 0 && !isInUse[c.Name] {
			continue
		}
		seed := w.Seed.For(object.Claim, w.Ref.Namespace, c.Name, deleted)
		claim := made(object.Claim, w.Ref.Namespace, c.Name, c.Template, seed, w.History.Time)
		bind(claim, seed)
		claims = append(claims, claim)
	}
	return claims
}

// bind gives a claim a volume of the size that it asks for.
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
