package converge_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestResourceVersionIsAPrecondition(t *testing.T) {
	for name, mode := range UpdateModeArgs {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			proxy := l.StartProxy(t, nil)
			l.Engine.Kubeconfig = proxy.Kubeconfig
			args := mode + `, kind: ConfigMap, name: a, definition: {metadata: {resourceVersion: %q}, data: {a: %s}}`
			version := l.Run(args, "1", "one").String("result", "metadata", "resourceVersion")
			l.Run(args, version, "two")
			proxy.TakeRequests()
			r := l.RunExpectingFailure(args, version, "three")
			Equal(t, "reason and requests", []any{r["reason"], len(proxy.TakeRequests())}, []any{"Conflict", 2})
			Contains(t, r["msg"], "is a precondition")
		})
	}
}
