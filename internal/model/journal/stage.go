package journal

import (
	"fmt"
	"slices"
)

// MissingInputKind is the kind of thing whose absence made a module call fail.
type MissingInputKind string

// A call can fail because a Kubernetes object is missing, or because a file is.
const (
	MissingObject MissingInputKind = "object" // also a kind that is not served, or a wait for a state that never came
	MissingFile   MissingInputKind = "file"
)

// MissingValueReason explains a step that failed in a preview only because it needs something that a Kubernetes
// controller or a skipped task would have produced. It returns "" for any other failure, such as a rejected request or
// a misspelt variable.
func (j *Journal) MissingValueReason(s *Step) string {
	calls := j.CallsByStep()
	hasCall := func(one *Step, which func(*PluginCall) bool) bool { return slices.ContainsFunc(calls[one.Key], which) }
	readsPreview := func(one *Step) bool {
		return hasCall(one, func(call *PluginCall) bool { return call.AssumedWait }) && j.hasChangedObjectsBy(one, one != s, calls)
	}
	isSkipped := func(one *Step) bool {
		return one != s && one.StandbyRole == "" && one.wasNotCarriedOut() && !one.hasFailed()
	}
	skipped := j.StepsUsingResultsOf(isSkipped)[s]
	reader := j.StepsUsingResultsOf(func(one *Step) bool { return one != s && readsPreview(one) })[s]
	switch {
	case s.LacksVariable || hasCall(s, (*PluginCall).wasRejected):
		return ""
	case skipped != nil:
		return needsResultOf(skipped)
	case reader != nil:
		return fmt.Sprintf("it needs what %q finds only once the earlier changes are made", reader.Name)
	case hasCall(s, func(call *PluginCall) bool { return call.Failed && call.MissingInput == "" }):
		return ""
	case readsPreview(s) && !hasCall(s, func(call *PluginCall) bool { return call.MissingInput == MissingFile }):
		return "it needs what is there only once the earlier changes are made"
	}
	// A module that failed on its host may have needed a file from any earlier task that the preview skipped.
	mayLackFile := len(s.Args["lookup"]) > 0 || s.ModuleWasCalled && !internalAction().MatchString(s.Action) || s.IsInclude()
	for _, earlier := range slices.Backward(j.Steps) {
		if mayLackFile && earlier.Number < s.Number && isSkipped(earlier) && earlier.mayWrite() {
			return fmt.Sprintf("it may need what %q leaves, which a preview skips", earlier.Name)
		}
	}
	return ""
}

// SkippedOutputReason explains a step that wrote a value taken from a task that check mode skipped, and returns "" for
// other steps. A skipped command has empty output, so such a step can succeed with a wrong value. Commands that only
// print a random value or the time do not count, because the preview supplies a sample output for them.
func (j *Journal) SkippedOutputReason(s *Step) string {
	derived := j.StepsUsingResultsOf(func(one *Step) bool { return one.skippedByCheckMode() && !one.Random && !one.Clock })
	seen := map[string]bool{}
	for _, earlier := range slices.Backward(j.Steps) {
		for _, name := range earlier.SetsVariables {
			if earlier.Number >= s.Number || seen[earlier.Host+" "+name] ||
				!earlier.ModuleWasCalled && setFactAction().MatchString(earlier.Action) {
				continue
			}
			seen[earlier.Host+" "+name] = true
			if derived[earlier] != nil && slices.Contains(s.UsesInValues, name) && s.ModuleWasCalled && (s.Guarded || len(s.Files) > 0) {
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

// wasRejected reports whether the call failed because the server rejected a request, for a reason other than a missing
// object.
func (c *PluginCall) wasRejected() bool {
	isRejected := func(e Entry) bool { return e.Outcome == Rejected }
	return c.Rejected || c.Failed && c.MissingInput == "" && slices.ContainsFunc(c.Entries, isRejected)
}

// hasChangedObjectsBy reports whether the run changed any object before the step last, or also in that step if
// isIncluded is set. Only after such a change could a controller produce something that the preview lacks.
func (j *Journal) hasChangedObjectsBy(last *Step, isIncluded bool, calls map[string][]*PluginCall) bool {
	changes := func(call *PluginCall) bool {
		return slices.ContainsFunc(call.Entries, func(e Entry) bool { return e.MayHaveHappened() && e.ChangesObject() })
	}
	return slices.ContainsFunc(j.Steps, func(s *Step) bool {
		return (s.Number < last.Number || s == last && isIncluded) && slices.ContainsFunc(calls[s.Key], changes)
	})
}

// Step returns the step with the given Key, or nil.
func (j *Journal) Step(key string) *Step {
	if i := slices.IndexFunc(j.Steps, func(s *Step) bool { return s.Key == key }); i >= 0 {
		return j.Steps[i]
	}
	return nil
}

// NeedsStages reports whether the preview failed on a value that will exist once the earlier changes are applied.
// Applying the playbook in stages would then get past the failure.
func (j *Journal) NeedsStages() bool {
	for _, s := range slices.Backward(j.Steps) {
		if s.StopReason == "failed" && slices.Contains(j.StoppedHosts, s.Host) {
			return j.StageEnd == nil && j.MissingValueReason(s) != ""
		}
	}
	return false
}

// endStage sets StageEnd if a step ended the stage. In a preview it also removes that task's steps on every host,
// because the plan ends before the task. The task's calls stay, without their entries, so that the secrets they saw are
// still masked.
func (j *Journal) endStage() {
	i := slices.IndexFunc(j.Steps, func(s *Step) bool { return s.StageEndReason != "" })
	if i < 0 {
		return
	}
	if j.StageEnd = j.Steps[i]; !j.Check {
		return
	}
	j.StageEndIsPermanent = j.StepsUsingResultsOf(func(s *Step) bool {
		return s != j.StageEnd &&
			s.skippedByCheckMode()
	})[j.StageEnd] != nil
	calls := j.CallsByStep()
	j.Steps = slices.DeleteFunc(j.Steps, func(s *Step) bool {
		isLast := s.Number == j.StageEnd.Number && s.StandbyRole == ""
		for _, call := range calls[s.Key] {
			if isLast {
				call.DiscardedEntries = append(call.DiscardedEntries, call.Entries...)
				call.Entries = nil
			}
		}
		return isLast
	})
}
