package report

import (
	"slices"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

func TestHowFindingsShareTheFirstScreen(t *testing.T) {
	of := func(count int, w weight) finding {
		return finding{lines: slices.Repeat([]findingLine{{weight: w}}, count)}
	}
	for name, c := range map[string]struct {
		findings []finding
		room     int
		want     []int
	}{
		"all is shown if it fits":           {[]finding{of(5, usual), of(4, foldedFirst)}, 13, []int{5, 4}},
		"long findings take turns":          {[]finding{of(100, usual), of(100, usual)}, 26, []int{10, 10}},
		"a short one leaves its room":       {[]finding{of(100, usual), of(2, usual)}, 26, []int{19, 2}},
		"minor lines give way":              {[]finding{of(100, foldedFirst), of(15, usual)}, 26, []int{6, 15}},
		"claims are shown beyond the room":  {[]finding{of(50, neverFolded), of(100, usual)}, 26, []int{50, 3}},
		"no count stands for only one line": {[]finding{of(4, usual)}, 0, []int{4}},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, "lines", linesWithin(c.findings, c.room), c.want) })
	}
}

func TestWhatTheVerdictSaysOfImages(t *testing.T) {
	type image = change.ImageChange
	for name, c := range map[string]struct {
		action mutation.Action
		images []image
		want   string
	}{
		"a new workload runs them":                 {mutation.Create, []image{{To: "a"}, {To: "a"}}, "runs a"},
		"a container comes or goes":                {mutation.Update, []image{{To: "a"}, {From: "b"}}, "adds a; drops b"},
		"a renamed container is left out":          {mutation.Update, []image{{To: "a"}, {From: "a"}, {From: "b", To: "c"}}, "b → c"},
		"two that swap their images":               {mutation.Update, []image{{From: "a", To: "b"}, {From: "b", To: "a"}}, "a → b; b → a"},
		"a workload that is deleted and recreated": {mutation.Create, []image{{From: "a", To: "b"}, {To: "c"}}, "a → b; adds c"},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, "images", images(change.Entry{Action: c.action, Impact: change.Impact{Images: c.images}}), c.want)
		})
	}
}
