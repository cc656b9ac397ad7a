package pod

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"runtime"
)

// receive passes a script's output to consume, and fails unless all of it arrived. The script prints a random end
// marker after its output, because a proxy can make a broken connection look like a normal end. It then waits for its
// stdin to close, because container runtimes drop unread output when a command exits.
func (c Container) receive(ctx context.Context, script, path string, withoutShell []string, consume func(io.Reader) error) error {
	if c.noShell {
		return c.receiveUnverified(ctx, withoutShell, consume)
	}
	// Hawser postpones its first garbage collection to start faster. Collecting now ends that, or a long stream would
	// pile up 64 MB of garbage.
	runtime.GC()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	hold, release := io.Pipe()
	defer func() { _ = release.Close() }()
	content, sink := io.Pipe()
	output := &endMarkerWriter{marker: []byte(rand.Text()), into: sink, onMarker: release}
	ended := make(chan error, 1)
	go func() {
		err := c.script(ctx, "{ "+script+`; } </dev/null || exit; printf %s "$2"; read -r _; exit 0`,
			hold, output, path, string(output.marker))
		if err == nil && !bytes.Equal(output.tail, output.marker) {
			err = fmt.Errorf("the connection to %s ended before all of %s had arrived", c, path)
		}
		sink.CloseWithError(err)
		ended <- err
	}()
	err := consume(content)
	if err == nil {
		_, err = io.Copy(io.Discard, content) // A tar archive ends with padding that the reader leaves unread.
	}
	if err != nil {
		cancel(err)
		content.CloseWithError(err)
		<-ended
		return err
	}
	return <-ended
}

// endMarkerWriter forwards a stream except for its last bytes, and closes onMarker once those bytes are the end marker.
type endMarkerWriter struct {
	marker, tail []byte
	into         io.Writer
	onMarker     io.Closer
}

func (u *endMarkerWriter) Write(p []byte) (int, error) {
	u.tail = append(u.tail, p...)
	surplus := max(len(u.tail)-len(u.marker), 0)
	_, err := u.into.Write(u.tail[:surplus])
	if u.tail = append(u.tail[:0], u.tail[surplus:]...); bytes.Equal(u.tail, u.marker) {
		err = errors.Join(err, u.onMarker.Close())
	}
	return len(p), err
}
