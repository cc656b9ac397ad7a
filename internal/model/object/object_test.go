package object_test

import (
	"errors"
	"slices"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestParsePath(t *testing.T) {
	for text, want := range map[string]object.Path{
		"a":                   {"a"},
		"a.b[0].c":            {"a", "b", "0", "c"},
		"a[example.com/b][1]": {"a", "example.com/b", "1"},
		"[a.b].c":             {"a.b", "c"},
		"":                    nil, "a.": nil, ".a": nil, "a..b": nil, "a[b": nil, "a]": nil, "a[]": nil, "a[0]b": nil,
	} {
		got, err := object.ParsePath(text)
		Equal(t, text, []any{got, err != nil}, []any{want, want == nil})
	}
}

func FuzzParsePath(f *testing.F) {
	for _, seed := range []string{"a.b[0].c", "metadata.annotations[a.b/c]", "a[[b]", "a.[b]", "[0]", "a[-1]", "list[99999999999999999999]",
		"list[1].a", "a]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := object.ParsePath(text)
		if err != nil {
			return
		}
		if again, err := object.ParsePath(path.String()); err != nil || !slices.Equal(again, path) {
			t.Fatalf("%q is written as %q, which reads as %q, %v", text, path, again, err)
		}
		o := YAML(t, "{a: {b: [{c: 1}]}, list: [1, {a: 2}], kept: 1}")
		_, had := o.Lookup(path...)
		before := o.Copy()
		o.DeleteWithEmptyParents(path...)
		Equal(t, "pruning changes an object exactly when it has the path", !object.Equal(o, before), had)
	})
}

func TestPruneRemovesEmptiedParentsOnly(t *testing.T) {
	o := YAML(t, "{a: {b: [{c: 1}]}, list: [1, 2, 3], empty: {}}")
	o.DeleteWithEmptyParents("a", "b", "0", "c")
	o.DeleteWithEmptyParents("list", "1")
	o.DeleteWithEmptyParents("empty", "none")
	Equal(t, "object", JSON(o), `{"empty":{},"list":[1,3]}`)
}

// The expected text is the output of Python's json.dumps.
func TestCanonical(t *testing.T) {
	value := map[string]any{"b": []any{1.0, 1e-5, 1.5e16, int64(-3), nil, true}, "a": "<é😀>\x7f\n\"\\/"}
	Equal(t, "bytes", string(object.CanonicalJSON(value)), `{"a":"<\u00e9\ud83d\ude00>\u007f\n\"\\/","b":[1.0,1e-05,1.5e+16,-3,null,true]}`)
}

// Data that earlier releases stored in clusters in format version 1 must stay readable.
func TestUnpackVersion1(t *testing.T) {
	record, err := object.DecompressFromText("v1:H4sIAAAAAAACA6tWSkksSVSyqlbKVrIyqK0FACTkAjYQAAAA")
	Must(t, err)
	Equal(t, "record", JSON(record), `{"data":{"k":0}}`)
	again, err := object.DecompressFromText(object.CompressToText(record))
	Equal(t, "round trip", []any{again, err}, []any{record, nil})
	_, err = object.DecompressFromText("v2:anything")
	Equal(t, "a newer version", errors.Is(err, object.ErrNewerFormat), true)
	_, err = object.DecompressFromText("v1:H4sI")
	Contains(t, err, "damaged")
}
