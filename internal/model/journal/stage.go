package journal

import (
	"fmt"
	"slices"
)

// Missing is what a call has failed for want of.
type Missing string

// What can be missing.
const (
	MissingObject Missing = "object" // or its kind, or a state of it that the call waited for
	MissingFile   Missing = "file"
)

// MissingValueReason says what a failed step of a preview lacks, if only a controller or a skipped task can give that. It is "" for
// any other failure, such as a refusal by the server or a variable that is misspelt.
func (j *Journal) MissingValueReason(s *Step) string {
	calls := j.CallsByStep()
	hasCall := func(one *Step, which func(*Call) bool) bool { return slices.ContainsFunc(calls[one.Key], which) }
	readsPreview := func(one *Step) bool {
		return hasCall(one, func(call *Call) bool { return call.Assumed }) && j.writesUpTo(one, one != s, calls)
	}
	isSkipped := func(one *Step) bool { return one != s && one.Standby == "" && one.leftUndone() && !one.hasFailed() }
	skipped := j.Derived(isSkipped)[s]
	reader := j.Derived(func(one *Step) bool { return one != s && readsPreview(one) })[s]
	switch {
	case s.LacksVariable || hasCall(s, (*Call).wasRejected):
		return ""
	case skipped != nil:
		return needsResultOf(skipped)
	case reader != nil:
		return fmt.Sprintf("it needs what %q finds only once the earlier changes are made", reader.Name)
	case hasCall(s, func(call *Call) bool { return call.Failed && call.Lacks == "" }):
		return ""
	case readsPreview(s) && !hasCall(s, func(call *Call) bool { return call.Lacks == MissingFile }):
		return "it needs what is there only once the earlier changes are made"
	}
	// A module that fails on its host may lack what any earlier task would have left there.
	mayLackFile := len(s.Args["lookup"]) > 0 || s.Reached && !inert().MatchString(s.Action) || s.IsInclude()
	for _, earlier := range slices.Backward(j.Steps) {
		if mayLackFile && earlier.Number < s.Number && isSkipped(earlier) && earlier.mayWrite() {
			return fmt.Sprintf("it may need what %q leaves, which a preview skips", earlier.Name)
		}
	}
	return ""
}

// SkippedOutputReason says which skipped task's result a step has written in the place of the real one, or is "". Check mode gives
// a command an empty output, so the step need not fail. A command that only prints a random value has had a stand-in.
func (j *Journal) SkippedOutputReason(s *Step) string {
	derived := j.Derived(func(one *Step) bool { return one.skippedByCheckMode() && !one.Random && !one.Clock })
	seen := map[string]bool{}
	for _, earlier := range slices.Backward(j.Steps) {
		for _, name := range earlier.Sets {
			if earlier.Number >= s.Number || seen[earlier.Host+" "+name] || !earlier.Reached && setFact().MatchString(earlier.Action) {
				continue
			}
			seen[earlier.Host+" "+name] = true
			if derived[earlier] != nil && slices.Contains(s.UsesInValues, name) && s.Reached && (s.Guarded || len(s.Files) > 0) {
				return needsResultOf(derived[earlier])
			}
		}
	}
	return ""
}

func needsResultOf(skipped *Step) string {
	return fmt.Sprintf("it needs the result of %q, which every preview skips, so apply it without a plan, "+
		"or give that task check_mode: false if it only reads", skipped.Name)
}

// wasRejected reports whether a call has failed at a write that the server refuses, other than for a missing object.
func (c *Call) wasRejected() bool {
	return c.Rejected || c.Failed && c.Lacks == "" && slices.ContainsFunc(c.Entries, func(e Entry) bool { return e.Outcome == Rejected })
}

// writesUpTo reports whether the run has changed an object before a step, or with isIncluded in it. Only then can a
// controller make more.
func (j *Journal) writesUpTo(last *Step, isIncluded bool, calls map[string][]*Call) bool {
	changes := func(call *Call) bool {
		return slices.ContainsFunc(call.Entries, func(e Entry) bool { return e.Happened() && e.Changes() })
	}
	return slices.ContainsFunc(j.Steps, func(s *Step) bool {
		return (s.Number < last.Number || s == last && isIncluded) && slices.ContainsFunc(calls[s.Key], changes)
	})
}

// Step returns the step with a Key, or nil.
func (j *Journal) Step(key string) *Step {
	if i := slices.IndexFunc(j.Steps, func(s *Step) bool { return s.Key == key }); i >= 0 {
		return j.Steps[i]
	}
	return nil
}

// NeedsStages reports whether a preview has stopped for want of a value that a later stage could have.
func (j *Journal) NeedsStages() bool {
	for _, s := range slices.Backward(j.Steps) {
		if s.Stop == "failed" && slices.Contains(j.Stopped, s.Host) {
			return j.StageEnd == nil && j.MissingValueReason(s) != ""
		}
	}
	return false
}

// endStage finds where the stage has ended. A preview then forgets that task on every host, since its plan ends before it.
// The task's calls stay, without their entries, for the secrets that they have met.
func (j *Journal) endStage() {
	i := slices.IndexFunc(j.Steps, func(s *Step) bool { return s.EndsStage != "" })
	if i < 0 {
		return
	}
	if j.StageEnd = j.Steps[i]; !j.Check {
		return
	}
	j.StageEndStays = j.Derived(func(s *Step) bool { return s != j.StageEnd && s.skippedByCheckMode() })[j.StageEnd] != nil
	calls := j.CallsByStep()
	j.Steps = slices.DeleteFunc(j.Steps, func(s *Step) bool {
		isLast := s.Number == j.StageEnd.Number && s.Standby == ""
		for _, call := range calls[s.Key] {
			if isLast {
				call.Forgotten = append(call.Forgotten, call.Entries...)
				call.Entries = nil
			}
		}
		return isLast
	})
}
