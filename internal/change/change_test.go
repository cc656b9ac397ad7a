package change_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/hawser-k8s/hawser/internal/change"
	"github.com/hawser-k8s/hawser/internal/object"
	. "github.com/hawser-k8s/hawser/internal/testenv"
)

func TestMasking(t *testing.T) {
	c := change.View{}.Change(
		YAML(t, `{apiVersion: v1, kind: Secret, metadata: {name: s, annotations: {copy: '{"data": "hush"}'}}, data: {same: eA==, edited: eA==, gone: eA==}}`),
		YAML(t, `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {same: x, edited: hush, new: hush}}`))
	Equal(t, "data", []any{c.Before["data"], c.After["data"]}, []map[string]string{
		{"same": "***", "edited": "*** (before)", "gone": "***"}, {"same": "***", "edited": "*** (after)", "new": "***"},
	})
	Lacks(t, c, "hush", "eA==")
	Lacks(t, change.View{}.Change(nil, YAML(t, "{apiVersion: v1, kind: Secret, data: hush, stringData: [hush]}")), "hush")
}

func TestScrub(t *testing.T) {
	values := change.SecretValues(YAML(t, `{apiVersion: v1, kind: Secret, data: {a: aHVzaA==}, stringData: {b: "two\nlines", c: "7"}}`))
	Equal(t, "message", change.Scrub(`hush aHVzaA== "two\nlines" \"two\\nlines\" "7" at byte 7`, values), `*** *** "***" \"***\" *** at byte 7`)
}

func TestHidingReachesTheApplyRecord(t *testing.T) {
	view, err := change.NewView([]string{"data.k", "list[1].k"}, false)
	Must(t, err)
	live := YAML(t, `{apiVersion: v1, kind: Secret, data: {k: hush, shown: x}, list: [{theirs: x}, {k: hush}]}`)
	live.Set(`{"stringData":{"k":"hush","shown":"x"},"list":[{"k":"hush"}]}`, "metadata", "annotations", object.LastApplied)
	hidden := view.Hide(live)
	Lacks(t, hidden, "hush")
	Equal(t, "record", hidden.Annotation(object.LastApplied), `{"stringData":{"shown":"x"}}`)
	Equal(t, "the original", live.Get("data", "k"), "hush")
}

func TestTextFromManifestsStaysText(t *testing.T) {
	hostile := "a|b</code></summary>\n# c\x1b[2J\u202e"
	entries := []change.Entry{{Ref: object.Ref{Kind: "A", Name: hostile}, Action: change.Create, Notes: []string{hostile}, Diff: "@@\n ```\n ``````\n+\r```\x1b[2J\n"}}
	Lacks(t, change.Text(entries, false), "\x1b", "\r", "\n# c", "\u202e")
	page := change.Markdown([]change.Section{{Task: hostile, Host: "`h`", Changes: entries}}, 0)
	Lacks(t, page, "\x1b", "\r", "\n# c", "\u202e", "b</code>", "| a|b", "`h`")
	Equal(t, "fences", strings.Count(page, "\n"+strings.Repeat("`", 12)), 2)
}

func TestMarkdownFitsAComment(t *testing.T) {
	entries := func(count, size int) (all []change.Entry) {
		for i := range count {
			all = append(all, change.Entry{Ref: object.Ref{Kind: "A", Name: fmt.Sprint("n", i)}, Action: change.Create, Diff: "+" + strings.Repeat("😀", size) + "\n"})
		}
		return all
	}
	deletion := change.Entry{Ref: object.Ref{Kind: "A", Name: "doomed"}, Action: change.Delete}
	var manyTasks []change.Section
	for range 3000 {
		manyTasks = append(manyTasks, change.Section{Task: "task", Host: "host", Changes: entries(1, 1)})
	}
	for want, sections := range map[string][]change.Section{
		"(diffs: 1)":        {{Changes: append(append(entries(1, 40_000), entries(5, 10)...), deletion)}},
		"whole changes: ":   {{Changes: append(entries(5000, 10), deletion)}},
		"rows of the table": append(manyTasks, change.Section{Task: "last", Changes: []change.Entry{deletion}}),
	} {
		page := change.Markdown(sections, change.CommentLimit)
		Contains(t, page[len(page)-400:], want, "doomed")
		if size := len(utf16.Encode([]rune(page))); size > change.CommentLimit {
			t.Errorf("%s: %d characters", want, size)
		}
	}
}
