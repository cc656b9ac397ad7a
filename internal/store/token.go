package store

import (
	"cmp"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// tokenRequests stands for the subresource of service accounts, which discovery does not list as a kind.
var tokenRequests = object.Resource{
	APIVersion: "authentication.k8s.io/v1",
	Kind:       "TokenRequest",
	Plural:     "tokenrequests",
	Namespaced: true,
	Verbs:      []string{"create"},
}

func isTokenRequest(ref object.Ref) bool {
	return ref.Kind == tokenRequests.Kind && tokenRequests.Serves(cmp.Or(ref.APIVersion, "v1"))
}
