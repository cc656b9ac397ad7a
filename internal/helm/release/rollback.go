package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/release/common"
)

// RollBack makes a release what one of its revisions was. With 0, that is the last good one after a failure.
// Of a Spec it takes what bears on how objects are written.
func (t *Target) RollBack(ctx context.Context, number int, spec Spec) (Outcome, error) {
	h, err := t.wholeHistory(ctx)
	outcome := unchanged(h)
	if err == nil && h.last() == nil {
		err = errors.New("it is not installed, so there is nothing to roll back")
	}
	if err != nil {
		return outcome, t.fail(ctx, err)
	}
	atOnce := spec
	atOnce.Wait = false
	if err := t.rehearse(func(dry *Target) (Outcome, error) { return dry.RollBack(ctx, number, atOnce) }); err != nil {
		return outcome, err
	}
	to, err := h.rollbackTarget(number)
	if to == nil {
		return outcome, t.fail(ctx, err)
	}
	if err := cmp.Or(t.recoverPending(ctx, h, spec.RecoverPendingAfter), t.busy(h)); err != nil {
		return outcome, t.fail(ctx, err)
	}
	if outcome, err = t.rollBack(ctx, h, to, spec); err == nil && !outcome.changedObjects {
		err = t.summarise(h.last(), outcome.Revision, fmt.Sprintf("the release goes back to revision %d", to.Version))
	}
	return outcome, t.fail(ctx, err)
}

func (h history) find(number int) *Revision {
	if i := slices.IndexFunc(h, func(r *Revision) bool { return r.Version == number }); i >= 0 {
		return h[i]
	}
	return nil
}

// rollbackTarget returns nil if there is nothing to do.
func (h history) rollbackTarget(number int) (*Revision, error) {
	status := h.last().Info.Status
	switch {
	case number == 0 && (status == common.StatusFailed || status.IsPending()):
		return h.lastGood()
	case number == 0, status == common.StatusDeployed && h.holds(h.last(), number):
		return nil, nil
	case h.find(number) == nil:
		return nil, fmt.Errorf("it has no revision %d; it has %s", number, h)
	}
	return h.find(number), nil
}

// holds reports whether a revision is the one with a number, or a rollback that leads to it.
func (h history) holds(revision *Revision, number int) bool {
	var source int
	_, _ = fmt.Sscanf(revision.Info.Description, "Rollback to %d", &source) // Helm 3 records it nowhere else.
	earlier := h.find(source)
	return revision.Version == number || source == number || earlier != nil && source < revision.Version && h.holds(earlier, number)
}

// lastGood mistrusts "superseded", which Helm also calls a failed revision that another has followed.
func (h history) lastGood() (*Revision, error) {
	if current := h.current(); current.Info.Status == common.StatusDeployed {
		return current, nil
	}
	for _, r := range h {
		if r.Info.Status == common.StatusSuperseded && !strings.Contains(strings.ToLower(r.Info.Description), "failed") {
			return r, nil
		}
	}
	return nil, fmt.Errorf("none of its revisions was deployed, so there is none to go back to; it has %s", h)
}

func (h history) String() string {
	var all []string
	for _, r := range slices.Backward(h) {
		all = append(all, fmt.Sprintf("%d (%s)", r.Version, r.Info.Status))
	}
	return strings.Join(all, ", ")
}

func (t *Target) rollBack(ctx context.Context, h history, to *Revision, spec Spec) (Outcome, error) {
	outcome := unchanged(h)
	outcome.Action = Rollback
	var handled []document
	for _, revision := range []*Revision{h.last(), to} {
		documents, err := t.storedDocuments(ctx, revision)
		if err != nil {
			return outcome, err
		}
		handled = append(handled, documents...)
	}
	t.nameStrays(ctx, "rollback", h, handled)
	spec.restores = t.restores(ctx, h.last(), to)
	s, err := t.begin(ctx, h, spec.Run)
	if err != nil {
		return outcome, err
	}
	s.serverSide = spec.serverSide(to)
	rollback := action.NewRollback(s.configuration)
	rollback.Version = to.Version
	rollback.MaxHistory = spec.HistoryMax
	rollback.DisableHooks = spec.NoHooks
	rollback.WaitStrategy = strategyFor(spec.Wait)
	rollback.WaitForJobs = spec.WaitForJobs
	rollback.Timeout = spec.Timeout
	rollback.ServerSideApply = strconv.FormatBool(s.serverSide)
	rollback.ForceConflicts = spec.ForceConflicts
	rollback.ForceReplace = spec.Force
	rollback.CleanupOnFail = spec.CleanupOnFail
	outcome, err = s.account(outcome, rollback.Run(t.Name))
	if err != nil {
		s.endRollback(outcome.Revision, h.last().Version+1)
	}
	return outcome, err
}

// endRollback marks a run's own rollback as failed. Helm leaves it pending when one of its hooks fails.
func (s *session) endRollback(last *Revision, number int) {
	if last != nil && last.Version == number && last.Info.Status == common.StatusPendingRollback && s.records.wrote {
		last.SetStatus(common.StatusFailed, "Rollback failed")
		_ = s.configuration.Releases.Update(last) // The first failure is the one to report.
	}
}
