package credentials_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestWhichClientsShareAConnection(t *testing.T) {
	var opened atomic.Int64
	serve := func(start func(*httptest.Server)) string {
		server := httptest.NewUnstartedServer(
			http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"major": "1"}`) }))
		server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				opened.Add(1)
			}
		}
		start(server)
		t.Cleanup(server.Close)
		return server.URL
	}
	secure, proxy := serve((*httptest.Server).StartTLS), serve((*httptest.Server).Start)
	direct := func(token string) credentials.Options {
		return credentials.Options{Host: secure, Token: token, VerifyTLS: new(false)}
	}
	proxied := func(login string) credentials.Options {
		return credentials.Options{Host: "http://127.0.0.1:1", Token: "a", Proxy: credentials.ProxyOptions{URL: proxy, ProxyAuth: login}}
	}
	cache := &credentials.TransportCache{}
	for _, step := range []struct {
		name        string
		credentials credentials.Options
		opens       int
	}{
		{"the first", direct("a"), 1},
		{"the same again", direct("a"), 0},
		{"another token", direct("b"), 0},
		{"a proxy", proxied("me:a"), 1},
		{"the same proxy", proxied("me:a"), 0},
		{"another user of it", proxied("you:b"), 1},
		{"back to the first", direct("a"), 0},
	} {
		config, err := step.credentials.Resolve()
		Must(t, err)
		config.Transports = cache
		client, err := cluster.New(config, func(string) {})
		Must(t, err)
		_, err = client.ServerVersion(t.Context())
		Must(t, err)
		Equal(t, step.name, opened.Swap(0), step.opens)
		runtime.GC()
	}
}
