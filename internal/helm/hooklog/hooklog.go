// Package hooklog reads what the pods of a Helm hook have printed, before they are deleted.
package hooklog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/pod"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ready"
	"github.com/hawser-k8s/hawser/internal/store"
)

// mostLines is how much of the end of a container's log is read.
const mostLines = 10000

// Log is what a hook has printed. It is not masked.
type Log struct {
	// Pods has the output of each pod's containers, the oldest pod first.
	Pods []string
	// Unread says why there is no output, if that is because it could not be read.
	Unread error
	// Secrets are the parts of the Secrets that the pods use; see [secret.Parts].
	Secrets []string
	// Unmaskable names a Secret that a pod uses and that could not be read, so that its values cannot be recognised.
	Unmaskable string
}

// Follower collects the log of one run of a hook.
type Follower struct {
	store *store.Store
	hook  object.Object

	watching sync.WaitGroup
	stop     func()
	pods     map[string]podLog // by UID
	unread   error
}

type podLog struct {
	pod  object.Object
	text string
}

// Follow starts on a Job or a Pod that has just been created. The caller must call End.
func Follow(ctx context.Context, s *store.Store, hook object.Object) *Follower {
	ctx, stop := context.WithCancel(ctx)
	f := &Follower{store: s, hook: hook, stop: stop, pods: map[string]podLog{}}
	if losesPods(hook) && !s.Simulates(hook.Ref()) {
		f.watching.Go(func() { f.readAtEachExit(ctx) })
	}
	return f
}

// losesPods reports whether a Job's pods may be deleted as soon as it has ended. The Job controller does that to a pod
// that restarts its containers or runs past a deadline.
func losesPods(job object.Object) bool {
	return job.Kind() == "Job" && (job.String("spec", "template", "spec", "restartPolicy") == "OnFailure" ||
		job.Get("spec", "activeDeadlineSeconds") != nil || job.Get("spec", "ttlSecondsAfterFinished") != nil)
}

// readAtEachExit reads a pod's log whenever one of its containers has ended. A user who may not watch gets what is left at the end.
func (f *Follower) readAtEachExit(ctx context.Context) {
	query := cluster.Query{Namespace: f.hook.Namespace(), LabelSelector: ready.Selector(f.hook)}
	for err := cluster.ErrWatchEnded; errors.Is(err, cluster.ErrWatchEnded) && ctx.Err() == nil; cluster.Sleep(ctx, time.Second) {
		err = f.store.Watch(ctx, object.MustBuiltin("Pod"), query, "", func(p object.Object, deleted bool) bool {
			hasEnded := func(c object.Object) bool { return c.Map("state", "terminated") != nil || c.Int("restartCount") > 0 }
			if !deleted && (p.Terminating() || slices.ContainsFunc(statusesOf(p), hasEnded)) {
				f.read(ctx, p)
			}
			return false
		})
	}
}

// End stops following, and returns the log if it is wanted. A preview's hook has none.
func (f *Follower) End(ctx context.Context, wanted bool) Log {
	f.stop()
	f.watching.Wait()
	if !wanted || f.store.Simulates(f.hook.Ref()) {
		return Log{}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
	defer cancel()
	pods, err := f.currentPods(ctx)
	for _, p := range pods {
		f.read(ctx, p)
	}
	var log Log
	created := func(l podLog) string { return l.pod.String("metadata", "creationTimestamp") + l.pod.Name() }
	oldestFirst := func(a, b podLog) int { return cmp.Compare(created(a), created(b)) }
	for _, one := range slices.SortedFunc(maps.Values(f.pods), oldestFirst) {
		log.Pods = append(log.Pods, one.text)
		log.learnSecrets(ctx, f.store, one.pod)
	}
	if len(log.Pods) == 0 {
		log.Unread = cmp.Or(err, f.unread)
	}
	return log
}

// readTimeout is how long the reading of logs may delay a result.
const readTimeout = 20 * time.Second

func (f *Follower) currentPods(ctx context.Context) ([]object.Object, error) {
	if f.hook.Kind() == "Pod" {
		return f.store.Find(ctx, object.MustBuiltin("Pod"), cluster.Query{Namespace: f.hook.Namespace(), Name: f.hook.Name()})
	}
	return wait.PodsOf(ctx, f.store, f.hook)
}

func statusesOf(p object.Object) []object.Object {
	return append(p.Objects("status", "initContainerStatuses"), p.Objects("status", "containerStatuses")...)
}

// read keeps the output of a pod's containers, with those that have failed last. What it cannot read leaves the earlier output in place.
func (f *Follower) read(ctx context.Context, p object.Object) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
	defer cancel()
	var passed, failed string
	for _, status := range statusesOf(p) {
		restarted := status.Int("restartCount") > 0 && status.Map("state", "running") != nil
		if status.Map("state", "waiting") != nil && status.Map("lastState", "terminated") == nil {
			continue // It has never run.
		}
		container := pod.Container{Store: f.store, Namespace: p.Namespace(), Pod: p.Name(), Name: status.String("name")}
		text, err := container.Log(ctx, pod.LogOptions{Previous: restarted, TailLines: new(int64(mostLines))})
		f.unread = cmp.Or(f.unread, err)
		// The kubelet answers for a container that it has removed with a sentence, and no error.
		if err != nil || len(text) == 0 || bytes.HasPrefix(text, []byte("unable to retrieve container logs")) {
			continue
		}
		lines := strings.TrimSuffix(string(text), "\n") + "\n"
		if status.Map("state", "terminated") != nil && status.Int("state", "terminated", "exitCode") == 0 {
			passed += lines
		} else {
			failed += lines
		}
	}
	if passed+failed != "" {
		f.pods[p.UID()] = podLog{p, passed + failed}
	}
}
