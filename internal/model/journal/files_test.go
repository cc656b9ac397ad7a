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
		"one that the user does not count": {[]string{shadowed("path: /a") + ", changedWhenFalse: true"}, ""},
		"a file in a temporary folder":     {[]string{shadowed("path: /t, isNew: true, temporary: true"), shadowed("path: /t/a, isNew: true")}, ""},
		"one beside it":                    {[]string{shadowed("path: /t, isNew: true, temporary: true"), shadowed("path: /ta, isNew: true")}, "2"},
		"a new file that is removed":       {[]string{shadowed("path: /b/a, isNew: true"), shadowed("path: /b, isNew: true, removes: true")}, ""},
		"one that is made again":           {[]string{shadowed("path: /a, isNew: true, removes: true"), shadowed("path: /a, isNew: true")}, "2"},
		"the user's file that is removed":  {[]string{shadowed("path: /a"), shadowed("path: /a, removes: true")}, "1 2"},
		"a removal on another host":        {[]string{shadowed("path: /a, isNew: true"), shadowed("path: /a, isNew: true, removes: true") + ", machine: other"}, "1"},
	} {
		review := previewOf(t, c.steps).Review()
		var names []string
		for _, s := range review.Files {
			names = append(names, s.Name)
		}
		Equal(t, name, []any{strings.Join(names, " "), len(review.Unguarded), described(review.Incomplete)}, []any{c.want, len(names), ""})
	}
}

func TestWhatAShadowOrAnEndpointLeavesIncomplete(t *testing.T) {
	const reader = release + ", args: {src: [/a/b.yml]}"
	for name, c := range map[string]struct {
		steps []string
		want  string
	}{
		"a file in the shadow":           {[]string{shadowed("path: /a/b.yml"), reader + ", shadow: own"}, ""},
		"one in another user's":          {[]string{shadowed("path: /a"), reader + ", shadow: other"}, "2: it may use a file that an earlier task wrote as another user"},
		"another file in another user's": {[]string{shadowed("path: /c"), reader + ", shadow: other"}, ""},
		"a task that creates has spared": {[]string{"action: unarchive, reached: true, skipped: true, shadowed: true"}, ""},
		"a program that misses the shadow": {[]string{"action: debug, reached: true, missesShadow: true"},
			"1: it ran a program that may read a file which the preview has written only to its shadow"},
		"a task left to check mode":   {[]string{shadowed("path: /a") + ", notPreviewed: why"}, "1: it may write; why"},
		"a quiet command that writes": {[]string{probe + ", namesWrite: true"}, "1: it may write"},
	} {
		Equal(t, name, described(previewOf(t, c.steps).Review().Incomplete), c.want)
	}
}

func TestAStepIsGuardedOnlyIfEachItemRanAgainstTheEndpoint(t *testing.T) {
	const step, entry = `{"step": "s", "fields": {"reached": true}}`, `{"call": "c", "entry": 0, "fields": {"outcome": "written"}}`
	const call, left = `{"call": "c", "fields": {"step": "s", "endpoint": true, "ended": true}}`, `{"step": "s", "fields": {"leftToAnsible": true}}`
	for name, c := range map[string]struct {
		records []string
		guarded bool
		entries int
	}{
		"all items":        {[]string{step, call, entry}, true, 1},
		"one item skipped": {[]string{step, call, entry, left}, false, 1},
		"given up halfway": {[]string{step, call, entry, left, `{"call": "c", "fields": {"discarded": true}}`}, false, 0},
	} {
		var records [][]byte
		for _, record := range c.records {
			records = append(records, []byte(record))
		}
		j := Decode(records)
		Equal(t, name, []any{j.Steps[0].Guarded, len(j.Calls[0].Entries)}, []any{c.guarded, c.entries})
	}
}
