package journal

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func shadowed(file string) string {
	return "action: copy, reached: true, wouldChange: true, changed: true, shadowed: true, shadow: own, files: [{" + file + "}]"
}

func TestWhichChangesToFilesLast(t *testing.T) {
	for name, c := range map[string]struct {
		steps []string
		want  string
	}{
		"an edit":                          {[]string{shadowed("path: /a")}, "1"},
		"an edit with changed_when: false": {[]string{shadowed("path: /a") + ", changedWhenFalse: true"}, ""},
		"a file in a temporary folder": {
			[]string{shadowed("path: /t, isNew: true, temporary: true"), shadowed("path: /t/a, isNew: true")}, "",
		},
		"a file beside a temporary folder": {
			[]string{shadowed("path: /t, isNew: true, temporary: true"), shadowed("path: /ta, isNew: true")}, "2",
		},
		"a new file that is removed": {
			[]string{shadowed("path: /b/a, isNew: true"), shadowed("path: /b, isNew: true, removes: true")}, "",
		},
		"a new file that is removed and made again": {
			[]string{shadowed("path: /a, isNew: true, removes: true"), shadowed("path: /a, isNew: true")}, "2",
		},
		"the user's file that is removed": {[]string{shadowed("path: /a"), shadowed("path: /a, removes: true")}, "1 2"},
		"a removal on another host": {
			[]string{shadowed("path: /a, isNew: true"), shadowed("path: /a, isNew: true, removes: true") + ", machine: other"}, "1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			review := previewOf(t, c.steps).FindUnpreviewedTasks()
			var names []string
			for _, s := range review.Files {
				names = append(names, s.Name)
			}
			Equal(t, name, []any{strings.Join(names, " "), len(review.Unguarded), described(review.Incomplete)},
				[]any{c.want, len(names), ""})
		})
	}
}

func TestWhatAShadowOrAnEndpointLeavesIncomplete(t *testing.T) {
	const reader = release + ", args: {src: [/a/b.yml]}"
	for name, c := range map[string]struct {
		steps []string
		want  string
	}{
		"a file in the shadow": {[]string{shadowed("path: /a/b.yml"), reader + ", shadow: own"}, ""},
		"a file in another user's shadow": {
			[]string{shadowed("path: /a"), reader + ", shadow: other"}, "2: it may use a file that an earlier task wrote as another user",
		},
		"an unrelated file in another user's shadow": {[]string{shadowed("path: /c"), reader + ", shadow: other"}, ""},
		"a task that its creates option skips":       {[]string{"action: unarchive, reached: true, skipped: true, shadowed: true"}, ""},
		"a program that misses the shadow": {[]string{"action: debug, reached: true, missesShadow: true"},
			"1: it ran a program that may read a file which the preview has written only to its shadow"},
		"a task left to check mode":   {[]string{shadowed("path: /a") + ", notPreviewed: why"}, "1: it may write; why"},
		"a quiet command that writes": {[]string{probe + ", namesWrite: true"}, "1: it may write"},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, name, described(previewOf(t, c.steps).FindUnpreviewedTasks().Incomplete), c.want)
		})
	}
}

func TestAStepIsGuardedOnlyIfEachItemRanAgainstTheEndpoint(t *testing.T) {
	const step, entry = `{"step": "s", "fields": {"reached": true}}`, `{"call": "c", "entry": 0, "fields": {"outcome": "written"}}`
	const (
		call = `{"call": "c", "fields": {"step": "s", "endpoint": true, "ended": true}}`
		left = `{"step": "s", "fields": {"leftToAnsible": true}}`
	)
	for name, c := range map[string]struct {
		records []string
		guarded bool
		entries int
	}{
		"all items":        {[]string{step, call, entry}, true, 1},
		"one item skipped": {[]string{step, call, entry, left}, false, 1},
		"given up halfway": {[]string{step, call, entry, left, `{"call": "c", "fields": {"discarded": true}}`}, false, 0},
	} {
		t.Run(name, func(t *testing.T) {
			var records [][]byte
			for _, record := range c.records {
				records = append(records, []byte(record))
			}
			j := Decode(records)
			Equal(t, name, []any{j.Steps[0].Guarded, len(j.Calls[0].Entries)}, []any{c.guarded, c.entries})
		})
	}
}
