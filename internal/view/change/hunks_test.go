package change_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

func headed(e change.Entry, edits []change.Edit) (text string) {
	for _, hunk := range e.Hunks(edits) {
		text += hunk.String()
	}
	return text
}

func TestHunksOfNearbyEdits(t *testing.T) {
	state := func(n int) object.Object {
		return widget(t, fmt.Sprintf("spec: {env: [{name: V, value: %d}], image: %[1]d, name: web, port: %[1]d}", n))
	}
	e := entryOf(state(1), state(2))
	const (
		value = " spec:\n   env:\n   - name: V\n-    value: 1\n+    value: 2\n"
		image = "-  image: 1\n+  image: 2\n"
		port  = "   name: web\n-  port: 1\n+  port: 2\n"
	)
	for name, c := range map[string]struct{ got, want any }{
		"the diff has one hunk with a plain header": {e.Diff, "@@ -3,7 +3,7 @@\n" + value + image + port},
		"that hunk has the common parent as path":   {e.HunkPaths, []string{"spec"}},
		"each run of changed lines has a place":     {e.RunPaths, []string{"spec", "spec"}},
		"a reader gets a hunk for each field": {headed(e, e.Edits),
			"@@ -3,4 +3,4 @@ spec.env[V].value\n" + value + "@@ -7 +7 @@ spec.image\n" + image + "@@ -8,2 +8,2 @@ spec.port\n" + port},
		"context stops at an edit that is left out": {headed(e, e.Edits[2:]), "@@ -8,2 +8,2 @@ spec.port\n" + port},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, "hunks", c.got, c.want) })
	}
}

func TestWhichChangesHavePaths(t *testing.T) {
	before, after := configMap("a\nb\nc\n"), configMap("x\nb\nz\n")
	for name, c := range map[string]struct {
		change change.Change
		want   []string
	}{
		"nearby edits of a file share one": {change.Change{Action: mutation.Update, Before: before, After: after}, []string{"data.file"}},
		"a recreation has them":            {change.Change{Action: mutation.Recreate, Before: before, After: after}, []string{"data.file"}},
		"a creation has none":              {change.Change{Action: mutation.Create, After: after}, nil},
		"a deletion has none":              {change.Change{Action: mutation.Delete, Before: before}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			e := change.RenderEntries([]change.Change{c.change})[0]
			Equal(t, "paths", [][]string{e.HunkPaths, headings(e)}, [][]string{c.want, c.want})
		})
	}
}

func anyValue(depth int) *rapid.Generator[any] {
	words := []string{"a", "b", "", "- a", "a: b", "a\nb\n", "a\n\n", " a\nc", "x\u2028y", "\xff", strings.Repeat("long", 40)}
	scalar := rapid.SampledFrom(words).AsAny()
	if depth == 0 {
		return scalar
	}
	keys := rapid.SampledFrom(append([]string{"name", "name", "port", "args"}, words[:9]...))
	child := anyValue(depth - 1)
	return rapid.OneOf(scalar, rapid.SliceOfN(child, 0, 4).AsAny(), rapid.MapOfN(keys, child, 0, 4).AsAny())
}

// patch applies hunks to a text. It fails the test if a line does not match the line number in its hunk's header.
func patch(t *rapid.T, text, hunks string) string {
	old, taken := slices.Collect(strings.Lines(text)), 0
	var patched []string
	for _, line := range change.ParseHunks(hunks) {
		patched = append(patched, old[taken:line.Old]...)
		Equal(t, "the new line's number", line.New, len(patched))
		if taken = line.Old; line.Sign != '+' {
			Equal(t, "the old line", line.Text+"\n", old[taken])
			taken++
		}
		if line.Sign != '-' {
			patched = append(patched, line.Text+"\n")
		}
	}
	return strings.Join(append(patched, old[taken:]...), "")
}

func TestAnyDiffTurnsTheOldObjectIntoTheNew(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		state := func() object.Object {
			list := rapid.SliceOfN(anyValue(2), 0, 5)
			roleRef := anyValue(3).Draw(t, "roleRef")
			return object.Object{"rules": list.Draw(t, "rules"), "roleRef": roleRef, "subjects": list.Draw(t, "subjects")}
		}
		kind := rapid.SampledFrom([]string{"Role", "RoleBinding"}).Draw(t, "kind")
		ref := object.Ref{APIVersion: "rbac.authorization.k8s.io/v1", Kind: kind}
		before, after := state(), state()
		e := change.RenderEntries([]change.Change{{Ref: ref, Action: mutation.Update, Before: before, After: after}})[0]
		for _, hunks := range []string{e.Diff, headed(e, e.Edits)} {
			Equal(t, "patched", patch(t, change.YAML(before), hunks), change.YAML(after))
		}
		Equal(t, "a path for each hunk", len(e.HunkPaths), strings.Count("\n"+e.Diff, "\n@@ "))
	})
}
