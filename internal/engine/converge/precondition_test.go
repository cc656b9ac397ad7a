package converge_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestResourceVersionIsAPrecondition(t *testing.T) {
	for name, mode := range Modes {
		t.Run(name, func(t *testing.T) {
			l := NewLab(t)
			proxy := l.Proxy(t, nil)
			l.Engine.Kubeconfig = proxy.Kubeconfig
			args := mode + `, kind: ConfigMap, name: a, definition: {metadata: {resourceVersion: %q}, data: {a: %s}}`
			version := l.Run(args, "1", "one").String("result", "metadata", "resourceVersion")
			l.Run(args, version, "two")
			proxy.Take()
			r := l.Fail(args, version, "three")
			Equal(t, "reason and requests", []any{r["reason"], len(proxy.Take())}, []any{"Conflict", 2})
			Contains(t, r["msg"], "is a precondition")
		})
	}
}
