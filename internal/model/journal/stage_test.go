package journal

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestWhichFailuresALaterStageWouldAvoid(t *testing.T) {
	const (
		created   = writer + creation
		awaited   = reader + " | assumed: true"
		undefined = "action: k8s, ours: true, guarded: true"
		asked     = command + ", sets: [asked]"
		later     = "there only once"
	)
	for name, c := range map[string]struct {
		steps []string
		want  string
	}{
		"a value that a read has not found": {[]string{created, awaited, undefined + ", uses: [got]"}, `what "2" finds`},
		"an unfound value that passes through set_fact": {
			[]string{created, awaited, "action: set_fact, reached: true, uses: [got], sets: [a]", undefined + ", uses: [a]"},
			`what "2" finds`,
		},
		"a read of a cluster with no changes":         {[]string{awaited, undefined + ", uses: [got]"}, ""},
		"a variable that is misspelt":                 {[]string{created, awaited, undefined}, ""},
		"a misspelt variable beside an unfound value": {[]string{created, awaited, undefined + ", uses: [got], lacksVariable: true"}, ""},
		"a refusal by the server": {
			[]string{created, awaited, writer + ", uses: [got] | failed: true, rejected: true"}, "",
		},
		"a command that the server refuses": {
			[]string{created, awaited, writer + ", uses: [got] | failed: true | outcome: rejected"}, "",
		},
		"an object that is missing": {
			[]string{created, writer + " | assumed: true, failed: true, lacks: object"}, later,
		},
		"a missing object in a cluster with no changes": {[]string{writer + " | assumed: true, failed: true, lacks: object"}, ""},
		"a loop whose first item has written":           {[]string{writer + creation}, ""},
		"a wrong option":                                {[]string{command, created, writer + " | assumed: true, failed: true"}, ""},
		"a file that is missing":                        {[]string{created, writer + " | assumed: true, failed: true, lacks: file"}, ""},
		"a missing file after a skipped script": {
			[]string{command, writer + " | assumed: true, failed: true, lacks: file"}, `what "1" leaves`,
		},
		"a file after a script that only reads": {[]string{probe, "action: slurp, reached: true"}, ""},
		"a skipped script's output":             {[]string{asked, undefined + ", uses: [asked]"}, `the result of "1"`},
		"an assertion that uses nothing":        {[]string{command, created, "action: assert, reached: true"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			j := withCalls(t, c.steps...)
			got := j.MissingValueReason(j.Steps[len(j.Steps)-1])
			Equal(t, name+": "+got, strings.Contains(got, c.want) && (got == "") == (c.want == ""), true)
		})
	}
}

func TestWhichWritesHoldTheOutputOfASkippedTask(t *testing.T) {
	const asked, using = command + ", sets: [asked]", ", uses: [asked], usesInValues: [asked]"
	for name, c := range map[string]struct {
		steps []string
		want  bool
	}{
		"a value":                    {[]string{asked, writer + using}, true},
		"a file":                     {[]string{asked, "action: copy, reached: true, files: [{path: /a}]" + using}, true},
		"only a condition":           {[]string{asked, writer + ", uses: [asked]"}, false},
		"a task that writes nothing": {[]string{asked, "action: debug, reached: true" + using}, false},
		"a random generator that got a sample output": {[]string{asked + ", random: true", writer + using}, false},
		"a variable that is set anew": {
			[]string{asked, "action: set_fact, reached: true, sets: [asked]", writer + using}, false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			j := withCalls(t, c.steps...)
			Equal(t, name, j.SkippedOutputReason(j.Steps[len(j.Steps)-1]) != "", c.want)
		})
	}
}

func TestAPreviewForgetsTheTaskBeforeWhichItsStageEnds(t *testing.T) {
	for check, want := range map[bool]int{true: 0, false: 1} {
		j := withCalls(t, writer+creation, writer+", endsStage: why"+creation, writer+", host: other"+creation)
		j.Check = check
		j.Steps[2].Number = 2
		j.endStage()
		Equal(t, "the end", j.StageEnd.Name, "2")
		Equal(t, "the entries", []int{len(j.Calls[0].Entries), len(j.Calls[1].Entries), len(j.Calls[2].Entries)}, []int{1, want, want})
		Equal(t, "the steps", len(j.Steps), 1+2*want)
	}
}
