package converge

import (
	"fmt"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestWhatHelmWrites(t *testing.T) {
	const (
		custom     = "apiVersion: example.com/v1, kind: Gadget"
		configMap  = "apiVersion: v1, kind: ConfigMap"
		controlled = "metadata: {managedFields: [{manager: operator, operation: Update, fieldsV1: {'f:spec': {'f:a': {}}}}]}"
	)
	for name, c := range map[string]struct {
		kind, chart string
		applied     []string
		live, want  string
	}{
		"a custom object edited by hand": {
			custom, "spec: {a: x, b: 2}", []string{"spec: {a: x, b: 1}"}, "spec: {a: hand, b: 1}", "spec: {a: x, b: 2}",
		},
		"an adopted custom object": {
			custom, "spec: {a: x}", nil, controlled + ", spec: {a: theirs, more: 1}", "spec: {a: x, more: 1}",
		},
		"a field that a controller has": {
			custom, "spec: {a: x, b: 2}", []string{"spec: {a: x, b: 1}"},
			controlled + ", spec: {a: theirs, b: 1}", "spec: {a: theirs, b: 2}",
		},
		"that field, changed by the chart": {
			custom, "spec: {a: z}", []string{"spec: {a: x}"}, controlled + ", spec: {a: theirs}", "spec: {a: z}",
		},
		"a status in the chart": {
			custom, "status: {phase: new}", []string{"status: {phase: new}"}, "status: {phase: ready}", "status: {phase: ready}",
		},
		"a key of a failed revision": {
			configMap, "data: {a: x}", []string{"data: {a: x, trial: x}", "data: {a: x, old: x}"},
			"data: {a: x, trial: x, old: x, hand: x}", "data: {a: x, hand: x}",
		},
		"a key with no value": {configMap, "data: {a: null}", []string{"data: {a: x}"}, "data: {a: x}", "data: {a: ''}"},
		"a key that leaves stringData": {
			"apiVersion: v1, kind: Secret", "stringData: {a: x}",
			[]string{"stringData: {a: x, b: x}"}, "data: {a: eA==, b: eA==}", "data: {a: eA==}",
		},
		"an adopted port with a new number": {
			"apiVersion: v1, kind: Service", "spec: {ports: [{name: a, port: 2}]}", nil,
			"spec: {ports: [{name: a, port: 1}]}", "spec: {ports: [{name: a, port: 2}]}",
		},
		"empty replicas": {
			"apiVersion: apps/v1, kind: Deployment", "spec: {replicas: null}",
			[]string{"spec: {replicas: null}"}, "spec: {replicas: 6}", "spec: {replicas: 6}",
		},
	} {
		mode := WriteMode{ForHelm: true, Apply: true}
		f := factsFor(t, mode, fmt.Sprintf("{%s, metadata: {name: o}, %s}", c.kind, c.chart), "{"+c.live+"}")
		for _, applied := range c.applied {
			f.Applied = append(f.Applied, YAML(t, "{%s, %s}", c.kind, applied))
		}
		target, err := mode.target(f, f.Live)
		Must(t, err)
		Equal(t, name+": annotations", target.Get("metadata", "annotations"), nil)
		for _, key := range []string{"apiVersion", "kind", "metadata"} {
			delete(target, key)
		}
		Equal(t, name, target, YAML(t, c.want))
	}
}
