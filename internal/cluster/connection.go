package cluster

import (
	"encoding/json"
	"net/http"
	"net/url"
	"sync"

	"k8s.io/client-go/rest"
)

// connections lets the items of a task share what the engine has opened. client-go's own cache loses a
// transport at the next garbage collection, and keeps none that has a proxy.
var connections sync.Map

// transportFor returns a transport with the credentials of given, on connections that others may have opened.
func (c *Config) transportFor(given *rest.Config) (http.RoundTripper, error) {
	if c.ExecPlugin == nil { // Outside Ansible, a process has one client.
		return rest.TransportFor(given)
	}
	config := rest.CopyConfig(given)
	_ = rest.LoadTLSFiles(config) // rest.TransportFor reports a file that cannot be read.
	key, _ := json.Marshal([]any{
		config.Host, config.TLSClientConfig, config.DisableCompression, config.WrapTransport != nil, c.proxy, c.proxyAddress().String(),
	})
	config.Wrap(func(fresh http.RoundTripper) http.RoundTripper {
		kept, _ := connections.LoadOrStore(string(key), fresh)
		return kept.(http.RoundTripper)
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
