package store

import (
	"cmp"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// tokenRequests describes the token subresource of ServiceAccounts as a resource of its own, because discovery does not
// list TokenRequest as a kind.
var tokenRequests = object.Resource{
	APIVersion: "authentication.k8s.io/v1",
	Kind:       "TokenRequest",
	Plural:     "tokenrequests",
	Namespaced: true,
	Verbs:      []string{"create"},
}

func isTokenRequest(ref object.Ref) bool {
	return ref.Kind == tokenRequests.Kind && tokenRequests.MatchesAPIVersion(cmp.Or(ref.APIVersion, "v1"))
}
