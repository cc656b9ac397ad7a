package change

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/rbac"
)

func isRole(ref object.Ref) bool {
	return rbac.IsRoleOrBinding(ref) && (ref.Kind == rbac.Role || ref.Kind == rbac.ClusterRole)
}

func isBinding(ref object.Ref) bool {
	return rbac.IsRoleOrBinding(ref) && !isRole(ref)
}

// ruleSimilarity scores the similarity of two RBAC rules, and returns zero if they share no resource or URL. Most rules
// share most of their lines, so by lines alone a new rule for Secrets could be shown as an edit of a rule for
// ConfigMaps.
func ruleSimilarity(a, b *node) float64 {
	targets := func(rule *node) (names []string) {
		for _, target := range slices.Concat(rule.child("resources").children, rule.child("nonResourceURLs").children) {
			names = append(names, target.value.Value)
		}
		return names
	}
	return overlap(targets(a), targets(b)) * overlap(a.lines, b.lines)
}

// grantOf returns an identifier of the RBAC grant that contains a field, or "" if there is none. A grant is one rule of
// a role, or a binding's roleRef with its subjects. A diff shows a grant whole, because a reviewer cannot judge a part
// of it alone.
func grantOf(ref object.Ref, p fieldPath) string {
	switch {
	case len(p) > 1 && p[0] == ".rules" && isRole(ref):
		return p[:2].String()
	case len(p) > 0 && (p[0] == ".roleRef" || p[0] == ".subjects") && isBinding(ref):
		return "binding"
	}
	return ""
}
