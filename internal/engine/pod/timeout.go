package pod

import (
	"context"
	"fmt"
	"io"
	"time"
)

// stallLimit ends an upload that has no Timeout once the container has accepted no data for this long.
const stallLimit = 300 * time.Second

// withTimeout returns a context that is cancelled when an upload takes too long, and the reader to upload from. The context
// has no deadline, because the WebSocket library would set it on its socket and report a socket error instead of the
// cause.
func (c Copier) withTimeout(ctx context.Context, archive io.Reader) (_ context.Context, _ io.Reader, stop func()) {
	limit := stallLimit
	cause := fmt.Errorf("the copy timed out after %s with no progress, and may have left a partial file; set copy_timeout to wait longer",
		limit)
	if c.Timeout > 0 {
		limit = c.Timeout
		cause = fmt.Errorf("the copy timed out after %s, and may have left a partial file; raise copy_timeout", limit)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(limit, func() { cancel(cause) })
	if c.Timeout <= 0 {
		archive = io.TeeReader(archive, timerResetter{timer})
	}
	return ctx, archive, func() {
		timer.Stop()
		cancel(nil)
	}
}

// timerResetter is a Writer that resets a timer on every write.
type timerResetter struct{ timer *time.Timer }

func (p timerResetter) Write(data []byte) (int, error) {
	p.timer.Reset(stallLimit)
	return len(data), nil
}
