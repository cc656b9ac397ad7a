package release

import (
	"errors"
	"time"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/drift"
	"github.com/hawser-k8s/hawser/internal/helm/sdk"
	"github.com/hawser-k8s/hawser/internal/helm/state"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Spec describes the wanted release, and the options for installing or upgrading it.
type Spec struct {
	Chart                charts.Chart
	Values               map[string]any
	Reuse                ValuesReuseMode
	PostRenderer         charts.PostRenderer
	SkipSchemaValidation bool

	Drift               DriftPolicy
	DriftIgnore         []drift.IgnoreRules
	RecoverPendingAfter time.Duration // 0 means never
	Replace             bool          // install over a failed release instead of upgrading it
	UpgradeCRDs         bool
	sdk.Options
}

func (s Spec) policy() state.ClassifyOptions {
	return state.ClassifyOptions{Force: s.Force, Replace: s.Replace, ReusesValues: s.Reuse != Reset,
		RecoverPendingAfter: s.RecoverPendingAfter}
}

// forStore turns off waiting and atomic in a preview, where nothing becomes ready and a failure leaves nothing to roll
// back.
func (s Spec) forStore(target *store.Store) Spec {
	if target.IsPreview() {
		s.Wait = false
		s.Atomic = false
	}
	return s
}

// Validate fails if options contradict each other.
func (s Spec) Validate() error {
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

// DriftPolicy selects what to do about objects that were edited or deleted since the release was deployed.
type DriftPolicy string

// The values of Drift. The zero value means IgnoreDrift.
const (
	WarnOfDrift  DriftPolicy = "warn"
	CorrectDrift DriftPolicy = "correct"
	FailOnDrift  DriftPolicy = "fail"
	IgnoreDrift  DriftPolicy = "ignore"
)
