package daytwo

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// writeCRD gives the chart a CRD whose last version is the stored version. The CRD also has fields that the server
// drops, such as status.
func (l *fixture) writeCRD(versions ...string) {
	var all []string
	for i, name := range versions {
		all = append(all, fmt.Sprintf(`{name: %s, served: true, storage: %v, deprecated: false, subresources: {status: {}},
  schema: {openAPIV3Schema: {type: object, description: "", required: [],
    properties: {n: {type: number, minimum: 1.0, nullable: false}}}}}`, name, i == len(versions)-1))
	}
	WriteFile(l, l.chart, "crds/gadget.yaml", fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1,
  kind: CustomResourceDefinition, metadata: {name: gadgets.%s.example.com, creationTimestamp: null},
  spec: {group: %[1]s.example.com, scope: Namespaced, preserveUnknownFields: false, names: {kind: Gadget, plural: gadgets}, versions: [%s]},
  status: {storedVersions: []}}`, l.ns, strings.Join(all, ", ")))
}

func TestCRDsThatHelmDoesNotUpgrade(t *testing.T) {
	l := newFixture(t)
	name := "gadgets." + l.ns + ".example.com"
	versions := func() int { return len(l.Get(t, "CustomResourceDefinition", "", name).List("spec", "versions")) }
	l.try("helm", "")
	l.writeCRD("v1")
	Contains(t, l.expect("ok", "helm", "")["warnings"], name, "upgrade_crds")
	Contains(t, l.expect("changed", "helm", "upgrade_crds: true")["diff"], name+" (absent)")
	Equal(t, "warnings of a CRD that is the chart's", l.expect("ok", "helm", "")["warnings"], nil)

	l.writeCRD("v1", "v2")
	Contains(t, l.expect("changed", "helm", "values: {colour: green}")["warnings"], name)
	Equal(t, "warnings with skip_crds, and versions",
		[]any{l.expect("ok", "helm", "values: {colour: green}, skip_crds: true")["warnings"], versions()}, []any{nil, 1})
	WriteFile(t, l.chart, "templates/gadget.yaml", "{apiVersion: "+l.ns+".example.com/v2, kind: Gadget, metadata: {name: g} }")
	upgraded := l.expect("changed", "helm", "upgrade_crds: true").MapsAt("diff")
	Contains(t, upgraded[0], name, "name: v2")
	l.expect("ok", "helm", "upgrade_crds: true")

	l.writeCRD("v2")
	Contains(t, l.expect("failed", "helm", "upgrade_crds: true, values: {colour: blue}")["msg"], "drops the version v1", "storedVersions")
	Must(t, os.RemoveAll(filepath.Join(l.chart, "crds")))
	l.expect("ok", "helm", "upgrade_crds: true")
	Equal(t, "afterwards", []any{versions(), l.colour()}, []any{2, "red"})
}

// The server needs a moment to start using a changed schema, and longer for a large schema. Until then it drops the new
// fields from objects.
func TestAnUpgradeKeepsAFieldThatItsCRDGains(t *testing.T) {
	l := newFixture(t)
	write := func(count int) {
		var fields []string
		for i := range count {
			fields = append(fields, fmt.Sprintf("f%d: {type: integer}", i))
		}
		WriteFile(t, l.chart, "templates/crd.yaml",
			fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.%s.example.com},
  spec: {group: %[1]s.example.com, scope: Namespaced, names: {kind: Gadget, plural: gadgets},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {%s}}}}]}}`,
				l.ns, strings.Join(fields, ", ")))
	}
	upgrade := func(field string) {
		WriteFile(t, l.chart, "templates/gadget.yaml",
			"{apiVersion: "+l.ns+".example.com/v1, kind: Gadget, metadata: {name: g}, "+field+": 1}")
		l.try("helm", "")
		Equal(t, field, l.Get(t, l.ns+".example.com/v1 Gadget", l.ns, "g")[field], 1)
	}
	write(1)
	l.try("helm", "")
	upgrade("f0")
	write(5000)
	upgrade("f1")
}
