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
)

var errCutOff = errors.New("the connection ended before the command did, so its exit code is not known")

// streamSPDY insists on the server's word that the command ended. client-go takes a connection that
// is cut for exit code 0.
func streamSPDY(ctx context.Context, config *rest.Config, method string, address *url.URL, streams remotecommand.StreamOptions) error {
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return err
	}
	var told atomic.Bool
	executor, err := remotecommand.NewSPDYExecutorForTransports(transport, watchedUpgrader{upgrader, &told}, method, address)
	if err != nil {
		return err
	}
	if err = executor.StreamWithContext(ctx, streams); err == nil && !told.Load() {
		return errCutOff
	} else if err != nil && strings.Contains(err.Error(), address.RawQuery) { // The query holds the command.
		return errors.New(strings.ReplaceAll(err.Error(), "?"+address.RawQuery, ""))
	}
	return err
}

type watchedUpgrader struct {
	spdy.Upgrader
	told *atomic.Bool
}

func (u watchedUpgrader) NewConnection(response *http.Response) (httpstream.Connection, error) {
	connection, err := u.Upgrader.NewConnection(response)
	return watchedConnection{connection, u.told}, err
}

type watchedConnection struct {
	httpstream.Connection
	told *atomic.Bool
}

func (c watchedConnection) CreateStream(headers http.Header) (httpstream.Stream, error) {
	stream, err := c.Connection.CreateStream(headers)
	if err == nil && headers.Get(corev1.StreamType) == corev1.StreamTypeError {
		stream = statusStream{stream, c.told}
	}
	return stream, err
}

type statusStream struct {
	httpstream.Stream
	told *atomic.Bool
}

func (s statusStream) Read(p []byte) (int, error) {
	n, err := s.Stream.Read(p)
	if n > 0 {
		s.told.Store(true)
	}
	return n, err
}
