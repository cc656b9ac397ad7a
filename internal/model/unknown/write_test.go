package unknown_test

import (
	"fmt"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

func configMap(t *testing.T, fields string) object.Object {
	return YAML(t, "{apiVersion: v1, kind: ConfigMap, %s}", fields)
}

// creationOf returns a write that creates an object, and gets the same object back from the server.
func creationOf(o object.Object) unknown.PreviewedWrite {
	return unknown.PreviewedWrite{Ref: o.Ref(), Request: o, After: o, Changed: object.DifferingPaths(nil, o)}
}

func TestWhatIsUnpredictableInAWrite(t *testing.T) {
	for name, c := range map[string]struct {
		fields  string
		ignored []object.Path
		want    string // the pattern of the name, and the fields
	}{
		"fixed values are predictable": {"metadata: {name: a}, data: {a: fixed}", nil, "nothing"},
		"a copy of a random value is not": {
			"metadata: {name: a}, data: {a: 'user:Xk29fPq@db', b: fixed}", nil, " [data.a]",
		},
		"a copy in base64 is not":              {"metadata: {name: a}, data: {a: WGsyOWZQcQ==}", nil, " [data.a]"},
		"a copy of an assigned address is not": {"metadata: {name: a}, data: {a: 'http://10.96.0.0:80'}", nil, " [data.a]"},
		"a CIDR range is no such copy":         {"metadata: {name: a}, data: {a: 10.96.0.0/12}", nil, "nothing"},
		"plan_ignore_fields adds a field": {
			"metadata: {name: a}, data: {a: fixed}", []object.Path{{"stringData", "a"}}, " [data.a]",
		},
		"a generated name becomes a pattern": {
			"metadata: {name: job-x7k2p, generateName: job-}", nil, "job-* [metadata.name]",
		},
		"a hash of random data becomes a pattern": {
			"metadata: {name: a-5f2k7mh9bt}, data: {a: Xk29fPq}", nil, "a-* [data.a metadata.name]",
		},
		"a hash of fixed data is predictable":                  {"metadata: {name: a-5f2k7mh9bt}, data: {a: fixed}", nil, "nothing"},
		"a field in which two renders differ is unpredictable": {"metadata: {name: chart}, data: {a: third}", nil, " [data.a]"},
	} {
		t.Run(name, func(t *testing.T) {
			set := &unknown.Set{}
			set.AddRandomValues("Xk29fPq")
			set.AddServerAssigned("10.96.0.0")
			set.AddChartRenders(configMap(t, "metadata: {name: chart}, data: {a: one}"),
				configMap(t, "metadata: {name: chart}, data: {a: two}"))
			got := "nothing"
			if found := set.FindUnpredictableFields(creationOf(configMap(t, c.fields)), c.ignored); found != nil {
				got = fmt.Sprint(found.Name, " ", found.Paths())
			}
			Equal(t, "what is unpredictable", got, c.want)
		})
	}
}

func TestWhichValuesTheServerAssignsToAService(t *testing.T) {
	response := YAML(t, "{apiVersion: v1, kind: Service, metadata: {uid: id}, spec: {clusterIP: 10.0.0.1, ports: [{nodePort: 30001}]}}")
	for name, c := range map[string]struct {
		before, request object.Object
		want            []string
	}{
		"a creation gets a UID, an address and a node port": {nil, YAML(t, "{spec: {ports: [{}]}}"), []string{"id", "10.0.0.1", "30001"}},
		"requested values are not assigned":                 {nil, response, []string{"id"}},
		"an update gets nothing":                            {response, YAML(t, "{}"), nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := unknown.PreviewedWrite{Ref: response.Ref(), Before: c.before, Request: c.request, After: response}
			Equal(t, "the values", unknown.ServerAssignedValues(w, false), c.want)
		})
	}
}

func TestWhichStoredValuesMatchTwoRenders(t *testing.T) {
	for name, c := range map[string]struct {
		stored, first, second string
		want                  bool
	}{
		"a fixed value must be equal":            {"c", "a", "a", false},
		"a random value may be anything":         {"c", "a", "b", true},
		"a fixed key beside it must be equal":    {"{a: 3, b: x}", "{a: 1, b: y}", "{a: 2, b: y}", false},
		"an extra key does not match":            {"{a: 3, b: x}", "{a: 1}", "{a: 2}", false},
		"random keys may be any others":          {"{c: 1}", "{a: 1}", "{b: 1}", true},
		"a shuffled list may have any order":     {"[c, a, b]", "[a, b, c]", "[b, a, c]", true},
		"a shuffled list must keep its items":    {"[d, a, b]", "[a, b, c]", "[b, a, c]", false},
		"a list's fixed items must be equal":     {"[x, 3]", "[a, 1]", "[a, 2]", false},
		"a list must keep its length":            {"[a]", "[a, 1]", "[a, 2]", false},
		"a file's random line may be anything":   {`"host\nc\n"`, `"host\na\n"`, `"host\nb\n"`, true},
		"a file's fixed line must be there":      {`"other\nc\n"`, `"host\na\n"`, `"host\nb\n"`, false},
		"a file may not have an additional line": {`"host\nc\nmore\n"`, `"host\na\n"`, `"host\nb\n"`, false},
	} {
		t.Run(name, func(t *testing.T) {
			values := YAML(t, "{all: [%s, %s, %s]}", c.stored, c.first, c.second).List("all")
			Equal(t, "whether it matches", unknown.MatchesBothRenders(values[0], values[1], values[2]), c.want)
		})
	}
}

func TestOnlyUnpredictableValuesAreAlteredForASecondRender(t *testing.T) {
	set := &unknown.Set{}
	set.AddRandomValues("Xk29fPq", "short")
	values := YAML(t, "{copy: 'a=Xk29fPq;', encoded: WGsyOWZQcQ==, tooShortToFind: short, number: 1}")
	set.AlterUnknownValues(values)
	Equal(t, "the values", values, YAML(t, "{copy: 'a=Xk29fPq0;', encoded: WGsyOWZQcTA=, tooShortToFind: short, number: 1}"))
}

func TestWhichFieldsAreUnderARandomKey(t *testing.T) {
	for name, c := range map[string]struct {
		field string
		want  bool
	}{
		"a key that matches the pattern is": {"spec.job-abc", true},
		"a field inside it is":              {"spec.job-abc.image", true},
		"another key is not":                {"spec.task-abc", false},
		"its parent is not":                 {"spec", false},
		"a field without a pattern is not":  {"spec.fixed", false},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, "whether it is", unknown.IsUnderRandomKey(c.field, []string{"spec.job-*", "spec.fixed"}), c.want)
		})
	}
}
