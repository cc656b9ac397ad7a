package k8s

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

const many = 500

// changedNames returns the objects that a result says were changed.
func changedNames(r object.Object) []string {
	names := []string{}
	for _, diff := range r.MapsAt("diff") {
		names = append(names, path.Base(strings.Fields(diff.String("after_header"))[1]))
	}
	return names
}

func TestATransientFault(t *testing.T) {
	for name, fault := range TransientFaults {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			var requests atomic.Int64
			l.Engine.Kubeconfig = l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if requests.Add(1)%23 == 1 {
					fault(w, r, next)
				} else {
					next.ServeHTTP(w, r)
				}
			}).Kubeconfig
			generated := strings.ReplaceAll(ConfigMapsArg(many/10, "one"), "name: c", "generateName: g")
			for _, args := range []string{
				"apply: true, " + ConfigMapsArg(many, "one"), ConfigMapsArg(many, "two"),
				"state: absent, " + ConfigMapsArg(many, "two"), generated,
			} {
				Equal(t, "changes", len(l.Run(args).List("diff")), strings.Count(args, "kind:"))
			}
			Equal(t, "objects, none of them made twice", len(l.LiveNames("ConfigMap")), many/10)
		})
	}
}

func TestALastingFault(t *testing.T) {
	for name, fault := range TransientFaults {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			faulty := *l
			var requests atomic.Int64
			proxy := l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if requests.Add(1) > 200 {
					fault(w, r, next)
				} else {
					next.ServeHTTP(w, r)
				}
			})
			faulty.Engine.Kubeconfig, faulty.Engine.Env = proxy.Kubeconfig, []string{"HAWSER_RETRY_WINDOW=0.5"}
			r := faulty.RunExpectingFailure(ConfigMapsArg(many, "one"))
			Equal(t, "changed", r["changed"], true)

			// Every object that exists must be reported, and every reported object must exist or be marked as in doubt.
			exists := l.LiveNames("ConfigMap")
			Contains(t, changedNames(r), exists...)
			for i, name := range changedNames(r) {
				if !strings.Contains(r.MapsAt("diff")[i].String("prepared"), "may or may not") {
					Contains(t, exists, name)
				}
			}
			Equal(t, "changes of the next run", len(l.Run(ConfigMapsArg(many, "one")).List("diff")), many-len(exists))
			Equal(t, "changed after that", l.Run(ConfigMapsArg(many, "one"))["changed"], false)
		})
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	l := newLab(t)
	var times []time.Time
	l.Engine.Kubeconfig = l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if times = append(times, time.Now()); len(times) == 1 {
			TransientFaults["429"](w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}).Kubeconfig
	l.Run(ConfigMapsArg(1, "one"))
	Equal(t, "waited the second that was asked for", times[1].Sub(times[0]) >= time.Second, true)
}

func TestAConcurrentWriter(t *testing.T) {
	l := newLab(t)
	l.Run(ConfigMapsArg(many, "one"))
	var patches atomic.Int64
	var always atomic.Bool
	l.Engine.Kubeconfig = l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if n := patches.Add(1); r.Method == http.MethodPatch && (n%7 == 0 || always.Load() && path.Base(r.URL.Path) == "c100") {
			l.Apply(t, l.NS, "{kind: ConfigMap, metadata: {name: %s}, data: {rival: r%d}}", path.Base(r.URL.Path), n)
		}
		next.ServeHTTP(w, r)
	}).Kubeconfig
	r := l.Run(ConfigMapsArg(many, "two"))
	Equal(t, "changes", len(r.List("diff")), many)
	for _, one := range r.MapsAt("result", "results") {
		Equal(t, "the diff, without the rival's writes", one.Get("diff", "after"), map[string]any{"data": map[string]any{"k": "two"}})
	}

	always.Store(true)
	l.Engine.Env = []string{"HAWSER_RETRY_WINDOW=3"}
	r = l.RunExpectingFailure(ConfigMapsArg(many, "three"))
	Contains(t, r["msg"], "ConfigMap "+l.NS+"/c100", "the object has been modified")
	Lacks(t, changedNames(r), "c100")
}

func TestAWaitOutlivesItsWatch(t *testing.T) {
	for name, fault := range map[string]ProxyHandler{
		"expired": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			_, _ = w.Write([]byte(`{"type":"ERROR","object":{"kind":"Status","code":410,"reason":"Expired"}}`))
		},
		"reset": TransientFaults["reset"],
		"500":   TransientFaults["500"],
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.Run("definition: %s", strings.Replace(GadgetCRD(FreeFormSchema), "properties: {spec:", "properties: {status:", 1))
			var watches atomic.Int64
			l.Engine.Kubeconfig = l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.URL.Query().Has("watch") && watches.Add(1) < 3 {
					fault(w, r, next)
					return
				}
				if r.URL.Query().Has("watch") {
					l.Apply(t, l.NS, "{apiVersion: %s.example.com/v1, kind: Gadget, "+
						"metadata: {name: g}, status: {conditions: [{type: Ready, status: 'True'}]}}", l.NS)
				}
				next.ServeHTTP(w, r)
			}).Kubeconfig
			l.Resource(t, l.NS+".example.com/v1 Gadget")
			Contains(t, l.Run(Gadget+", wait: true, wait_condition: {type: Ready}").Get("result", "status"), "Ready")
		})
	}
}

func TestAWebhookThatIsNotUpYet(t *testing.T) {
	l := newLab(t)
	var calls atomic.Int64
	server := l.ServeTLS(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body bytes.Buffer
		_, _ = body.ReadFrom(r.Body)
		if review, _ := object.Decode(body.Bytes()); calls.Add(1) > 3 {
			_, _ = fmt.Fprintf(w,
				`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":%q,"allowed":true,"warnings":["mind `+
					`the gap"]}}`, review.String("request", "uid"))
		} else {
			ResetConnection(w)
		}
	}))
	authority, _ := os.ReadFile(l.CAFile)
	l.Run(`kind: ValidatingWebhookConfiguration, name: NS, definition: {webhooks: [{name: a.example.com,
  sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}},
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE]}]}]}`, server.URL, JSON(authority))
	var r object.Object
	Eventually(t, "the webhook's first call", func() bool { r = l.Run("kind: Secret, generate_name: s"); return calls.Load() > 0 })
	Contains(t, r["warnings"], "Secret "+l.NS+"/s", "mind the gap")
}

func TestTheAPIServerRestarts(t *testing.T) {
	t.Parallel()
	c := DedicatedCluster(t)
	l := &K8sFixture{Cluster: c, T: t, NS: "default"}
	var requests atomic.Int64
	var restart sync.WaitGroup
	l.Engine = ModuleRunner{Diff: true, Env: []string{"HAWSER_RETRY_WINDOW=180"},
		Kubeconfig: c.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if requests.Add(1) == 200 {
				restart.Go(func() {
					if err := c.RestartAPIServer(context.Background()); err != nil {
						t.Error(err)
					}
				})
			}
			next.ServeHTTP(w, r)
		}).Kubeconfig}
	Equal(t, "changes", len(l.Run(ConfigMapsArg(many, "one")).List("diff")), many)
	restart.Wait()
	Equal(t, "objects", len(l.LiveNames("ConfigMap")), many)
	Equal(t, "some requests were repeated", requests.Load() > many+1, true)
}

func TestSignalsStopCleanly(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			l := newLab(t)
			var requests atomic.Int64
			midway, signalled := make(chan struct{}), make(chan struct{})
			l.Engine.Kubeconfig = l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				n := requests.Add(1)
				if n == 100 {
					close(midway)
				}
				if n >= 100 {
					<-signalled
				}
				next.ServeHTTP(w, r)
			}).Kubeconfig
			var output bytes.Buffer
			command := l.Engine.Command(t, "k8s", l.ArgsInNamespace(ConfigMapsArg(many, "one"), nil))
			command.Stdout = &output
			Must(t, command.Start())
			<-midway
			Must(t, command.Process.Signal(signal))
			time.Sleep(100 * time.Millisecond)
			close(signalled)
			Must(t, command.Wait())
			r, err := object.Decode(output.Bytes())
			Must(t, err)
			Contains(t, r["msg"], "interrupted")
			Equal(t, "what was reported", changedNames(r), l.LiveNames("ConfigMap"))
			Equal(t, "it stopped early", len(changedNames(r)) < many, true)
		})
	}
}

func TestAServerThatNeverAnswers(t *testing.T) {
	l := newLab(t)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer func() { _ = silent.Close() }()
	stuck := l.StartProxy(t, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	l.Engine.Env = []string{"HAWSER_REQUEST_TIMEOUT=0.5"}
	for _, server := range []string{"https://" + silent.Addr().String(), stuck.URL} {
		l.Engine.Kubeconfig = l.KubeconfigFor(t, server, "", "")
		Contains(t, l.RunExpectingFailure(ConfigMapsArg(20, "one"))["msg"], server, "timed out after 500ms")
	}
}
