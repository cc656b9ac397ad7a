package journal

import (
	"maps"
	"slices"
)

// UnpreviewedTasks classifies the tasks whose effects are not recorded as cluster writes, such as shell commands and
// file tasks.
type UnpreviewedTasks struct {
	Skipped   []*Step // tasks skipped by check mode, or by a condition on ansible_check_mode
	Unguarded []*Step // tasks that change something which Hawser cannot check against a plan
	// MayRun are the tasks that did not run in the preview but may run in the real run, such as handlers, and whose
	// changes Hawser cannot check against a plan.
	MayRun []StepWithReason
	// Incomplete are the tasks that were not previewed and could affect the result. If there are any, the report cannot
	// say "No changes".
	Incomplete []StepWithReason
	// Files are the previewed tasks that change a file, not counting temporary files.
	Files []*Step
}

// StepWithReason is a step together with the reason why the review lists it.
type StepWithReason struct {
	*Step
	Reason string
}

// checkModeOrigin is a sentinel step. A variable that originates from it depends on ansible_check_mode.
var checkModeOrigin = &Step{}

// variableOrigins maps a variable name and a host to the earlier steps that the variable's value depends on.
type variableOrigins map[string]map[string][]*Step

// of returns the steps that the variables used by s depend on. It includes all hosts, because a task can read another
// host's variables through hostvars.
func (o variableOrigins) of(s *Step) (found []*Step) {
	for _, name := range s.UsesVariables {
		for steps := range maps.Values(o[name]) {
			found = appendNew(found, steps...)
		}
	}
	return found
}

func (o variableOrigins) set(s *Step, steps []*Step) {
	for _, name := range s.SetsVariables {
		if o[name] == nil {
			o[name] = map[string][]*Step{}
		}
		if !s.ModuleWasCalled && setFactAction().MatchString(s.Action) { // A skipped set_fact leaves the variable's earlier value in place.
			steps = appendNew(steps, o[name][s.Host]...)
		}
		o[name][s.Host] = steps
	}
}

func appendNew(steps []*Step, more ...*Step) []*Step {
	for _, step := range more {
		if !slices.Contains(steps, step) {
			steps = append(slices.Clip(steps), step)
		}
	}
	return steps
}

// FindUnpreviewedTasks goes through the steps in order, and finds the tasks that were skipped, that a plan cannot
// check, or that make the preview incomplete.
func (j *Journal) FindUnpreviewedTasks() (r UnpreviewedTasks) {
	variables := variableOrigins{}
	reasons := map[*Step]string{}
	var undone []*Step
	files := skippedFileWriters{byHost: map[string][]*Step{}}
	shadowed := map[string][]*Step{} // the steps that changed files, by machine
	r.Files = j.stepsThatChangeFiles()
	for _, s := range j.Steps {
		if slices.Contains(r.Files, s) || s.reportsChange() && !s.hasAllChangesInFiles() {
			r.Unguarded = append(r.Unguarded, s)
		}
		if s.StandbyRole != "" || !j.Check {
			continue
		}
		depends := variables.of(s)
		for _, origin := range depends {
			setReasonOnce(reasons, origin, "a later task uses its result")
		}
		for _, earlier := range files.before(s) {
			if s.mayUseFileOf(earlier) {
				setReasonOnce(reasons, earlier, "a later task may use its file")
				depends = appendNew(depends, earlier)
			}
		}
		for _, earlier := range shadowed[s.Machine] {
			if s.ShadowDir != "" && s.ShadowDir != earlier.ShadowDir && s.mayUseShadowOf(earlier) {
				r.Incomplete = append(r.Incomplete, StepWithReason{s, "it may use a file that an earlier task wrote as another user"})
				break
			}
		}
		if len(s.Files) > 0 {
			shadowed[s.Machine] = append(shadowed[s.Machine], s)
		}
		onCheckMode := s.usesCheckMode() || slices.Contains(depends, checkModeOrigin)
		skipped := s.skippedByCheckMode() ||
			s.ReportedSkipped && !s.ModuleWasCalled && onCheckMode && !setFactAction().MatchString(s.Action)
		depends = slices.DeleteFunc(depends, func(origin *Step) bool { return origin == checkModeOrigin })
		if skipped {
			r.Skipped = append(r.Skipped, s)
		} else if s.MayMakeUnguardedChange() &&
			(!s.ModuleWasCalled && len(depends) > 0 || s.IsInclude() && (len(depends) > 0 || onCheckMode)) {
			r.MayRun = append(r.MayRun, StepWithReason{s, "it depends on a task that the preview did not run"})
		}
		if skipped || s.wasNotCarriedOut() {
			undone = append(undone, s)
			depends = append(depends, s)
			files.add(s)
		} else if finding := otherwiseIncomplete(s, onCheckMode); finding != nil {
			r.Incomplete = append(r.Incomplete, *finding)
		}
		if onCheckMode && setFactAction().MatchString(s.Action) {
			depends = append(depends, checkModeOrigin)
		}
		variables.set(s, depends)
	}
	if j.Check {
		r.MayRun = append(r.MayRun, j.unstartedHandlersAndRescues()...)
		r.Incomplete = append(j.incompleteSteps(undone, reasons), r.Incomplete...)
		if j.UnsupportedReason != "" {
			r.Incomplete = append(r.Incomplete, StepWithReason{&Step{Task: Task{Name: "every task"}}, j.UnsupportedReason})
		}
	}
	return r
}

// otherwiseIncomplete returns why a task that did run in the preview may still behave differently in the real run, or
// nil.
func otherwiseIncomplete(s *Step, onCheckMode bool) *StepWithReason {
	switch {
	case onCheckMode && !s.AlwaysCheck && (s.mayWrite() || metaAction().MatchString(s.Action)):
		return &StepWithReason{s, "it depends on ansible_check_mode, so a real run may do otherwise"}
	case s.WritesMoreInSecondPreview:
		return &StepWithReason{s, "with another random value it writes more"}
	case s.MayHaveReadStaleFile:
		return &StepWithReason{s, "it ran a program that may read a file which the preview has written only to its shadow"}
	case s.ranACommand():
		return &StepWithReason{s, "it ran for real, and may have written"}
	}
	return nil
}

func setReasonOnce(reasons map[*Step]string, s *Step, reason string) {
	if reasons[s] == "" {
		reasons[s] = reason
	}
}

func (j *Journal) incompleteSteps(undone []*Step, reasons map[*Step]string) (found []StepWithReason) {
	writers := map[string]bool{}
	for _, s := range j.Steps {
		writers[s.ID] = s.mayWrite()
	}
	for _, s := range undone {
		before := len(found)
		switch {
		case s.hasFailed() && s.mayWrite():
			found = append(found, StepWithReason{s, "it failed"})
		case s.mayWrite() && s.BypassedEndpoint:
			found = append(found, StepWithReason{s, "it may write, and is not guarded"})
		case s.mayWrite():
			found = append(found, StepWithReason{s, "it may write"})
		case s.hasFailed() && reasons[s] != "":
			found = append(found, StepWithReason{s, "it failed, and " + reasons[s]})
		case reasons[s] != "":
			found = append(found, StepWithReason{s, reasons[s]})
		case s.skippedByCheckMode() && slices.ContainsFunc(s.RescueTaskIDs, func(id string) bool { return writers[id] }):
			found = append(found, StepWithReason{s, "its failure would start a rescue that may write"})
		}
		if len(found) > before && s.NotPreviewedReason != "" {
			found[before].Reason += "; " + s.NotPreviewedReason
		}
	}
	return found
}

// unstartedHandlersAndRescues returns the handlers and rescue tasks that can change something, and that the preview did
// not run.
func (j *Journal) unstartedHandlersAndRescues() (found []StepWithReason) {
	reasons := map[string]string{"handler": "it is a handler", "rescue": "it is in a rescue block"}
	seen := map[[2]string]bool{}
	for _, s := range j.Steps {
		if s.ModuleWasCalled {
			seen[[2]string{s.Host, s.ID}] = true
		}
	}
	for _, s := range j.Steps {
		if key := [2]string{s.Host, s.ID}; s.StandbyRole != "" && s.MayMakeUnguardedChange() && !seen[key] {
			seen[key] = true
			found = append(found, StepWithReason{s, reasons[s.StandbyRole]})
		}
	}
	return found
}
