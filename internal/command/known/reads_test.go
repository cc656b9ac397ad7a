package known_test

import (
	"testing"

	"github.com/hawser-k8s/hawser/internal/command/known"
	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestWhichCommandsSendMoreThanReads(t *testing.T) {
	for script, want := range map[string]bool{
		"kubectl -n shop exec db-0 -- ls":                true,
		"sudo oc port-forward db-0 80":                   true,
		"kubectl auth can-i get pods | awk 1":            true,
		"kubectl diff -f a | awk 1":                      true,
		"kubectl apply -f a --dry-run=server | awk 1":    true,
		"kubectl create secret --dry-run=client | awk 1": false,
		"kubectl get pods | diff - a":                    false,
		"docker exec db-0 ls":                            false,
	} {
		Equal(t, script, known.NeedsMoreThanReadAccess(script), want)
	}
}
