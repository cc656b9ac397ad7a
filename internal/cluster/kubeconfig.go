package cluster

import (
	"cmp"
	"encoding/json"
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
	"k8s.io/client-go/tools/clientcmd/api/latest"
	apiv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"github.com/hawser-k8s/hawser/internal/manifest"
	"github.com/hawser-k8s/hawser/internal/text"
)

var errNoKubeconfig = errors.New("no kubeconfig was found")

func (c Credentials) fromKubeconfig() (*Config, error) {
	merged, origin, err := c.readKubeconfigs()
	if err != nil {
		return nil, err
	}
	name := cmp.Or(c.Context, merged.CurrentContext)
	context := merged.Contexts[name]
	if context == nil {
		known := strings.Join(slices.Sorted(maps.Keys(merged.Contexts)), ", ")
		if name == "" {
			return nil, fmt.Errorf("%s has no current-context; name one of its contexts: %s", origin, known)
		}
		return nil, fmt.Errorf("%s has no context %q; its contexts are: %s", origin, name, known)
	}
	user := merged.AuthInfos[context.AuthInfo]
	switch {
	case merged.Clusters[context.Cluster] == nil:
		return nil, fmt.Errorf("%s: context %q names the cluster %q, which is not there", origin, name, context.Cluster)
	case user == nil && context.AuthInfo != "" && !c.ownIdentity():
		return nil, fmt.Errorf("%s: context %q names the user %q, which is not there", origin, name, context.AuthInfo)
	case user == nil || c.ownIdentity():
		user = &api.AuthInfo{}
		merged.AuthInfos[context.AuthInfo] = user
	}
	tolerate(user, merged.Clusters[context.Cluster])
	config, err := clientcmd.NewNonInteractiveClientConfig(*merged, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	if strings.HasPrefix(config.Host, "http://") {
		// client-go sends no credentials over plain HTTP; kubernetes.core does, and operators rely on it.
		config.BearerToken, config.BearerTokenFile, config.ExecProvider = user.Token, user.TokenFile, user.Exec
		config.Username, config.Password = user.Username, user.Password
	}
	config.AuthConfigPersister = c.persister(user, context.AuthInfo)
	return &Config{REST: config, Namespace: context.Namespace}, nil
}

// Contexts returns the names of the kubeconfig's contexts, or nil if it cannot be read.
func (c Credentials) Contexts() []string {
	merged, _, err := c.readKubeconfigs()
	if err != nil {
		return nil
	}
	return slices.Sorted(maps.Keys(merged.Contexts))
}

// tolerate mends what kubernetes.core accepts in a kubeconfig and client-go refuses.
func tolerate(user *api.AuthInfo, cluster *api.Cluster) {
	if cluster.InsecureSkipTLSVerify || len(cluster.CertificateAuthorityData) > 0 {
		cluster.CertificateAuthority = ""
	}
	if user.Token != "" {
		user.Username, user.Password = "", ""
	}
	if user.Exec != nil {
		user.Exec.InteractiveMode = cmp.Or(user.Exec.InteractiveMode, api.IfAvailableExecInteractiveMode)
		user.Exec.APIVersion = strings.Replace(user.Exec.APIVersion, "v1alpha1", "v1beta1", 1)
	}
}

func (c Credentials) readKubeconfigs() (merged *api.Config, origin string, err error) {
	if content, ok := c.Kubeconfig.(map[string]any); ok {
		origin = "the kubeconfig option"
		merged, err = decodeKubeconfig(origin, content)
		return merged, origin, err
	}
	given, ok := c.Kubeconfig.(string)
	if !ok && c.Kubeconfig != nil || strings.Contains(given, "\n") || strings.HasPrefix(given, "{") {
		return nil, "", errors.New("kubeconfig must be a path or a mapping; pass a file's content through the from_yaml filter")
	}
	origin = cmp.Or(given, os.Getenv("KUBECONFIG"), "~/.kube/config")
	paths := filepath.SplitList(origin)
	if _, err := os.Stat(origin); err == nil {
		paths = []string{origin} // one file, with a colon in its name
	}
	for _, path := range paths {
		next, err := c.readKubeconfig(text.ExpandPath(path))
		switch {
		case errors.Is(err, fs.ErrNotExist) && (given == "" || len(paths) > 1):
		case err != nil:
			return nil, "", err
		case merged == nil:
			merged = next
		default:
			c.merge(merged, next)
		}
	}
	if merged == nil {
		return nil, "", fmt.Errorf("%w at %s; set kubeconfig or KUBECONFIG, or give host and credentials", errNoKubeconfig, origin)
	}
	return merged, origin, nil
}

func (c Credentials) merge(into, next *api.Config) {
	addMissing(into.Clusters, next.Clusters)
	addMissing(into.AuthInfos, next.AuthInfos)
	addMissing(into.Contexts, next.Contexts)
	if c.LikeKubectl {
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

func (c Credentials) readKubeconfig(path string) (*api.Config, error) {
	content, err := c.Files.ReadFile(path)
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
	return config, clientcmd.ResolveLocalPaths(config)
}

func decodeKubeconfig(origin string, content map[string]any) (*api.Config, error) {
	encoded, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	var file apiv1.Config
	config := api.NewConfig()
	if err := json.Unmarshal(encoded, &file); err != nil {
		return nil, fmt.Errorf("%s is not a valid kubeconfig: %w", origin, err)
	}
	if err := latest.Scheme.Convert(&file, config, nil); err != nil {
		// The converter's own message prints every entry, credentials included.
		return nil, fmt.Errorf("%s is not a valid kubeconfig: two of its clusters, users or contexts have one name", origin)
	}
	return config, nil
}

// persister saves refreshed tokens only on request, and never over a vault-encrypted file.
func (c Credentials) persister(user *api.AuthInfo, name string) rest.AuthProviderConfigPersister {
	path := user.LocationOfOrigin
	if _, encrypted := c.Files[path]; !c.PersistConfig || path == "" || encrypted {
		return forgetful{}
	}
	return clientcmd.PersisterForUser(&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}, name)
}

type forgetful struct{}

func (forgetful) Persist(map[string]string) error { return nil }
