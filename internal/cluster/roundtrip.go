package cluster

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"k8s.io/client-go/rest"
)

// RequestTimeout returns how long a server may take to answer one request.
func RequestTimeout() (time.Duration, error) {
	return secondsFromEnv("HAWSER_REQUEST_TIMEOUT", defaultRequestTimeout)
}

// LibraryConfig lets a library built on client-go share this client's connection, timeout, retries
// and warnings. Its requests end with ctx. Answers are read whole, so it cannot watch.
func (c *Client) LibraryConfig(ctx context.Context) *rest.Config {
	return &rest.Config{Host: c.Config.REST.Host, UserAgent: c.Config.REST.UserAgent, QPS: -1, WarningHandler: rest.NoWarnings{}, Transport: relay{ctx, c}}
}

// DryRunConfig is LibraryConfig with every write turned into a dry run, and deletions refused.
func (c *Client) DryRunConfig(ctx context.Context) (*rest.Config, error) {
	config := c.LibraryConfig(ctx)
	config.Transport = dryRunRelay{config.Transport}
	return config, c.requireDryRun(ctx)
}

type dryRunRelay struct{ next http.RoundTripper }

func (d dryRunRelay) RoundTrip(request *http.Request) (*http.Response, error) {
	switch request.Method {
	case http.MethodGet:
	case http.MethodPost, http.MethodPut, http.MethodPatch:
		request = request.Clone(request.Context())
		query := request.URL.Query()
		query.Set("dryRun", "All")
		request.URL.RawQuery = query.Encode()
	default: // A deletion's body would win over the query.
		return nil, fmt.Errorf("%s cannot be sent as a dry run", request.Method)
	}
	return d.next.RoundTrip(request)
}

type relay struct {
	ctx    context.Context
	client *Client
}

func (r relay) RoundTrip(request *http.Request) (*http.Response, error) {
	if server, err := url.Parse(r.client.Config.REST.Host); err != nil || server.Scheme != request.URL.Scheme || server.Host != request.URL.Host {
		return nil, fmt.Errorf("the API server redirects to %s, which must not get its credentials", request.URL.Host)
	}
	var body []byte
	if request.Body != nil {
		defer func() { _ = request.Body.Close() }()
		var err error
		if body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	writes := request.Method != http.MethodGet
	// A broken API service must not hold up the discovery of the others.
	discovers := strings.HasPrefix(request.URL.Path, "/apis/") && strings.Count(request.URL.Path, "/") == 3
	for retry := r.client.Retry(); ; {
		response, err := r.exchange(request, body)
		fault := classify(err)
		if fault == final {
			r.client.outage.end(writes)
		}
		if fault == final || fault == unanswered && (writes || discovers) || !retry.wait(r.ctx, err, writes) {
			if response != nil {
				return response, nil
			}
			return nil, err
		}
	}
}

// exchange returns a refusal both as a response and as an error.
func (r relay) exchange(request *http.Request, body []byte) (*http.Response, error) {
	c := r.client
	ctx, cancel := context.WithTimeoutCause(r.ctx, c.timeout, &timeoutError{c.timeout})
	defer cancel()
	outgoing, err := http.NewRequestWithContext(ctx, request.Method, request.URL.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	outgoing.Header = request.Header.Clone()
	response, err := c.http.Do(outgoing)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	c.outage.contacted.Store(true)
	c.reportWarnings("", response.Header["Warning"])
	answer, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	if response.StatusCode >= http.StatusBadRequest {
		response.Body = io.NopCloser(bytes.NewReader(answer))
		err = statusError(response)
	}
	response.Body = io.NopCloser(bytes.NewReader(answer))
	return response, err
}
