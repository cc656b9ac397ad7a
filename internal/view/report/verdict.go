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

// finding is one heading of the verdict, with the lines under it.
type finding struct {
	heading string
	lines   []findingLine
}

type findingLine struct {
	text  string
	entry int // the index of the change that it is about, or -1
}

func (r Run) headline() string { return r.withUncompared(r.headlineOfCompared()) }

func (r Run) headlineOfCompared() string {
	summary := Summarise(r.entries())
	line := summary.Planned()
	if !slices.ContainsFunc(r.Tasks, func(s Section) bool { return s.Check }) {
		line = summary.Done()
	}
	if len(r.Files) > 0 && !r.HasChanges() {
		line = "No object changes, but files do."
	}
	if slices.ContainsFunc(r.Tasks, func(s Section) bool { return s.Hidden }) {
		line = line + " Some changes are hidden by no_log."
	}
	switch {
	case !r.Ended && !r.HasChanges():
		return "The run failed to reach its end, so its changes are not known."
	case !r.Ended:
		return "The run failed to reach its end, so this is not all: " + line
	case r.StageEnd != nil && len(r.Files) == 0 && !r.HasChanges():
		return "This stage changes no object, and what follows it is not known."
	case r.StageEnd != nil:
		return "This is one stage, and what follows it is not known: " + line
	case len(r.Incomplete) > 0 && len(r.Files) == 0 && !r.HasChanges():
		return r.incompleteness() + " The rest changes nothing."
	case len(r.Incomplete) > 0:
		return r.incompleteness() + " The rest: " + line
	case slices.ContainsFunc(r.Tasks, func(s Section) bool { return s.Failed }):
		return line + " Some tasks failed, so this may not be all."
	}
	return line
}

func (r Run) incompleteness() string {
	tasks := map[Step]bool{}
	for _, step := range r.Incomplete {
		tasks[Step{Task: step.Task, Action: step.Action, Place: step.Place}] = true
	}
	if len(tasks) == 1 {
		return "The preview is incomplete: 1 task that could matter was not previewed."
	}
	return fmt.Sprintf("The preview is incomplete: %d tasks that could matter were not previewed.", len(tasks))
}

// withReasons adds to each step why it could matter, if it could.
func (r Run) withReasons(steps []Step) []Step {
	steps = slices.Clone(steps)
	for i, step := range steps {
		if j := slices.IndexFunc(r.Incomplete, step.isSame); j >= 0 {
			steps[i] = r.Incomplete[j]
		}
	}
	return steps
}

// otherIncomplete returns the steps that could matter and stand under no other heading.
func (r Run) otherIncomplete() []Step {
	return slices.DeleteFunc(slices.Clone(r.Incomplete), func(step Step) bool {
		return slices.ContainsFunc(slices.Concat(r.Stops, r.Skipped, r.Unguarded), step.isSame)
	})
}

func (s Step) isSame(other Step) bool {
	return s.Task == other.Task && s.Host == other.Host && s.Action == other.Action && s.Place == other.Place
}

// standing is what follows the headline.
func (r Run) standing() string {
	var sentences []string
	if r.Ended && !r.isCommand && !r.isOneTask && r.StageEnd == nil {
		sentences = append(sentences, "The run reached its end.")
	}
	if included := r.included(); included != "" {
		sentences = append(sentences, "The count includes "+included+".")
	}
	if n := r.predicted(); n > 0 {
		sentences = append(sentences, fmt.Sprintf("Only predicted, since the server could not check them: %d.", n))
	}
	return strings.Join(sentences, " ")
}

// included names the changes that the headline's numbers would misrepresent.
func (r Run) included() string {
	var parts []string
	add := func(noun string, which func(change.Entry) bool) {
		if n := r.count(which); n == 1 {
			parts = append(parts, "1 "+noun)
		} else if n > 1 {
			parts = append(parts, fmt.Sprintf("%d %ss", n, noun))
		}
	}
	add("hook", func(e change.Entry) bool { return e.Hook != "" })
	add("CRD update", func(e change.Entry) bool { return e.GroupKind() == object.CRD && e.Action == mutation.Update })
	return strings.Join(parts, " and ")
}

func (r Run) predicted() int { return r.count(func(e change.Entry) bool { return e.Predicted }) }

func (r Run) count(which func(change.Entry) bool) int {
	return len(slices.DeleteFunc(r.entries(), func(e change.Entry) bool { return !which(e) }))
}

func destroys(e change.Entry) bool {
	return e.Action == mutation.Delete || e.Action == mutation.Recreate
}

// notices gathers those of every task, each once. A warning goes if what it says has a heading of its own.
func (r Run) notices() (all journal.Notices) {
	seen := map[string]bool{}
	all.Warnings = slices.Clone(r.Warnings)
	for _, s := range r.Tasks {
		all.Releases = append(all.Releases, s.Releases...)
		all.Drift = append(all.Drift, s.Drift...)
		for _, warning := range s.Warnings {
			hasHeading := len(s.Drift) > 0 && strings.Contains(warning, mutation.Drifted) ||
				len(r.Uncompared) > 0 && strings.Contains(warning, journal.NotCompared)
			if !seen[warning] && !hasHeading {
				seen[warning] = true
				all.Warnings = append(all.Warnings, warning)
			}
		}
	}
	return all
}

// findings are in the order of their weight.
func (r Run) findings() []finding {
	entries := r.entries()
	notices := r.notices()
	about := func(which func(change.Entry) bool, say func(change.Entry) string) (lines []findingLine) {
		for i, e := range entries {
			if which(e) {
				lines = append(lines, findingLine{strings.TrimSuffix(say(e), ": "), i})
			}
		}
		return lines
	}
	withImages := func(e change.Entry) string { return e.String() + ": " + images(e) }
	return slices.DeleteFunc([]finding{
		{"Stopped at", each(r.Stops, Step.String)},
		{"The stage ends before", each(r.stageEnds(), Step.String)},
		{"Destroyed", about(destroys, func(e change.Entry) string { return fmt.Sprintf("%s %s: %s", e.Action, e.Ref, e.Cascade) })},
		{"Live values that are replaced by new ones on each run", slices.Compact(each(r.replacements(), Unknown.String))},
		{"Restarted", about(func(e change.Entry) bool { return e.Restarts }, withImages)},
		{"Other images", about(func(e change.Entry) bool { return len(e.Images) > 0 && !e.Restarts && e.Hook == "" }, withImages)},
		{"Releases", each(notices.Releases, func(one mutation.Release) string {
			return fmt.Sprintf("%s %s/%s: %s", one.Action, one.Namespace, one.Name, fromTo(one.From, one.To))
		})},
		{"Hooks", about(func(e change.Entry) bool { return e.Hook != "" }, func(e change.Entry) string {
			return fmt.Sprintf("%s (%s): %s", e.Ref, e.Hook, images(e))
		})},
		{"Skipped by check mode", each(r.withReasons(r.Skipped), Step.String)},
		{"Not previewed", each(r.otherIncomplete(), Step.String)},
		{"Not compared, because this user may not read Secrets", each(r.Uncompared, object.Ref.String)},
		{"Other changes, which are not guarded", each(r.withReasons(r.Unguarded), Step.String)},
		{"May also run, and are not guarded", each(r.MayRun, Step.String)},
		{"Drift", each(notices.Drift, mutation.Drift.String)},
		{"Warnings", each(notices.Warnings, func(warning string) string { return warning })},
		{"Waits that are assumed to end", each(r.Assumed, Step.String)},
		{"Assumed to be made or completed by Kubernetes", each(r.AssumedObjects, object.Ref.String)},
		{"Known only when applied", slices.Compact(each(r.Unknown, Unknown.String))},
	}, func(f finding) bool { return len(f.lines) == 0 })
}

func (r Run) stageEnds() []Step {
	if r.StageEnd == nil {
		return nil
	}
	return []Step{*r.StageEnd}
}

func each[T any](items []T, say func(T) string) []findingLine {
	lines := make([]findingLine, len(items))
	for i, item := range items {
		lines[i] = findingLine{say(item), -1}
	}
	return lines
}

func (s Step) String() string {
	text := s.Task
	if s.Action != s.Task {
		text += " (" + s.Action + ")"
	}
	if s.Place != "" {
		text += " at " + s.Place
	}
	if s.Host != "" {
		text += " on " + s.Host
	}
	return strings.TrimSuffix(text+": "+s.Reason, ": ")
}

func images(e change.Entry) string {
	var moves []string
	for _, image := range e.Images {
		move := fromTo(image.From, image.To)
		if image.From == "" && e.Hook != "" {
			move = "runs " + move
		} else if image.From == "" {
			move = "adds " + move
		} else if image.To == "" {
			move = "drops " + move
		}
		if !slices.Contains(moves, move) {
			moves = append(moves, move)
		}
	}
	return strings.Join(moves, "; ")
}

func fromTo(from, to string) string {
	if from == "" || to == "" || from == to {
		return cmp.Or(from, to)
	}
	return from + " → " + to
}
