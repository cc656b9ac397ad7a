// Package credentials works out which API server to reach and as whom, from a task's options, kubeconfigs, the pod's
// service account or an exec credential plugin, and builds the HTTP transport that authenticates.
package credentials

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/hawser-k8s/hawser/internal/input/shadow"
	"github.com/hawser-k8s/hawser/internal/input/text"
	"github.com/hawser-k8s/hawser/internal/process/version"
)

const podNamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

// Options holds every option with which a user can choose a cluster and an identity.
type Options struct {
	Kubeconfig any // nil, a string with one or more paths, or the kubeconfig's content as a map
	Context    string
	Files      text.DecryptedFiles
	Shadow     *shadow.Shadow // a preview's copies of the kubeconfigs and certificates that earlier tasks wrote

	Host               string
	Token              string
	Username, Password string
	ClientCert         string
	ClientKey          string
	CACert             string
	VerifyTLS          *bool
	Proxy              ProxyOptions
	ImpersonateUser    string
	ImpersonateGroups  []string

	PersistConfig *bool // whether to save refreshed OIDC tokens in the kubeconfig; nil saves them if possible

	// LikeKubectl selects the precedence rules of kubectl and helm instead of those of kubernetes.core: a kubeconfig
	// wins over in-cluster credentials, the first of several kubeconfigs sets the current context, and the namespace
	// defaults to "default".
	LikeKubectl bool
}

// Config is the result of resolving credentials: the server's address, and how to authenticate to it.
type Config struct {
	REST      *rest.Config
	Namespace string // the namespace of the kubeconfig's context, or ""; with LikeKubectl it falls back to the pod's, or "default"
	Context   string // the name of the kubeconfig context that gave the server's address, or ""
	Warnings  []string

	ExecPlugin *ExecPluginOptions // if nil, client-go runs any exec credential plugin
	Transports *TransportCache    // if nil, connections are not shared with other clients

	proxy       ProxyOptions
	kubeconfigs []string // the paths of the kubeconfigs that were read
	userFolder  string   // the folder of the kubeconfig that defines the user
	// execDirectory is the working directory of the exec plugin in a Config that was restored from a [SerialisedConfig].
	execDirectory string
}

// Resolve loads the first source of credentials that applies (the options alone, the pod's service account, or a
// kubeconfig), and then lets individual options, such as host, override it.
func (o Options) Resolve() (*Config, error) {
	config, err := o.load()
	if err == nil {
		if o.Host != "" && strings.TrimSuffix(o.Host, "/") != strings.TrimSuffix(config.REST.Host, "/") {
			config.Context = ""
		}
		err = o.override(config.REST)
	}
	if err != nil {
		return nil, &Error{err}
	}
	if o.LikeKubectl {
		config.Namespace = cmp.Or(config.Namespace, "default")
	}
	config.proxy = o.Proxy
	config.REST.UserAgent = "hawser/" + version.Number
	// Client-side rate limiting is off. Hawser bounds its concurrency instead, and the server can answer 429.
	config.REST.QPS = -1
	return config, nil
}

func (o Options) hasIdentity() bool {
	return o.Token != "" || o.Username != "" && o.Password != "" || o.ClientCert != "" && o.ClientKey != ""
}

func (o Options) load() (*Config, error) {
	named := o.Kubeconfig != nil && o.Kubeconfig != "" || o.Context != ""
	if o.Host != "" && o.hasIdentity() && (!o.LikeKubectl || !named) {
		if o.LikeKubectl && o.CACert == "" && (o.VerifyTLS == nil || *o.VerifyTLS) {
			return &Config{REST: o.defaultTLSTrust()}, nil
		}
		return &Config{REST: &rest.Config{}}, nil
	}
	if !named && !o.LikeKubectl {
		if config, ok := o.inCluster(); ok {
			return config, nil
		}
	}
	config, err := o.fromKubeconfig()
	if !named && errors.Is(err, ErrNoKubeconfig) {
		if o.Host != "" {
			return &Config{REST: &rest.Config{}}, nil
		}
		if config, ok := o.inCluster(); ok {
			return config, nil
		}
	}
	return config, err
}

func (o Options) inCluster() (*Config, bool) {
	restConfig, err := rest.InClusterConfig()
	if err != nil {
		return nil, false
	}
	config := &Config{REST: restConfig}
	if o.LikeKubectl {
		namespace, _ := os.ReadFile(podNamespaceFile)
		config.Namespace = strings.TrimSpace(string(namespace))
	}
	return config, true
}

func (o Options) override(config *rest.Config) error {
	config.Host = cmp.Or(o.Host, config.Host)
	if o.hasIdentity() {
		// The API server prefers a client certificate to a token. So the kubeconfig's whole identity is cleared, or its
		// certificate would win over the token in the options.
		config.BearerToken = ""
		config.BearerTokenFile = ""
		config.Username = ""
		config.Password = ""
		config.CertFile = ""
		config.KeyFile = ""
		config.CertData = nil
		config.KeyData = nil
		config.ExecProvider = nil
		config.AuthProvider = nil
	}
	if o.Token != "" {
		config.BearerToken = strings.TrimSpace(o.Token)
	} else if o.Username != "" && o.Password != "" {
		config.Username = o.Username
		config.Password = o.Password
	}
	if o.ClientCert != "" {
		config.CertFile = o.ClientCert
		config.CertData = o.Files[o.ClientCert]
	}
	if o.ClientKey != "" {
		config.KeyFile = o.ClientKey
		config.KeyData = o.Files[o.ClientKey]
	}
	if o.CACert != "" {
		config.CAFile = o.CACert
		config.CAData = o.Files[o.CACert]
	}
	if o.VerifyTLS != nil {
		config.Insecure = !*o.VerifyTLS
	}
	if config.Insecure {
		config.CAFile = ""
		config.CAData = nil
	}
	if o.ImpersonateUser != "" || len(o.ImpersonateGroups) > 0 {
		user := cmp.Or(o.ImpersonateUser, config.Impersonate.UserName)
		config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: o.ImpersonateGroups}
	}
	if err := normaliseHost(config); err != nil {
		return err
	}
	return o.Proxy.configure(config)
}

// normaliseHost checks the server's URL, adds https:// if the scheme is missing, and moves a user:password in the URL
// into basic authentication. An Ansible operator's proxy reads the owner reference from that user name, and error
// messages must not show it.
func normaliseHost(config *rest.Config) error {
	if !strings.Contains(config.Host, "://") {
		config.Host = "https://" + config.Host
	}
	scheme, address, _ := strings.Cut(config.Host, "://")
	if at := strings.LastIndex(address, "@"); at >= 0 {
		if config.BearerToken == "" && config.Username == "" {
			user, password, _ := strings.Cut(address[:at], ":")
			config.Username = unescaped(user)
			config.Password = unescaped(password)
		}
		address = address[at+1:]
	}
	config.Host = scheme + "://" + strings.TrimRight(address, "/")
	if parsed, err := url.Parse(config.Host); err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return fmt.Errorf("the server address %q is not valid; write it like https://cluster.example.com:6443", config.Host)
	}
	return nil
}

func unescaped(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

// CACertificates returns the PEM certificates of the CA that must have signed the server's certificate, or nil if no CA is
// configured.
func (c *Config) CACertificates() []byte {
	if len(c.REST.CAData) > 0 {
		return c.REST.CAData
	}
	content, _ := os.ReadFile(c.REST.CAFile)
	return content
}
