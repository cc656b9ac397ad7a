// Package bridge lets Helm's SDK reach a cluster only through a Store. It is the SDK's transport:
// each request that it takes becomes a read of the Store, or a Mutation.
package bridge

import (
	"context"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Bridge is what Helm asks of a kubeconfig. It is safe for concurrent use.
type Bridge struct {
	ctx       context.Context
	store     *store.Store
	namespace string

	// Wrote, if set, hears of each write, from several goroutines.
	Wrote func(journal.Entry, error)
	// Display, if set, says how the write of an object is to be shown.
	Display func(mutation.Mutation) mutation.Display

	// Undoing says that what Helm writes from now on takes back a failed revision.
	Undoing atomic.Bool
	// Restoring says that the whole action puts the release back as it was when a run under a plan began.
	Restoring bool

	resources sync.Map // by API version and plural, those that Helm has been told of
	known     known
}

// New returns a Bridge whose requests end with ctx. namespace is that of objects which name none.
func New(ctx context.Context, s *store.Store, namespace string) *Bridge {
	return &Bridge{ctx: ctx, store: s, namespace: namespace}
}

// ToRESTConfig holds no address and no credentials, so nothing can go round the Store with it.
func (b *Bridge) ToRESTConfig() (*rest.Config, error) {
	config := &rest.Config{Host: "http://store.invalid", QPS: -1, Transport: b}
	config.ContentType = jsonType
	config.AcceptContentTypes = jsonType
	return config, nil
}

// ToRESTMapper asks the Store about one kind at a time, where Helm's own would discover everything.
func (b *Bridge) ToRESTMapper() (meta.RESTMapper, error) {
	return mapper{RESTMapper: meta.NewDefaultRESTMapper(nil), bridge: b}, nil
}

// ToDiscoveryClient returns a client that Helm only resets, since it is given its .Capabilities.
func (b *Bridge) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	config, _ := b.ToRESTConfig()
	client, err := discovery.NewDiscoveryClientForConfig(config)
	return memory.NewMemCacheClient(client), err
}

// ToRawKubeConfigLoader holds only the namespace.
func (b *Bridge) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(api.Config{}, &clientcmd.ConfigOverrides{Context: api.Context{Namespace: b.namespace}})
}
