package credentials

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/input/text"
)

func (o Options) fromKubeconfig() (*Config, error) {
	merged, origin, err := o.readKubeconfigs()
	if err != nil {
		return nil, err
	}
	name := cmp.Or(o.Context, merged.CurrentContext)
	context := merged.Contexts[name]
	if context == nil {
		return nil, &MissingContextError{origin, name, slices.Sorted(maps.Keys(merged.Contexts))}
	}
	if fault := decodeErrorInContext(merged, context); fault != "" {
		return nil, fmt.Errorf("%s: %s", origin, fault)
	}
	user := merged.AuthInfos[context.AuthInfo]
	switch {
	case merged.Clusters[context.Cluster] == nil:
		return nil, &MissingClusterOrUserError{origin, name, "cluster", context.Cluster}
	case user == nil && context.AuthInfo != "" && !o.hasIdentity():
		return nil, &MissingClusterOrUserError{origin, name, "user", context.AuthInfo}
	case user == nil:
		user = &api.AuthInfo{}
	case o.hasIdentity():
		user = impersonationOf(user)
	}
	merged.AuthInfos[context.AuthInfo] = user
	if err := normaliseUser(user); err != nil {
		return nil, fmt.Errorf("%s: the user %q: %w", origin, context.AuthInfo, err)
	}
	config, err := restConfigOf(merged, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	resolved := &Config{REST: config, Namespace: context.Namespace, Context: name, userFolder: filepath.Dir(user.LocationOfOrigin)}
	for _, path := range append(filepath.SplitList(origin), origin) {
		resolved.kubeconfigs = append(resolved.kubeconfigs, text.ExpandPath(path))
	}
	if config.AuthProvider != nil {
		o.setUpOIDC(resolved, user, context.AuthInfo)
	}
	return resolved, nil
}

// decodeErrorInContext returns why the context, its cluster or its user could not be decoded from the kubeconfig, or ""
// if all three could.
func decodeErrorInContext(merged *api.Config, context *api.Context) string {
	cluster := cmp.Or(merged.Clusters[context.Cluster], &api.Cluster{})
	user := cmp.Or(merged.AuthInfos[context.AuthInfo], &api.AuthInfo{})
	return cmp.Or(decodeErrorOf(context.Extensions), decodeErrorOf(cluster.Extensions), decodeErrorOf(user.Extensions))
}

// impersonationOf returns only the impersonation settings of a kubeconfig's user, without the user's credentials.
func impersonationOf(user *api.AuthInfo) *api.AuthInfo {
	return &api.AuthInfo{
		Impersonate: user.Impersonate, ImpersonateUID: user.ImpersonateUID,
		ImpersonateGroups: user.ImpersonateGroups, ImpersonateUserExtra: user.ImpersonateUserExtra,
	}
}

func restConfigOf(merged *api.Config, contextName string) (*rest.Config, error) {
	context := merged.Contexts[contextName]
	cluster, user := merged.Clusters[context.Cluster], merged.AuthInfos[context.AuthInfo]
	normaliseCluster(cluster)
	proxyURL := cluster.ProxyURL
	cluster.ProxyURL = "" // client-go's error for a bad proxy-url would quote its password.
	config, err := clientcmd.NewNonInteractiveClientConfig(*merged, contextName, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	if proxyURL != "" {
		if config.Proxy, err = parseProxyURL(proxyURL); err != nil {
			return nil, fmt.Errorf("the proxy-url of the cluster %q %w", context.Cluster, err)
		}
	}
	if strings.HasPrefix(config.Host, "http://") {
		// client-go sends no credentials over plain HTTP; kubernetes.core does, and operators rely on it.
		config.BearerToken = user.Token
		config.BearerTokenFile = user.TokenFile
		config.ExecProvider = user.Exec
		config.Username = user.Username
		config.Password = user.Password
	}
	return config, nil
}

// ContextNames returns the names of the kubeconfig's contexts, or nil if the kubeconfig cannot be read.
func (o Options) ContextNames() []string {
	merged, _, err := o.readKubeconfigs()
	if err != nil {
		return nil
	}
	return slices.Sorted(maps.Keys(merged.Contexts))
}

func (o Options) readKubeconfigs() (merged *api.Config, origin string, err error) {
	if content, ok := o.Kubeconfig.(map[string]any); ok {
		origin = "the kubeconfig option"
		merged, err = decodeKubeconfig(origin, content)
		return merged, origin, err
	}
	given, ok := o.Kubeconfig.(string)
	if !ok && o.Kubeconfig != nil || strings.Contains(given, "\n") || strings.HasPrefix(given, "{") {
		return nil, "", errors.New("kubeconfig must be a path or a mapping; pass a file's content through the from_yaml filter")
	}
	origin = cmp.Or(given, os.Getenv("KUBECONFIG"), "~/.kube/config")
	paths := filepath.SplitList(origin)
	if _, err := os.Stat(origin); err == nil {
		paths = []string{origin} // This is one file with a colon in its name, not a list.
	}
	for _, path := range paths {
		next, err := o.readKubeconfig(text.ExpandPath(path))
		switch {
		case errors.Is(err, fs.ErrNotExist) && (given == "" || len(paths) > 1):
		case err != nil:
			return nil, "", &KubeconfigReadError{err}
		case merged == nil:
			merged = next
		default:
			o.merge(merged, next)
		}
	}
	if merged == nil {
		return nil, "", fmt.Errorf("%w at %s; set kubeconfig or KUBECONFIG, or give host and credentials", ErrNoKubeconfig, origin)
	}
	return merged, origin, nil
}

func (o Options) merge(into, next *api.Config) {
	addMissing(into.Clusters, next.Clusters)
	addMissing(into.AuthInfos, next.AuthInfos)
	addMissing(into.Contexts, next.Contexts)
	if o.LikeKubectl {
		into.CurrentContext = cmp.Or(into.CurrentContext, next.CurrentContext)
	} else {
		into.CurrentContext = cmp.Or(next.CurrentContext, into.CurrentContext)
	}
}

func addMissing[T any](into, from map[string]*T) {
	for name, entry := range from {
		if into[name] == nil {
			into[name] = entry
		}
	}
}

func (o Options) readKubeconfig(path string) (*api.Config, error) {
	located, err := o.Shadow.PathForStat(path, true)
	if err != nil {
		return nil, err
	}
	content, err := o.Files.ReadFile(located)
	if err != nil {
		return nil, err
	}
	var set manifest.Set
	if err := set.AddText(path, string(content)); err != nil {
		return nil, err
	}
	if len(set.Documents) == 0 {
		return api.NewConfig(), nil
	}
	config, err := decodeKubeconfig(path, set.Documents[0].Object)
	if err != nil {
		return nil, err
	}
	for _, cluster := range config.Clusters {
		cluster.LocationOfOrigin = path
	}
	for _, user := range config.AuthInfos {
		user.LocationOfOrigin = path
	}
	if err := clientcmd.ResolveLocalPaths(config); err != nil || o.Shadow == nil {
		return config, err
	}
	for _, user := range config.AuthInfos {
		user.LocationOfOrigin = located // A refreshed OIDC token is saved to this path, which must be the preview's copy.
	}
	for _, file := range clientcmd.GetConfigFileReferences(config) {
		if *file, err = o.Shadow.PathForStat(*file, true); err != nil {
			return nil, err
		}
	}
	return config, nil
}
