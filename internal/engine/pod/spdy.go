package pod

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/httpstream" //nolint:staticcheck // client-go's Upgrader is declared in its types.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/transport/spdy"

	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

var errConnectionLost = errors.New("the connection ended before the command did, so its exit code is not known")

// upgradeError means that the exec connection could not be set up, so the command has not started.
type upgradeError struct {
	error
	code      int  // the HTTP status, if there was a response
	hasReason bool // the API server gave a reason other than an unsupported protocol
}

// StatusCode returns the HTTP status with which the connection was refused, or 0.
func (e *upgradeError) StatusCode() int {
	if e.code < http.StatusBadRequest {
		return 0
	}
	return e.code
}

// streamSPDY runs a command over SPDY, and fails unless the server reported how the command ended. client-go alone
// treats a broken connection as exit code 0.
func streamSPDY(ctx context.Context, config *rest.Config, method string, address *url.URL, streams remotecommand.StreamOptions) error {
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return err
	}
	watched := &watchedUpgrader{Upgrader: upgrader}
	executor, err := remotecommand.NewSPDYExecutorForTransports(transport, watched, method, address)
	if err != nil {
		return err
	}
	err = executor.StreamWithContext(ctx, streams)
	switch {
	case err == nil && !watched.gotStatus.Load():
		return errConnectionLost
	case err == nil || watched.upgraded:
		return err
	}
	// The query is removed because it contains the command, which may contain a secret.
	message := strings.ReplaceAll(err.Error(), "?"+address.RawQuery, "")
	return &upgradeError{errors.New(message), watched.code, watched.json && !servertext.IsUpgradeRequired(message)}
}

type watchedUpgrader struct {
	spdy.Upgrader
	code           int
	json, upgraded bool
	gotStatus      atomic.Bool
}

func (u *watchedUpgrader) NewConnection(response *http.Response) (httpstream.Connection, error) {
	connection, err := u.Upgrader.NewConnection(response)
	u.code = response.StatusCode
	u.json = response.Header.Get("Content-Type") == "application/json"
	u.upgraded = err == nil
	return watchedConnection{connection, &u.gotStatus}, err
}

type watchedConnection struct {
	httpstream.Connection
	gotStatus *atomic.Bool
}

func (c watchedConnection) CreateStream(headers http.Header) (httpstream.Stream, error) {
	stream, err := c.Connection.CreateStream(headers)
	if err == nil && headers.Get(corev1.StreamType) == corev1.StreamTypeError {
		stream = statusStream{stream, c.gotStatus}
	}
	return stream, err
}

type statusStream struct {
	httpstream.Stream
	gotStatus *atomic.Bool
}

func (s statusStream) Read(p []byte) (int, error) {
	n, err := s.Stream.Read(p)
	if n > 0 {
		s.gotStatus.Store(true)
	}
	return n, err
}
