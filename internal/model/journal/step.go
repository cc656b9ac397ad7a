package journal

import (
	"cmp"
	"slices"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// Step is one Ansible task on one host, as recorded by Hawser's callback plugin.
type Step struct {
	Key    string `json:"-"`
	Number int    `json:"number"` // the task's position in the run, which is the same on all hosts
	Play   string `json:"play"`
	Task

	// These fields describe how the task is written.
	IsHawserModule   bool `json:"ours"`    // the task uses a Hawser module
	Guarded          bool `json:"guarded"` // the task's cluster writes go through Hawser, which checks them against the plan
	HasUntil         bool `json:"until"`
	RunOnce          bool `json:"runOnce"`
	Check            bool `json:"check"`
	AlwaysCheck      bool `json:"alwaysCheck"`
	ChangedWhenFalse bool `json:"changedWhenFalse"`
	// StandbyRole is "handler" or "rescue" for a handler or a rescue task that did not start in this run, but may start in
	// another.
	StandbyRole string `json:"standby"`

	// These fields describe the result of the task.
	ModuleWasCalled bool   `json:"reached"`     // the task's when condition was true, and its module was called
	Skipped         bool   `json:"skipped"`     // the module itself returned "skipped"
	ReportedSkipped bool   `json:"passedOver"`  // Ansible reported the task as skipped, for any reason
	WouldChange     bool   `json:"wouldChange"` // the module reported a change, before changed_when was applied
	Changed         bool   `json:"changed"`
	Failed          bool   `json:"failed"`
	StopReason      string `json:"stop"`    // "failed" or "unreachable" if the host stopped at this task
	Refused         bool   `json:"refused"` // Hawser failed the task before it started, because it is not in the plan

	// Failure is Ansible's failure message for the task, with secrets unmasked. FailureHidden is true if no_log
	// withheld the message.
	Failure       string `json:"failure"`
	FailureHidden bool   `json:"failureHidden"`

	// LacksVariable is true if the task failed on an undefined variable that no task sets.
	LacksVariable bool `json:"lacksVariable"`
	// StageEndReason is set if this task is left for the next stage, and gives the reason. Occurrence is then how many
	// times the run has already started the same task.
	StageEndReason string `json:"endsStage"`
	Handler        bool   `json:"handler"` // the task is a handler; recorded only if StageEndReason is set
	Occurrence     int    `json:"occurrence"`

	Preview
	Nondeterminism
	// WritesMoreInSecondPreview is true if the task made an extra write in a second preview, which used other random
	// values.
	WritesMoreInSecondPreview bool `json:"writesByChance"`

	// CallFailed is true if a Hawser module or lookup in this task failed or never finished, even if failed_when hid
	// the failure.
	CallFailed bool `json:"-"`

	// Machine is the host on which the task really ran, after delegate_to. It is "" for the Ansible controller.
	Machine string `json:"machine"`
	// MayHaveReadStaleFile is true if the task really ran a program during the preview, and that program may have read
	// a file from the real disk that earlier tasks changed only in the preview's overlay.
	MayHaveReadStaleFile bool `json:"missesShadow"`

	// These fields record dependencies between tasks. They are set only in a preview.
	RescueTaskIDs []string `json:"rescue"` // the IDs of the rescue tasks that run if this task fails
	SetsVariables []string `json:"sets"`   // the variables that the task registers or sets
	UsesVariables []string `json:"uses"`   // the variables of earlier tasks that its templates use, and ansible_check_mode
	// UsesInValues is the subset of UsesVariables that the task needs for more than a condition, for example in its
	// arguments.
	UsesInValues []string `json:"usesInValues"`
	// Args has the task's short string arguments by name. The key "lookup" lists the files that the task's lookups
	// read.
	Args map[string][]string `json:"args"`
}

// Preview records how Hawser previewed a task that plain check mode would skip, such as a file task or a kubectl
// command. A Call has it for one loop item, and a Step for the whole task.
type Preview struct {
	// ShadowDir is the folder of the shadow that the task used. A shadow is an overlay that receives a preview's file
	// writes.
	ShadowDir string `json:"shadow,omitempty"`
	// WroteToShadow is true if the task ran with its file writes redirected to the shadow. Files lists the paths that it
	// changed there.
	WroteToShadow bool          `json:"shadowed,omitempty"`
	Files         []ChangedFile `json:"files,omitempty"`
	// UsedEndpoint is true if the task is a command or another collection's module, and its Kubernetes requests went to
	// Hawser's local API proxy, which records and checks its writes.
	UsedEndpoint bool `json:"endpoint,omitempty"`
	// BypassedEndpoint is true if the task could have used Hawser's local API proxy, but it or one of its loop items ran
	// without the proxy.
	BypassedEndpoint bool `json:"leftToAnsible,omitempty"`
	// NotPreviewedReason gives the reason why the task, or one of its loop items, could not be previewed and fell back to
	// plain check mode.
	NotPreviewedReason string `json:"notPreviewed,omitempty"`
	// Discarded is true if the preview of the task was abandoned partway, and its writes were dropped from the preview.
	Discarded bool `json:"discarded,omitempty"`
	// HasWritingVerb is true if the task's command contains a verb that writes to a cluster, such as "kubectl apply". The
	// task then counts as writing even with changed_when: false.
	HasWritingVerb bool `json:"namesWrite,omitempty"`
	// RendersChart is true if the task ran a helm command that rendered a chart, whose output may contain random
	// values.
	RendersChart bool `json:"rendersChart,omitempty"`
}

// Add merges the Preview of another loop item of the same task into p.
func (p *Preview) Add(item Preview) {
	p.ShadowDir = cmp.Or(p.ShadowDir, item.ShadowDir)
	p.WroteToShadow = p.WroteToShadow || item.WroteToShadow
	p.Files = append(p.Files, item.Files...)
	p.UsedEndpoint = p.UsedEndpoint || item.UsedEndpoint
	p.BypassedEndpoint = p.BypassedEndpoint || item.BypassedEndpoint
	p.NotPreviewedReason = cmp.Or(p.NotPreviewedReason, item.NotPreviewedReason)
	p.Discarded = p.Discarded || item.Discarded
	p.HasWritingVerb = p.HasWritingVerb || item.HasWritingVerb
}

// These regular expressions match the Ansible actions that cannot change anything. The collection's Python code uses
// them too.
const (
	builtinPrefix = `^(ansible\.(builtin|legacy)\.)?`
	// InternalActions matches the actions that only affect Ansible's own state, such as debug and set_fact.
	InternalActions = builtinPrefix + `(debug|assert|fail|set_fact|set_stats|meta|add_host|group_by|include_vars|validate_argument_spec)$`
	// ReadingActions matches the actions that only read from a host or a service, such as stat and k8s_info.
	ReadingActions = builtinPrefix + `(setup|gather_facts|stat|slurp|find|getent|ping|pause|wait_for|wait_for_connection|async_status)$` +
		`|(_info|_facts|\bk8s_log|\bhelm_template)$`
)

var (
	internalAction = lazy.Regexp(InternalActions)
	readingAction  = lazy.Regexp(ReadingActions)
	includeAction  = lazy.Regexp(builtinPrefix + `include(_tasks|_role)?$`)
	metaAction     = lazy.Regexp(builtinPrefix + `meta$`)
	setFactAction  = lazy.Regexp(builtinPrefix + `set_fact$`)
	// A preview simulates helm_repository, so later tasks see the added repository.
	simulatedAction = lazy.Regexp(`\bhelm_repository$`)
)

// add copies to the step the facts that only its module calls record. For a task with until, only the last attempt
// decides whether it failed.
func (s *Step) add(call *PluginCall) {
	s.Check = s.Check || call.Check // A preview for a plan forces Hawser's modules into check mode, even with check_mode: false.
	s.CallFailed = call.Failed || !call.Ended || s.CallFailed && !s.HasUntil
	s.Add(call.Preview)
}

// hasFailed reports whether the task failed in a way that leaves its writes or its result unknown.
func (s *Step) hasFailed() bool {
	return !s.AlwaysCheck && (s.CallFailed || s.Failed && (s.IsHawserModule || s.Check && s.MayMakeUnguardedChange()))
}

// IsInclude reports whether the task is a dynamic include, such as include_tasks or include_role.
func (s *Step) IsInclude() bool { return includeAction().MatchString(s.Action) }

// mayWrite reports whether the task must be assumed to change something, if the preview did not run it.
func (s *Step) mayWrite() bool {
	isOurReader := s.IsHawserModule && readingAction().MatchString(s.Action)
	return s.Guarded || s.HasWritingVerb || s.IsInclude() || !s.ChangedWhenFalse && !isOurReader && !internalAction().MatchString(s.Action)
}

// MayMakeUnguardedChange reports whether the task may change something that Hawser cannot check against a plan, as a
// shell command can. A plan must list such a task for it to run.
func (s *Step) MayMakeUnguardedChange() bool {
	return !s.Guarded && !s.AlwaysCheck && s.mayWrite() && !readingAction().MatchString(s.Action)
}

// skippedByCheckMode reports whether Ansible skipped the task because its module does not support check mode.
func (s *Step) skippedByCheckMode() bool {
	return s.Check && !s.AlwaysCheck && !s.ranInShadow() && s.ModuleWasCalled && (s.Skipped || s.ReportedSkipped) &&
		!internalAction().MatchString(s.Action)
}

func (s *Step) ranInShadow() bool { return s.WroteToShadow && s.NotPreviewedReason == "" }

// wasNotCarriedOut reports whether check mode or a failure prevented an effect of the task that later tasks of the preview
// may need.
func (s *Step) wasNotCarriedOut() bool {
	isSimulated := s.Guarded || s.ranInShadow() || s.IsHawserModule && simulatedAction().MatchString(s.Action) ||
		internalAction().MatchString(s.Action)
	return s.skippedByCheckMode() || s.hasFailed() || s.Check && !s.AlwaysCheck && !isSimulated && s.WouldChange && !s.onlyRenders()
}

// onlyRenders reports whether the task is helm_template without output_dir. Like kubernetes.core, that reports
// "changed" although it changes nothing.
func (s *Step) onlyRenders() bool {
	return s.IsHawserModule && readingAction().MatchString(s.Action) && s.Args["output_dir"] == nil
}

// reportsChange reports whether the task reported a change that Hawser cannot check against a plan.
func (s *Step) reportsChange() bool {
	return s.Changed && !s.Guarded && !s.AlwaysCheck && !s.onlyRenders() && !internalAction().MatchString(s.Action)
}

// ranACommand reports whether the task really ran a command during the preview, because of check_mode: false, and
// reported a change.
func (s *Step) ranACommand() bool {
	return !s.Check && s.reportsChange() && len(s.args(commandArgs...)) > 0
}

func (s *Step) usesCheckMode() bool { return slices.Contains(s.UsesVariables, "ansible_check_mode") }
