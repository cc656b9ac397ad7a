// Package download provides the HTTP transport for Helm's chart downloads and its registry client.
package download

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"helm.sh/helm/v4/pkg/cli"
	"helm.sh/helm/v4/pkg/getter"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/input/text"
)

// The limits for one download. The index of a large public repository is about 30 MiB.
const (
	maxSize     = 256 << 20
	MaxDuration = 10 * time.Minute
)

var errTooLarge = fmt.Errorf("the download is larger than the limit of %d MiB", maxSize>>20)

// timeoutError means that a server did not answer in time. It is deliberately not a net.Error, because the registry
// client would retry that.
type timeoutError struct {
	host    string
	timeout time.Duration
}

func (e *timeoutError) Error() string {
	return fmt.Sprintf("%s timed out after %s with no answer (HAWSER_REQUEST_TIMEOUT sets the seconds)", e.host, e.timeout)
}

// Client holds the settings that the downloads of one operation share.
type Client struct {
	// TLSFor returns the TLS settings for a URL. As in Helm, they also apply to its redirects. If it is nil, the
	// defaults apply.
	TLSFor func(*url.URL) TLS
	Files  text.DecryptedFiles
}

// HelmGetters returns Helm's downloaders, including those of plugins, with Hawser's limits on size and time.
func (c Client) HelmGetters(ctx context.Context, settings *cli.EnvSettings) getter.Providers {
	// Helm accepts only an *http.Transport, so this one passes every request on to the real transport.
	shell := &http.Transport{TLSNextProto: map[string]func(string, *tls.Conn) http.RoundTripper{}}
	bounded := &transport{Client: c, ctx: ctx}
	shell.RegisterProtocol("http", bounded)
	shell.RegisterProtocol("https", bounded)
	return getter.All(settings, getter.WithTransport(shell), getter.WithTimeout(0))
}

// transport adds what Helm's own transport lacks: a size limit, a timeout, and cancellation on a signal.
type transport struct {
	Client
	ctx context.Context
	// isRegistry allows a fallback to plain HTTP for localhost, as Helm 3 does.
	isRegistry bool
	pool       sync.Map // one *http.Transport for each TLS value
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	timeout, err := cluster.RequestTimeout()
	if err != nil {
		return nil, err
	}
	base, err := t.transportFor(t.settingsFor(request), timeout)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(t.ctx, MaxDuration, fmt.Errorf("the download from %s timed out after %s",
		request.URL.Host, MaxDuration))
	timeoutErr := &timeoutError{request.URL.Host, timeout}
	response, err := base.RoundTrip(request.WithContext(ctx))
	if t.isRegistry && lacksTLS(err) && isLoopback(request.URL.Hostname()) {
		plain := request.Clone(ctx)
		plain.URL.Scheme = "http"
		response, err = base.RoundTrip(plain)
	} else if t.isRegistry && lacksTLS(err) {
		err = fmt.Errorf("%w; set plain_http: true for a registry without TLS", http.ErrSchemeMismatch)
	}
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() && ctx.Err() == nil {
		err = timeoutErr
	} else if err == nil && response.ContentLength > maxSize {
		_ = response.Body.Close()
		err = errTooLarge
	}
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = &boundedBody{ReadCloser: response.Body, left: maxSize, cancel: cancel, timeoutErr: timeoutErr}
	return response, nil
}

func lacksTLS(err error) bool {
	header, ok := errors.AsType[tls.RecordHeaderError](err)
	return ok && string(header.RecordHeader[:]) == "HTTP/"
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func (t *transport) settingsFor(request *http.Request) TLS {
	if t.TLSFor == nil {
		return TLS{}
	}
	for request.Response != nil && request.Response.Request != nil {
		request = request.Response.Request
	}
	return t.TLSFor(request.URL)
}

func (t *transport) transportFor(settings TLS, timeout time.Duration) (*http.Transport, error) {
	if stored, ok := t.pool.Load(settings); ok {
		return stored.(*http.Transport), nil
	}
	config, err := settings.config(t.Files)
	if err != nil {
		return nil, err
	}
	base := &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DialContext: (&net.Dialer{Timeout: timeout}).DialContext,
		TLSHandshakeTimeout: timeout, ResponseHeaderTimeout: timeout,
		DisableCompression: true, // Otherwise a .tgz that is served with Content-Encoding would be unpacked.
	}
	t.pool.Store(settings, base)
	return base, nil
}
