package cluster

import (
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

func TestARefusalNeverHasAnEmptyName(t *testing.T) {
	for message, want := range map[string]string{
		` "" is invalid: patch: Invalid value: "{\"a\":1}": cannot unmarshal`: "cannot unmarshal",
		` "" is invalid: patch: Required value`:                               "patch: Required value",
		`PatchOptions.meta.k8s.io "" is invalid: fieldManager: Too ` +
			`long`: "PatchOptions.meta.k8s.io is invalid: fieldManager: Too long",
		`ConfigMap "a" is invalid: metadata.labels: Invalid value: "": not ` +
			`a key`: `ConfigMap "a" is invalid: metadata.labels: Invalid value: "": not a key`,
	} {
		expect.Equal(t, message, servertext.WithoutQuotedObject(message), want)
	}
}
