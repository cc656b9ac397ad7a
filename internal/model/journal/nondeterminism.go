package journal

import (
	"slices"
	"strings"
)

// Nondeterminism records whether a task, or Ansible between tasks, used a random value or the current time. Both differ
// in each run.
type Nondeterminism struct {
	Random bool `json:"random,omitempty"`
	Clock  bool `json:"clock,omitempty"`
}

// UsesRandomValue reports whether the task's templates or commands generated a random value or a temporary file name.
func (s *Step) UsesRandomValue() bool {
	return s.Random || slices.ContainsFunc(s.Files, func(f ChangedFile) bool { return f.Temporary })
}

// UsesClock reports whether one of a task's templates or commands has asked for the date or the time.
func (s *Step) UsesClock() bool { return s.Clock }

// UsesClock reports whether anything in the run has asked for the date or the time.
func (j *Journal) UsesClock() bool {
	return j.Clock || slices.ContainsFunc(j.Steps, (*Step).UsesClock)
}

// SecondPreviewReason returns what makes the preview's writes differ from run to run, such as "the date or the time", or
// "" if nothing does. The playbook is then previewed again to find the affected fields.
func (j *Journal) SecondPreviewReason() string {
	calls := j.CallsByStep()
	writes := func(s *Step) bool { return s.Guarded && s.ModuleWasCalled }
	// Writing the value to a file counts like writing it to the cluster, because any later task may read the file.
	isPassedOn := func(isSource func(*Step) bool) bool {
		derived := j.StepsUsingResultsOf(isSource)
		return slices.ContainsFunc(j.Steps, func(s *Step) bool { return derived[s] != nil && (writes(s) || len(s.Files) > 0) })
	}
	readsAssumed := func(s *Step) bool {
		return slices.ContainsFunc(calls[s.Key], func(call *PluginCall) bool { return len(call.AssumedObjects) > 0 })
	}
	switch {
	case !slices.ContainsFunc(j.Steps, writes):
		return ""
	case j.Random || slices.ContainsFunc(j.Steps, (*Step).UsesRandomValue):
		return "a random value or a temporary name"
	case j.UsesClock():
		return "the date or the time"
	case slices.ContainsFunc(j.Calls, func(call *PluginCall) bool { return call.RendersChart && !call.Discarded }):
		return "a chart that the helm command renders"
	case isPassedOn(readsAssumed):
		return "an object that it only assumes"
	case isPassedOn(j.mayReadRandomChartOutput(calls)):
		return "a chart's random output"
	}
	return ""
}

// mayReadRandomChartOutput returns a predicate for the steps that could read an earlier chart's random output from the
// cluster and pass it on, through a registered result, a lookup or a command.
func (j *Journal) mayReadRandomChartOutput(calls map[string][]*PluginCall) func(*Step) bool {
	draws := func(call *PluginCall) bool {
		return slices.ContainsFunc(call.Entries, func(e Entry) bool { return e.Unknown != nil && e.Unknown.FromChart })
	}
	first := slices.IndexFunc(j.Steps, func(s *Step) bool { return slices.ContainsFunc(calls[s.Key], draws) })
	return func(s *Step) bool {
		isLookup := func(call *PluginCall) bool { return call.Task.ID == "" }
		reads := s.UsedEndpoint || slices.ContainsFunc(calls[s.Key], isLookup) ||
			len(calls[s.Key]) > 0 && len(s.SetsVariables) > 0 && !s.Guarded
		return first >= 0 && s.Number > j.Steps[first].Number && reads
	}
}

// StepsUsingResultsOf traces Ansible variables from step to step. It maps each step that satisfies isSource, or that uses a
// variable derived from such a step, to the latest of those source steps.
func (j *Journal) StepsUsingResultsOf(isSource func(*Step) bool) map[*Step]*Step {
	derived := map[*Step]*Step{}
	variables := variableOrigins{}
	for _, s := range j.Steps {
		if s.StandbyRole != "" {
			continue
		}
		sources := variables.of(s)
		if isSource(s) {
			sources = append(sources, s)
		}
		if len(sources) > 0 {
			derived[s] = slices.MaxFunc(sources, func(a, b *Step) int { return a.Number - b.Number })
		}
		variables.set(s, sources)
	}
	return derived
}

// CallsByStep groups the module and lookup calls by the Key of the step that made them.
func (j *Journal) CallsByStep() map[string][]*PluginCall {
	calls := map[string][]*PluginCall{}
	for _, call := range j.Calls {
		calls[call.Step] = append(calls[call.Step], call)
	}
	return calls
}

// SecondPreviewKeySuffix is the suffix on the Key of a step that was copied into this journal from a second preview.
const SecondPreviewKeySuffix = " by chance"

// MatchStepsTo maps each step to the same task on the same host in another run of the playbook, if the other run has
// it.
func (j *Journal) MatchStepsTo(other *Journal) map[*Step]*Step {
	keyOf := func(s *Step) [4]string { return [4]string{s.ID, s.Location, s.Host, s.StandbyRole} }
	waiting, byKey := map[[4]string][]*Step{}, map[string]*Step{}
	for _, s := range other.Steps {
		waiting[keyOf(s)] = append(waiting[keyOf(s)], s)
		byKey[s.Key] = s
	}
	found := map[*Step]*Step{}
	for _, s := range j.Steps {
		if key, isAdopted := strings.CutSuffix(s.Key, SecondPreviewKeySuffix); isAdopted {
			found[s] = byKey[key]
		} else if queue := waiting[keyOf(s)]; len(queue) > 0 {
			found[s], waiting[keyOf(s)] = queue[0], queue[1:]
		}
	}
	return found
}
