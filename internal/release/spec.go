package release

import (
	"errors"
	"time"

	"github.com/hawser-k8s/hawser/internal/change"
	"github.com/hawser-k8s/hawser/internal/charts"
)

// Spec is the release that should exist.
type Spec struct {
	Chart        charts.Chart
	Values       map[string]any
	Reuse        Reuse
	PostRenderer charts.PostRenderer
	Drift        Drift
	Run

	ServerSide     string // "true", "false", "auto", or "" for Helm 3's way on an install
	ForceConflicts bool
	Force          bool // upgrade in any case, replacing objects
	Atomic         bool
	Replace        bool // install over a failed release instead of upgrading it
	HistoryMax     int  // 0 keeps all

	CreateNamespace      bool
	SkipCRDs             bool
	SkipSchemaValidation bool
	TakeOwnership        bool
}

// Run is what installing, upgrading and uninstalling have in common.
type Run struct {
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
	Uninstall Action = "uninstall"
)

// Outcome is what happened, or in a dry run what would. It is true also beside an error.
type Outcome struct {
	Action   Action
	Changed  bool
	Changes  []change.Change
	Revision *Revision // the newest stored one, or nil
	Notes    string    // the chart's, or what an uninstall kept; masked
}

// Check refuses settings that contradict each other.
func (s Spec) Check() error {
	switch {
	case s.Force && s.ServerSide != "":
		return errors.New("parameters are mutually exclusive: force|server_side")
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
