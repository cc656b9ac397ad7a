package wait_test

import (
	"errors"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/hawser-k8s/hawser/internal/cluster"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

const (
	template = `template: {metadata: {labels: {app: a}}, spec: {restartPolicy: Never, containers: [{name: main, image: "lab.test/a:1"}]}}`
	pod      = `{kind: Pod, metadata: {name: a, labels: {app: a}, finalizers: [example.com/hold]}, ` +
		`spec: {containers: [{name: main, image: a}]}}`
	podReady = `{phase: Running, containerStatuses: [{name: main, ready: true}], conditions: [{type: Ready, status: "True"}]}`
)

// waiter returns a Waiter that calls meanwhile when it first has a reason to wait. If there is no such function, nothing
// will happen, so the timeout is short.
func waiter(l *K8sFixture, meanwhile func(*K8sFixture)) wait.Waiter {
	w := wait.Waiter{Store: l.Client, Timeout: 100 * time.Millisecond, Interval: time.Second}
	if meanwhile != nil {
		once := sync.OnceFunc(func() { meanwhile(l) })
		w.Timeout, w.OnPending = time.Minute, func(string) { once() }
	}
	return w
}

func setStatus(kind, status string) func(*K8sFixture) {
	return func(l *K8sFixture) { l.PatchStatus(l.T, kind, l.NS, "a", status) }
}

func releasePod(l *K8sFixture) {
	l.Apply(l.T, l.NS, "{kind: Pod, metadata: {name: a, finalizers: null}}")
}

func addEvent(l *K8sFixture, kind, fields string) {
	l.Apply(l.T, l.NS, "{kind: Event, metadata: {name: e}, involvedObject: {namespace: %s, uid: %s}, %s}",
		l.NS, l.LiveObject(kind, "a").UID(), fields)
}

// verdict returns "done", "timed out" or "failed", followed by the reason.
func verdict(err error) string {
	failure, isVerdict := errors.AsType[*wait.Error](err)
	switch {
	case err == nil:
		return "done"
	case isVerdict && failure.TimedOut:
		return "timed out: " + err.Error()
	}
	return "failed: " + err.Error()
}

func TestUntilReady(t *testing.T) {
	t.Parallel()
	const (
		job        = "{kind: Job, metadata: {name: a}, spec: {ttlSecondsAfterFinished: 0, " + template + "}}"
		suspended  = "{kind: Job, metadata: {name: a}, spec: {suspend: true, " + template + "}}"
		deployment = `{kind: Deployment, metadata: {name: a}, spec: {replicas: 0, selector: {matchLabels: {app: a}},
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: main, image: a}]}}}}`
	)
	deleteJob := func(l *K8sFixture) { l.Delete(l.T, "Job", l.NS, "a") }
	withTerminatingPod := func(l *K8sFixture) {
		l.Apply(l.T, l.NS, pod)
		l.Delete(l.T, "Pod", l.NS, "a")
		setStatus("Deployment", "{observedGeneration: 1}")(l)
	}
	for name, c := range map[string]struct {
		manifest          string
		before, meanwhile func(*K8sFixture)
		awaitsSuspended   bool
		want              []string
	}{
		"an object without a status is ready at once": {manifest: "{kind: ConfigMap, metadata: {name: a}}", want: []string{"done"}},
		"a pod becomes ready":                         {manifest: pod, meanwhile: setStatus("Pod", podReady), want: []string{"done"}},
		"a pod that has failed ends the wait early": {
			manifest: pod, meanwhile: setStatus("Pod", "{phase: Failed}"), want: []string{"failed: "},
		},
		"a timeout quotes the latest warning": {
			manifest: pod, before: func(l *K8sFixture) {
				addEvent(l, "Pod", "type: Warning, reason: FailedScheduling, message: no node fits")
			},
			want: []string{"timed out: ", "latest warning", "no node fits"},
		},
		"a timeout of a workload names its pods": {
			manifest: deployment, before: func(l *K8sFixture) { l.Apply(l.T, l.NS, pod) }, want: []string{"timed out: ", "pod a: "},
		},
		"zero replicas are not ready while a pod terminates": {
			manifest: deployment, before: withTerminatingPod, want: []string{"timed out: the pod a has not ended", "example.com/hold"},
		},
		"zero replicas are ready once the pod is gone": {
			manifest: deployment, before: withTerminatingPod, meanwhile: releasePod, want: []string{"done"},
		},
		"a Job that its TTL removed after it completed is done": {
			manifest: job, before: func(l *K8sFixture) { addEvent(l, "Job", "reason: Completed") },
			meanwhile: deleteJob, want: []string{"done"},
		},
		"a Job that vanished without completing has failed": {
			manifest: job, meanwhile: deleteJob, want: []string{"failed: its ttlSecondsAfterFinished removed it"},
		},
		"a suspended Job counts as ready":       {manifest: suspended, want: []string{"done"}},
		"a suspended Job can be waited for too": {manifest: suspended, awaitsSuspended: true, want: []string{"timed out: it is suspended"}},
	} {
		t.Run(name, func(t *testing.T) {
			l, kind := NewK8sFixture(t), YAML(t, c.manifest).Kind()
			l.Apply(t, l.NS, c.manifest)
			if c.before != nil {
				c.before(l)
			}
			w := waiter(l, c.meanwhile)
			w.AwaitsSuspendedJob = c.awaitsSuspended
			_, err := w.UntilReady(t.Context(), object.MustBuiltinResource(kind), l.LiveObject(kind, "a"))
			Contains(t, verdict(err), c.want...)
		})
	}
}

func TestUntilDeleted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		meanwhile func(*K8sFixture)
		want      string
	}{
		"a timeout names the finalizers":                 {nil, `timed out: it still exists, held by the finalizers ["example.com/hold"]`},
		"the object goes":                                {releasePod, "done"},
		"a new object with the same name does not count": {func(l *K8sFixture) { releasePod(l); l.Apply(l.T, l.NS, pod) }, "done"},
	} {
		for way, refusesWatches := range map[string]bool{"watching": false, "polling": true} {
			t.Run(name+", "+way, func(t *testing.T) {
				l := NewK8sFixture(t)
				l.Apply(t, l.NS, pod)
				l.Delete(t, "Pod", l.NS, "a")
				w := waiter(l, c.meanwhile)
				w.Store = Connect(t, l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
					if refusesWatches && r.URL.Query().Has("watch") {
						RespondWithStatus(w, http.StatusForbidden, "Forbidden")
					} else {
						next.ServeHTTP(w, r)
					}
				}).Kubeconfig)
				Equal(t, "verdict",
					verdict(w.UntilDeleted(t.Context(), object.MustBuiltinResource("Pod"), l.LiveObject("Pod", "a"))), c.want)
			})
		}
	}
}

func TestAWaitThatCannotReadItsObjectFails(t *testing.T) {
	l := NewK8sFixture(t)
	l.Apply(t, l.NS, pod)
	w := waiter(l, nil)
	w.Store = Connect(t, l.KubeconfigFor(t, "", l.NewUserWithRules(t, l.NS, "[]"), ""))
	Contains(t, verdict(w.UntilDeleted(t.Context(), object.MustBuiltinResource("Pod"), l.LiveObject("Pod", "a"))),
		"failed: cannot follow it", "forbidden")
}

func TestNothingIsAwaitedThatOnlyAPreviewHasWritten(t *testing.T) {
	l := NewK8sFixture(t)
	previewed := Cluster{Client: l.Client.NewStore(store.Options{Mode: store.Preview})}
	previewed.Apply(t, l.NS, pod)
	w, pods, start := wait.Waiter{Store: previewed.Client}, object.MustBuiltinResource("Pod"), previewed.Get(t, "Pod", l.NS, "a")
	_, err := w.UntilReady(t.Context(), pods, start)
	Must(t, errors.Join(err, w.UntilDeleted(t.Context(), pods, start)))
}

func TestALongWaitReportsWhatItWaitsFor(t *testing.T) {
	l := NewK8sFixture(t)
	var lines []string
	ctx := wait.WithProgressReporter(t.Context(), func(line string) {
		lines = append(lines, line)
		l.Apply(t, l.NS, pod)
	})
	w := wait.Waiter{Store: l.Client, Timeout: time.Minute, Interval: time.Second}
	found, err := w.UntilFound(ctx, object.MustBuiltinResource("Pod"), cluster.Query{Namespace: l.NS, Name: "a"})
	Must(t, err)
	Equal(t, "progress", []any{lines, len(found)}, []any{[]string{"Pod " + l.NS + "/a: nothing matches yet"}, 1})
}
