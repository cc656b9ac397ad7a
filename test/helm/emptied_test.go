package helm

import (
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// Two schemas for a Gadget.
const (
	anyFields      = "x-kubernetes-preserve-unknown-fields: true"
	limitsAndPorts = `properties: {spec: {type: object, properties: {limits: {type: object, additionalProperties: {type: string} },
  ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
    items: {type: object, required: [name], properties: {name: {type: string}, extra: {type: string} } } } } } }`
)

func TestTheLastKeysOfASecretAreRemoved(t *testing.T) {
	eachMethod(t, func(l fixture, install, upgrade string) {
		const secret = "{apiVersion: v1, kind: Secret, metadata: {name: login}, "
		l.helm(l.chart(secret+"stringData: {a: one}, data: {b: eA==} }"), install)
		l.expectUpgrade(l.chart(secret+"data: {} }"), upgrade, "~Secret login")
		l.expect("Secret", "login", "null", "data")
	})
}

func TestADroppedMappingGoesWithAKeyThatWasEditedByHand(t *testing.T) {
	l := newFixture(t)
	l.Apply(t, "", l.gadgets("v1"))
	l.helm(l.chart(l.gadget("v1", "name: gear", "size: 1, inner: {a: x, b: x}")), "")
	l.Apply(t, l.ns, l.gadget("v1", "name: gear", "inner: {b: hand}"))
	l.expectUpgrade(l.chart(l.gadget("v1", "name: gear", "size: 1")), "server_side: true", "~Gadget gear")
	l.expect(l.ns+".test/v1 Gadget", "gear", "{size: 1}", "spec")
}

// When a server-side apply empties a mapping or a keyed list, the server turns it into null, and the CRD's schema then
// refuses the object.
func TestAChartEmptiesAFieldOfACustomObject(t *testing.T) {
	t.Parallel()
	for name, schema := range map[string]string{"without a schema": anyFields, "with a schema": limitsAndPorts} {
		t.Run(name, func(t *testing.T) {
			eachMethod(t, func(l fixture, install, upgrade string) {
				l.Apply(l.t, "", strings.Replace(l.gadgets("v1"), anyFields, schema, 1))
				l.helm(l.chart(l.gadget("v1", "name: gear", "limits: {cpu: a}, ports: [{name: a}]")), install)
				for _, spec := range []string{"limits: {}, ports: [{name: a}]", "limits: {}, ports: []", "ports: [{name: b}]", ""} {
					l.expectUpgrade(l.chart(l.gadget("v1", "name: gear", spec)), upgrade, "~Gadget gear")
					l.expect(l.ns+".test/v1 Gadget", "gear", "{"+spec+"}", "spec")
				}
			})
		})
	}
}

func TestAChartEmptiesAMappingThatHoldsANull(t *testing.T) {
	l := newFixture(t)
	l.Apply(t, "", l.gadgets("v1"))
	l.helm(l.chart(l.gadget("v1", "name: gear", "limits: {cpu: null, memory: a}")), "server_side: true")
	l.expectUpgrade(l.chart(l.gadget("v1", "name: gear", "limits: {}")), "", "~Gadget gear")
	l.expect(l.ns+".test/v1 Gadget", "gear", "{limits: {}}", "spec")
}

func TestEmptyingAListThatAnOperatorHasAddedToIsRefusedBeforeAnyWrite(t *testing.T) {
	l := newFixture(t)
	l.Apply(t, "", strings.Replace(l.gadgets("v1"), anyFields, limitsAndPorts, 1))
	l.helm(l.chart(l.gadget("v1", "name: gear", "ports: [{name: a}, {name: b}]")), "server_side: true")
	l.kubectl("patch", "gadgets."+l.ns+".test/gear", "--field-manager=operator", "--type=json",
		"-p", `[{"op": "add", "path": "/spec/ports/0/extra", "value": "x"}]`)
	emptied := l.chart(l.gadget("v1", "name: gear", "ports: []"))
	l.check().fails(emptied, "", "spec.ports")
	l.fails(emptied, "", "spec.ports")
	l.expect(l.ns+".test/v1 Gadget", "gear", "{ports: [{name: a, extra: x}, {name: b}]}", "spec")
}

func TestADroppedMappingStaysIfSomebodyHasAppliedIt(t *testing.T) {
	l := newFixture(t)
	l.Apply(t, "", l.gadgets("v1"))
	l.helm(l.chart(l.gadget("v1", "name: gear", "size: 1, tls: {a: x}")), "")
	l.kubectl("apply", "--server-side", "-f", testenv.WriteFile(t, l.home, "gear.yaml", l.gadget("v1", "name: gear", "tls: {}")))
	l.expectUpgrade(l.chart(l.gadget("v1", "name: gear", "size: 1")), "server_side: true", "~Gadget gear")
	l.expect(l.ns+".test/v1 Gadget", "gear", "{size: 1, tls: {}}", "spec")
}
