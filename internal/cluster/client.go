// Package cluster is the HTTP client for one Kubernetes API server: requests, retries and discovery. It caches no
// response between tasks, so none can be stale or come from another cluster.
package cluster

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Client talks JSON to one API server. It is safe for concurrent use.
type Client struct {
	Config *credentials.Config

	readOnly  bool
	transport *credentials.Transport
	http      *http.Client
	timeout   time.Duration
	outage    outage
	warn      func(string)
	warned    sync.Map
	audited   atomic.Bool

	aggregated sync.Map // caches the answers of IsAggregated by API version
	discovery  discovery
	version    struct {
		sync.Mutex
		info object.Object
	}
}

// New returns a client without contacting the server. It calls warn once for each distinct warning from the server.
func New(config *credentials.Config, warn func(string)) (*Client, error) {
	c := &Client{Config: config, warn: warn}
	for _, warning := range config.Warnings {
		warn(warning)
	}
	var err error
	if c.timeout, err = RequestTimeout(); err != nil {
		return nil, err
	}
	if c.outage.window, err = secondsFromEnv("HAWSER_RETRY_WINDOW", defaultRetryWindow); err != nil {
		return nil, err
	}
	if c.transport, err = config.NewTransport(); err != nil {
		return nil, err
	}
	// Redirects are not followed. The transport adds credentials to every request, so a redirect would send them to
	// another host.
	c.http = &http.Client{
		Transport:     c.transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return c, nil
}

// ReadsMayBeCached reports whether reads may be answered from a cache, in which case only a write proves an object's
// current state. An API server always uses TLS, so plain HTTP means a proxy, such as the caching proxy of an Ansible
// operator.
func (c *Client) ReadsMayBeCached() bool { return strings.HasPrefix(c.Config.REST.Host, "http://") }

// ConfigForExecStream returns the client config for requests that need their own connection, such as exec.
func (c *Client) ConfigForExecStream(ctx context.Context) (*rest.Config, error) {
	if c.readOnly {
		return nil, errNoStream
	}
	config, err := c.transport.ConfigForExecStream(ctx)
	if err != nil {
		return nil, c.connectionError(ctx, err)
	}
	return config, nil
}

// Request is one HTTP request to the API server. Other packages can only build reads, because the fields that make a
// write are unexported. Writes go through [Client.SendWrite].
type Request struct {
	Path   string
	Query  url.Values
	Accept string // the Accept header; JSON by default

	method                string // the HTTP method; empty means GET
	body                  []byte
	contentType           string     // the Content-Type header; JSON by default
	about                 object.Ref // the object that is named in the server's warnings
	subresource           string
	dryRun                bool // the query or body asks for a dry run
	dropWarnings          bool // the server's warnings are dropped
	inSubstituteNamespace bool // the dry run uses another namespace, because the object's namespace does not exist yet
	noRetry               bool // a failure is not retried, unless the server asks for a retry with a 429
}

func (r Request) writes() bool { return r.method != "" }

// Do sends a request and returns the response body. It retries transient faults, except when a write may already have
// been applied; then it returns an [*NoResponseToWriteError]. A write that has been sent is not cancelled with ctx, so
// that its outcome is known.
func (c *Client) Do(ctx context.Context, request Request) (body []byte, err error) {
	if request.dryRun {
		if err := c.requireDryRun(ctx); err != nil {
			return nil, err
		}
	}
	err = c.retry(ctx, request.writes(), func() (bool, error) {
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		var err error
		body, err = c.attempt(ctx, request)
		switch fault := classify(err); {
		case fault == permanent:
			c.outage.end(request.writes())
			return false, err
		case fault == mayBeApplied && request.writes() && !request.dryRun:
			return false, &NoResponseToWriteError{err}
		}
		return (!request.noRetry || apierrors.IsTooManyRequests(err)) && !isNotWorthRetrying(ctx, err), err
	})
	return body, err
}

func (c *Client) attempt(ctx context.Context, request Request) ([]byte, error) {
	if request.writes() && !request.dryRun {
		ctx = context.WithoutCancel(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, &timeoutError{c.timeout})
	defer cancel()
	stream, err := c.stream(ctx, request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }()
	body, err := io.ReadAll(stream)
	if err != nil {
		return nil, c.connectionError(ctx, err)
	}
	return body, nil
}

// stream sends a request once, with no timeout, and returns the response body unread.
func (c *Client) stream(ctx context.Context, request Request) (io.ReadCloser, error) {
	response, err := c.exchange(ctx, request)
	if err != nil {
		return nil, err
	}
	if !request.dropWarnings {
		c.reportWarnings(request.about.String(), request.warningsIn(response.Header))
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer func() { _ = response.Body.Close() }()
		return nil, c.statusError(response)
	}
	return response.Body, nil
}

// ForwardRead sends a read once and returns the HTTP response unchanged, even an error response. It serves programs such as
// kubectl, which retry by themselves.
func (c *Client) ForwardRead(ctx context.Context, request Request) (*http.Response, error) {
	return c.exchange(ctx, Request{Path: request.Path, Query: request.Query, Accept: request.Accept})
}

func (c *Client) exchange(ctx context.Context, request Request) (*http.Response, error) {
	if c.readOnly && request.writes() {
		return nil, ErrReadOnly
	}
	address := c.Config.REST.Host + request.Path
	if len(request.Query) > 0 {
		address += "?" + request.Query.Encode()
	}
	outgoing, err := http.NewRequestWithContext(ctx, cmp.Or(request.method, http.MethodGet), address, bytes.NewReader(request.body))
	if err != nil {
		return nil, err
	}
	outgoing.Header.Set("Accept", cmp.Or(request.Accept, "application/json"))
	if request.body != nil {
		outgoing.Header.Set("Content-Type", cmp.Or(request.contentType, "application/json"))
	}
	response, err := c.http.Do(outgoing)
	if err != nil {
		return nil, c.connectionError(ctx, err)
	}
	c.outage.contacted.Store(true)
	if response.Header.Get(auditHeader) != "" {
		c.audited.Store(true)
	}
	return response, nil
}

// reportWarnings passes on the server's Warning headers, each prefixed with the object's name. A warning that was
// already reported without an object, such as an API deprecation, is not repeated for each object.
func (c *Client) reportWarnings(about string, headers []string) {
	warnings, _ := utilnet.ParseWarningHeaders(headers)
	for _, warning := range warnings {
		message := warning.Text
		if _, general := c.warned.Load(message); about != "" && !general {
			message = about + ": " + message
		}
		if _, seen := c.warned.LoadOrStore(message, true); !seen {
			c.warn(message)
		}
	}
}
