package change_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

func show(before, after object.Object) change.Change {
	return change.DisplaySettings{Redactor: &redact.Redactor{}}.MaskAndDiff(mutation.ChangeBetween(before, after))
}

func TestMasking(t *testing.T) {
	c := show(
		YAML(t, `{apiVersion: v1, kind: Secret, metadata: {name: s, annotations: {copy: '{"data": "hush"}'}},
  data: {same: eA==, edited: eA==, gone: eA==}}`),
		YAML(t, `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {same: x, edited: hush, new: hush}}`))
	Equal(t, "data", []any{c.Before["data"], c.After["data"]}, []map[string]string{
		{"same": "***", "edited": "*** (before)", "gone": "***"}, {"same": "***", "edited": "*** (after)", "new": "***"},
	})
	Lacks(t, c, "hush", "eA==")
	Lacks(t, show(nil, YAML(t, "{apiVersion: v1, kind: Secret, data: hush, stringData: [hush]}")), "hush")
}

func TestScrub(t *testing.T) {
	var redactor redact.Redactor
	redactor.Secrets.AddFromObjects(YAML(t, `{apiVersion: v1, kind: Secret, data: {a: aHVzaA==}, stringData: {b: "two\nlines", c: "7"}}`))
	Equal(t, "message", redactor.MaskMessage(`hush aHVzaA== "two\nlines" \"two\\nlines\" "7" at byte 7`),
		`*** *** "***" \"***\" *** at byte 7`)
}

func TestHidingReachesTheApplyRecord(t *testing.T) {
	var display change.DisplaySettings
	Must(t, display.Configure([]string{"data.k", "list[1].k"}, false))
	live := YAML(t, `{apiVersion: v1, kind: Secret, data: {k: hush, shown: x}, list: [{theirs: x}, {k: hush}]}`)
	live.Set(`{"stringData":{"k":"hush","shown":"x"},"list":[{"k":"hush"}]}`, "metadata", "annotations", object.LastAppliedAnnotation)
	hidden := display.WithoutHiddenFields(live)
	Lacks(t, hidden, "hush")
	Equal(t, "record", hidden.Annotation(object.LastAppliedAnnotation), `{"stringData":{"shown":"x"}}`)
	Equal(t, "the original", live.Get("data", "k"), "hush")
}
