package schema_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

func TestWhatIsKnownOfAField(t *testing.T) {
	for name, c := range map[string]struct{ apiVersion, kind, path, want string }{
		"containers merge by name":                   {"v1", "Pod", "spec.containers", "known, merges by name"},
		"an item's fields are known":                 {"v1", "Pod", "spec.containers.0.image", "known, string"},
		"arguments are replaced whole":               {"v1", "Pod", "spec.containers.0.args", "known"},
		"a pointer to a struct is a struct":          {"v1", "Pod", "spec.affinity", "known, struct"},
		"a quantity is not its Go struct":            {"v1", "Pod", "spec.overhead.cpu", ""},
		"a misspelt field is unknown":                {"v1", "Pod", "spec.container", ""},
		"bytes are a string":                         {"v1", "Secret", "data.key", "known, string"},
		"a custom resource's metadata is known":      {"example.com/v1", "Widget", "metadata.ownerReferences", "known, merges by uid"},
		"the rest of a custom resource is unknown":   {"example.com/v1", "Widget", "spec", ""},
		"an unknown kind of a known group is custom": {"apps/v1", "Widget", "spec", ""},
	} {
		t.Run(name, func(t *testing.T) {
			root, isBuiltin := schema.TypeOfKind(c.apiVersion, c.kind)
			Equal(t, "whether it is built in", isBuiltin, c.kind != "Widget")
			field := schema.StructField{Type: root}
			for key := range strings.SplitSeq(c.path, ".") {
				if key == "0" {
					field = schema.StructField{Type: field.ListItemType()}
				} else {
					field = field.Field(key)
				}
			}
			var facts []string
			for fact, isTrue := range map[string]bool{
				"known": field.IsKnown(), "string": field.IsString(), "struct": field.IsStruct(),
				"merges by " + field.MergeKey(): field.IsMergingList(),
			} {
				if isTrue {
					facts = append(facts, fact)
				}
			}
			slices.Sort(facts)
			Equal(t, "the field", strings.Join(facts, ", "), c.want)
		})
	}
}

func TestTheSchemaOfAKindIsFoundInItsGroupsDocument(t *testing.T) {
	const document = `{"components": {"schemas": {
		"org.example.v1.Widget": {"title": "other", "x-kubernetes-group-version-kind": [{"group": "example.org", "kind": "Widget"}]},
		"com.example.v1.Widget": {"title": "widget", "x-kubernetes-group-version-kind": [{"group": "example.com", "kind": "Widget"}]}}}}`
	for name, c := range map[string]struct{ kind, want string }{
		"the group must match as well as the kind": {"Widget", "widget"},
		"a kind that is not published has none":    {"Gadget", ""},
	} {
		t.Run(name, func(t *testing.T) {
			found, err := schema.FromOpenAPI([]byte(document), object.Resource{APIVersion: "example.com/v1", Kind: c.kind})
			Must(t, err)
			Equal(t, "the schema's title", found.RawSchema().String("title"), c.want)
		})
	}
}

func TestWhichValuesAreASchemasDefault(t *testing.T) {
	for name, c := range map[string]struct {
		schema, value string
		want          bool
	}{
		"the default is":                       {"{default: 1}", "1", true},
		"another value is not":                 {"{default: 1}", "2", false},
		"nothing is without a default":         {"{}", "null", false},
		"a mapping of nested defaults is":      {"{default: {}, properties: {a: {default: 1}}}", "{a: 1}", true},
		"a mapping with a user's value is not": {"{default: {}, properties: {a: {default: 1}}}", "{a: 1, b: 2}", false},
	} {
		t.Run(name, func(t *testing.T) {
			crd := YAML(t, "{spec: {versions: [{name: v1, schema: {openAPIV3Schema: %s}}]}}", c.schema)
			Equal(t, "whether it is the default", schema.FromCRD(crd, "a/v1").IsDefault(YAML(t, "{a: %s}", c.value)["a"]), c.want)
		})
	}
}
