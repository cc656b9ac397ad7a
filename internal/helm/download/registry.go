package download

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"

	"oras.land/oras-go/v2/registry/remote/retry"
)

// ForRegistry returns the HTTP client of an OCI registry's client. Like Helm's own, it repeats a
// request that is answered with 408, 429 or a server error, up to five times.
func (c Client) ForRegistry(ctx context.Context) *http.Client {
	base := &transport{Client: c, ctx: ctx, isRegistry: true}
	return &http.Client{Transport: &registryTransport{ctx: ctx, retrying: retry.NewTransport(base)}}
}

// registryTransport ends the retries at a signal, and waits only once for a silent host.
type registryTransport struct {
	ctx      context.Context
	retrying http.RoundTripper
	silent   sync.Map // from a host to its *silenceError; Helm's login would ask it a second time
}

func (t *registryTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if silence, ok := t.silent.Load(request.URL.Host); ok {
		return nil, silence.(error)
	}
	// Helm's requests have no context, and the pause between two tries watches the request's.
	response, err := t.retrying.RoundTrip(request.WithContext(t.ctx))
	if silence, ok := errors.AsType[*silenceError](err); ok {
		t.silent.Store(request.URL.Host, silence)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(t.ctx), err)
	}
	return response, nil
}
