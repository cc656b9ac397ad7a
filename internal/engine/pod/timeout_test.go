package pod

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestHowLongAnUploadMayTake(t *testing.T) {
	for name, c := range map[string]struct {
		timeout, pause time.Duration
		ended          bool
	}{
		"slow but steady":        {0, 299 * time.Second, false},
		"stalled":                {0, 301 * time.Second, true},
		"steady past a timeout":  {time.Minute, 40 * time.Second, true},
		"stalled within timeout": {time.Hour, 301 * time.Second, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, archive, stop := Copier{Timeout: c.timeout}.withTimeout(t.Context(), strings.NewReader("ab"))
			defer stop()
			_, hasDeadline := ctx.Deadline()
			expect.Equal(t, name+": a deadline that a socket could reach first", hasDeadline, false)
			for range 2 {
				time.Sleep(c.pause)
				_, err := archive.Read(make([]byte, 1))
				expect.Must(t, err)
			}
			expect.Equal(t, name, ctx.Err() != nil, c.ended)
		})
	}
}
