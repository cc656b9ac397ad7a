package report

import (
	"bytes"
	"encoding/json"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// JSONFormatVersion is the format version of the JSON report. Adding keys does not change it.
const JSONFormatVersion = 1

// verdict is the JSON form of the summary of risks with which the other report formats begin.
type verdict struct {
	Headline     string                   `json:"headline"`
	Undo         *UndoVerdict             `json:"undo,omitempty"`
	Predicted    int                      `json:"predicted"`
	Destroyed    []impact                 `json:"destroyed"`
	Restarted    []impact                 `json:"restarted"`
	Rights       []RightsChange           `json:"rights"`
	Schemas      []impact                 `json:"schemas"`
	Exposure     []impact                 `json:"exposure"`
	NewWorkloads []impact                 `json:"newWorkloads"`
	Hooks        []impact                 `json:"hooks"`
	Releases     []mutation.ReleaseChange `json:"releases"`
	Drift        []mutation.Drift         `json:"drift"`
	Warnings     []string                 `json:"warnings"`

	Uncompared []object.Ref `json:"uncompared,omitempty"`
}

type impact struct {
	object.Ref
	Cluster string          `json:"cluster,omitempty"`
	Action  mutation.Action `json:"action"`
	change.Impact
}

// JSON returns the complete report as JSON, for programs to read.
func (r Run) JSON() string {
	entries, overall := r.entries(), r.netChanges()
	notices := r.notices()
	impactsOf := func(matches func(change.Entry) bool) []impact {
		found := []impact{}
		for _, e := range overall {
			if matches(e) {
				found = append(found, impact{e.Ref, e.Cluster, e.Action, e.Impact})
			}
		}
		return found
	}
	header := r.Header
	header.Clusters = notNull(header.Clusters)
	repeats, _ := gatherRepeats(entries)
	view := struct {
		Version int             `json:"version"`
		Where   Header          `json:"where"`
		Summary ActionCounts    `json:"summary"`
		Verdict verdict         `json:"verdict"`
		Repeats []RepeatedEdit  `json:"repeats"`
		Changes *[]change.Entry `json:"changes,omitempty"`
		*Run
	}{Version: JSONFormatVersion, Where: header, Summary: CountActions(entries), Repeats: notNull(repeats), Verdict: verdict{
		Headline:     r.headline(),
		Undo:         r.Undo.forJSON(),
		Predicted:    r.predicted(),
		Destroyed:    append(impactsOf(destroysData), impactsOf(func(e change.Entry) bool { return destroys(e) && !destroysData(e) })...),
		Rights:       notNull(r.Rights),
		Schemas:      impactsOf(updatesSchema),
		Exposure:     impactsOf(exposes),
		NewWorkloads: impactsOf(isNewWorkload),
		Restarted:    impactsOf(func(e change.Entry) bool { return e.RestartsPods }),
		Hooks:        impactsOf(func(e change.Entry) bool { return e.HookEvents != "" }),
		Releases:     notNull(notices.Releases),
		Drift:        notNull(notices.Drift),
		Warnings:     notNull(notices.Warnings),

		Uncompared: r.Uncompared,
	}}
	if r.isCommand {
		view.Changes = new(notNull(entries))
	} else {
		tasks := r.tasksWithChangesOrFailures()
		for i := range tasks {
			tasks[i].RedundantWarnings = nil // They are among the Warnings, and are not part of the JSON format.
		}
		view.Run = &Run{
			Ended: r.Ended, HostStops: notNull(r.HostStops), Tasks: notNull(tasks), Skipped: notNull(r.Skipped),
			Unguarded: notNull(r.Unguarded), AssumedWaits: notNull(r.AssumedWaits), Unknown: notNull(r.Unknown),
			MayRun: notNull(r.MayRun), Incomplete: notNull(r.Incomplete), FileTasks: notNull(r.FileTasks),
			AssumedObjects: notNull(r.AssumedObjects), StageEnd: r.StageEnd, Failures: notNull(r.Failures),
		}
	}
	return indentedJSON(view)
}

func indentedJSON(view any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(view) // A view contains only strings, numbers, booleans and times, so encoding it cannot fail.
	return out.String()
}

func notNull[T any](items []T) []T { return append([]T{}, items...) }
