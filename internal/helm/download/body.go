package download

import (
	"io"
	"time"
)

// boundedBody is a response body that fails if it exceeds the size limit, or if the server stops sending.
type boundedBody struct {
	io.ReadCloser
	left       int64
	cancel     func() // cancels the request
	timeoutErr *timeoutError
}

func (b *boundedBody) Read(p []byte) (int, error) {
	timer := time.AfterFunc(b.timeoutErr.timeout, b.cancel)
	n, err := b.ReadCloser.Read(p)
	if !timer.Stop() {
		return n, b.timeoutErr
	}
	if b.left -= int64(n); b.left < 0 {
		return n, errTooLarge
	}
	return n, err
}

func (b *boundedBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}
