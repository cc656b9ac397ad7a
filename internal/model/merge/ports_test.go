package merge

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestRenumberedPorts(t *testing.T) {
	const (
		service = "{apiVersion: v1, kind: Service, spec: {ports: [%s]}}"
		pod     = "{apiVersion: v1, kind: Pod, spec: {containers: [{name: c, ports: [%s]}]}}"
	)
	for name, c := range map[string]struct{ kind, live, defined, want string }{
		"a new number": {
			service, "{name: a, port: 1, protocol: TCP}, {name: b, port: 2, protocol: TCP}", "{name: b, port: 3}", "spec.ports[1]",
		},
		"a new protocol":            {service, "{name: a, port: 1, protocol: TCP}", "{name: a, port: 1, protocol: UDP}", "spec.ports[0]"},
		"the same number":           {service, "{name: a, port: 1, protocol: TCP}", "{name: a, port: 1}", ""},
		"another port":              {service, "{name: a, port: 1, protocol: TCP}", "{name: b, port: 2}", ""},
		"two names swap numbers":    {service, "{name: a, port: 1}, {name: b, port: 2}", "{name: a, port: 2}, {name: b, port: 1}", ""},
		"a Service's only port":     {service, "{port: 1}", "{port: 2}", "spec.ports[0]"},
		"a container's named port":  {pod, "{name: a, containerPort: 1}", "{name: a, containerPort: 2}", "spec.containers[0].ports[0]"},
		"a container's other ports": {pod, "{containerPort: 1}", "{containerPort: 2}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			live := YAML(t, c.kind, c.live)
			Equal(t, name, strings.Join(FormatKeyedPaths(RenumberedPorts(live, YAML(t, c.kind, c.defined)), live), " "), c.want)
		})
	}
}

func TestAPortWithNoProtocolIsTCP(t *testing.T) {
	ports := YAML(t, "ports: [{port: 53}]")["ports"]
	for protocol, want := range map[string]bool{"TCP": true, "UDP": false} {
		Equal(t, protocol, PathStep{Keys: map[string]any{"port": int64(53), "protocol": protocol}}.SelectFrom(ports) != nil, want)
	}
}
