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
	"time"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestBadChartsLeaveTheReleaseAlone(t *testing.T) {
	l := newFixture(t)
	l.helm(l.chart(greeter), "")
	schema := l.chart(greeter, "values.schema.json",
		"{\n\"properties\": {\n\"size\": {\"type\": \"integer\"},\n\"pin\": {\"pattern\": \"^[0-9]+$\"}\n}}")
	for _, bad := range []struct{ chart, options, want string }{
		{l.chart(greeter + "{{ .Values.a.b }}"), "", "demo/templates/all.yaml:7"},
		{l.chart(greeter + "{{ if }}"), "", "demo/templates/all.yaml:7"},
		{l.chart(greeter + "  a: b: c\n"), "", "demo/templates/all.yaml"},
		{l.chart(greeter, "Chart.yaml", "apiVersion: v2\nname: demo\nversion: 0.1.0\nkubeVersion: '<1.20'\n"), "", "requires kubeVersion"},
		{l.chart("", "Chart.yaml", "apiVersion: v2\nname: demo\nversion: 0.1.0\ntype: library\n"), "", "not installable"},
		{schema, "values: {size: large}", "'/size': got string, want integer (demo/values.schema.json:3)"},
		{schema, "values: {pin: MARKED}", "'/pin': *** does not match pattern '^[0-9]+$' (demo/values.schema.json:4)"},
		{schema, "timeout: soon", "write it like 90s"},
		{"/no/such/chart", "", "not found"},
	} {
		for _, l := range []fixture{l.check(), l} {
			result := l.fails(bad.chart, bad.options, bad.want)
			testenv.Equal(t, "changed", result["changed"], false)
		}
	}
	testenv.Equal(t, "state", l.state(), "1 deployed")
	l.helm(schema, "values: {size: large}, skip_schema_validation: true")
}

func TestABadTemplateInstallsNoCRD(t *testing.T) {
	l := newFixture(t)
	shop := l.shop()
	testenv.WriteFile(t, shop, "templates/bad.yaml", `{{ required "give a" .Values.a }}`)
	l.fails(shop, "", "shop/templates/bad.yaml:1", "give a")
	testenv.Equal(t, "CRD", l.Get(t, "CustomResourceDefinition", "", "widgets."+l.ns+".test"), nil)
}

func TestARefusedObject(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(greeter + strings.ReplaceAll(neverReady, "app: stuck", "app: {{ .Values.greeting }} "))
	l.helm(chart, "values: {greeting: a}")
	l.check().fails(chart, "values: {greeting: b}", "Deployment "+l.ns+"/stuck (demo/templates/all.yaml)", "immutable")
	result := l.fails(chart, "values: {greeting: b}", "stuck", "immutable")
	testenv.Equal(t, "what did change", []any{result["changed"], l.summary(result)}, []any{true, []string{"~ConfigMap words"}})
	testenv.Equal(t, "state", l.state(), "2 failed")
	l.expectChanges(chart, "values: {greeting: a}", "~ConfigMap words")
}

func TestFailedWaits(t *testing.T) {
	l := newFixture(t)
	l.fails(l.chart(greeter+neverReady), "atomic: true, timeout: 2s", "Deployment "+l.ns+"/stuck: ", "has been uninstalled")
	testenv.Equal(t, "state", l.state(), "")

	l.helm(l.chart(greeter), "")
	result := l.fails(l.chart(greeter+neverReady), "atomic: true, timeout: 2s, values: {greeting: new}", "has been rolled back")
	testenv.Equal(t, "after the rollback",
		[]any{l.state(), l.data("words")["greeting"], l.summary(result)}, []any{"3 deployed", "hello", nil})

	l.fails(l.chart(neverReady+claim("disk", "")), "wait: true, wait_timeout: 1s", "timed out",
		"Deployment "+l.ns+"/stuck: ", "PersistentVolumeClaim "+l.ns+"/disk: it is not bound")
	testenv.Equal(t, "state", l.state(), "4 failed")
}

// signalAt runs a task, and sends it a signal at its first request that contains a phrase.
func (l fixture) signalAt(phrase string, signal syscall.Signal, chart, options string) object.Object {
	reached := make(chan struct{})
	reach := sync.OnceFunc(func() { close(reached) })
	l.engine.Kubeconfig = l.StartProxy(l.t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.RequestURI(), phrase) {
			reach()
		}
		next.ServeHTTP(w, r)
	}).Kubeconfig
	var stdout bytes.Buffer
	command := l.engine.Command(l.t, "helm", l.args(chart, options))
	command.Stdout = &stdout
	testenv.Must(l.t, command.Start())
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	select {
	case <-reached:
		testenv.Must(l.t, command.Process.Signal(signal))
		<-ended
	case <-ended:
		l.t.Fatalf("the task ended before %s: %s", phrase, &stdout)
	}
	result, _ := object.Decode(stdout.Bytes()) // A killed task prints no result.
	return result
}

func TestSignals(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(greeter + neverReady)
	result := l.signalAt("watch=", syscall.SIGINT, chart, "wait: true")
	testenv.Contains(t, result, "interrupted", `"changed":true`)
	testenv.Equal(t, "after an install", l.state(), "1 failed")
	testenv.Contains(t, l.signalAt("watch=", syscall.SIGTERM, chart, "wait: true"), "interrupted")
	testenv.Equal(t, "after an upgrade", l.state(), "2 failed")
	l.helm(chart, "")

	l.signalAt("watch=", syscall.SIGKILL, chart, "wait: true, values: {a: b}")
	for _, l := range []fixture{l.check(), l} {
		l.fails(chart, "", "revision 4 has been pending-upgrade for ",
			"'helm rollback app 3 --namespace "+l.ns+"'", "sh.helm.release.v1.app.v4")
	}
	l.kubectl("delete", "secret", "sh.helm.release.v1.app.v4")
	l.expectNoChange(chart, "")
}

func TestASignalDuringAnAtomicRunUndoesIt(t *testing.T) {
	l := newFixture(t)
	hooks := hook("name: cleanup", "pre-delete,pre-rollback", "before-hook-creation")
	result := l.signalAt("watch=", syscall.SIGINT, l.chart(greeter+neverReady+hooks), "atomic: true")
	testenv.Contains(t, result["msg"], "interrupted", "has been uninstalled")
	testenv.Equal(t, "after an install", []any{l.state(), l.ObjectNames(t, "ConfigMap", l.ns)}, []any{"", []string{"cleanup"}})

	l.helm(l.chart(greeter+hooks), "")
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		result = l.signalAt("watch=", signal, l.chart(greeter+neverReady), "atomic: true, values: {greeting: new}")
		testenv.Contains(t, result["msg"], "interrupted", "has been rolled back")
		testenv.Equal(t, "after an upgrade",
			[]any{l.data("words")["greeting"], l.ObjectNames(t, "Deployment", l.ns)}, []any{"hello", []string{}})
	}
	testenv.Equal(t, "state", l.state(), "5 deployed")
}

func TestASecondSignalEndsARollback(t *testing.T) {
	l := newFixture(t)
	l.helm(l.chart(greeter+neverReady), "")
	command := l.engine.Command(t, "helm", l.args(l.chart(greeter+neverReady), "atomic: true, values: {greeting: new}"))
	testenv.Must(t, command.Start())
	for _, state := range []string{"2 pending-upgrade", "3 pending-rollback"} {
		testenv.Eventually(t, state, func() bool { return l.state() == state })
		time.Sleep(1500 * time.Millisecond) // A second signal that comes sooner is the same Ctrl-C, passed on by a parent.
		testenv.Must(t, command.Process.Signal(syscall.SIGTERM))
	}
	testenv.Contains(t, fmt.Sprint(command.Wait()), "signal: terminated")
}

func TestServersThatNeverAnswer(t *testing.T) {
	l := newFixture(t).with("HAWSER_REQUEST_TIMEOUT=0.5")
	silent := l.ServeTLS(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	host := strings.TrimPrefix(silent.URL, "https://")
	l.fails(l.chart(greeter), "host: '"+silent.URL+"'", host, "timed out")
	l.fails("demo", "chart_repo_url: '"+silent.URL+"'", host, "timed out")
	l.fails("oci://"+host+"/demo", "chart_version: 0.1.0", host, "timed out")
	l.fails(l.chart(greeter), "values_files: ['"+silent.URL+"/values.yaml']", host, "timed out")
}

func TestABusyServer(t *testing.T) {
	l := newFixture(t)
	var count atomic.Int64
	l.engine.Kubeconfig = l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if count.Add(1)%2 == 0 {
			http.Error(w, "busy", http.StatusTooManyRequests)
		} else {
			next.ServeHTTP(w, r)
		}
	}).Kubeconfig
	l.expectChanges(l.chart(greeter), "", "+ConfigMap words")
	testenv.Equal(t, "state", l.state(), "1 deployed")
}

func TestARaceForAQuotaIsRetried(t *testing.T) {
	l := newFixture(t)
	var raced sync.Map
	l.engine.Kubeconfig = l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if _, again := raced.LoadOrStore(r.Method+r.URL.RequestURI(), true); r.Method != http.MethodPost || again {
			next.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(http.StatusConflict)
		_, _ = w.Write(
			[]byte(`{"kind": "Status", "code": 409, "reason": "Conflict", "details": {"name": "limits", "kind": "resourcequotas"}}`))
	}).Kubeconfig
	for _, options := range []string{"", "values: {second: true}"} {
		raced.Clear()
		l.helm(l.chart(everyWriteChart), options)
	}
	testenv.Equal(t, "history", l.history(), []string{"superseded", "deployed"})
}
