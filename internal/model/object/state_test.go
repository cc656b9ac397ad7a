package object_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func secretWith(t *testing.T, fields string) object.Object {
	return YAML(t, "{apiVersion: v1, kind: Secret, %s}", fields)
}

func TestWhichDifferencesCountAsAChange(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		ignored       []object.Path
		want          bool
	}{
		"another value is a change":        {"data: {a: YQ==}", "data: {a: Yg==}", nil, true},
		"another status is none":           {"status: {a: 1}", "status: {a: 2}", nil, false},
		"another resourceVersion is none":  {"metadata: {resourceVersion: '1'}", "metadata: {resourceVersion: '2'}", nil, false},
		"stringData equals its data":       {"data: {a: YQ==}", "stringData: {a: a}", nil, false},
		"stringData overrides data":        {"data: {a: YQ==}", "data: {a: YQ==}, stringData: {a: b}", nil, true},
		"a null in stringData leaves data": {"data: {a: YQ==}", "data: {a: YQ==}, stringData: {a: null}", nil, false},
		"an ignored field is none":         {"data: {a: YQ==}", "", []object.Path{{"data", "a"}}, false},
		"a new last-applied annotation is none": {
			"metadata: {name: s}", "metadata: {name: s, annotations: {" + object.LastAppliedAnnotation + ": '{}'}}", nil, false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, "whether it differs",
				object.DiffersIgnoringStatus(secretWith(t, c.before), secretWith(t, c.after), c.ignored...), c.want)
		})
	}
}

func TestWhatAFingerprintDependsOn(t *testing.T) {
	original := object.Fingerprint(secretWith(t, "metadata: {uid: a}"))
	for name, c := range map[string]struct {
		fields string
		isSame bool
	}{
		"a new status and resourceVersion keep it": {"metadata: {uid: a, resourceVersion: '2'}, status: {a: 1}", true},
		"another UID changes it":                   {"metadata: {uid: b}", false},
		"a deletion in progress changes it":        {"metadata: {uid: a, deletionTimestamp: now}", false},
		"other content changes it":                 {"metadata: {uid: a}, type: x", false},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, "whether it is the same", object.Fingerprint(secretWith(t, c.fields)) == original, c.isSame)
		})
	}
}

func TestWhichObjectsGetAGeneratedName(t *testing.T) {
	long := strings.Repeat("a", 70)
	for name, c := range map[string]struct{ metadata, pattern string }{
		"a prefix gets five characters":        {"generateName: job-", `^job-\w{5}$`},
		"a long prefix is cut to fit 63":       {"generateName: " + long, `^a{58}\w{5}$`},
		"an object with a name gets none":      {"generateName: job-, name: mine", `^$`},
		"an object without a prefix gets none": {"", `^$`},
	} {
		t.Run(name, func(t *testing.T) {
			if got := YAML(t, "{metadata: {%s}}", c.metadata).WithGeneratedName().Name(); !regexp.MustCompile(c.pattern).MatchString(got) {
				t.Errorf("the name %q does not match %s", got, c.pattern)
			}
		})
	}
}

func TestWhichNamesEndInAContentHash(t *testing.T) {
	for name, c := range map[string]struct {
		name string
		want bool
	}{
		"ten characters of the hash alphabet are a hash": {"config-5f2k7mh9bt", true},
		"a shorter ending is none":                       {"config-5f2k7", false},
		"a word of ten letters is none":                  {"config-production", false},
		"a name without a dash has none":                 {"5f2k7mh9bt", false},
	} {
		t.Run(name, func(t *testing.T) {
			_, isHashed := object.TrimHashSuffix(c.name)
			Equal(t, "whether it has a hash", isHashed, c.want)
		})
	}
}

func TestNumbersKeepTheirDigitsAndOnlyNullFieldsAreDropped(t *testing.T) {
	huge := json.Number("123456789012345678901234567890")
	value := object.Object{"list": []any{json.Number("1"), json.Number("1.5"), huge, nil, map[string]any{"unset": nil}}}
	object.ConvertJSONNumbers(value)
	Equal(t, "it has a null field", object.HasNull(value), true)
	object.DropNulls(value)
	Equal(t, "the value", value["list"], []any{int64(1), 1.5, huge, nil, map[string]any{}})
	Equal(t, "a null item counts as a null field", object.HasNull(value), false)
}
