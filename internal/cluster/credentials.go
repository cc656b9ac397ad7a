// Package credentials works out which API server to reach and as whom, from a task's options, kubeconfigs, the pod's
// service account or an exec credential plugin, and builds the HTTP transport that authenticates.
package cluster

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

// Credentials holds every option with which a user can choose a cluster and an identity.
type Credentials struct {
	Kubeconfig any // nil, a string with one or more paths, or the kubeconfig's content as a map
	Context    string
	Files      text.Overlay
	Shadow     *shadow.Shadow // a preview's copies of the kubeconfigs and certificates that earlier tasks wrote

	Host               string
	Token              string
	Username, Password string
	ClientCert         string
	ClientKey          string
	CACert             string
	VerifyTLS          *bool
	Proxy              Proxy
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
	Namespace string // the default namespace of the kubeconfig's context, or ""
	Context   string // the name of the kubeconfig context that gave the server's address, or ""
	Warnings  []string

	ExecPlugin *ExecPluginOptions // if nil, client-go runs any exec credential plugin

	proxy       Proxy
	kubeconfigs []string // the paths of the kubeconfigs that were read
	userFolder  string   // the folder of the kubeconfig that defines the user
}

// Resolve loads the first source of credentials that applies (the options alone, the pod's service account, or a
// kubeconfig), and then lets individual options, such as host, override it.
func (c Credentials) Resolve() (*Config, error) {
	config, err := c.load()
	if err == nil {
		if c.Host != "" && strings.TrimSuffix(c.Host, "/") != strings.TrimSuffix(config.REST.Host, "/") {
			config.Context = ""
		}
		err = c.override(config.REST)
	}
	if err != nil {
		return nil, fmt.Errorf("Could not create API client: %w", err)
	}
	if c.LikeKubectl {
		config.Namespace = cmp.Or(config.Namespace, "default")
	}
	config.proxy = c.Proxy
	config.REST.UserAgent = "hawser/" + version.Number
	// Client-side rate limiting is off. Hawser bounds its concurrency instead, and the server can answer 429.
	config.REST.QPS = -1
	return config, nil
}

func (c Credentials) hasIdentity() bool {
	return c.Token != "" || c.Username != "" && c.Password != "" || c.ClientCert != "" && c.ClientKey != ""
}

func (c Credentials) load() (*Config, error) {
	named := c.Kubeconfig != nil && c.Kubeconfig != "" || c.Context != ""
	if c.Host != "" && c.hasIdentity() && (!c.LikeKubectl || !named) {
		if c.LikeKubectl && c.CACert == "" && (c.VerifyTLS == nil || *c.VerifyTLS) {
			return &Config{REST: c.defaultTLSTrust()}, nil
		}
		return &Config{REST: &rest.Config{}}, nil
	}
	if !named && !c.LikeKubectl {
		if config, ok := c.inCluster(); ok {
			return config, nil
		}
	}
	config, err := c.fromKubeconfig()
	if !named && errors.Is(err, errNoKubeconfig) {
		if c.Host != "" {
			return &Config{REST: &rest.Config{}}, nil
		}
		if config, ok := c.inCluster(); ok {
			return config, nil
		}
	}
	return config, err
}

func (c Credentials) inCluster() (*Config, bool) {
	restConfig, err := rest.InClusterConfig()
	if err != nil {
		return nil, false
	}
	config := &Config{REST: restConfig}
	if c.LikeKubectl {
		namespace, _ := os.ReadFile(podNamespaceFile)
		config.Namespace = strings.TrimSpace(string(namespace))
	}
	return config, true
}

func (c Credentials) override(config *rest.Config) error {
	config.Host = cmp.Or(c.Host, config.Host)
	if c.hasIdentity() {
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
	if c.Token != "" {
		config.BearerToken = strings.TrimSpace(c.Token)
	} else if c.Username != "" && c.Password != "" {
		config.Username = c.Username
		config.Password = c.Password
	}
	if c.ClientCert != "" {
		config.CertFile = c.ClientCert
		config.CertData = c.Files[c.ClientCert]
	}
	if c.ClientKey != "" {
		config.KeyFile = c.ClientKey
		config.KeyData = c.Files[c.ClientKey]
	}
	if c.CACert != "" {
		config.CAFile = c.CACert
		config.CAData = c.Files[c.CACert]
	}
	if c.VerifyTLS != nil {
		config.Insecure = !*c.VerifyTLS
	}
	if config.Insecure {
		config.CAFile = ""
		config.CAData = nil
	}
	if c.ImpersonateUser != "" || len(c.ImpersonateGroups) > 0 {
		user := cmp.Or(c.ImpersonateUser, config.Impersonate.UserName)
		config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: c.ImpersonateGroups}
	}
	if err := normaliseHost(config); err != nil {
		return err
	}
	return c.Proxy.configure(config)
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
