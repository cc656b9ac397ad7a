package revert

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestTheOrderOfAnUndo(t *testing.T) {
	// Each word is a write: + creates, ~ updates and - deletes an object, R is a record of a release, and h or H marks a write
	// by Helm or its hook. Commas separate the calls, and the steps.
	entriesOf := func(calls string) (entries []history.Entry) {
		for call, words := range strings.Split(calls, ", ") {
			for word := range strings.FieldsSeq(words) {
				state := "metadata: {name: " + word[len(word)-1:] + "}"
				e := map[byte]history.Entry{'+': written(t, "", state), '~': written(t, state, state), '-': written(t, state, "")}[word[0]]
				e.Source.Call, e.IsHelmWrite = string(rune('0'+call)), word[1] == 'h'
				switch word[1] {
				case 'H':
					e = asHook(e)
				case 'R':
					e.Revision = &history.Revision{Release: "app"}
				}
				entries = append(entries, e)
			}
		}
		return entries
	}
	for name, c := range map[string]struct{ calls, want string }{
		"calls and their writes are reversed":        {"+a +b, +c", "c, b a"},
		"a created object goes after what followed":  {"+a, +b, ~a", "b, a"},
		"a deleted object returns before the rest":   {"~a, -b, -a", "a, b"},
		"a release takes its objects along":          {"+a, +R +hb +hc ~R, +d", "d, release c b, a"},
		"hooks are removed after Helm has run":       {"+R +Ha +hb ~R", "release b, a"},
		"two upgrades are taken back by one":         {"+R ~ha ~R, +b, +R ~ha ~R", "b, release a"},
		"an object is not a release's for its task":  {"+R ~ha +b", "b, release a"},
		"an uninstall is taken back at its last end": {"~R -ha, +b, -R", "release, b, a"},
	} {
		t.Run(name, func(t *testing.T) {
			steps, _ := Steps(entriesOf(c.calls))
			var got []string
			for _, step := range steps {
				var words []string
				if step.Release != nil {
					words = append(words, "release")
				}
				for _, o := range step.Objects {
					words = append(words, o.Ref.Name)
				}
				got = append(got, strings.Join(words, " "))
			}
			Equal(t, "the steps", strings.Join(got, ", "), c.want)
		})
	}
}

func TestAnOwnerComesBackBeforeWhatWentWithIt(t *testing.T) {
	e := written(t, "metadata: {name: owner}", "")
	e.Dependants = []object.Object{stored(t, "metadata: {name: dependant}")}
	steps, _ := Steps([]history.Entry{e})
	Equal(t, "the objects", []string{steps[0].Objects[0].Ref.Name, steps[0].Objects[1].Ref.Name}, []string{"owner", "dependant"})
}

func TestARevisionOutsideTheClusterIsNamed(t *testing.T) {
	e := written(t, "", "data: {}")
	e.Source.Task, e.KeepsRecordElsewhere = "Install", true
	_, losses := Steps([]history.Entry{e})
	expectLine(t, losses, `the Helm revision of the task "Install"`)
}
