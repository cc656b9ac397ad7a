package sdk

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/helm/bridge"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// session stands between Helm's actions and its Kubernetes client. It follows their progress, and it
// turns a signal into an ordinary failure: cancelling Helm's own context would leave its writes
// running and the release pending.
type session struct {
	kube.Interface
	ctx           context.Context
	client        Client
	bridge        *bridge.Bridge
	configuration *action.Configuration
	records       *records
	progress      *progress
	built         []store.Address // the objects of the latest manifest

	existed, spared map[string]bool // by ID, the objects that were there before the run, and that it has not deleted
	kept            []object.Ref    // what Helm itself leaves in an uninstall

	serverSide  bool
	patience    time.Duration // for a new CRD
	mustRead    bool          // an object that cannot be read is a failure, where Helm would pass over it
	onInterrupt func()
	failure     error // the latest, since Helm does not always say why it failed, or that it did
}

// begin prepares a run that starts from a history.
func (c Client) begin(ctx context.Context, h revision.History, options Options) (*session, error) {
	b := bridge.New(context.WithoutCancel(ctx), c.Store, c.Release.Namespace)
	configuration, err := c.configuration(b)
	if err != nil {
		return nil, err
	}
	s := &session{
		Interface: configuration.KubeClient, ctx: ctx, client: c, bridge: b, configuration: configuration,
		records: &records{Driver: configuration.Releases.Driver, base: h.Last()}, progress: newProgress(c, h.Current()),
		existed: map[string]bool{}, spared: map[string]bool{}, patience: options.Timeout, onInterrupt: func() {},
	}
	if overlaid := h.Overlaid(); overlaid != nil { // A diff may show an object as any of these left it.
		for _, rev := range append(revision.History{h.Last()}, overlaid...) {
			revision.LearnSecrets(c.Store.Secrets, rev)
		}
	}
	b.Wrote = s.progress.record
	b.Display = s.progress.display
	s.records.undoing = &b.Undoing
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

func (s *session) failed(err error) error {
	if err != nil {
		s.failure = err
	}
	return err
}

// Build leaves validation to the server, which spares the download of its OpenAPI.
func (s *session) Build(reader io.Reader, _ bool) (kube.ResourceList, error) {
	manifests, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	documents, _ := revision.Parse("", string(manifests), false) // Helm reports what cannot be read.
	s.client.Store.Secrets.Define(revision.Objects(documents)...)
	s.progress.noteSources(documents)
	// A hook may need a CRD of the same run.
	if err := cmp.Or(s.awaitCRDs(), s.client.checkCRDOrder(s.ctx, documents)); err != nil {
		return nil, s.failed(err)
	}
	resources, err := s.Interface.Build(bytes.NewReader(manifests), false)
	if err != nil {
		return resources, s.failed(err)
	}
	s.built = addressesOf(resources)
	s.bridge.ReadAhead(s.built)
	s.noteExisting()
	if s.mustRead && !areHooks(resources) {
		err = s.requireReadable(resources)
	}
	return resources, s.failed(err)
}

func (s *session) awaitCRDs() error {
	for _, crd := range s.progress.takeCRDs() {
		if err := wait.Served(s.ctx, s.client.Store, crd, s.patience); err != nil {
			return fmt.Errorf("%s: %w", crd.Ref(), err)
		}
	}
	return nil
}

func (s *session) requireReadable(resources kube.ResourceList) error {
	for _, address := range addressesOf(resources) {
		if !address.Complete() {
			continue
		}
		if _, err := s.bridge.Read(address); err != nil {
			return fmt.Errorf("cannot read %s, so it cannot be deleted: %w", address.Ref, err)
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

// account returns the Result, from the writes and from what is stored now. It adds to an error what Helm leaves out of it.
func (s *session) account(failure error) (Result, error) {
	failure = s.progress.explain(failure)
	for _, untold := range []error{s.failure, s.records.failure()} {
		if failure != nil && untold != nil && !strings.Contains(failure.Error(), untold.Error()) {
			failure = fmt.Errorf("%w: %w", failure, untold)
		}
	}
	result := Result{Revision: s.records.base}
	result.ChangedObjects = len(journal.Changes(s.progress.entries)) > 0
	result.Changed = len(s.progress.entries) > 0 || s.records.wrote
	h, unread := s.client.History(context.WithoutCancel(s.ctx))
	if unread == nil {
		result.Revision = h.Last()
	}
	return result, cmp.Or(failure, s.records.failure(), unread)
}

// objectOf returns what Helm holds of an object: its manifest, or after a write the server's answer.
func objectOf(info *resource.Info) object.Object {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(info.Object) // Helm builds unstructured objects.
	return object.Object(content)
}

func addressOf(info *resource.Info) store.Address {
	kind := info.Mapping.GroupVersionKind
	served := object.Resource{
		APIVersion: kind.GroupVersion().String(),
		Kind:       kind.Kind,
		Plural:     info.Mapping.Resource.Resource,
		Namespaced: info.Namespaced(),
	}
	return store.Address{Resource: served, Ref: served.Ref(info.Namespace, info.Name)}
}

func addressesOf(resources kube.ResourceList) []store.Address {
	addresses := make([]store.Address, len(resources))
	for i, info := range resources {
		addresses[i] = addressOf(info)
	}
	return addresses
}

// areHooks looks at the first, since Helm never passes hooks and other objects together.
func areHooks(resources kube.ResourceList) bool {
	return len(resources) > 0 && objectOf(resources[0]).Annotation(object.HelmHook) != ""
}
