package converge

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/merge"
)

func TestClientSideFieldsToRemove(t *testing.T) {
	const record = `kubectl.kubernetes.io/last-applied-configuration: '{"data": {"a": "x", "b": "x", "c": "x"}}'`
	owning := func(manager, operation string, keys ...string) string {
		return managedBy(manager, operation, "'f:data': {'f:"+strings.Join(keys, "': {}, 'f:")+"': {}}")
	}
	created := owning("hawser", "Update", "a", "b", "c", "patched")
	for name, c := range map[string]struct {
		annotations string
		managers    []string
		removed     string
		named       bool
	}{
		"the whole definition has moved": {record, []string{created, owning("m", "Apply", "a", "b", "c")}, "data.b data.c", true},
		"a manager of a few fields":      {record, []string{created, owning("m", "Apply", "a", "b")}, "", true},
		"no record of a client's apply":  {"", []string{created, owning("m", "Apply", "a", "b", "c")}, "", true},
		"a manager's first apply":        {record, []string{created}, "", true},
		"a controller shares one": {
			record, []string{created, owning("m", "Apply", "a", "b", "c"), owning("operator", "Apply", "b")}, "data.c", true,
		},
		"never written client-side": {"", []string{owning("m", "Apply", "a", "b", "c")}, "", false},
	} {
		f := factsFor(t, serverSide, settings,
			fmt.Sprintf("{metadata: {annotations: {%s}, managedFields: [%s]}, data: {a: x, b: x, c: x, patched: x}}",
				c.annotations, strings.Join(c.managers, ", ")))
		removed := strings.Join(merge.FormatKeyedPaths(serverSide.clientSideFieldsToRemove(f), f.Live), " ")
		Equal(t, name, []any{removed, serverSide.mayHaveLeftovers(f)}, []any{c.removed, c.named})
	}
}

func TestARenumberedPortOfAnotherManager(t *testing.T) {
	const service = "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {ports: [{name: http, port: 81}]}}"
	forcing := WriteMode{Apply: true, ServerSide: &ServerSideOptions{FieldManager: "m", ForceConflicts: true}}
	for name, c := range map[string]struct {
		mode               WriteMode
		manager, operation string
		want               int
	}{
		"a client-side write":     {serverSide, "OpenAPI-Generator", "Update", 1},
		"another applier":         {serverSide, "other", "Apply", 0},
		"another applier, forced": {forcing, "other", "Apply", 1},
	} {
		owner := managedBy(c.manager, c.operation, `'f:spec': {'f:ports': {'k:{"port":80,"protocol":"TCP"}': {'f:name': {}}}}`)
		f := factsFor(t, c.mode, service,
			"{metadata: {managedFields: ["+owner+"]}, spec: {ports: [{name: http, port: 80, protocol: TCP}]}}")
		Equal(t, name, len(c.mode.supersededOnServer(f)), c.want)
	}
}
