package release

import (
	"cmp"
	"context"
	"strconv"

	"helm.sh/helm/v4/pkg/release/common"
)

func (p *plan) serverSide() bool {
	if p.action == Install {
		return p.spec.serverSide(nil)
	}
	return p.spec.serverSide(p.history.last())
}

// carryOut installs or upgrades.
func (p *plan) carryOut(ctx context.Context) (Outcome, error) {
	t, spec := p.target, p.spec
	outcome := Outcome{Action: p.action, Revision: p.history.last()}
	c, values, err := p.inputs()
	if err != nil {
		return outcome, err
	}
	s, err := t.begin(ctx, p.previous)
	if err != nil {
		return outcome, err
	}
	s.configuration.Capabilities = p.capabilities // Discovery can lag behind the CRDs of this very install.
	labels, strategy := map[string]string{digestLabel: p.digest(p.revision)}, strategyFor(spec.Wait || spec.Atomic)
	// After a signal no more writes start, so there is no rollback either: the revision is marked failed.
	if p.action == Install {
		install := p.install(s.configuration)
		install.Labels, install.WaitStrategy, install.Timeout, install.DisableHooks = labels, strategy, spec.Timeout, spec.NoHooks
		install.ServerSideApply, install.ForceConflicts, install.TakeOwnership = p.serverSide(), spec.ForceConflicts, spec.TakeOwnership
		install.CreateNamespace, install.SkipCRDs, install.Replace = spec.CreateNamespace, spec.SkipCRDs, len(p.history) > 0
		install.RollbackOnFailure, s.onInterrupt = spec.Atomic, func() { install.RollbackOnFailure = false }
		_, err = install.Run(c, values)
	} else {
		upgrade := p.upgrade(s.configuration)
		upgrade.Labels, upgrade.WaitStrategy, upgrade.Timeout, upgrade.DisableHooks = labels, strategy, spec.Timeout, spec.NoHooks
		upgrade.ServerSideApply, upgrade.ForceConflicts, upgrade.TakeOwnership = strconv.FormatBool(p.serverSide()), spec.ForceConflicts, spec.TakeOwnership
		upgrade.ForceReplace, upgrade.MaxHistory = spec.Force, spec.HistoryMax
		upgrade.RollbackOnFailure, s.onInterrupt = spec.Atomic, func() { upgrade.RollbackOnFailure = false }
		_, err = upgrade.Run(t.Name, c, values)
	}
	outcome, unread := s.account(outcome)
	last := outcome.Revision
	if err != nil && spec.Atomic && s.wrote && last != nil && last.Version == p.revision+1 && last.Info.Status == common.StatusPendingRollback {
		// Helm leaves a rollback pending when one of its hooks fails.
		last.SetStatus(common.StatusFailed, "Rollback failed")
		_ = s.configuration.Releases.Update(last) // The first failure is the one to report.
	}
	if err == nil && unread == nil && last != nil {
		// An install only logs a failure to store its last word.
		err, outcome.Notes = t.busy(history{last}), t.shown(last.Info.Notes)
	}
	return outcome, cmp.Or(err, unread)
}

// account completes an outcome from the journal and from what is stored now.
func (s *session) account(outcome Outcome) (Outcome, error) {
	t, was := s.journal.target, outcome.Revision
	outcome.Changes, outcome.Changed = t.changes(s.journal.steps()), s.wrote
	h, err := t.history(s.journal.ctx)
	if err != nil {
		return outcome, err
	}
	is := h.last()
	same := was == is || was != nil && is != nil && was.Version == is.Version && was.Info.Status == is.Info.Status
	outcome.Revision, outcome.Changed = is, s.wrote || !same
	return outcome, nil
}
