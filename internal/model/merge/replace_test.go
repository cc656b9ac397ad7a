package merge_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/merge"
)

func TestAReplacementKeepsFinalizersAndOwnersUnlessTheManifestSetsThem(t *testing.T) {
	const stored = "finalizers: [example.com/f], ownerReferences: [{uid: owner}]"
	for name, c := range map[string]struct{ given, want string }{
		"both stay if the manifest omits them": {"", stored},
		"an empty list and a null remove them": {"finalizers: [], ownerReferences: null", "finalizers: []"},
	} {
		t.Run(name, func(t *testing.T) {
			const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, %s}}"
			got, err := merge.BodyForReplace(YAML(t, configMap, stored), YAML(t, configMap, c.given))
			Must(t, err)
			Equal(t, "the replacement", got, YAML(t, configMap, c.want))
		})
	}
}
