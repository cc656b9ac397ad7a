package journal

import (
	"slices"
	"strings"
)

// Drawn says what a task, or Ansible between tasks, has used that is otherwise in each run.
type Drawn struct {
	Random bool `json:"random,omitempty"`
	Clock  bool `json:"clock,omitempty"`
}

// UsesRandomValue reports whether one of a task's templates or commands has drawn a random value or a temporary name.
func (s *Step) UsesRandomValue() bool {
	return s.Random || slices.ContainsFunc(s.Files, func(f File) bool { return f.Temporary })
}

// UsesClock reports whether one of a task's templates or commands has asked for the date or the time.
func (s *Step) UsesClock() bool { return s.Clock }

// UsesClock reports whether anything in the run has asked for the date or the time.
func (j *Journal) UsesClock() bool {
	return j.Clock || slices.ContainsFunc(j.Steps, (*Step).UsesClock)
}

// NeedsSecondPreview says why a preview's writes may hold values that are otherwise in each run, or is "".
func (j *Journal) NeedsSecondPreview() string {
	calls := j.CallsByStep()
	writes := func(s *Step) bool { return s.Guarded && s.Reached }
	// Any later task may read a file, so one that gets the value counts as a write.
	isPassedOn := func(isSource func(*Step) bool) bool {
		derived := j.Derived(isSource)
		return slices.ContainsFunc(j.Steps, func(s *Step) bool { return derived[s] != nil && (writes(s) || len(s.Files) > 0) })
	}
	readsAssumed := func(s *Step) bool {
		return slices.ContainsFunc(calls[s.Key], func(call *Call) bool { return len(call.AssumedObjects) > 0 })
	}
	switch {
	case !slices.ContainsFunc(j.Steps, writes):
		return ""
	case j.Random || slices.ContainsFunc(j.Steps, (*Step).UsesRandomValue):
		return "a random value or a temporary name"
	case j.UsesClock():
		return "the date or the time"
	case slices.ContainsFunc(j.Calls, func(call *Call) bool { return call.RendersChart && !call.Discarded }):
		return "a chart that the helm command renders"
	case isPassedOn(readsAssumed):
		return "an object that it only assumes"
	case isPassedOn(j.readsDrawnChart(calls)):
		return "a chart's random output"
	}
	return ""
}

// readsDrawnChart returns a test for a step that could pass on what an earlier chart has drawn: by a result that it
// registers, by a lookup, or by a command.
func (j *Journal) readsDrawnChart(calls map[string][]*Call) func(*Step) bool {
	draws := func(call *Call) bool {
		return slices.ContainsFunc(call.Entries, func(e Entry) bool { return e.Unknown != nil && e.Unknown.FromChart })
	}
	first := slices.IndexFunc(j.Steps, func(s *Step) bool { return slices.ContainsFunc(calls[s.Key], draws) })
	return func(s *Step) bool {
		isLookup := func(call *Call) bool { return call.Task.ID == "" }
		reads := s.Endpoint || slices.ContainsFunc(calls[s.Key], isLookup) || len(calls[s.Key]) > 0 && len(s.Sets) > 0 && !s.Guarded
		return first >= 0 && s.Number > j.Steps[first].Number && reads
	}
}

// Derived returns, for each step that is a source or uses a variable that comes from one, that source.
func (j *Journal) Derived(isSource func(*Step) bool) map[*Step]*Step {
	derived := map[*Step]*Step{}
	variables := origins{}
	for _, s := range j.Steps {
		if s.Standby != "" {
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

// CallsByStep returns the calls under the Key of their step.
func (j *Journal) CallsByStep() map[string][]*Call {
	calls := map[string][]*Call{}
	for _, call := range j.Calls {
		calls[call.Step] = append(calls[call.Step], call)
	}
	return calls
}

// AdoptedKey ends the Key of a step that a journal has taken over from a second preview.
const AdoptedKey = " by chance"

// Counterparts returns for each step the same one of another run of the playbook, if that has it.
func (j *Journal) Counterparts(other *Journal) map[*Step]*Step {
	keyOf := func(s *Step) [4]string { return [4]string{s.ID, s.Place, s.Host, s.Standby} }
	waiting, byKey := map[[4]string][]*Step{}, map[string]*Step{}
	for _, s := range other.Steps {
		waiting[keyOf(s)] = append(waiting[keyOf(s)], s)
		byKey[s.Key] = s
	}
	found := map[*Step]*Step{}
	for _, s := range j.Steps {
		if key, isAdopted := strings.CutSuffix(s.Key, AdoptedKey); isAdopted {
			found[s] = byKey[key]
		} else if queue := waiting[keyOf(s)]; len(queue) > 0 {
			found[s], waiting[keyOf(s)] = queue[0], queue[1:]
		}
	}
	return found
}
