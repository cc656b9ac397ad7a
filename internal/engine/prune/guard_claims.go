package prune

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// keepIfOwnsClaims keeps an object whose deletion would garbage collect a PersistentVolumeClaim, such as an operator's
// database resource. A pod's claims are ephemeral volumes and do not count. Kinds that the user may not list cannot be
// checked.
func keepIfOwnsClaims(f facts, live object.Object) string {
	if slices.Contains(f.kinds, object.PersistentVolumeClaim) || live.GroupKind() == "Pod" {
		return ""
	}
	claims, err := f.listClaims(live.Namespace())
	if err != nil && !apierrors.IsForbidden(err) {
		return fmt.Sprintf("it may own claims, and they cannot be listed: %v", err)
	}
	// Following owner references means listing every kind, which is skipped if no claim has an owner.
	if !slices.ContainsFunc(claims, func(claim object.Object) bool { return len(claim.List("metadata", "ownerReferences")) > 0 }) {
		return ""
	}
	owned := f.dependants(live)
	for _, dependant := range owned.NonEphemeral() {
		if dependant.GroupKind() == object.PersistentVolumeClaim {
			return fmt.Sprintf("%s would go with it; %s", dependant.Ref, f.howToAllow(object.PersistentVolumeClaim))
		}
	}
	for _, unlisted := range cmp.Or(owned, &mutation.CascadedDeletions{}).UnlistedKinds {
		// An unavailable aggregated API is ignored. A metrics server is often down for good, and must not block all
		// pruning.
		if !unlisted.Forbidden && !strings.HasPrefix(unlisted.Kind, "*.") {
			return fmt.Sprintf("it may own claims through %s, which cannot be listed", unlisted.Kind)
		}
	}
	return ""
}
