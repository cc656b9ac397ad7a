package known_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/command/known"
	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestTheWordsByWhichACommandChoosesAPod(t *testing.T) {
	for _, c := range []struct{ script, word, namespaces string }{
		{"kubectl -n shop exec db-0 -- ls", "db-0", "shop"},
		{"oc rsh --namespace=shop pod/db-0 ls", "db-0", "shop"},
		{"kubectl cp shop/db-0:/a a", "db-0", ""},
		{"kubectl logs deploy/web | awk 1", "deploy/web", ""},
		{`kubectl exec -n "$NS" $(kubectl get pod -lapp=web,tier=a -o name) -- ls`, "app=web", ""},
		{"kubectl get pod db-0 | awk 1", "", ""},
		{"docker exec db-0 ls", "", ""},
	} {
		words, namespaces := known.PodSelectionWords(c.script)
		Equal(t, c.script, slices.Contains(words, c.word) || len(words) == 0 && c.word == "", true)
		Equal(t, c.script, strings.Join(namespaces, " "), c.namespaces)
	}
}
