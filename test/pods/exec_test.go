package pods

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// onBothVersions runs a test on the oldest and the newest Kubernetes, each with a running pod named p.
func onBothVersions(t *testing.T, test func(*testing.T, fixture)) {
	t.Parallel()
	for _, environment := range []string{testenv.Newest, testenv.Oldest} {
		t.Run(environment, func(t *testing.T) {
			t.Parallel()
			l := newFixture(t, environment)
			l.idlePod(t, "p")
			test(t, l)
		})
	}
}

// sh runs a script in the pod p, and returns what it prints.
func (l fixture) sh(t testing.TB, script string) string {
	t.Helper()
	return l.engine.Run(t, "k8s_exec", `{namespace: %s, pod: p, command: sh -e, stdin: %q}`, l.ns, script).String("stdout")
}

// throughTunnel returns an engine that reaches the cluster through an HTTP proxy, and the number of tunnels that the
// proxy has opened. The proxy cuts a connection after limit bytes in either direction.
func (l fixture) throughTunnel(t *testing.T, limit int64) (testenv.ModuleRunner, *atomic.Int64) {
	var tunnels atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic dTpw" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		server, err := net.Dial("tcp", strings.TrimPrefix(l.Server, "https://"))
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		client, _, _ := http.NewResponseController(w).Hijack()
		tunnels.Add(1)
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		relay := func(to, from net.Conn) {
			_, _ = io.CopyN(to, from, limit)
			_, _ = to.Close(), from.Close()
		}
		go relay(server, client)
		relay(client, server)
	}))
	t.Cleanup(proxy.Close)
	return testenv.ModuleRunner{Kubeconfig: l.Kubeconfig,
		Env: []string{"K8S_AUTH_PROXY=" + proxy.URL, "K8S_AUTH_PROXY_HEADERS_PROXY_BASIC_AUTH=u:p"}}, &tunnels
}

func TestExec(t *testing.T) {
	onBothVersions(t, func(t *testing.T, l fixture) {
		const task = `{namespace: %s, pod: p, command: %q}`
		result := l.engine.RunExpectingFailure(t, "k8s_exec", task, l.ns, `sh -c 'cat; echo "a  $0"; echo é >&2; exit 137' '$HOME;'`)
		testenv.Equal(t, "result", []any{result["rc"], result["return_code"], result["stdout"], result["stderr"], result["changed"]},
			[]any{137, 137, "a  $HOME;\n", "é\n", true})

		large := strings.Repeat("0123456789", 100_000)
		testenv.Equal(t, "stdin",
			l.engine.Run(t, "k8s_exec", `{namespace: %s, pod: p, command: wc -c, stdin: "%s"}`, l.ns, large)["stdout"], "1000000\n")
		testenv.Contains(t, l.engine.RunExpectingFailure(t, "k8s_exec", task, l.ns, "no-such-program"),
			"container main of Pod "+l.ns+"/p", "executable file not found")
		testenv.Contains(t, l.engine.RunExpectingFailure(t, "k8s_exec", `{namespace: %s, pod: p, container: other, command: ls}`, l.ns),
			"container other is not valid")

		testenv.Equal(t, "check mode",
			testenv.ModuleRunner{Kubeconfig: l.Kubeconfig, Check: true}.Run(t, "k8s_exec", task, l.ns, "touch /tmp/checked")["skipped"],
			true)
		testenv.Equal(t, "after check mode", l.sh(t, "ls /tmp"), "")

		for _, verb := range []string{"get", "create"} {
			user := l.NewUserWithRules(t, l.ns, fmt.Sprintf(`[{apiGroups: [""], resources: [pods/exec], verbs: [%s]}]`, verb))
			testenv.Equal(t, "with only "+verb,
				testenv.ModuleRunner{Kubeconfig: l.KubeconfigFor(t, "", user, "")}.Run(t, "k8s_exec", task, l.ns, "echo in")["stdout"],
				"in\n")
		}

		proxied, tunnels := l.throughTunnel(t, 200_000)
		testenv.Equal(t, "through a proxy",
			[]any{proxied.Run(t, "k8s_exec", task, l.ns, "echo in")["stdout"], tunnels.Load() > 1}, []any{"in\n", true})
		testenv.Equal(t, "the exit code after a cut", proxied.RunExpectingFailure(t, "k8s_exec", task, l.ns, "seq 200000")["rc"], nil)
	})
}

func TestLog(t *testing.T) {
	t.Parallel()
	l := newFixture(t, testenv.Newest)
	l.engine.Run(t, "k8s", `{wait: true,
  definition: {kind: Job, metadata: {name: j, namespace: %s}, spec: {template: {spec: {restartPolicy: Never, containers: [
  {name: a, image: %[2]s, command: [sh, -c, 'echo "{{ 1 + 1 }}"; echo two']},
  {name: b, image: %[2]s, command: [echo, three]}]}}}}}`, l.ns, testenv.Image)
	for args, want := range map[string]string{
		`kind: Job, name: j, all_containers: true`:                   "{{ 1 + 1 }}\ntwo\nthree\n",
		`label_selectors: [job-name=j], container: a, tail_lines: 1`: "two\n",
		`kind: Job, name: j, container: b, since_seconds: 3600`:      "three\n",
	} {
		testenv.Equal(t, args, l.engine.Run(t, "k8s_log", `{namespace: %s, %s}`, l.ns, args)["log"], want)
	}
	for args, message := range map[string]string{
		`kind: Job, name: j`: "a container name must be specified",
		`kind: Job, name: j, container: a, previous: true`: "previous terminated container",
		`kind: ConfigMap, name: kube-root-ca.crt`:          "has no log",
		`name: none, all_containers: true`:                 "Pod " + l.ns + "/none not found.",
		`name: p, since_seconds: 5m`:                       "whole number",
	} {
		testenv.Contains(t, l.engine.RunExpectingFailure(t, "k8s_log", `{namespace: %s, %s}`, l.ns, args), message)
	}
}
