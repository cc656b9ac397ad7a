package schemadiff

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

const (
	text = "{type: string}"
	open = preserveUnknown + ": true, "
)

func fields(properties string) string { return "type: object, properties: {" + properties + "}, " }

func mapOf(values string) string { return "type: object, additionalProperties: " + values }

func listOf(items string) string { return "type: array, items: {" + items + "}, " }

// version returns the YAML of a served CRD version with the given settings, and the given schema for spec.
func version(name, settings, spec string) string {
	return fmt.Sprintf("{name: %s, served: true, schema: {openAPIV3Schema: {%s}}, %s}, ", name, fields("spec: {"+spec+"}"), settings)
}

func crd(t *testing.T, settings, versions string) object.Object {
	return YAML(t, "%s", "{spec: {versions: ["+versions+"], "+settings+"}}")
}

func compareSpecs(t *testing.T, before, after string) *Diff {
	return Compare(crd(t, "", version("v1", "", before)), crd(t, "", version("v1", "", after)))
}

func TestWhichFieldChangesBreak(t *testing.T) {
	const pruned = " (v1, undeclared fields are pruned from now on)"
	a, nested := fields("a: "+text), fields("a: {"+fields("b: "+text)+"}")
	for name, c := range map[string]struct{ before, after, want string }{
		"only the topmost removal is named":          {nested, fields(""), "removes spec.a (v1)"},
		"a list's item loses a field":                {listOf(a), listOf(fields("")), "removes spec[].a (v1)"},
		"a map's value loses a field":                {mapOf("{" + a + "}"), mapOf("{type: object}"), "removes spec.*.a (v1)"},
		"a name with a dot is bracketed":             {fields("a.b: " + text), fields(""), "removes spec[a.b] (v1)"},
		"a map becomes a struct":                     {mapOf(text), a, "removes spec.* (v1); adds 1 field"},
		"unknown fields are no longer kept":          {open + a, a, "removes spec.*" + pruned},
		"unknown fields of items are no longer kept": {open + listOf(a), listOf(a), "removes spec[].*" + pruned + "; 1 other change"},
		"pruning starts in a new object":             {open + fields(""), open + nested, "removes spec.a.*" + pruned + "; adds 2 fields"},
		"a scalar is retyped":                        {"type: string", "type: integer", "retypes spec from string to integer (v1)"},
		"int-or-string is a type": {
			intOrString + ": true", "type: string", "retypes spec from int-or-string to string (v1)",
		},
		"an object becomes a list": {a, listOf(a), "retypes spec from object to array (v1)"},
		"unknown fields get a type": {
			open + "type: object", mapOf(text), "retypes spec.* from any to string (v1); 2 other changes",
		},
		"a field becomes required": {a, a + "required: [a]", "removes nothing; requires spec.a (v1)"},
		"a new required field has a default": {
			fields(""), fields("a: {default: false}") + "required: [a]",
			"removes nothing; requires spec.a (v1, has a default); adds 1 field",
		},
		"fields may be named as keywords": {
			fields("description: " + text + ", type: " + text + ", required: " + text), fields("type: {type: integer}"),
			"removes spec.description (v1), spec.required (v1); retypes spec.type from string to integer (v1)",
		},
		"a field must fit the map that keeps it": {
			nested, mapOf("true"),
			"removes spec.a.b (v1); no longer declares spec.a (v1, kept by additionalProperties); adds 1 field; 1 other change",
		},
	} {
		t.Run(name, func(t *testing.T) {
			diff := compareSpecs(t, c.before, c.after)
			Equal(t, name, []any{diff.OneLineSummary(), diff.IsBreaking()}, []any{c.want, true})
		})
	}
}

func TestWhichFieldChangesDoNotBreak(t *testing.T) {
	const preserved = " (v1, kept by " + preserveUnknown + ")"
	a := fields("a: " + text)
	for name, c := range map[string]struct{ before, after, want string }{
		"nested new fields are counted":       {fields(""), fields("b: {" + listOf(a) + "}"), "adds 2 fields"},
		"a new object may require its fields": {fields(""), fields("b: {" + a + "required: [a]}"), "adds 2 fields"},
		"descriptions are only counted":       {"description: a", "description: b", "rewords 1 description"},
		"a preserved field loses no data":     {open + a, open + fields(""), "no longer declares spec.a" + preserved},
		"a field of a preserving list loses no data": {
			open + listOf(a), open + listOf(fields("")), "no longer declares spec[].a" + preserved,
		},
		"a preserved map loses no data": {
			mapOf(text), open + "type: object", "no longer declares spec.*" + preserved + "; 1 other change",
		},
		"a struct becomes a map": {a, mapOf(text), "no longer declares spec.a (v1, kept by additionalProperties); adds 1 field"},
		"a resource's kind is never pruned": {
			"x-kubernetes-embedded-resource: true, " + fields("kind: "+text), "x-kubernetes-embedded-resource: true, " + fields(""),
			"no longer declares spec.kind (v1, kept by the API server)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			diff := compareSpecs(t, c.before, c.after)
			Equal(t, name, []any{diff.OneLineSummary(), diff.IsBreaking()}, []any{"removes nothing; " + c.want, false})
		})
	}
}

func TestOtherChangesOfAFieldAreNamed(t *testing.T) {
	long := strings.Repeat("x", 70)
	for name, c := range map[string]struct{ before, after, want string }{
		"an enum changes":        {"enum: [a, b]", "enum: [b, c]", `enum loses "a"; gains "c"`},
		"an enum is reordered":   {"enum: [a, b]", "enum: [b, a]", "enum is reordered"},
		"an enum repeats itself": {"enum: [a]", "enum: [a, a]", "enum from 1 to 2 items"},
		"a default changes":      {"default: 1", "default: 2", "default from 1 to 2"},
		"a limit appears":        {"", "minimum: 0", "minimum is set to 0"},
		"a pattern goes":         {"pattern: a+", "", `pattern is unset, and was "a+"`},
		"a long value is cut":    {"pattern: " + long, "pattern: " + long + "y", "pattern differs"},
		"a CEL rule is named by its expression": {
			"x-kubernetes-validations: [{rule: a, message: old}]", "x-kubernetes-validations: [{rule: a}, {rule: self > 1}]",
			`x-kubernetes-validations gains "self > 1"; differs in "a"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, name, compareSpecs(t, c.before, c.after).SummaryLines(), []string{"removes nothing", "changes spec (v1): " + c.want})
		})
	}
	optional := compareSpecs(t, fields("a: {}, b: {}")+"required: [a, b]", fields("a: {}"))
	Equal(t, "a removed field is not also called optional", optional.SummaryLines(),
		[]string{"removes spec.b (v1)", "changes spec.a (v1): required from true to false"})
}

func TestVersions(t *testing.T) {
	const stored, webhook = "storage: true", "conversion: {strategy: Webhook}"
	a, none := fields("a: "+text), fields("")
	v1, v2 := version("v1", stored, a), version("v2", "", a)
	moved := version("v1", "", a) + version("v2", stored, none)
	for name, c := range map[string]struct {
		settings, before, after, want string
		breaks                        bool
	}{
		"a version is removed": {"", v1 + v2, v1, "removes version v2", true},
		"a version is added":   {"", v1, v1 + v2, "removes nothing; adds version v2", false},
		"a version is no longer served": {
			"", v1 + v2, v1 + strings.Replace(v2, "served: true", "served: false", 1), "stops serving version v2", true,
		},
		"a shared finding is given once": {
			"", v1 + v2, version("v1", stored, fields("b: {}")) + version("v2", "", fields("b: {}")),
			"removes spec.a (v1, v2); adds 1 field", true,
		},
		"a new storage version is compared with the old": {
			"", v1, moved, "removes spec.a (v1 → v2); adds version v2; moves storage from v1 to v2", true,
		},
		"a webhook may convert its fields": {
			webhook, v1, moved,
			"removes nothing; adds version v2; moves storage from v1 to v2 (a webhook converts the fields, so they are not compared)",
			false,
		},
		"storage moves to an old version that lacks a field": {
			"", v1 + version("v2", "", none), moved, "removes spec.a (v1 → v2); moves storage from v1 to v2", true,
		},
		"an old CRD may prune nothing": {
			"preserveUnknownFields: true", v1, version("v1", stored, none),
			"removes nothing; no longer declares spec.a (v1, kept by the API server)", false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			diff := Compare(crd(t, c.settings, c.before), crd(t, c.settings, c.after))
			Equal(t, name, []any{diff.OneLineSummary(), diff.IsBreaking()}, []any{c.want, c.breaks})
		})
	}
}

func TestTheSettingsOfACRDAreNamed(t *testing.T) {
	before := crd(t, "preserveUnknownFields: true", version("v1", "additionalPrinterColumns: [{name: Age}]", ""))
	after := crd(t, "", version("v1", "additionalPrinterColumns: [{name: Ready}], subresources: {status: {}}", ""))
	after.Set("2", "metadata", "labels", "example.com/chart")
	Equal(t, "lines", Compare(before, after).SummaryLines(), []string{
		"removes * (undeclared fields are pruned from now on, at every level)",
		"changes the CRD's spec.preserveUnknownFields: is unset, and was true",
		`changes the CRD's spec.versions[].additionalPrinterColumns (v1): loses "Age"; gains "Ready"`,
		"changes the CRD's spec.versions[].subresources.status (v1): is set to {}",
		`changes the CRD's metadata.labels[example.com/chart]: is set to "2"`,
	})
}

func TestANewCRDTakesOneLineAndADeletedOneNone(t *testing.T) {
	created := crd(t, "", version("v1", "", fields("a: {}"))+version("v2", "", fields("a: {}, b: {}")))
	diff := Compare(nil, created)
	Equal(t, "created", append(diff.SummaryLines(), diff.OneLineSummary()),
		[]string{"defines v1, v2 with 3 fields", "defines v1, v2 with 3 fields"})
	Equal(t, "deleted", []bool{Compare(created, nil) == nil, Compare(created, nil).IsBreaking()}, []bool{true, false})
}

func TestLongListsAreCut(t *testing.T) {
	var before, after string
	for i := range 25 {
		before += fmt.Sprintf("gone%02d: {}, kept%02d: {}, ", i, i)
		after += fmt.Sprintf("kept%02d: {default: 1}, ", i)
	}
	diff := compareSpecs(t, fields(before), fields(after))
	Contains(t, diff.OneLineSummary(), "spec.gone07 (v1) and 17 more; 25 other changes")
	Contains(t, diff.SummaryLines(), "removes spec.gone24", "spec.kept19", "and 5 more changes")
	Lacks(t, diff.SummaryLines(), "spec.kept20")
	Contains(t, diff, "spec.kept24")
}
