package release

import (
	"cmp"
	"errors"
	"time"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
)

// Spec is the release that should exist.
type Spec struct {
	Chart               charts.Chart
	Values              map[string]any
	Reuse               Reuse
	PostRenderer        charts.PostRenderer
	Drift               Drift
	DriftIgnore         []Excuse
	RecoverPendingAfter time.Duration // 0 is never
	Run

	ServerSide     string // "true", "false", "auto", or "" for Helm 3's way on an install
	ForceConflicts bool
	Force          bool // upgrade in any case, replacing objects
	Atomic         bool
	WaitForJobs    bool // a wait also lasts until Jobs have ended
	CleanupOnFail  bool // a failed upgrade deletes what it created
	Replace        bool // install over a failed release instead of upgrading it
	HistoryMax     int  // 0 keeps all

	CreateNamespace      bool
	SkipCRDs             bool
	UpgradeCRDs          bool
	SkipSchemaValidation bool
	TakeOwnership        bool
}

// Run is what installing, upgrading and uninstalling have in common.
type Run struct {
	restores bool // the action puts the release back as it was when a run under a plan began

	NoHooks bool
	Wait    bool
	Timeout time.Duration // for each wait and each hook
}

// Reuse says what becomes of the values of the previous revision.
type Reuse int

// The ways, as helm upgrade has them.
const (
	ReuseIfNoneGiven Reuse = iota
	Reset
	ReuseAll       // also the previous chart's defaults
	ResetThenReuse // only the user's
)

// ReuseFor gives the precedence of helm's three flags.
func ReuseFor(reset, reuse, resetThenReuse bool) Reuse {
	switch {
	case reset:
		return Reset
	case reuse:
		return ReuseAll
	case resetThenReuse:
		return ResetThenReuse
	}
	return ReuseIfNoneGiven
}

// Drift says what to do about live objects that were deleted or edited since the release.
type Drift string

// The choices. The zero value does not look.
const (
	WarnOfDrift  Drift = "warn"
	CorrectDrift Drift = "correct"
	FailOnDrift  Drift = "fail"
	IgnoreDrift  Drift = "ignore"
)

// Action is what is done to a release.
type Action string

// The actions.
const (
	None      Action = ""
	Install   Action = "install"
	Upgrade   Action = "upgrade"
	Repair    Action = "repair" // drift is corrected, with no new revision
	Rollback  Action = "rollback"
	Uninstall Action = "uninstall"
)

// Outcome is what happened. It is true also beside an error.
type Outcome struct {
	Action   Action
	Changed  bool
	Previous *Revision // the newest one before, or nil
	Revision *Revision // the newest one afterwards, or nil
	Notes    string    // the chart's, or what an uninstall kept
	Drift    []mutation.Drift

	changedObjects bool
}

// Releases describes the action, if there is one, for a report.
func (o Outcome) Releases() []mutation.Release {
	named := cmp.Or(o.Revision, o.Previous)
	if o.Action == None || !o.Changed || named == nil {
		return nil
	}
	one := mutation.Release{Namespace: named.Namespace, Name: named.Name, Action: string(o.Action)}
	if o.Action != Install && o.Previous != nil {
		one.From = ChartName(o.Previous.Chart)
	}
	if o.Action != Uninstall && o.Revision != nil {
		one.To = ChartName(o.Revision.Chart)
	}
	return []mutation.Release{one}
}

func unchanged(h history) Outcome { return Outcome{Previous: h.last(), Revision: h.last()} }

// Check refuses settings that contradict each other.
func (s Spec) Check() error {
	switch {
	case s.Force && s.ServerSide != "":
		return errors.New("parameters are mutually exclusive: force|server_side")
	case s.SkipCRDs && s.UpgradeCRDs:
		return errors.New("parameters are mutually exclusive: skip_crds|upgrade_crds")
	case s.CleanupOnFail && s.Replace:
		return errors.New("parameters are mutually exclusive: cleanup_on_fail|replace")
	case s.Force && s.ForceConflicts:
		return errors.New("parameters are mutually exclusive: force|force_conflicts")
	case s.ForceConflicts && s.ServerSide == "false":
		return errors.New("force_conflicts is for server-side apply, which server_side: false turns off")
	}
	return nil
}

// serverSide decides the apply method. previous is nil for an install.
func (s Spec) serverSide(previous *Revision) bool {
	switch {
	case s.Force || s.ServerSide == "false":
		return false
	case s.ForceConflicts || s.ServerSide == "true":
		return true
	case previous == nil:
		return s.ServerSide == "auto"
	}
	return appliedServerSide(previous)
}

func appliedServerSide(revision *Revision) bool { return revision.ApplyMethod == "ssa" }
