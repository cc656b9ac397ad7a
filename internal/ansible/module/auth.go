package module

import (
	"cmp"
	"os"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/store"
)

// ConnectionOptions holds the connection options that the k8s modules and lookups share, such as kubeconfig and api_key.
type ConnectionOptions struct {
	credentials  credentials.Options
	proxyHeaders *credentials.ProxyOptions
}

// Declare declares the connection options.
func (a *ConnectionOptions) Declare(s *option.Set) {
	c := &a.credentials
	s.RawVar(&c.Kubeconfig, "kubeconfig",
		"A kubeconfig: a path, several paths separated by `:`, or the content as a mapping. "+
			"On a local connection a file may be encrypted with Ansible Vault. "+
			"Without this or `context`, in-cluster credentials are used, then `KUBECONFIG`, then `~/.kube/config`.").
		EnvFallback("K8S_AUTH_KUBECONFIG")
	s.StringVar(&c.Context, "context", "The kubeconfig context to use.").EnvFallback("K8S_AUTH_CONTEXT")
	s.StringVar(&c.Host, "host",
		"The API server's URL. Together with a token, a user name and password, or a certificate and key, no kubeconfig is read.").
		EnvFallback("K8S_AUTH_HOST")
	s.StringVar(&c.Token, "api_key", "A bearer token.").EnvFallback("K8S_AUTH_API_KEY").NoLog()
	s.StringVar(&c.Username, "username", "The user name for basic authentication.").EnvFallback("K8S_AUTH_USERNAME")
	s.StringVar(&c.Password, "password", "The password for basic authentication.").EnvFallback("K8S_AUTH_PASSWORD").NoLog()
	s.InputPathVar(&c.ClientCert, "client_cert", "A client certificate file.").
		Aliases("cert_file").EnvFallback("K8S_AUTH_CLIENT_CERT", "K8S_AUTH_CERT_FILE")
	s.InputPathVar(&c.ClientKey, "client_key", "The client certificate's key file.").
		Aliases("key_file").EnvFallback("K8S_AUTH_CLIENT_KEY", "K8S_AUTH_KEY_FILE")
	s.InputPathVar(&c.CACert, "ca_cert", "A file of the certificate authorities that may sign the server's certificate.").
		Aliases("ssl_ca_cert").EnvFallback("K8S_AUTH_CA_CERT", "K8S_AUTH_SSL_CA_CERT")
	s.OptionalBoolVar(&c.VerifyTLS, "validate_certs", "Whether to verify the server's certificate.").
		Aliases("verify_ssl").EnvFallback("K8S_AUTH_VALIDATE_CERTS", "K8S_AUTH_VERIFY_SSL")
	s.StringVar(&c.Proxy.URL, "proxy",
		"The URL of an HTTP proxy. It wins over the kubeconfig's `proxy-url`, which wins over `HTTPS_PROXY`.").
		EnvFallback("K8S_AUTH_PROXY")
	s.StringVar(&c.Proxy.NoProxy, "no_proxy", "Comma-separated hosts, domains, addresses and CIDR ranges to reach without the proxy.").
		EnvFallback("K8S_AUTH_NO_PROXY")
	option.DictVar(s, &a.proxyHeaders, "proxy_headers", "Headers for the proxy.", func(s *option.Set, p *credentials.ProxyOptions) {
		s.StringVar(&p.ProxyAuth, "proxy_basic_auth", "`user:password` for `Proxy-Authorization`.").EnvFallback(proxyAuthVariable).NoLog()
		s.StringVar(&p.BasicAuth, "basic_auth", "`user:password` for `Authorization` on the request that opens the tunnel.").
			EnvFallback(basicAuthVariable).NoLog()
		s.StringVar(&p.UserAgent, "user_agent", "The `User-Agent` of the request that opens the tunnel.").EnvFallback(userAgentVariable)
	}).EnvFallback("K8S_AUTH_PROXY_HEADERS")
	s.StringVar(&c.ImpersonateUser, "impersonate_user", "A user to act as.").EnvFallback("K8S_AUTH_IMPERSONATE_USER")
	s.StringsVar(&c.ImpersonateGroups, "impersonate_groups", "Groups to act as.").EnvFallback("K8S_AUTH_IMPERSONATE_GROUPS")
	s.OptionalBoolVar(&c.PersistConfig, "persist_config", "Whether to save refreshed OIDC tokens in the kubeconfig file.").
		EnvFallback("K8S_AUTH_PERSIST_CONFIG")
}

const (
	proxyAuthVariable = "K8S_AUTH_PROXY_HEADERS_PROXY_BASIC_AUTH"
	basicAuthVariable = "K8S_AUTH_PROXY_HEADERS_BASIC_AUTH"
	userAgentVariable = "K8S_AUTH_PROXY_HEADERS_USER_AGENT"
)

// Connect returns the task's Store for the cluster that the options select, without contacting the server.
func (a *ConnectionOptions) Connect(t *task.Task) (*store.Store, error) {
	return t.Connect(a.withProxyHeaders())
}

// ConnectForPods is like Connect, for a module that works inside a container.
func (a *ConnectionOptions) ConnectForPods(t *task.Task) (*store.Store, error) {
	return t.ConnectForPodAccess(a.withProxyHeaders())
}

func (a *ConnectionOptions) withProxyHeaders() credentials.Options {
	options := a.credentials
	// The suboptions' environment variables apply even if proxy_headers itself is not given.
	headers := cmp.Or(a.proxyHeaders, &credentials.ProxyOptions{
		ProxyAuth: os.Getenv(proxyAuthVariable),
		BasicAuth: os.Getenv(basicAuthVariable),
		UserAgent: os.Getenv(userAgentVariable),
	})
	options.Proxy.ProxyAuth = headers.ProxyAuth
	options.Proxy.BasicAuth = headers.BasicAuth
	options.Proxy.UserAgent = headers.UserAgent
	return options
}
