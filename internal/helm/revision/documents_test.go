package revision

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestThePolicyOfADocument(t *testing.T) {
	const kept = "metadata: {annotations: {helm.sh/resource-policy: keep}}"
	for manifest, want := range map[string]any{
		"{kind: Secret}":                                       nil,
		"{kind: Secret, " + kept + "}":                         "keep",
		"{kind: List, items: [{" + kept + "}]}":                "keep",
		"{kind: List, " + kept + ", items: [{}]}":              "keep",
		"metadata: {annotations: {helm.sh/resource-policy: }}": "",
	} {
		documents, err := Parse("", manifest, false)
		Must(t, err)
		Equal(t, manifest, documents[0].Policy, want)
	}
}
