package sdk

import (
	"context"

	"helm.sh/helm/v4/pkg/action"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	anyrelease "helm.sh/helm/v4/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Install installs a rendered revision. h must be empty, or its newest revision must be uninstalled or failed.
func (c Client) Install(ctx context.Context, h revision.History, next *revision.Revision, options Options) (Result, error) {
	s, err := c.begin(ctx, h, options)
	if err != nil {
		return Result{Revision: h.Last()}, err
	}
	// Helm's install over a failed release ignores the earlier revisions. So there is no base revision, and all their
	// objects count as left behind by a failure.
	s.deletions.base = nil
	s.serverSide = options.serverSide(nil)
	install := action.NewInstall(s.configuration)
	install.ReleaseName = c.Release.Name
	install.Namespace = c.Release.Namespace
	install.Labels = next.Labels
	install.WaitStrategy = strategyFor(options.Wait || options.Atomic)
	install.WaitForJobs = options.WaitForJobs
	install.Timeout = options.Timeout
	install.ServerSideApply = s.serverSide
	install.ForceConflicts = options.ForceConflicts
	install.TakeOwnership = options.TakeOwnership
	install.DisableHooks = options.NoHooks
	install.SkipCRDs = options.SkipCRDs
	install.CreateNamespace = options.CreateNamespace && !s.namespaceExists()
	install.Replace = len(h) > 0
	install.RollbackOnFailure = options.Atomic
	return s.deploy(next, func(standIn *chart.Chart) (anyrelease.Releaser, error) { return install.Run(standIn, next.Config) })
}

// namespaceExists reports whether create_namespace can be skipped, which matters to a user who may not create
// namespaces. If the user may neither read nor create the namespace, it is taken to exist, since they could list the
// release's Secrets in it.
func (s *session) namespaceExists() bool {
	namespaces := object.MustBuiltinResource("Namespace")
	target := store.ResourceAndRef{Resource: namespaces, Ref: namespaces.RefTo("", s.client.Release.Namespace)}
	live, err := s.bridge.Read(target)
	if !apierrors.IsForbidden(err) {
		return live != nil
	}
	bare := object.Object{"apiVersion": "v1", "kind": object.Namespace, "metadata": map[string]any{"name": target.Name}}
	_, err = s.client.Store.DryRun(s.ctx, mutation.NewCreate(namespaces, bare, mutation.Options{}))
	return apierrors.IsForbidden(err) || apierrors.IsAlreadyExists(err)
}
