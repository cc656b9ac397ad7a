package download

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"

	"oras.land/oras-go/v2/registry/remote/retry"
)

// HTTPClientForRegistry returns the HTTP client for an OCI registry. Like Helm's own, it retries a 408, a 429 or a
// server error up to five times.
func (c Client) HTTPClientForRegistry(ctx context.Context) *http.Client {
	base := &transport{Client: c, ctx: ctx, isRegistry: true}
	return &http.Client{Transport: &registryTransport{ctx: ctx, retrying: retry.NewTransport(base)}}
}

// registryTransport stops retrying on a signal, and waits only once for a host that does not answer.
type registryTransport struct {
	ctx      context.Context
	retrying http.RoundTripper
	silent   sync.Map // the *timeoutError of each host, since Helm's login would try it again
}

func (t *registryTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if silence, ok := t.silent.Load(request.URL.Host); ok {
		return nil, silence.(error)
	}
	// Helm's requests have no context, and the retry transport needs one to be interrupted between attempts.
	response, err := t.retrying.RoundTrip(request.WithContext(t.ctx))
	if timeoutErr, ok := errors.AsType[*timeoutError](err); ok {
		t.silent.Store(request.URL.Host, timeoutErr)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(t.ctx), err)
	}
	return response, nil
}
