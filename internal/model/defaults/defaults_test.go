package defaults

import (
	"fmt"
	"os"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// A test in test/readonly compares the defaults with those of a real server. This file covers decisions that it does
// not reach.

func at(minor int, stored object.Object) SimulatedServer {
	return SimulatedServer{Stored: stored, MinorVersion: func() int { return minor }}
}

func TestPullPolicy(t *testing.T) {
	for image, want := range map[string]string{
		"app": "Always", "app:latest": "Always", "lab.test:5000/app": "Always", "app:latest@sha256:01": "Always",
		"app:1": "IfNotPresent", "lab.test:5000/app:1": "IfNotPresent", "app@sha256:01": "IfNotPresent",
	} {
		Equal(t, image, pullPolicy(image), want)
	}
}

func TestALaterDefaultFollowsTheStoredObjectBeforeTheVersion(t *testing.T) {
	const driver = "{apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {%s}}"
	for name, c := range map[string]struct {
		server SimulatedServer
		want   any
	}{
		"created on an old server":              {at(26, nil), nil},
		"created on a new server":               {at(27, nil), false},
		"a feature gate is on in an old server": {at(26, YAML(t, driver, "seLinuxMount: true")), false},
		"a feature gate is off in a new server": {at(27, YAML(t, driver, "")), nil},
	} {
		t.Run(name, func(t *testing.T) {
			o := YAML(t, driver, "")
			c.server.SetDefaults(o)
			Equal(t, name, o.Get("spec", "seLinuxMount"), c.want)
		})
	}
}

func TestAFieldThatOnlyTheServerMayKnowIsKept(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, spec: {containers: [{name: a, later: %d}]}}"
	for name, c := range map[string]struct {
		server   SimulatedServer
		want     any
		warnings []string
	}{
		"a misspelt field":                   {at(linkedMinorVersion, nil), nil, []string{`unknown field "spec.containers[0].later"`}},
		"a newer server":                     {at(linkedMinorVersion+1, nil), 2, nil},
		"a field that the stored object has": {at(linkedMinorVersion, YAML(t, pod, 1)), 2, nil},
	} {
		t.Run(name, func(t *testing.T) {
			decoded, warnings, err := c.server.RoundTripGoType(YAML(t, pod, 2))
			Must(t, err)
			Equal(t, name, []any{decoded.Get("spec", "containers", "0", "later"), warnings}, []any{c.want, c.warnings})
		})
	}
}

func TestNewestKnownIsTheVersionOfTheGoTypes(t *testing.T) {
	modules, err := os.ReadFile("../../../go.mod")
	Must(t, err)
	Contains(t, string(modules), fmt.Sprintf("k8s.io/api v0.%d.", linkedMinorVersion))
}

func TestOnlyNullsAreMatchedToTheStoredObject(t *testing.T) {
	for name, c := range map[string][3]string{
		"the server returns a null":  {"{a: [{}]}", "{a: [{b: null}]}", "{a: [{b: null}]}"},
		"the server returns no null": {"{a: {b: null}}", "{a: {}}", "{a: {}}"},
		"a value is removed":         {"{a: null}", "{a: 1, b: 1}", "{a: null}"},
		"a value is added":           {"{a: 1}", "{a: null}", "{a: 1}"},
	} {
		t.Run(name, func(t *testing.T) {
			outcome := YAML(t, c[0])
			AlignNullsWithStored(map[string]any(outcome), map[string]any(YAML(t, c[1])))
			Equal(t, name, outcome, YAML(t, c[2]))
		})
	}
}
