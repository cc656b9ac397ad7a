package release

import (
	"context"
	"strconv"

	"helm.sh/helm/v4/pkg/action"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

func (p *plan) serverSide() bool {
	if p.action == Install {
		return p.spec.serverSide(nil)
	}
	return p.spec.serverSide(p.history.last())
}

// renderedAs is the revision that the templates see.
func (p *plan) renderedAs() int {
	if p.action == Install {
		return 1 // also over an uninstalled release, as in Helm
	}
	return p.revision
}

// carryOut installs or upgrades.
func (p *plan) carryOut(ctx context.Context) (Outcome, error) {
	outcome := unchanged(p.history)
	outcome.Action = p.action
	rendered, err := p.render(ctx, renderCase{revision: p.renderedAs()})
	if err != nil {
		return outcome, err
	}
	p.spec.restores = p.target.restores(ctx, p.history.last(), rendered)
	s, err := p.target.begin(ctx, p.history, p.spec.Run)
	if err != nil {
		return outcome, err
	}
	s.serverSide = p.serverSide()
	s.configuration.Capabilities = p.capabilities // or Helm would discover them again
	c := s.standIn(rendered)
	values := rendered.Config
	if p.action == Install {
		_, err = p.installIn(s).Run(c, values)
	} else {
		_, err = p.upgradeIn(s).Run(p.target.Name, c, values)
	}
	if err != nil && !s.records.wrote {
		err = explainOwnership(s, explainRender(rendered.Chart, values, p.target.store.Secrets, err))
	}
	outcome, err = s.account(outcome, err)
	last := outcome.Revision
	if err != nil {
		s.endRollback(last, p.revision+1)
	} else if last != nil {
		outcome.Notes = last.Info.Notes
	}
	return outcome, err
}

// After a signal no more writes start, so there is no rollback either: the revision is marked failed.

func (p *plan) installIn(s *session) *action.Install {
	install := action.NewInstall(s.configuration)
	spec := p.spec
	install.ReleaseName = p.target.Name
	install.Namespace = p.target.Namespace
	install.Labels = map[string]string{digestLabel: p.digest(digestFormat, p.revision)}
	install.WaitStrategy = strategyFor(spec.Wait || spec.Atomic)
	install.WaitForJobs = spec.WaitForJobs
	install.Timeout = spec.Timeout
	install.ServerSideApply = s.serverSide
	install.ForceConflicts = spec.ForceConflicts
	install.TakeOwnership = spec.TakeOwnership
	install.DisableHooks = spec.NoHooks
	install.SkipCRDs = spec.SkipCRDs
	install.CreateNamespace = spec.CreateNamespace && !s.namespaceExists()
	install.Replace = len(p.history) > 0
	install.RollbackOnFailure = spec.Atomic
	s.onInterrupt = func() { install.RollbackOnFailure = false }
	return install
}

func (p *plan) upgradeIn(s *session) *action.Upgrade {
	upgrade := action.NewUpgrade(s.configuration)
	spec := p.spec
	upgrade.Namespace = p.target.Namespace
	upgrade.ResetValues = true // What is reused is in the values already.
	upgrade.Labels = map[string]string{digestLabel: p.digest(digestFormat, p.revision)}
	upgrade.WaitStrategy = strategyFor(spec.Wait || spec.Atomic)
	upgrade.WaitForJobs = spec.WaitForJobs
	upgrade.Timeout = spec.Timeout
	upgrade.ServerSideApply = strconv.FormatBool(s.serverSide)
	upgrade.ForceConflicts = spec.ForceConflicts
	upgrade.TakeOwnership = spec.TakeOwnership
	upgrade.DisableHooks = spec.NoHooks
	upgrade.ForceReplace = spec.Force
	upgrade.MaxHistory = spec.HistoryMax
	upgrade.RollbackOnFailure = spec.Atomic
	upgrade.CleanupOnFail = spec.CleanupOnFail
	s.onInterrupt = func() {
		upgrade.RollbackOnFailure = false
		upgrade.CleanupOnFail = false
	}
	return upgrade
}

// namespaceExists spares a user who may not create namespaces the attempt. One who may not read the
// namespace either has shown that it exists by holding the right to list its Secrets alone.
func (s *session) namespaceExists() bool {
	namespaces := object.MustBuiltin("Namespace")
	address := store.Address{Resource: namespaces, Ref: namespaces.Ref("", s.target.Namespace)}
	live, err := s.bridge.Read(address)
	if !apierrors.IsForbidden(err) {
		return live != nil
	}
	bare := object.Object{"apiVersion": "v1", "kind": object.Namespace, "metadata": map[string]any{"name": address.Name}}
	_, err = s.target.store.Try(s.ctx, mutation.NewCreate(namespaces, bare, mutation.Options{}))
	return apierrors.IsForbidden(err) || apierrors.IsAlreadyExists(err)
}
