package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// summary is what a history stores of a run's report. The changes are left out, because they are made anew from the run's
// entries, which a killed run has too. Later releases must be able to read its JSON.
type summary struct {
	HostStops []Step                   `json:"stops,omitempty"`
	Failures  []Step                   `json:"failures,omitempty"`
	Unguarded []Step                   `json:"unguarded,omitempty"`
	Rights    []RightsChange           `json:"rights,omitempty"`
	Releases  []mutation.ReleaseChange `json:"releases,omitempty"`
	Warnings  []string                 `json:"warnings,omitempty"`
	Undo      *UndoVerdict             `json:"undo,omitempty"`
}

// SummaryForHistory returns what a history stores of the report of a real run, with secrets masked.
func SummaryForHistory(j *journal.Journal) []byte { return fromJournal(j, true, false).Summary() }

// Summary returns what a history stores of the report.
func (r Run) Summary() []byte {
	notices := r.notices()
	// The summary has only strings, numbers and booleans, so encoding it cannot fail.
	encoded, _ := json.Marshal(summary{r.HostStops, r.Failures, r.Unguarded, r.Rights, notices.Releases, notices.Warnings, r.Undo})
	return encoded
}

// SecretsInEntries returns the known secrets that occur in entries, other than as the data of a Secret. A history stores only
// those, so that it does not hold a secret which the run merely read, such as its own credentials.
func SecretsInEntries(redactor *redact.Redactor, entries []history.Entry) []string {
	found := map[string]bool{}
	search := func(text string) {
		for _, value := range redactor.SecretsIn(text) {
			found[value] = true
		}
	}
	for _, e := range entries {
		search(e.Source.Task)
		for _, o := range append([]object.Object{e.Before, e.After}, e.Dependants...) {
			if secret.IsSecret(o) {
				o = object.Object{"metadata": o["metadata"]}
			}
			eachString(map[string]any(o), search)
		}
	}
	for _, e := range entries {
		if len(found) == 0 || e.Before == nil || e.After == nil || secret.IsSecret(e.After) {
			continue
		}
		for _, path := range object.DifferingPaths(e.Before, e.After) {
			before, after := e.Before.String(path...), e.After.String(path...)
			for _, value := range redactor.SecretsIn(after) {
				if old := replacedBy(value, before, after); old != "" {
					found[old] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// replacedBy returns the text in whose place a secret has been put, on a line that is otherwise the same, or "". That text is
// the earlier secret, which the run has never met as one, and which an undo makes current again.
func replacedBy(value, before, after string) string {
	const shortest = 8 // A shorter text is likely to be a placeholder, and would mask parts of ordinary words.
	for line := range strings.SplitSeq(after, "\n") {
		prefix, suffix, hasSecret := strings.Cut(line, value)
		for old := range strings.SplitSeq(before, "\n") {
			middle, hasPrefix := strings.CutPrefix(old, prefix)
			middle, hasSuffix := strings.CutSuffix(middle, suffix)
			if hasSecret && hasPrefix && hasSuffix && len(middle) >= shortest && !strings.Contains(after, old) {
				return middle
			}
		}
	}
	return ""
}

// eachString calls visit for each string inside a value, except in managedFields, which names fields and holds no values.
func eachString(value any, visit func(string)) {
	switch v := value.(type) {
	case map[string]any:
		for key, field := range v {
			if key != "managedFields" {
				eachString(field, visit)
			}
		}
	case []any:
		for _, item := range v {
			eachString(item, visit)
		}
	case string:
		visit(v)
	}
}

// EntryWithSource is a write together with the task that it is shown under.
type EntryWithSource struct {
	Source history.Source
	Entry  journal.Entry
}

// JournalFromEntries returns the journal of a run that is only known by its writes, as from a history. secrets are the values to mask
// besides those in the writes.
func JournalFromEntries(entries []EntryWithSource, secrets secret.SerialisedSet, isPreview bool) *journal.Journal {
	j := &journal.Journal{RunStatus: journal.RunStatus{Ended: true, Check: isPreview}, Calls: []*journal.PluginCall{{Secrets: secrets}}}
	calls := map[string]*journal.PluginCall{}
	var step *journal.Step
	for _, e := range entries {
		key, task := fmt.Sprint(e.Source), journal.Task{Name: e.Source.Task, Host: e.Source.Host}
		if calls[key] == nil {
			// The items of a loop are calls that follow each other. A call with no_log gets a step of its own, which hides only it.
			if step == nil || step.Task != task || j.Calls[len(j.Calls)-1].NoLog != e.Source.NoLog {
				step = &journal.Step{
					Key: strconv.Itoa(len(j.Steps) + 1), Number: len(j.Steps), Task: task,
					IsHawserModule: true, Guarded: true, ModuleWasCalled: true, Check: isPreview,
				}
				j.Steps = append(j.Steps, step)
			}
			calls[key] = &journal.PluginCall{
				Step: step.Key, Task: task, Check: isPreview, Ended: true, NoLog: e.Source.NoLog, HiddenFields: e.Source.HiddenFields,
			}
			j.Calls = append(j.Calls, calls[key])
		}
		calls[key].Entries = append(calls[key].Entries, e.Entry)
	}
	return j
}

// FromHistory builds the report of a run that a history has recorded.
func FromHistory(name history.Name, run history.Run, content history.Batch, server journal.Server) (Run, error) {
	entries := make([]EntryWithSource, len(content.Entries))
	for i, e := range content.Entries {
		entries[i] = EntryWithSource{e.Source, e.ForJournal()}
		entries[i].Entry.Server = server
	}
	j := JournalFromEntries(entries, SecretsOfHistory(content), false)
	j.Started = run.Started
	if run.Playbook != "" {
		j.Playbooks = []string{run.Playbook}
	}
	r := FromJournal(j, true)
	r.Ended = run.Outcome == history.Succeeded || run.Outcome == history.Partial
	r.Header.Run = fmt.Sprintf("%d of the history %s, by %s", run.Number, name, run.User)
	if run.Commit != "" {
		r.Header.Run += ", at the commit " + run.Commit
	}
	if content.Report == nil {
		for _, task := range run.Unguarded {
			r.Unguarded = append(r.Unguarded, Step{Task: task, Action: task})
		}
		return r, nil
	}
	var s summary
	if json.Unmarshal(content.Report, &s) != nil {
		return r, history.ErrDamaged
	}
	r.HostStops, r.Failures, r.Unguarded, r.Rights, r.Warnings, r.Undo = s.HostStops, s.Failures, s.Unguarded, s.Rights, s.Warnings, s.Undo
	return r.WithReleases(s.Releases), nil
}

// SecretsOfHistory returns the values to mask wherever some recorded runs, or their undo, are shown.
func SecretsOfHistory(runs ...history.Batch) secret.SerialisedSet {
	var known secret.Set
	for _, content := range runs {
		known.Import(secret.SerialisedSet{Distinctive: content.Secrets})
		for _, e := range content.Entries {
			known.AddFromObjects(append([]object.Object{e.Before, e.After}, e.Dependants...)...)
			if e.Source.NoLog && !e.IsBookkeeping {
				known.AddNoLogEdit(e.Before, e.After)
			}
		}
	}
	return known.Export()
}

// WithReleases returns the report with a list of the releases that the whole run changes.
func (r Run) WithReleases(releases []mutation.ReleaseChange) Run {
	if len(releases) > 0 {
		r.Tasks = append(slices.Clip(r.Tasks), TaskReport{Notices: journal.Notices{Releases: releases}})
	}
	return r
}
