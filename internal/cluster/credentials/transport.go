package credentials

import (
	"context"
	"encoding/json"
	"net/http"
	"net/netip"
	"net/url"
	"sync"

	"k8s.io/client-go/rest"
)

// TransportCache lets the requests of one engine process, such as the items of a loop, share HTTP connections.
// client-go's own cache drops a transport at the next garbage collection, and never caches one that uses a proxy.
type TransportCache struct{ transports sync.Map }

// Transport is an HTTP transport that authenticates every request.
type Transport struct {
	http.RoundTripper
	config *Config
}

// NewTransport returns the transport for the Config. It neither contacts the server nor runs an exec plugin yet.
func (c *Config) NewTransport() (*Transport, error) {
	config := rest.CopyConfig(c.REST)
	if server, err := url.Parse(config.Host); err == nil {
		address, _ := netip.ParseAddr(server.Hostname())
		config.DisableCompression = config.DisableCompression || address.IsLoopback() || server.Hostname() == "localhost"
	}
	if c.ExecPlugin != nil && usesPlugin(config) {
		return &Transport{&pluginTransport{config: c, rest: config}, c}, nil
	}
	transport, err := c.transportFor(config)
	if err != nil {
		return nil, &Error{err}
	}
	return &Transport{transport, c}, nil
}

// ConfigForExecStream returns the client config for requests that need their own connection, such as exec. An exec
// credential plugin is replaced by the credentials that it returned.
func (t *Transport) ConfigForExecStream(ctx context.Context) (*rest.Config, error) {
	plugin, hasPlugin := t.RoundTripper.(*pluginTransport)
	if !hasPlugin {
		return t.config.REST, nil
	}
	s, err := plugin.session(ctx, nil)
	if err != nil {
		return nil, err
	}
	return s.rest, nil
}

// transportFor returns a transport with the credentials in given, reusing connections from the TransportCache.
func (c *Config) transportFor(given *rest.Config) (http.RoundTripper, error) {
	if c.Transports == nil {
		return rest.TransportFor(given)
	}
	config := rest.CopyConfig(given)
	_ = rest.LoadTLSFiles(config) // rest.TransportFor reports a file that cannot be read.
	key, _ := json.Marshal([]any{
		config.Host, config.TLSClientConfig, config.DisableCompression, config.WrapTransport != nil, c.proxy, c.proxyAddress().String(),
	})
	config.Wrap(func(fresh http.RoundTripper) http.RoundTripper {
		cached, _ := c.Transports.transports.LoadOrStore(string(key), fresh)
		return cached.(http.RoundTripper)
	})
	return rest.TransportFor(config)
}

// proxyAddress returns the URL of the proxy through which the server is reached, or an empty URL if there is none.
func (c Config) proxyAddress() *url.URL {
	choose := c.REST.Proxy
	if choose == nil {
		choose = http.ProxyFromEnvironment
	}
	if server, err := url.Parse(c.REST.Host); err == nil {
		if address, _ := choose(&http.Request{URL: server}); address != nil {
			return address
		}
	}
	return &url.URL{}
}
