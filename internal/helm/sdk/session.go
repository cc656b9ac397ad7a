package sdk

import (
	"cmp"
	"context"
	"fmt"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/helm/bridge"
	"github.com/hawser-k8s/hawser/internal/helm/helmtext"
	"github.com/hawser-k8s/hawser/internal/helm/inventory"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/journal"
)

// session is the Kubernetes client that Helm uses during one action. It tracks the action's writes, and turns a signal
// into an ordinary error. Cancelling Helm's own context would leave its writes running and the release pending.
type session struct {
	kube.Interface
	ctx           context.Context
	client        Client
	options       Options
	serverSide    bool
	bridge        *bridge.Bridge
	configuration *action.Configuration
	records       *records
	progress      *progress

	inventory *inventory.Inventory
	writer    *writer
	deletions *deletions
	hooks     *hooks

	rendered *revision.Revision // the revision that an install or upgrade makes
	manifest kube.ResourceList  // the objects of the revision that is being made
	strict   bool               // some objects were moved to another API version, so unknown fields must be errors

	hasWrittenObjects bool // Options.WriteObjects has been called

	hookRuns    []HookRunResult
	onInterrupt func()
	failures    []error // the errors that were returned to Helm, which may reword or drop them
}

// begin sets up a session for one action on a release with the history h.
func (c Client) begin(ctx context.Context, h revision.History, options Options) (*session, error) {
	detached := context.WithoutCancel(ctx) // A signal must not stop a batch of writes halfway.
	b := bridge.New(detached, c.Store, c.Release.Namespace)
	configuration, err := c.configuration(b)
	if err != nil {
		return nil, err
	}
	s := &session{
		Interface: configuration.KubeClient, ctx: ctx, client: c, options: options, bridge: b, configuration: configuration,
		records:  &records{Driver: configuration.Releases.Driver, base: h.Last(), inCluster: h.WithObjectsInCluster(), undoing: &b.Undoing},
		progress: newProgress(c.Release, h.BaseForUpgrade()), inventory: inventory.New(detached, c.Store,
			c.Release), onInterrupt: func() {},
	}
	s.writer = &writer{ctx: detached, client: c, bridge: b, inventory: s.inventory, records: s.records}
	s.deletions = &deletions{client: c, bridge: b, inventory: s.inventory, records: s.records, progress: s.progress, base: h.Last()}
	s.deletions.reasonToKeep = options.ReasonToKeep
	s.hooks = &hooks{writer: s.writer, deletions: s.deletions, of: map[*resource.Info]*helm.Hook{}, kept: map[string]bool{}}
	// A diff can show an object as any of these revisions left it, so their secrets must be masked.
	for _, rev := range s.records.inCluster {
		revision.RegisterSecretsForMasking(c.Store.Secrets, rev)
	}
	b.OnWrite = s.progress.record
	b.Display = s.progress.display
	configuration.KubeClient = s
	configuration.Releases.Driver = s.records
	return s, context.Cause(ctx)
}

func (s *session) interrupted() error {
	cause := context.Cause(s.ctx)
	if cause != nil {
		s.onInterrupt()
	}
	return s.failed(cause)
}

// failed records an error that is about to be returned to Helm. If Helm then rolls back, signals are ignored from here
// on, so that the release is not left half rolled back. A second signal still ends the process.
func (s *session) failed(err error) error {
	if err != nil {
		s.failures = append(s.failures, err)
	}
	if err != nil && s.options.Atomic && len(s.records.created) > 0 {
		s.ctx = context.WithoutCancel(s.ctx)
		s.bridge.Undoing.Store(true)
	}
	return err
}

func (s *session) lastFailure() error {
	if len(s.failures) == 0 {
		return nil
	}
	return s.failures[len(s.failures)-1]
}

func (s *session) awaitCRDs() error {
	for _, crd := range s.progress.takeCRDs() {
		if err := wait.UntilCRDServed(s.ctx, s.client.Store, crd, s.options.Timeout); err != nil {
			return fmt.Errorf("%s: %w", crd.Ref(), err)
		}
	}
	return nil
}

func (s *session) GetWaiter(strategy kube.WaitStrategy) (kube.Waiter, error) {
	return waiter{s, strategy == kube.HookOnlyStrategy}, nil
}

func strategyFor(waits bool) kube.WaitStrategy {
	if waits {
		return kube.LegacyStrategy
	}
	return kube.HookOnlyStrategy
}

// result builds the Result from the action's writes and the stored history. It also adds to Helm's error any cause
// that Helm dropped.
func (s *session) result(failure error) (Result, error) {
	failure = s.progress.explain(failure)
	for _, cause := range []error{s.lastFailure(), s.records.failure()} {
		if failure != nil && cause != nil && !helmtext.ErrorQuotesCause(failure, cause) {
			failure = fmt.Errorf("%w: %w", failure, cause)
		}
	}
	failure = withCauses(failure, append(s.failures, s.bridge.LastConnectionError())...)
	result := Result{Revision: s.records.base, HookRuns: s.hookRuns}
	result.ChangedObjects = len(journal.NetChanges(s.progress.entries)) > 0
	result.Changed = len(s.progress.entries) > 0 || s.records.wrote
	h, unread := s.client.History(context.WithoutCancel(s.ctx))
	if unread == nil {
		result.Revision = h.Last()
	}
	return result, cmp.Or(failure, s.records.failure(), unread)
}
