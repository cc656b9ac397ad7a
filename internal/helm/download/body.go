package download

import (
	"io"
	"time"
)

// boundedBody fails a download that grows too large, or whose server falls silent halfway.
type boundedBody struct {
	io.ReadCloser
	left    int64
	cancel  func() // ends the request
	silence *silenceError
}

func (b *boundedBody) Read(p []byte) (int, error) {
	timer := time.AfterFunc(b.silence.timeout, b.cancel)
	n, err := b.ReadCloser.Read(p)
	if !timer.Stop() {
		return n, b.silence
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
