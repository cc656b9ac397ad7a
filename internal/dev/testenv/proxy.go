package testenv

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
)

// Proxy is a reverse proxy on loopback in front of the real API server, which records requests and injects faults. It
// forwards a client's bearer token, but cannot forward a client certificate.
type Proxy struct {
	URL        string
	Kubeconfig string // the path of an administrator's kubeconfig that points at the proxy

	mu       sync.Mutex
	requests []string
}

// ProxyHandler handles a request, and may call next to let the API server answer it.
type ProxyHandler func(w http.ResponseWriter, r *http.Request, next http.Handler)

// ForwardingHandler returns a handler that forwards requests to the API server without adding credentials. If protocols are
// given, it offers only those in the TLS handshake.
func (c Cluster) ForwardingHandler(t testing.TB, protocols ...string) http.Handler {
	t.Helper()
	target, err := url.Parse(c.Server)
	Must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	config := rest.AnonymousClientConfig(c.RESTConfig())
	config.NextProtos = protocols
	forward.Transport, err = rest.TransportFor(config)
	Must(t, err)
	forward.FlushInterval = -1
	forward.ErrorLog = log.New(io.Discard, "", 0)
	return forward
}

// ServeTLS serves a handler on loopback, with a certificate that the cluster's CA has signed.
func (c Cluster) ServeTLS(t testing.TB, handler http.Handler) *httptest.Server {
	t.Helper()
	certificate, key, err := c.IssueCertificate("test server")
	Must(t, err)
	pair, err := tls.X509KeyPair(certificate, key)
	Must(t, err)
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

// StartProxy starts a proxy for the cluster. If intercept is nil, the proxy only records requests.
func (c Cluster) StartProxy(t testing.TB, intercept ProxyHandler) *Proxy {
	t.Helper()
	p := &Proxy{}
	next := c.ForwardingHandler(t)
	p.URL = c.ServeTLS(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		p.requests = append(p.requests, r.Method+" "+r.URL.RequestURI())
		p.mu.Unlock()
		if intercept == nil {
			next.ServeHTTP(w, r)
		} else {
			intercept(w, r, next)
		}
	})).URL
	p.Kubeconfig = c.KubeconfigFor(t, p.URL, "", "")
	return p
}

// TakeRequests returns the requests since the last call, each as "METHOD /path?query".
func (p *Proxy) TakeRequests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := slices.Clone(p.requests)
	p.requests = nil
	return taken
}
