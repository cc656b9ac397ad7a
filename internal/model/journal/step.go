package journal

import (
	"cmp"
	"slices"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// Step is one task on one host, as the callback saw it.
type Step struct {
	Key    string `json:"-"`
	Number int    `json:"number"` // Ansible starts a task on several hosts under one number
	Play   string `json:"play"`
	Task

	// What the task is.
	Ours             bool `json:"ours"`    // a Hawser module
	Guarded          bool `json:"guarded"` // one that writes objects through the Store
	Until            bool `json:"until"`
	RunOnce          bool `json:"runOnce"`
	Check            bool `json:"check"`
	AlwaysCheck      bool `json:"alwaysCheck"`
	ChangedWhenFalse bool `json:"changedWhenFalse"`
	// Standby is "handler" or "rescue" for a task that was not started, and that another run may start.
	Standby string `json:"standby"`

	// What became of it.
	Reached     bool   `json:"reached"`     // its condition held, and its module was called
	Skipped     bool   `json:"skipped"`     // its module skipped it
	PassedOver  bool   `json:"passedOver"`  // Ansible reported it as skipped, for whatever reason
	WouldChange bool   `json:"wouldChange"` // its module reported a change, whatever changed_when made of that
	Changed     bool   `json:"changed"`
	Failed      bool   `json:"failed"`
	Stop        string `json:"stop"`    // "failed" or "unreachable", unless the failure was ignored
	Refused     bool   `json:"refused"` // it was failed before it started, because the plan lacks it

	// Failure is the message that Ansible has of its failure, unmasked. FailureHidden says that no_log has withheld that.
	Failure       string `json:"failure"`
	FailureHidden bool   `json:"failureHidden"`

	// LacksVariable says that it failed at a variable that no task sets.
	LacksVariable bool `json:"lacksVariable"`
	// EndsStage says why the stage ends before it. Occurrence counts how often the run has started the task before.
	EndsStage  string `json:"endsStage"`
	Handler    bool   `json:"handler"` // It is one, which is noted only where it ends a stage.
	Occurrence int    `json:"occurrence"`

	Preview
	Drawn
	// WritesByChance says that a second preview, with other random values, makes a write that this one does not.
	WritesByChance bool `json:"writesByChance"`

	// CallFailed says that a Hawser module or lookup failed or did not end, whatever failed_when made of that.
	CallFailed bool `json:"-"`

	// Machine is the host that it ran on, which may be a delegate. It is "" for the controller.
	Machine string `json:"machine"`
	// MissesShadow says that it ran a program for real which may read, from the real disk, what the shadow has changed.
	MissesShadow bool `json:"missesShadow"`

	// What links it to other tasks. These are recorded only in a preview.
	Rescue []string `json:"rescue"` // the IDs of the tasks that run if it fails
	Sets   []string `json:"sets"`   // the variables that it registers or sets
	Uses   []string `json:"uses"`   // those of earlier tasks that its templates name, and ansible_check_mode
	// UsesInValues are those of Uses that it needs for more than a condition.
	UsesInValues []string            `json:"usesInValues"`
	Args         map[string][]string `json:"args"` // its arguments that are short texts, and under "lookup" the files of its lookups
}

// Preview is how a task that check mode would have held back was previewed all the same. A Call has it for one item.
type Preview struct {
	// Shadow is the folder of the shadow that the task wrote in, or read from.
	Shadow string `json:"shadow,omitempty"`
	// Shadowed says that it ran into that shadow, and Files are the paths that it changed there.
	Shadowed bool   `json:"shadowed,omitempty"`
	Files    []File `json:"files,omitempty"`
	// Endpoint says that it is a command or another collection's module, and that it ran against an endpoint.
	Endpoint bool `json:"endpoint,omitempty"`
	// LeftToAnsible says that it is such a task, and that it or one of its items did not.
	LeftToAnsible bool `json:"leftToAnsible,omitempty"`
	// NotPreviewed says why it, or one of its items, was left to check mode after all.
	NotPreviewed string `json:"notPreviewed,omitempty"`
	// Discarded says that it was given up halfway, and that the preview has forgotten its writes.
	Discarded bool `json:"discarded,omitempty"`
	// NamesWrite says that a command holds a verb that writes to a cluster, whatever changed_when says.
	NamesWrite bool `json:"namesWrite,omitempty"`
	// RendersChart says that a helm command has rendered a chart, whose output may be random.
	RendersChart bool `json:"rendersChart,omitempty"`
}

// Add takes in another item of the same task.
func (p *Preview) Add(item Preview) {
	p.Shadow = cmp.Or(p.Shadow, item.Shadow)
	p.Shadowed = p.Shadowed || item.Shadowed
	p.Files = append(p.Files, item.Files...)
	p.Endpoint = p.Endpoint || item.Endpoint
	p.LeftToAnsible = p.LeftToAnsible || item.LeftToAnsible
	p.NotPreviewed = cmp.Or(p.NotPreviewed, item.NotPreviewed)
	p.Discarded = p.Discarded || item.Discarded
	p.NamesWrite = p.NamesWrite || item.NamesWrite
}

// The actions that cannot change anything, as regular expressions. The collection matches them too.
const (
	builtin = `^(ansible\.(builtin|legacy)\.)?`
	// InertActions work inside Ansible alone.
	InertActions = builtin + `(debug|assert|fail|set_fact|set_stats|meta|add_host|group_by|include_vars|validate_argument_spec)$`
	// ReadingActions only read from a host or a service.
	ReadingActions = builtin + `(setup|gather_facts|stat|slurp|find|getent|ping|pause|wait_for|wait_for_connection|async_status)$` +
		`|(_info|_facts|\bk8s_log|\bhelm_template)$`
)

var (
	inert      = lazy.Regexp(InertActions)
	reading    = lazy.Regexp(ReadingActions)
	include    = lazy.Regexp(builtin + `include(_tasks|_role)?$`)
	meta       = lazy.Regexp(builtin + `meta$`)
	setFact    = lazy.Regexp(builtin + `set_fact$`)
	remembered = lazy.Regexp(`\bhelm_repository$`) // A preview remembers repositories for its later tasks.
)

// add takes what only a call knows of its step. An until loop is judged by its last attempt.
func (s *Step) add(call *Call) {
	s.Check = s.Check || call.Check // A plan's preview puts a Hawser module in check mode, whatever its task says.
	s.CallFailed = call.Failed || !call.Ended || s.CallFailed && !s.Until
	s.Add(call.Preview)
}

// hasFailed reports whether the task's writes, or its result, are not all known.
func (s *Step) hasFailed() bool {
	return !s.AlwaysCheck && (s.CallFailed || s.Failed && (s.Ours || s.Check && s.CanChange()))
}

// IsInclude reports whether the task brings in other tasks.
func (s *Step) IsInclude() bool { return include().MatchString(s.Action) }

// mayWrite reports whether a preview that has not carried the task out must assume that it writes.
func (s *Step) mayWrite() bool {
	isOurReader := s.Ours && reading().MatchString(s.Action)
	return s.Guarded || s.NamesWrite || s.IsInclude() || !s.ChangedWhenFalse && !isOurReader && !inert().MatchString(s.Action)
}

// CanChange reports whether the task is one that no guard sees, and that a plan must therefore list.
func (s *Step) CanChange() bool {
	return !s.Guarded && !s.AlwaysCheck && s.mayWrite() && !reading().MatchString(s.Action)
}

// skippedByCheckMode reports whether the task's module has no check mode.
func (s *Step) skippedByCheckMode() bool {
	return s.Check && !s.AlwaysCheck && !s.ranIntoShadow() && s.Reached && (s.Skipped || s.PassedOver) && !inert().MatchString(s.Action)
}

func (s *Step) ranIntoShadow() bool { return s.Shadowed && s.NotPreviewed == "" }

// leftUndone reports whether check mode or a failure kept the task from an effect that later tasks of the preview then lack.
func (s *Step) leftUndone() bool {
	isSimulated := s.Guarded || s.ranIntoShadow() || s.Ours && remembered().MatchString(s.Action) || inert().MatchString(s.Action)
	return s.skippedByCheckMode() || s.hasFailed() || s.Check && !s.AlwaysCheck && !isSimulated && s.WouldChange && !s.onlyRenders()
}

// onlyRenders is true of helm_template without a folder, which reports a change as kubernetes.core does, and makes none.
func (s *Step) onlyRenders() bool {
	return s.Ours && reading().MatchString(s.Action) && s.Args["output_dir"] == nil
}

// reportsChange reports whether a task that no guard sees has changed something, or would.
func (s *Step) reportsChange() bool {
	return s.Changed && !s.Guarded && !s.AlwaysCheck && !s.onlyRenders() && !inert().MatchString(s.Action)
}

// ranACommand reports whether a preview has really run a command that reports a change, as check_mode: false asks.
func (s *Step) ranACommand() bool {
	return !s.Check && s.reportsChange() && len(s.args(commandArgs...)) > 0
}

func (s *Step) usesCheckMode() bool { return slices.Contains(s.Uses, "ansible_check_mode") }
