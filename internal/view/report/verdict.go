package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// finding is one heading in the report's summary, such as "Destroyed", with the lines under it.
type finding struct {
	heading string
	lines   []findingLine
}

type findingLine struct {
	text   string
	full   string // the unabridged line, if text is shortened
	entry  int    // the index of the change that the line links to, or -1
	weight weight
}

// weight says how readily a line is collapsed when the summary is long. The lines under a heading are sorted by it.
type weight int

const (
	neverFolded weight = iota - 1
	usual
	foldedFirst
)

func (r Run) findings() []finding { return append(r.risks(), r.otherFindings()...) }

// risks returns the parts of the summary that a reviewer must see on the first screen, the most important first.
func (r Run) risks() []finding {
	entries := r.netChanges()
	return nonEmptySorted(append(r.Undo.findings(), []finding{
		{"Stopped at", linesOf(r.HostStops, Step.String)},
		{"The stage ends before", linesOf(r.stageEnds(), Step.String)},
		{"Destroyed", entries.destroyed()},
		{"Live values that are replaced by new ones on each run", slices.Compact(linesOf(r.replacements(), UnpredictableObject.String))},
		{"Rights", entries.rights(r.Rights)},
		{"Schemas", entries.schemas()},
		{"Exposure", entries.linesAbout(exposes, exposure)},
		{"Restarted", entries.linesAbout(func(e change.Entry) bool { return e.RestartsPods }, images)},
	}...))
}

func (r Run) otherFindings() []finding {
	entries := r.netChanges()
	notices := r.notices()
	return nonEmptySorted([]finding{
		{"Other images", entries.linesAbout(changesOtherImages, images)},
		{"New workloads", entries.linesAbout(isNewWorkload, images)},
		{"Releases", linesOf(notices.Releases, func(one mutation.ReleaseChange) string {
			release := change.WithClusterName(one.Namespace+"/"+one.Name, one.Cluster)
			return fmt.Sprintf("%s %s: %s", one.Action, release, fromTo(one.From, one.To))
		})},
		{"Hooks", entries.lines(func(e change.Entry) bool { return e.HookEvents != "" }, func(e change.Entry) string {
			return fmt.Sprintf("%s (%s): %s", e, e.HookEvents, images(e))
		})},
		{"Other failures", linesOf(r.Failures, Step.String)},
		{"Skipped by check mode", linesOf(r.withReasons(r.Skipped), Step.String)},
		{"Not previewed", linesOf(r.otherIncomplete(), Step.String)},
		{"Not compared, because this user may not read Secrets", linesOf(r.Uncompared, object.Ref.String)},
		{"Other changes, which are not guarded", linesOf(r.withReasons(r.Unguarded), Step.String)},
		{"May also run, and are not guarded", linesOf(r.MayRun, Step.String)},
		{"Drift", linesOf(notices.Drift, func(d mutation.Drift) string { return change.WithClusterName(d.String(), d.Cluster) })},
		{"Warnings", linesOf(notices.Warnings, func(warning string) string { return warning })},
		{"Waits that are assumed to end", linesOf(r.AssumedWaits, Step.String)},
		{"Assumed to be made or completed by Kubernetes", linesOf(r.AssumedObjects, object.Ref.String)},
		{"Known only when applied", slices.Compact(linesOf(r.Unknown, UnpredictableObject.String))},
		{"More clusters", linesOf(r.Header.moreClusters(), func(c Cluster) string { return c.line()[0] + ": " + c.line()[1] })},
	})
}

func nonEmptySorted(findings []finding) []finding {
	for _, f := range findings {
		slices.SortStableFunc(f.lines, func(a, b findingLine) int { return cmp.Compare(a.weight, b.weight) })
	}
	return slices.DeleteFunc(findings, func(f finding) bool { return len(f.lines) == 0 })
}

// withReasons adds to each step the reason why it makes the preview incomplete, if it does.
func (r Run) withReasons(steps []Step) []Step {
	steps = slices.Clone(steps)
	for i, step := range steps {
		if j := slices.IndexFunc(r.Incomplete, step.isSame); j >= 0 {
			steps[i] = r.Incomplete[j]
		}
	}
	return steps
}

// otherIncomplete returns the steps that make the preview incomplete and are not already listed as stopped, skipped or
// unguarded.
func (r Run) otherIncomplete() []Step {
	return slices.DeleteFunc(slices.Clone(r.Incomplete), func(step Step) bool {
		return slices.ContainsFunc(slices.Concat(r.HostStops, r.Skipped, r.Unguarded), step.isSame)
	})
}

func (s Step) isSame(other Step) bool {
	return s.Task == other.Task && s.Host == other.Host && s.Action == other.Action && s.Location == other.Location
}

// notices returns the releases, drift and distinct warnings of all tasks. It omits a warning that another heading of
// the report already covers.
func (r Run) notices() (all journal.Notices) {
	seen := map[string]bool{}
	all.Warnings = slices.Clone(r.Warnings)
	for _, s := range r.Tasks {
		all.Releases = append(all.Releases, s.Releases...)
		all.Drift = append(all.Drift, s.Drift...)
		for _, warning := range s.Warnings {
			if !seen[warning] && !slices.Contains(s.RedundantWarnings, warning) {
				seen[warning] = true
				all.Warnings = append(all.Warnings, warning)
			}
		}
	}
	return all
}

func (r Run) stageEnds() []Step {
	if r.StageEnd == nil {
		return nil
	}
	return []Step{*r.StageEnd}
}

func linesOf[T any](items []T, describe func(T) string) []findingLine {
	lines := make([]findingLine, len(items))
	for i, item := range items {
		lines[i] = findingLine{text: describe(item), entry: -1}
	}
	return lines
}

func (s Step) String() string {
	text := s.Task
	if s.Action != s.Task {
		text += " (" + s.Action + ")"
	}
	if s.Location != "" {
		text += " at " + s.Location
	}
	if s.Host != "" {
		text += " on " + s.Host
	}
	return strings.Join(slices.DeleteFunc([]string{text, s.Reason, s.Message}, func(part string) bool { return part == "" }), ": ")
}
