package pods

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// cutConn ends once a number of bytes has been read from it.
type cutConn struct {
	net.Conn
	left io.Reader
}

func (c cutConn) Read(p []byte) (int, error) { return c.left.Read(p) }

// The connection between the API server and the kubelet is cut, as when a kubelet restarts. The pod "far" is an alias
// of the pod "p", on a node whose address is a relay to the real kubelet.
func TestACutBehindTheAPIServerIsNoSuccess(t *testing.T) {
	onBothVersions(t, func(t *testing.T, l fixture) {
		kubelet := l.Get(t, "Pod", l.ns, "p").String("status", "hostIP") + ":10250"
		relay := l.ServeTLS(t, &httputil.ReverseProxy{
			ErrorLog: log.New(io.Discard, "", 0),
			Rewrite: func(r *httputil.ProxyRequest) {
				r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.Path = "https", kubelet, strings.Replace(r.In.URL.Path, "/far/", "/p/", 1)
			},
			Transport: &http.Transport{DialTLSContext: func(_ context.Context, network, address string) (net.Conn, error) {
				conn, err := tls.Dial(network, address, &tls.Config{InsecureSkipVerify: true})
				return cutConn{conn, io.LimitReader(conn, 200_000)}, err
			}},
		})
		l.Apply(t, "", `{kind: Node, metadata: {name: %s}, spec: {unschedulable: true},
  status: {addresses: [{type: InternalIP, address: 127.0.0.1}], daemonEndpoints: {kubeletEndpoint: {Port: %d}}}}`,
			l.ns, relay.Listener.Addr().(*net.TCPAddr).Port)
		l.Apply(t, l.ns, `{kind: Pod, metadata: {name: far}, spec: {nodeName: %s, containers: [{name: main, image: %s}]}}`,
			l.ns, testenv.Image)
		t.Cleanup(func() { l.engine.Run(t, "k8s", "{state: absent, kind: Node, name: %s}", l.ns) })

		const task = `{namespace: %s, pod: far, command: %q}`
		testenv.Equal(t, "stdout", l.engine.Run(t, "k8s_exec", task, l.ns, "echo in")["stdout"], "in\n")
		testenv.Contains(t, l.engine.RunExpectingFailure(t, "k8s_exec", task, l.ns, "seq 200000").String("msg"), "exit code is not known")
	})
}

func TestAProxyThatPassesOnlyWebSocket(t *testing.T) {
	t.Parallel()
	l := newFixture(t, testenv.Newest)
	l.idlePod(t, "p")
	for name, refuse := range map[string]testenv.ProxyHandler{
		"refuses SPDY": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			http.Error(w, "no", http.StatusForbidden)
		},
		"drops the header": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			r.Header.Del("Upgrade")
			r.Header.Del("Connection")
			next.ServeHTTP(w, r)
		},
		"hangs up": func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) },
	} {
		engine := testenv.ModuleRunner{Kubeconfig: l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.HasPrefix(r.Header.Get("Upgrade"), "SPDY") {
				refuse(w, r, next)
			} else {
				next.ServeHTTP(w, r)
			}
		}).Kubeconfig}
		result := engine.RunExpectingFailure(t, "k8s_exec",
			`{namespace: %s, pod: p, command: sh, stdin: "echo once >>'/tmp/%s'; cat '/tmp/%[2]s'; exit 3"}`, l.ns, name)
		testenv.Equal(t, name, []any{result["rc"], result["stdout"]}, []any{3, "once\n"})
		testenv.Contains(t, engine.RunExpectingFailure(t, "k8s_exec", `{namespace: %s, pod: p, container: other, command: ls}`, l.ns),
			"container other is not valid")
	}
}
