// Package hooklog reads the logs of a Helm hook's pods before the pods are deleted.
package hooklog

import (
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
	"github.com/hawser-k8s/hawser/internal/model/servertext"
	"github.com/hawser-k8s/hawser/internal/store"
)

// maxLines is the number of lines that are read from the end of a container's log.
const maxLines = 10000

// Log is the output of a hook's pods. Secrets in it are not yet masked.
type Log struct {
	// Pods holds the output of each pod's containers, oldest pod first.
	Pods []string
	// ReadError is the error that prevented reading any output.
	ReadError error
	// Secrets holds the values of the Secrets that the pods use, for masking; see [secret.ValuesAndTheirFragments].
	Secrets []string
	// UnreadableSecret is the name of a Secret that a pod uses and that could not be read, so that its values cannot be
	// masked.
	UnreadableSecret string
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

// Follow starts collecting the log of a Job or Pod that has just been created. The caller must call StopAndGetLog.
func Follow(ctx context.Context, s *store.Store, hook object.Object) *Follower {
	ctx, stop := context.WithCancel(ctx)
	f := &Follower{store: s, hook: hook, stop: stop, pods: map[string]podLog{}}
	if deletesPodsOnExit(hook) && !s.IsSimulated(hook.Ref()) {
		f.watching.Go(func() { f.readAtEachExit(ctx) })
	}
	return f
}

// deletesPodsOnExit reports whether a Job's pods may be deleted as soon as the Job ends. The Job controller does that with
// restartPolicy: OnFailure, a deadline or a TTL.
func deletesPodsOnExit(job object.Object) bool {
	return job.Kind() == "Job" && (job.String("spec", "template", "spec", "restartPolicy") == "OnFailure" ||
		job.Get("spec", "activeDeadlineSeconds") != nil || job.Get("spec", "ttlSecondsAfterFinished") != nil)
}

// readAtEachExit reads a pod's log whenever one of its containers exits. If the user may not watch pods, only the logs
// that remain at the end are read.
func (f *Follower) readAtEachExit(ctx context.Context) {
	query := cluster.Query{Namespace: f.hook.Namespace(), LabelSelector: ready.LabelSelectorOf(f.hook)}
	for err := cluster.ErrWatchEnded; errors.Is(err, cluster.ErrWatchEnded) && ctx.Err() == nil; cluster.Sleep(ctx, time.Second) {
		err = f.store.Watch(ctx, object.MustBuiltinResource("Pod"), query, "", func(p object.Object, deleted bool) bool {
			hasEnded := func(c object.Object) bool { return c.Map("state", "terminated") != nil || c.Int("restartCount") > 0 }
			if !deleted && (p.IsTerminating() || slices.ContainsFunc(statusesOf(p), hasEnded)) {
				f.read(ctx, p)
			}
			return false
		})
	}
}

// StopAndGetLog stops collecting, and returns the log if wanted is set. A previewed hook has no log.
func (f *Follower) StopAndGetLog(ctx context.Context, wanted bool) Log {
	f.stop()
	f.watching.Wait()
	if !wanted || f.store.IsSimulated(f.hook.Ref()) {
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
		log.ReadError = cmp.Or(err, f.unread)
	}
	return log
}

// readTimeout limits how long reading logs may delay the task's result.
const readTimeout = 20 * time.Second

func (f *Follower) currentPods(ctx context.Context) ([]object.Object, error) {
	if f.hook.Kind() == "Pod" {
		return f.store.Find(ctx, object.MustBuiltinResource("Pod"), cluster.Query{Namespace: f.hook.Namespace(), Name: f.hook.Name()})
	}
	return wait.PodsOf(ctx, f.store, f.hook)
}

func statusesOf(p object.Object) []object.Object {
	return append(p.MapsAt("status", "initContainerStatuses"), p.MapsAt("status", "containerStatuses")...)
}

// read saves the output of a pod's containers, with failed containers last. If nothing can be read, the output from an
// earlier read is kept.
func (f *Follower) read(ctx context.Context, p object.Object) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
	defer cancel()
	var passed, failed string
	for _, status := range statusesOf(p) {
		restarted := status.Int("restartCount") > 0 && status.Map("state", "running") != nil
		if status.Map("state", "waiting") != nil && status.Map("lastState", "terminated") == nil {
			continue // This container has never run.
		}
		container := pod.Container{Store: f.store, Namespace: p.Namespace(), Pod: p.Name(), Name: status.String("name")}
		text, err := container.Log(ctx, pod.LogOptions{Previous: restarted, TailLines: new(int64(maxLines))})
		f.unread = cmp.Or(f.unread, err)
		if err != nil || len(text) == 0 || servertext.IsLogOfRemovedContainer(text) {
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
