package credentials

import (
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"
)

// SerialisedConfig is a Config as plain data, with which another process on the same machine can connect as a task did, even after the
// task's kubeconfig is gone. It contains credentials, so it is only ever stored encrypted.
type SerialisedConfig struct {
	Host, Context, UserAgent string
	Token, TokenFile         string
	Username, Password       string
	TLS                      rest.TLSClientConfig
	Impersonate              rest.ImpersonationConfig
	ProxyURL                 string
	Proxy                    ProxyOptions

	ExecPlugin    *api.ExecConfig
	ExecExtension []byte // the JSON of ExecPlugin.Config, which is an interface
	ExecDirectory string

	AuthProvider *api.AuthProviderConfig
	// OIDCKubeconfig and OIDCUser say where refreshed OIDC tokens are saved.
	OIDCKubeconfig, OIDCUser string
}

// Serialise returns the Config as plain data. Certificates are read from their files, and an exec plugin keeps this process's
// environment and working directory.
func (c *Config) Serialise() SerialisedConfig {
	config := rest.CopyConfig(c.REST)
	_ = rest.LoadTLSFiles(config) // A file that cannot be read has already failed the task's own requests.
	config.CAFile, config.CertFile, config.KeyFile = "", "", ""
	s := SerialisedConfig{
		Host: config.Host, Context: c.Context, UserAgent: config.UserAgent, Token: config.BearerToken,
		Username: config.Username, Password: config.Password, TLS: config.TLSClientConfig, Impersonate: config.Impersonate,
		ProxyURL: c.proxyAddress().String(), Proxy: ProxyOptions{BasicAuth: c.proxy.BasicAuth, UserAgent: c.proxy.UserAgent},
		AuthProvider: config.AuthProvider,
	}
	if config.BearerTokenFile != "" { // The file is read again later, because a pod's token is rotated.
		s.TokenFile, _ = filepath.Abs(config.BearerTokenFile)
	}
	if saver, saves := config.AuthConfigPersister.(*tokenSaver); saves && saver.path != "" {
		s.OIDCKubeconfig, _ = filepath.Abs(saver.path)
		s.OIDCUser = saver.user
	}
	if config.ExecProvider != nil {
		plugin := *config.ExecProvider
		if extension, isRaw := plugin.Config.(*runtime.Unknown); isRaw {
			s.ExecExtension = extension.Raw
		}
		plugin.Config, plugin.Env = nil, nil
		for _, variable := range pluginEnvironment(config) {
			name, value, _ := strings.Cut(variable, "=")
			plugin.Env = append(plugin.Env, api.ExecEnvVar{Name: name, Value: value})
		}
		if found, err := exec.LookPath(plugin.Command); err == nil && !strings.Contains(plugin.Command, "/") {
			plugin.Command = found // The task's PATH may differ from that of the process that restores the Config.
		}
		s.ExecPlugin, s.ExecDirectory = &plugin, c.pluginDirectory()
	}
	return s
}

// Restore returns the Config that was saved.
func (s SerialisedConfig) Restore() *Config {
	config := &rest.Config{
		Host: s.Host, UserAgent: s.UserAgent, BearerToken: s.Token, BearerTokenFile: s.TokenFile,
		Username: s.Username, Password: s.Password,
		TLSClientConfig: s.TLS, Impersonate: s.Impersonate, AuthProvider: s.AuthProvider, ExecProvider: s.ExecPlugin, QPS: -1,
	}
	var proxy *url.URL
	if s.ProxyURL != "" {
		proxy, _ = url.Parse(s.ProxyURL) // The text was made from a URL.
		config.Wrap(s.Proxy.addConnectHeaders)
	}
	config.Proxy = http.ProxyURL(proxy)
	if s.ExecExtension != nil {
		config.ExecProvider.Config = &runtime.Unknown{Raw: s.ExecExtension, ContentType: runtime.ContentTypeJSON}
	}
	if s.AuthProvider != nil {
		saver := &tokenSaver{path: s.OIDCKubeconfig, user: s.OIDCUser}
		if config.AuthConfigPersister = saver; saver.path != "" {
			saver.refreshUnderLock(config)
		}
	}
	plugin := &ExecPluginOptions{AddSecrets: func(...string) {}, OnFailure: func() {}}
	return &Config{REST: config, Context: s.Context, ExecPlugin: plugin, proxy: s.Proxy, execDirectory: s.ExecDirectory}
}
