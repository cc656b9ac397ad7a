package credentials

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/hawser-k8s/hawser/internal/input/shadow"
	"github.com/hawser-k8s/hawser/internal/process/version"
)

// KubectlFlags holds the flags and variables with which a kubectl, oc or helm command chooses its cluster.
type KubectlFlags struct {
	// Kubeconfig is the value of --kubeconfig. If it is empty, the files in Kubeconfigs are merged, and missing files
	// are skipped.
	Kubeconfig  string
	Kubeconfigs []string
	Overrides   clientcmd.ConfigOverrides
	// Environment holds the command's variables as NAME=value. They are passed on to an exec credential plugin.
	Environment []string
	Shadow      *shadow.Shadow `json:"-"`
}

// Resolve returns the cluster and identity that the command would use without Hawser. It applies client-go's rules, in
// which a flag overrides one setting of the kubeconfig; in kubernetes.core, options can replace the whole kubeconfig.
func (f KubectlFlags) Resolve() (*Config, error) {
	c := Options{
		Kubeconfig: cmp.Or(f.Kubeconfig, strings.Join(f.Kubeconfigs, string(filepath.ListSeparator))), LikeKubectl: true, Shadow: f.Shadow,
	}
	merged, _, err := c.readKubeconfigs()
	if f.Kubeconfig == "" && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrNoKubeconfig)) {
		merged = api.NewConfig()
	} else if err != nil {
		return nil, err
	}
	loader := clientcmd.NewNonInteractiveClientConfig(*merged, "", &f.Overrides, nil)
	config := &Config{kubeconfigs: append(f.Kubeconfigs, f.Kubeconfig)}
	if config.REST, err = loader.ClientConfig(); clientcmd.IsEmptyConfig(err) {
		c = Options{
			LikeKubectl: true, Token: f.Overrides.AuthInfo.Token, CACert: f.Overrides.ClusterInfo.CertificateAuthority,
			ImpersonateUser: f.Overrides.AuthInfo.Impersonate, ImpersonateGroups: f.Overrides.AuthInfo.ImpersonateGroups,
		}
		var isInPod bool
		if config, isInPod = c.inCluster(); !isInPod {
			return nil, fmt.Errorf("%w at %s", ErrNoKubeconfig, strings.Join(f.Kubeconfigs, " or "))
		}
	} else if err != nil {
		return nil, err
	} else {
		config.Namespace, _, _ = loader.Namespace() // ClientConfig would already have returned any error.
		if f.Overrides.ClusterInfo.Server == "" && f.Overrides.Context.Cluster == "" {
			config.Context = cmp.Or(f.Overrides.CurrentContext, merged.CurrentContext)
		}
		f.setUpAuthPlugins(c, config, merged)
	}
	config.REST.UserAgent = "hawser/" + version.Number
	config.REST.QPS = -1
	return config, c.override(config.REST)
}

func (f KubectlFlags) setUpAuthPlugins(c Options, config *Config, merged *api.Config) {
	context := cmp.Or(merged.Contexts[cmp.Or(f.Overrides.CurrentContext, merged.CurrentContext)], &api.Context{})
	name := cmp.Or(f.Overrides.Context.AuthInfo, context.AuthInfo)
	user := cmp.Or(merged.AuthInfos[name], &api.AuthInfo{})
	config.userFolder = filepath.Dir(user.LocationOfOrigin)
	if config.REST.AuthProvider != nil {
		c.setUpOIDC(config, user, name)
	}
	if plugin := config.REST.ExecProvider; plugin != nil {
		var exported []api.ExecEnvVar
		for _, variable := range slices.Sorted(slices.Values(f.Environment)) {
			if name, value, _ := strings.Cut(variable, "="); os.Getenv(name) != value {
				exported = append(exported, api.ExecEnvVar{Name: name, Value: value})
			}
		}
		plugin.Env = append(exported, plugin.Env...)
	}
}
