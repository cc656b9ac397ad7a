// Package expect holds the assertions that tests share. It imports nothing of the engine, so the tests of any
// package can use it without an import cycle.
package expect

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// T is the part of a test that assertions need. Both *testing.T and *rapid.T implement it.
type T interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Must fails the test at once if err is not nil.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Contains checks that a value contains every phrase. A value that is not a string or an error is encoded as JSON
// first.
func Contains(t T, value any, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if text := asText(value); !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%.6000s", phrase, text)
		}
	}
}

// Lacks checks that a value contains none of the phrases. A value that is not a string or an error is encoded as JSON
// first.
func Lacks(t T, value any, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if before, after, found := strings.Cut(asText(value), phrase); found {
			t.Errorf("%q should not be in:\n...%s%s%.300s...", phrase, before[max(0, len(before)-300):], phrase, after)
		}
	}
}

func asText(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case error:
		return v.Error()
	}
	return JSON(value)
}

// JSON encodes a value with sorted keys.
func JSON(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err.Error()
	}
	return strings.TrimSpace(out.String())
}

// Documents parses a YAML stream of manifests. If there are args, yaml is a format for fmt.Sprintf.
func Documents(t T, yaml string, args ...any) []manifest.Document {
	t.Helper()
	if len(args) > 0 {
		yaml = fmt.Sprintf(yaml, args...)
	}
	var set manifest.Set
	Must(t, set.AddText("test.yaml", yaml))
	return set.Documents
}

// YAML parses one YAML mapping. If there are args, yaml is a format for fmt.Sprintf.
func YAML(t T, yaml string, args ...any) object.Object {
	t.Helper()
	return Documents(t, yaml, args...)[0].Object
}
