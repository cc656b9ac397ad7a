// Package release installs, upgrades and uninstalls real Helm releases through Helm's SDK, and says
// what that changes. It classifies the release's state first, and then picks one action.
package release

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/hawser-k8s/hawser/internal/charts"
	"github.com/hawser-k8s/hawser/internal/cluster"
)

// fieldManager is the helm command's. Under any other name, the two would conflict.
const fieldManager = "helm"

// Target is one release in one cluster, whether or not it exists.
type Target struct {
	Name, Namespace string
	DryRun          bool
	Describe        bool // whether a real run should spend requests on its Changes
	ShowSecrets     bool

	client  *cluster.Client
	warn    func(string)
	secrets secrets
}

// Connect makes a Target without contacting the server. What credentials leave open, the HELM_*
// variables fill in; an empty namespace is HELM_NAMESPACE or the context's.
func Connect(home *charts.Home, credentials cluster.Credentials, namespace, name string) (*Target, error) {
	env, c := home.Settings, &credentials
	c.LikeKubectl, c.Files = true, home.Files
	c.Context, c.Host = cmp.Or(c.Context, env.KubeContext), cmp.Or(c.Host, env.KubeAPIServer)
	c.Token, c.CACert = cmp.Or(c.Token, env.KubeToken), cmp.Or(c.CACert, env.KubeCaFile)
	c.ImpersonateUser, c.ImpersonateGroups = env.KubeAsUser, env.KubeAsGroups
	if c.VerifyTLS == nil && env.KubeInsecureSkipTLSVerify {
		c.VerifyTLS = new(false)
	}
	config, err := c.Resolve()
	if err != nil {
		return nil, err
	}
	config.REST.ServerName = cmp.Or(env.KubeTLSServerName, config.REST.ServerName)
	kube.ManagedFieldsManager = fieldManager
	t := &Target{Name: name, Namespace: cmp.Or(namespace, os.Getenv("HELM_NAMESPACE"), config.Namespace)}
	t.warn = func(message string) { home.Warn(t.secrets.scrub(message)) }
	t.client, err = cluster.New(config, t.warn)
	return t, err
}

func (t *Target) String() string { return "release " + t.Namespace + "/" + t.Name }

// configuration is Helm's access to the cluster and to the stored releases.
func (t *Target) configuration(config *rest.Config) (*action.Configuration, *connection, error) {
	live, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, nil, err
	}
	cached := memory.NewMemCacheClient(live)
	c := &connection{config, t.Namespace, cached, restmapper.NewDeferredDiscoveryRESTMapper(cached)}
	configuration := action.NewConfiguration()
	return configuration, c, configuration.Init(c, t.Namespace, os.Getenv("HELM_DRIVER"))
}

// connection is what Helm asks of a kubeconfig. Unlike the helm command's, it caches nothing on disk.
type connection struct {
	config    *rest.Config
	namespace string
	discovery discovery.CachedDiscoveryInterface
	mapper    *restmapper.DeferredDiscoveryRESTMapper
}

func (c *connection) ToRESTConfig() (*rest.Config, error)    { return rest.CopyConfig(c.config), nil }
func (c *connection) ToRESTMapper() (meta.RESTMapper, error) { return c.mapper, nil }

func (c *connection) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return c.discovery, nil
}

func (c *connection) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(api.Config{}, &clientcmd.ConfigOverrides{Context: api.Context{Namespace: c.namespace}})
}

// fail words an error for the user, with no secret in it.
func (t *Target) fail(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	message := err.Error()
	if cause := context.Cause(ctx); cause != nil && !strings.Contains(message, cause.Error()) {
		message = cause.Error() + ": " + message
	}
	return fmt.Errorf("%s: %s", t, t.secrets.scrub(message))
}
