// Package bridge makes Helm's SDK reach the cluster only through a Store. It is the SDK's HTTP transport, and turns
// each request into a read of the Store or a Mutation.
package bridge

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Bridge implements the RESTClientGetter through which Helm's SDK gets its clients, and is their transport. It is safe
// for concurrent use.
type Bridge struct {
	ctx       context.Context
	store     *store.Store
	namespace string

	// OnWrite, if set, is called after each write, from several goroutines.
	OnWrite func(journal.Entry, error)
	// Display, if set, returns how a write is to be labelled and ordered in the report.
	Display func(mutation.Mutation) mutation.ReportDetails

	// Undoing is set once Helm's further writes are the rollback of a failed revision.
	Undoing atomic.Bool
	// Restoring is set if the whole action puts the release back as it was before the current run.
	Restoring bool
	// KeepsRecordsElsewhere is set if Helm stores the revisions outside the cluster.
	KeepsRecordsElsewhere bool

	resources       sync.Map // the resources that the RESTMapper has given to Helm, by API version and plural
	connectionError atomic.Pointer[cluster.ConnectionError]
	cache           objectCache
}

// New returns a Bridge whose requests are cancelled with ctx. namespace is the default for objects that have none.
func New(ctx context.Context, s *store.Store, namespace string) *Bridge {
	return &Bridge{ctx: ctx, store: s, namespace: namespace}
}

// ToRESTConfig returns a config whose transport is the Bridge. It has no real address or credentials, so Helm cannot
// bypass the Store.
func (b *Bridge) ToRESTConfig() (*rest.Config, error) {
	config := &rest.Config{Host: "http://store.invalid", QPS: -1, Transport: b}
	config.ContentType = jsonType
	config.AcceptContentTypes = jsonType
	return config, nil
}

// ToRESTMapper returns a mapper that resolves one kind at a time through the Store. Helm's own mapper would run full
// discovery.
func (b *Bridge) ToRESTMapper() (meta.RESTMapper, error) {
	return mapper{RESTMapper: meta.NewDefaultRESTMapper(nil), bridge: b}, nil
}

// ToDiscoveryClient returns a discovery client. Helm only ever resets it, because Hawser supplies .Capabilities.
func (b *Bridge) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	config, _ := b.ToRESTConfig()
	client, err := discovery.NewDiscoveryClientForConfig(config)
	return memory.NewMemCacheClient(client), err
}

// ToRawKubeConfigLoader returns a kubeconfig that has only the default namespace.
func (b *Bridge) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(api.Config{}, &clientcmd.ConfigOverrides{Context: api.Context{Namespace: b.namespace}})
}

// LastConnectionError returns the latest failure to reach the cluster, or nil. Helm receives such a failure only as the
// text of an HTTP response, so its type would otherwise be lost.
func (b *Bridge) LastConnectionError() error {
	if failure := b.connectionError.Load(); failure != nil {
		return failure
	}
	return nil
}

func (b *Bridge) recordError(err error) {
	if failure, ok := errors.AsType[*cluster.ConnectionError](err); ok {
		b.connectionError.Store(failure)
	}
}
