package report

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// threeUpdates returns updates of three objects. Each $ in the fields changes from "old" to "new", and each # differs
// between the objects.
func threeUpdates(t *testing.T, kind, fields string) []change.Entry {
	var made []mutation.Change
	for i := range 3 {
		text := strings.ReplaceAll(fmt.Sprintf("{%s, metadata: {name: n#}, %s}", kind, fields), "#", fmt.Sprint(i))
		state := func(value string) string { return strings.ReplaceAll(text, "$", value) }
		made = append(made, mutation.ChangeBetween(YAML(t, "%s", state("old")), YAML(t, "%s", state("new"))))
	}
	return change.RenderEntries(change.DisplaySettings{Redactor: &redact.Redactor{}}.MaskAndDiffAll(made))
}

const widgetKind = "apiVersion: example.com/v1, kind: Widget"

func TestEditsAreFoldedOnlyIfTheyMeanTheSame(t *testing.T) {
	const (
		role    = "apiVersion: rbac.authorization.k8s.io/v1, kind: Role"
		binding = "apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding"
		crd     = "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition"
	)
	for name, c := range map[string]struct{ kind, fields, want string }{
		"a label among other labels": {widgetKind, "labels: {a: x#, v: $}", "@@ labels.v @@\n-  v: old\n+  v: new\n"},
		"a value under other keys":   {widgetKind, "spec#: {v: $}", ""},
		"fields at the top":          {widgetKind, "x: $, z: $", "@@ (top level) @@\n-x: old\n-z: old\n+x: new\n+z: new\n"},
		"a variable with one name": {widgetKind, "env: [{name: A, value: $, z: x#}]",
			"@@ env[A].value @@\n-  value: old\n+  value: new\n"},
		"variables with other names": {widgetKind, "env: [{name: A#, value: $}]", ""},
		"a flag of one container": {widgetKind, "c: [{args: [--a#, --$], name: web}]",
			"@@ c[web].args @@\n-  - --old\n+  - --new\n"},
		"a flag of other containers":        {widgetKind, "c: [{args: [--$], name: web#}]", ""},
		"the value of one flag":             {widgetKind, "args: [x#, --a, $]", "@@ args @@\n - --a\n-- old\n+- new\n"},
		"the value of other flags":          {widgetKind, "args: [--a#, $]", ""},
		"equal items with no name":          {widgetKind, "l: [{a: x, v: $}]", "@@ l[0].v @@\n - a: x\n-  v: old\n+  v: new\n"},
		"other items at one index":          {widgetKind, "l: [{v: $, w: 1, x: 1, z: x#}]", ""},
		"a named item inside other items":   {widgetKind, "l: [{to: [{name: a, v: $}], z: x#}]", ""},
		"one key with other operators":      {widgetKind, "l: [{key: a, values: [$], z: x#}]", ""},
		"a line of equal files":             {widgetKind, `f: "a\n$\n"`, "@@ f @@\n f: |\n   a\n-  old\n+  new\n"},
		"a line in other sections of files": {widgetKind, `f: "[s#]\na\nb\nc\nd\n$\n"`, ""},
		"masked values":                     {"apiVersion: v1, kind: Secret", "stringData: {password: $-password-#}", ""},
		"a verb on other resources":         {role, "rules: [{resources: [r#], verbs: [a, b, c, $]}]", ""},
		"a verb in equal rules": {role, "rules: [{resources: [r], verbs: [a, b, $]}, {resources: [r#]}]",
			"@@ rules[0].verbs @@\n - resources:\n   - r\n   verbs:\n   - a\n   - b\n-  - old\n+  - new\n"},
		"a subject of other roles": {binding, "roleRef: {name: r#}, subjects: [{name: a, namespace: $}]", ""},
		"a subject of one role": {binding, "roleRef: {name: r}, subjects: [{name: a, namespace: $}]",
			"@@ subjects[a].namespace @@\n roleRef:\n   name: r\n subjects:\n - name: a\n-  namespace: old\n+  namespace: new\n"},
		"a field of CRDs": {crd, "spec: {v: $}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			repeats, rest := gatherRepeats(threeUpdates(t, c.kind, c.fields))
			folded := ""
			for _, repeat := range repeats {
				folded += repeat.Diff
			}
			Equal(t, "folded", folded, c.want)
			Equal(t, "the object keeps its diff", rest[0].Action == mutation.Update && rest[0].Diff != "", c.want == "")
		})
	}
}

func TestWhatIsLeftOfAnEntryWithARepeatedEdit(t *testing.T) {
	entries := threeUpdates(t, widgetKind, "spec: {own: $#, same: x, shared: $}")
	crd := entries[0]
	crd.APIVersion, crd.Kind = "apiextensions.k8s.io/v1", "CustomResourceDefinition"
	entries[2].Cluster = "staging"
	repeats, rest := gatherRepeats(append([]change.Entry{crd}, entries...))
	last := repeats[0].Objects[2]
	for name, c := range map[string]struct{ got, want any }{
		"its own edit has a path": {rest[1].Diff,
			"@@ -3,5 +3,5 @@ spec.own\n metadata:\n   name: n0\n spec:\n-  own: old0\n+  own: new0\n   same: x\n"},
		"a CRD keeps an edit that others share": {strings.Contains(rest[0].Diff, "+  shared: new"), true},
		"the original keeps all its edits":      {len(entries[0].Edits), 2},
		"an object knows its entry and cluster": {[]any{last.entry, last.String()}, []any{3, "Widget n2 [staging]"}},
		"an object's JSON has its reference":    {strings.TrimSuffix(JSON(last), `,"cluster":"staging"}`) + "}", JSON(last.Ref)},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, "left", c.got, c.want) })
	}
}
