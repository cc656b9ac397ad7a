package cluster

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Client talks JSON to one API server. It is safe for concurrent use.
type Client struct {
	Config *Config

	readOnly bool
	http     *http.Client
	timeout  time.Duration
	outage   outage
	warn     func(string)
	warned   sync.Map
	audited  atomic.Bool

	aggregated sync.Map // by API version, the answers of IsAggregated
	discovery  discovery
	version    struct {
		sync.Mutex
		info object.Object
	}
}

// New makes a client without contacting the server. warn receives each server warning once.
func New(config *Config, warn func(string)) (*Client, error) {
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
	restConfig := rest.CopyConfig(config.REST)
	if server, err := url.Parse(restConfig.Host); err == nil {
		address, _ := netip.ParseAddr(server.Hostname())
		restConfig.DisableCompression = restConfig.DisableCompression || address.IsLoopback() || server.Hostname() == "localhost"
	}
	var transport http.RoundTripper = &pluginTransport{config: config, rest: restConfig}
	if config.Logins == nil || !usesPlugin(restConfig) {
		if transport, err = config.transportFor(restConfig); err != nil {
			return nil, fmt.Errorf("Could not create API client: %w", err) // Playbooks match the phrase.
		}
	}
	// The transport adds credentials to every request, so a redirect would hand them to another host.
	c.http = &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return c, nil
}

// MayReadStale reports whether reads may come from a cache, so that only a write can prove what an
// object holds. An API server speaks TLS; plain HTTP means a proxy, such as an Ansible operator's.
func (c *Client) MayReadStale() bool { return strings.HasPrefix(c.Config.REST.Host, "http://") }

// Request is one call to the API server. Outside this package it can only be a read: the one way
// to write is [Client.Send].
type Request struct {
	Path   string
	Query  url.Values
	Accept string // JSON by default

	method      string // GET by default
	body        []byte
	contentType string     // JSON by default
	about       object.Ref // the object that warnings are about
	subresource string
	dryRun      bool // the query or body asks for a dry run
	quiet       bool // drop the server's warnings
	inStandIn   bool // the object is tried in another namespace than its own
	once        bool // fail instead of retrying, unless the server asks for a retry with a 429
}

func (r Request) writes() bool { return r.method != "" }

// Do sends a request and returns the answer's body. It retries faults that pass, except where a
// write may already have happened: that is an [*UncertainError]. A write that has been sent runs to
// its end even if ctx is cancelled, so that its outcome is known.
func (c *Client) Do(ctx context.Context, request Request) (body []byte, err error) {
	if request.dryRun {
		if err := c.requireDryRun(ctx); err != nil {
			return nil, err
		}
	}
	err = c.repeat(ctx, request.writes(), func() (bool, error) {
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		var err error
		body, err = c.attempt(ctx, request)
		switch fault := classify(err); {
		case fault == final:
			c.outage.end(request.writes())
			return false, err
		case fault == unanswered && request.writes() && !request.dryRun:
			return false, &UncertainError{err}
		}
		return !request.once || apierrors.IsTooManyRequests(err), err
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
		return nil, c.unreachable(ctx, err)
	}
	return body, nil
}

// stream sends a request once and returns the answer as it arrives, with no limit on its duration.
func (c *Client) stream(ctx context.Context, request Request) (io.ReadCloser, error) {
	response, err := c.exchange(ctx, request)
	if err != nil {
		return nil, err
	}
	if !request.quiet {
		c.reportWarnings(request.about.String(), request.warningsIn(response.Header))
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer func() { _ = response.Body.Close() }()
		return nil, c.statusError(response)
	}
	return response.Body, nil
}

// Relay sends a read once, for a program that has its own retries. It returns the answer as it is, also a refusal.
func (c *Client) Relay(ctx context.Context, request Request) (*http.Response, error) {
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
		return nil, c.unreachable(ctx, err)
	}
	c.outage.contacted.Store(true)
	if response.Header.Get(auditHeader) != "" {
		c.audited.Store(true)
	}
	return response, nil
}

// reportWarnings names the object, unless the same words came for no object: then they are about
// the whole API, as a deprecation is.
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
