package release

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"text/template"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/cluster"
)

// session stands between Helm's actions and its Kubernetes client during a real run. It keeps the
// journal, and it turns a signal into an ordinary failure: cancelling Helm's own context would
// leave its writes running and the release pending.
type session struct {
	kube.Interface
	ctx           context.Context
	configuration *action.Configuration
	connection    *connection
	journal       journal
	wrote         bool
	onInterrupt   func()
	failure       error // the latest, since an uninstall does not say why it failed
}

func (t *Target) begin(ctx context.Context, previous *Revision) (*session, error) {
	lasting := context.WithoutCancel(ctx)
	configuration, connection, err := t.configuration(t.client.LibraryConfig(lasting))
	if err != nil {
		return nil, err
	}
	s := &session{
		Interface: configuration.KubeClient, ctx: ctx, configuration: configuration, connection: connection,
		journal: journal{ctx: lasting, target: t, previous: previous}, onInterrupt: func() {},
	}
	configuration.KubeClient = s
	configuration.CustomTemplateFuncs = template.FuncMap{"lookup": (&lookups{ctx: ctx, target: t}).function(nothing)}
	return s, context.Cause(ctx)
}

func (s *session) interrupted() error {
	if s.failure = context.Cause(s.ctx); s.failure != nil {
		s.onInterrupt()
	}
	return s.failure
}

// Build looks again for a kind that it does not know: a hook may need a CRD of the same run.
func (s *session) Build(reader io.Reader, validate bool) (kube.ResourceList, error) {
	manifests, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	documents, _ := parse("", string(manifests), false) // Helm reports what cannot be read.
	s.journal.target.secrets.learn(objectsOf(documents)...)
	resources, err := s.Interface.Build(bytes.NewReader(manifests), validate)
	const attempts, pause = 10, 200 * time.Millisecond // Discovery lags behind a new CRD.
	for i := 0; i < attempts && err != nil && s.wrote && strings.Contains(err.Error(), "no matches for kind") && cluster.Sleep(s.ctx, pause); i++ {
		s.connection.mapper.Reset()
		resources, err = s.Interface.Build(bytes.NewReader(manifests), validate)
	}
	if err != nil {
		s.failure = err
	}
	return resources, err
}

func (s *session) Create(resources kube.ResourceList, options ...kube.ClientCreateOption) (*kube.Result, error) {
	if err := s.interrupted(); err != nil {
		return nil, err
	}
	s.journal.notice(resources)
	result, err := s.Interface.Create(resources, options...)
	s.journal.written(resources)
	s.wrote = s.wrote || !apierrors.IsAlreadyExists(err)
	s.journal.target.client.Forget()
	return result, err
}

func (s *session) Update(originals, targets kube.ResourceList, options ...kube.ClientUpdateOption) (*kube.Result, error) {
	if err := s.interrupted(); err != nil {
		return &kube.Result{}, err
	}
	s.journal.notice(targets)
	s.journal.notice(originals)
	result, err := s.Interface.Update(originals, targets, options...)
	s.journal.written(targets)
	s.journal.deleted(result.Deleted)
	s.wrote = true
	return result, err
}

func (s *session) Delete(resources kube.ResourceList, policy metav1.DeletionPropagation) (*kube.Result, []error) {
	if err := s.interrupted(); err != nil {
		return nil, []error{err}
	}
	s.journal.notice(resources)
	// Helm does not say which of them went if one did not, so that is found out one by one.
	result, failures := s.Interface.Delete(resources, policy)
	if s.wrote = true; len(failures) > 0 {
		s.failure = errors.Join(failures...)
		resources = s.journal.gone(resources)
	}
	s.journal.deleted(resources)
	return result, failures
}

func (s *session) GetWaiter(strategy kube.WaitStrategy) (kube.Waiter, error) {
	return waiter{s, strategy == kube.HookOnlyStrategy}, nil
}

func strategyFor(wait bool) kube.WaitStrategy {
	if wait {
		return kube.LegacyStrategy
	}
	return kube.HookOnlyStrategy
}
