package journal

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// These are more steps as YAML. After each " | " come the fields of the step's call, and then those of that call's only
// entry.
const (
	writer   = "action: k8s, ours: true, guarded: true, reached: true"
	creation = " | assumed: true | outcome: written"
	reader   = "action: k8s_info, ours: true, reached: true, sets: [got]"
)

// withCalls is like previewOf, but also adds the call and the entry that a step describes after " | ".
func withCalls(t *testing.T, steps ...string) *Journal {
	fields := make([]string, len(steps))
	for i, step := range steps {
		fields[i], _, _ = strings.Cut(step, " | ")
	}
	j := previewOf(t, fields)
	for i, step := range steps {
		j.Steps[i].Number = i + 1
		parts := strings.Split(step, " | ")[1:]
		if len(parts) == 0 {
			continue
		}
		call := &PluginCall{Step: j.Steps[i].Key, Task: j.Steps[i].Task, Ended: true, Entries: make([]Entry, len(parts)-1)}
		Must(t, json.Unmarshal([]byte(JSON(YAML(t, "{"+parts[0]+"}"))), call))
		if len(parts) > 1 {
			Must(t, json.Unmarshal([]byte(JSON(YAML(t, "{"+parts[1]+"}"))), &call.Entries[0]))
		}
		j.Calls = append(j.Calls, call)
		j.Steps[i].add(call)
	}
	return j
}

func TestWhichPreviewsNeedASecond(t *testing.T) {
	const assumed = reader + " | assumedObjects: [{kind: Pod}]"
	drawn := writer + " | ended: true | outcome: written, unknown: " + JSON(unknown.UnpredictableFields{FromChart: true})
	const copying = "action: copy, reached: true, uses: [got], files: [{path: /a}]"
	for name, c := range map[string]struct {
		steps []string
		want  string
	}{
		"nothing is random":                  {[]string{reader, writer + ", uses: [got]"}, ""},
		"a random value":                     {[]string{"action: set_fact, random: true", writer}, "a random value"},
		"a random value, and no task writes": {[]string{"action: set_fact, random: true", reader}, ""},
		"a temporary name": {
			[]string{"action: tempfile, files: [{path: /a, temporary: true}]", writer}, "a random value",
		},
		"the clock":                            {[]string{writer + ", clock: true"}, "the date"},
		"the helm command":                     {[]string{writer + " | rendersChart: true"}, "a chart that"},
		"a helm command that was given up":     {[]string{writer + " | rendersChart: true, discarded: true"}, ""},
		"an assumed pod that a write uses":     {[]string{assumed, writer + ", uses: [got]"}, "an object that"},
		"an assumed pod that a file gets":      {[]string{assumed, copying, writer}, "an object that"},
		"an assumed pod that is only awaited":  {[]string{assumed, writer}, ""},
		"a random chart alone":                 {[]string{drawn, writer}, ""},
		"a random chart that a write may copy": {[]string{drawn, reader + " | ended: true", writer + ", uses: [got]"}, "a chart's"},
		"a read before the random chart":       {[]string{reader + " | ended: true", drawn, writer + ", uses: [got]"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := withCalls(t, c.steps...).SecondPreviewReason()
			Equal(t, name+": "+got, strings.HasPrefix(got, c.want) && (got == "") == (c.want == ""), true)
		})
	}
}

func TestTheStepsOfTwoRunsAreMatchedInTheirOrder(t *testing.T) {
	first, second := previewOf(t, []string{"id: a", "id: b", "id: a", "id: c"}), previewOf(t, []string{"id: a", "id: a", "id: b"})
	var names []string
	for _, s := range first.Steps[:3] {
		names = append(names, first.MatchStepsTo(second)[s].Name)
	}
	Equal(t, "the counterparts", names, []string{"1", "3", "2"})
	Equal(t, "a step that the other lacks", first.MatchStepsTo(second)[first.Steps[3]] == nil, true)
}
