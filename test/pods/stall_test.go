package pods

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// A stall forwards the start of a stream, and then calls hold, which blocks.
type stall func(w http.ResponseWriter, r *http.Request, next http.Handler, hold func())

var stalls = map[string]stall{
	"no answer to the upgrade": func(_ http.ResponseWriter, _ *http.Request, _ http.Handler, hold func()) { hold() },
	"stops reading": func(w http.ResponseWriter, r *http.Request, next http.Handler, hold func()) {
		next.ServeHTTP(stallingWriter{w, hold}, r)
	},
}

// stallingWriter accepts the first bytes that a client streams, and then stops reading.
type stallingWriter struct {
	http.ResponseWriter
	hold func()
}

func (w stallingWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(w.ResponseWriter).Hijack()
	return cutConn{conn, io.MultiReader(io.LimitReader(conn, 100_000), heldReader(w.hold))}, buffered, err
}

type heldReader func()

func (hold heldReader) Read([]byte) (int, error) {
	hold()
	return 0, io.EOF
}

// stalledEngine returns an engine behind a proxy that stalls an upload, and a channel that is closed when the stall
// begins. The stall does end eventually, so that a task that hangs fails the test instead of blocking it.
func stalledEngine(t *testing.T, l fixture, protocol string, stall stall) (_ testenv.ModuleRunner, reached <-chan struct{}) {
	holding := make(chan struct{})
	hold := sync.OnceFunc(func() {
		close(holding)
		patience, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		if <-patience.Done(); t.Context().Err() == nil {
			t.Error("the task did not end while the stream was stalled")
		}
	})
	overHTTP1 := l.ForwardingHandler(t, "http/1.1") // HTTP/2 cannot carry SPDY.
	proxy := l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case protocol == "websocket" && strings.HasPrefix(r.Header.Get("Upgrade"), "SPDY"):
			http.Error(w, "no", http.StatusBadRequest)
		case strings.Contains(r.URL.RawQuery, "-xmpf"):
			if upgrade := r.Header.Get("Upgrade"); !strings.HasPrefix(upgrade, protocol) {
				t.Errorf("the upload went over %s", upgrade)
			}
			stall(w, r, overHTTP1, hold)
		default:
			next.ServeHTTP(w, r)
		}
	})
	return testenv.ModuleRunner{Kubeconfig: proxy.Kubeconfig}, holding
}

func TestAStalledStreamEndsAtItsTimeoutOrASignal(t *testing.T) {
	t.Parallel()
	l := newFixture(t, testenv.Newest)
	l.idlePod(t, "p")
	file := testenv.WriteFile(t, t.TempDir(), "file", randomBytes(32<<20)) // More than the sockets can buffer.
	const task = `{namespace: %s, pod: p, local_path: %q, remote_path: /tmp/%s, copy_timeout: %d}`
	for _, protocol := range []string{"SPDY", "websocket"} {
		for name, stall := range stalls {
			t.Run(protocol+", "+name+", timeout", func(t *testing.T) {
				engine, _ := stalledEngine(t, l, protocol, stall)
				testenv.Contains(t, engine.RunExpectingFailure(t, "k8s_cp", task, l.ns, file, "timeout", 2)["msg"], "timed out after 2s")
			})
			t.Run(protocol+", "+name+", signal", func(t *testing.T) {
				engine, reached := stalledEngine(t, l, protocol, stall)
				command := engine.Command(t, "k8s_cp", task, l.ns, file, "signal", 3600)
				var output strings.Builder
				command.Stdout = &output
				testenv.Must(t, command.Start())
				ended := make(chan error)
				go func() { ended <- command.Wait() }()
				select {
				case <-reached:
					testenv.Must(t, command.Process.Signal(syscall.SIGTERM))
					testenv.Must(t, <-ended)
				case <-ended:
				}
				testenv.Contains(t, output.String(), `"failed":true`, "interrupted")
			})
		}
	}
}
