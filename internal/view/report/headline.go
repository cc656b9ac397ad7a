package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/rbac"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

func (r Run) headline() string { return r.withUncompared(r.headlineOfCompared()) }

func (r Run) headlineOfCompared() string {
	summary := CountActions(r.entries())
	line := summary.PlannedLine()
	if !slices.ContainsFunc(r.Tasks, func(s TaskReport) bool { return s.Check }) {
		line = summary.DoneLine()
	}
	if len(r.FileTasks) > 0 && !r.HasChanges() {
		line = "No object changes, but files do."
	}
	// Only a real run gets this sentence. In a preview, such a task makes the report incomplete, which is handled
	// below.
	if r.isReal && len(r.Unguarded) > 0 {
		if !r.HasChanges() {
			line = "Hawser's tasks changed nothing."
		}
		line += " Other tasks made changes that are not shown."
	}
	if slices.ContainsFunc(r.Tasks, func(s TaskReport) bool { return s.Hidden }) {
		line = line + " Some changes are hidden by no_log."
	}
	switch {
	case r.Undo != nil && r.Ended:
		return r.Undo.headline(line, r.HasChanges())
	case !r.Ended && !r.HasChanges():
		return "The run failed to reach its end, so its changes are not known."
	case !r.Ended:
		return "The run failed to reach its end, so this is not all: " + line
	case r.StageEnd != nil && len(r.FileTasks) == 0 && !r.HasChanges():
		return "This stage changes no object, and what follows it is not known."
	case r.StageEnd != nil:
		return "This is one stage, and what follows it is not known: " + line
	case len(r.Incomplete) > 0 && len(r.FileTasks) == 0 && !r.HasChanges():
		return r.incompleteness() + " The rest changes nothing."
	case len(r.Incomplete) > 0:
		return r.incompleteness() + " The rest: " + line
	case slices.ContainsFunc(r.Tasks, func(s TaskReport) bool { return s.Failed }):
		return line + " Some tasks failed, so this may not be all."
	}
	return line
}

func (r Run) incompleteness() string {
	tasks := map[Step]bool{}
	for _, step := range r.Incomplete {
		tasks[Step{Task: step.Task, Action: step.Action, Location: step.Location}] = true
	}
	if len(tasks) == 1 {
		return "The preview is incomplete: 1 task that could matter was not previewed."
	}
	return fmt.Sprintf("The preview is incomplete: %d tasks that could matter were not previewed.", len(tasks))
}

// headlineDetails returns the sentences that follow the headline, such as whether the run finished and how many changes are
// only predicted.
func (r Run) headlineDetails() string {
	var sentences []string
	if r.Ended && !r.isCommand && !r.isOneTask && r.StageEnd == nil && r.Undo == nil {
		sentences = append(sentences, "The run reached its end.")
	}
	if included := r.countedSpecialCases(); included != "" {
		sentences = append(sentences, "The count includes "+included+".")
	}
	if n := r.predicted(); n > 0 {
		sentences = append(sentences, fmt.Sprintf("Only predicted, since the server could not check them: %d.", n))
	}
	return strings.Join(append(sentences, r.assurances()...), " ")
}

// assurances returns sentences that confirm that changed roles give no new permissions, and that changed CRDs remove
// nothing, where that is true. It returns none if the run may do more than the report shows.
func (r Run) assurances() (sentences []string) {
	if !r.Ended || r.StageEnd != nil || len(r.Incomplete)+len(r.Uncompared) > 0 || len(r.Unguarded) > len(r.FileTasks) {
		return nil
	}
	gains := func(rights RightsChange) bool { return rights.Effect != rbac.Loses }
	if r.count(func(e change.Entry) bool { return rbac.IsRoleOrBinding(e.Ref) }) > 0 && !slices.ContainsFunc(r.Rights, gains) {
		sentences = append(sentences, "These changes give nobody a new right.")
	}
	mayBreak := func(e change.Entry) bool {
		return isCRD(e) && e.Action != mutation.Create && (!updatesSchema(e) || e.Schema.IsBreaking())
	}
	if r.count(updatesSchema) > 0 && r.count(mayBreak) == 0 {
		sentences = append(sentences, "No CRD that is listed loses a field or a version.")
	}
	return sentences
}

// countedSpecialCases describes the hooks and CRD updates among the headline's counts, such as "2 hooks and 1 CRD
// update", because a reader might take those for ordinary changes.
func (r Run) countedSpecialCases() string {
	var parts []string
	add := func(noun string, matches func(change.Entry) bool) {
		if n := r.count(matches); n == 1 {
			parts = append(parts, "1 "+noun)
		} else if n > 1 {
			parts = append(parts, fmt.Sprintf("%d %ss", n, noun))
		}
	}
	add("hook", func(e change.Entry) bool { return e.HookEvents != "" })
	add("CRD update", func(e change.Entry) bool { return isCRD(e) && e.Action == mutation.Update })
	return strings.Join(parts, " and ")
}

func (r Run) predicted() int { return r.count(func(e change.Entry) bool { return e.Predicted }) }

func (r Run) count(matches func(change.Entry) bool) int {
	return len(slices.DeleteFunc(r.entries(), func(e change.Entry) bool { return !matches(e) }))
}
