package helm

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// dependentChart writes a chart that depends on "demo" in a repository or a registry.
func (l fixture) dependentChart(repository string) string {
	const metadata = "apiVersion: v2\nname: top\nversion: 0.1.0\ndependencies: [{name: demo, version: ^1.0.0, repository: %q}]\n"
	return l.chart("", "Chart.yaml", fmt.Sprintf(metadata, repository))
}

func TestABusyRegistryIsAskedAgain(t *testing.T) {
	l := newFixture(t)
	var busyAt sync.Map // maps a part of a URL path to a channel with the status codes of its next answers
	registry := newRegistry()
	host := strings.TrimPrefix(l.ServeTLS(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, part := range []string{"/blobs/", "/manifests/", "/tags/", "/v2/"} {
			if !strings.Contains(r.URL.Path, part) {
				continue
			}
			if statuses, busy := busyAt.Load(part); busy {
				select {
				case status := <-statuses.(chan int):
					w.WriteHeader(status)
					return
				default:
				}
			}
		}
		registry.ServeHTTP(w, r)
	})).URL, "https://")
	base := "oci://" + host + "/charts"
	l.run(testenv.Incumbent, "helm", "push", l.publish(t.TempDir(), "1.0.0")+"/demo-1.0.0.tgz", base)

	for _, c := range []struct{ name, part, module, args string }{
		{"a pull", "/blobs/", "helm_pull", fmt.Sprintf("{chart_ref: %s/demo, chart_version: 1.0.0, destination: %q}", base, t.TempDir())},
		{"a tag listing", "/tags/", "helm_template", fmt.Sprintf("{chart_ref: %s/demo}", base)},
		{"a dependency", "/manifests/", "helm_template", fmt.Sprintf("{chart_ref: %q, dep_up: true}", l.dependentChart(base))},
		{"a login", "/v2/", "helm_registry_auth", fmt.Sprintf("{host: %q, %s}", host, login)},
	} {
		t.Run(c.name, func(t *testing.T) {
			statuses := make(chan int, 2)
			statuses <- http.StatusTooManyRequests
			statuses <- http.StatusServiceUnavailable
			busyAt.Store(c.part, statuses)
			l.engine.Run(t, c.module, c.args)
			testenv.Equal(t, "refusals left", len(statuses), 0)
		})
	}
}

func TestASignalEndsTheRetriesOfARegistry(t *testing.T) {
	l := newFixture(t)
	asked := make(chan struct{}, 10)
	server := l.ServeTLS(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3")
		w.WriteHeader(http.StatusTooManyRequests)
		asked <- struct{}{}
	}))
	var stdout bytes.Buffer
	command := l.engine.Command(t, "helm_template", "{chart_ref: "+strings.Replace(server.URL, "https", "oci", 1)+"/demo}")
	command.Stdout = &stdout
	testenv.Must(t, command.Start())
	<-asked
	testenv.Must(t, command.Process.Signal(syscall.SIGTERM))
	_ = command.Wait() // The test checks the printed result instead.
	testenv.Contains(t, stdout.String(), "interrupted")
	testenv.Equal(t, "later requests", len(asked), 0)
}

func TestASilentRegistryTimesOutOnce(t *testing.T) {
	l := newFixture(t).with("HAWSER_REQUEST_TIMEOUT=1")
	var requests atomic.Int64
	host := strings.TrimPrefix(l.ServeTLS(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		<-r.Context().Done()
	})).URL, "https://")
	for module, args := range map[string]string{
		"helm_template":      "{chart_ref: oci://" + host + "/demo, chart_version: 1.0.0}",
		"helm_registry_auth": fmt.Sprintf("{host: %q, %s}", host, login),
	} {
		testenv.Contains(t, l.engine.RunExpectingFailure(t, module, args), host, "timed out")
		testenv.Equal(t, "requests of "+module, requests.Swap(0), int64(1))
	}
}
