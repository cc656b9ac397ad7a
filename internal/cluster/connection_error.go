package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
)

// ConnectionError means that no HTTP response arrived, for example because the connection or the TLS handshake failed.
type ConnectionError struct {
	Host string // the server's URL
	Err  error
}

func (e *ConnectionError) Error() string {
	switch {
	case e.IsFromExecPlugin():
		return fmt.Sprintf("the kubeconfig's credential plugin for %s failed: %v", e.Host, e.Err)
	case e.IsPlainHTTP():
		return fmt.Sprintf("cannot reach the API server at %s: it does not speak TLS; for plain HTTP, write the address as %s",
			e.Host, strings.Replace(e.Host, "https://", "http://", 1))
	}
	return fmt.Sprintf("cannot reach the API server at %s: %v", e.Host, e.Err)
}

func (e *ConnectionError) Unwrap() error { return e.Err }

// IsFromExecPlugin reports whether the request was never sent, because the kubeconfig's credential plugin failed.
func (e *ConnectionError) IsFromExecPlugin() bool {
	_, isOurs := errors.AsType[*credentials.ExecPluginError](e.Err)
	// When client-go runs the plugin, as it does outside Ansible, its error has no type.
	return isOurs || strings.HasPrefix(e.Err.Error(), "getting credentials")
}

// IsPlainHTTP reports whether the server answered a TLS handshake with plain HTTP.
func (e *ConnectionError) IsPlainHTTP() bool {
	_, isNotTLS := errors.AsType[tls.RecordHeaderError](e.Err)
	return isNotTLS || errors.Is(e.Err, http.ErrSchemeMismatch)
}

// isBrokenConnection reports whether net/http lost a connection. It does not export the types of these errors.
func isBrokenConnection(err error) bool {
	phrases := []string{"http2:", "stream error", "closed idle connection", "connection broken", "handshake timeout"}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

// connectionError converts an error from net/http. If ctx was cancelled, as by a signal, it returns that cause instead.
func (c *Client) connectionError(ctx context.Context, err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	failure := &ConnectionError{c.Config.REST.Host, err}
	if cause := context.Cause(ctx); cause != nil {
		if _, timedOut := errors.AsType[*timeoutError](cause); !timedOut {
			return cause
		} else if !failure.IsFromExecPlugin() {
			failure.Err = cause
		}
	}
	return failure
}
