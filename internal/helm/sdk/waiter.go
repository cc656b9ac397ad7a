package sdk

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ready"
)

// waiter waits for the same conditions as Helm 3. Unlike Helm's waiter, it watches instead of polling every two
// seconds, and it reports which object is not ready and why.
type waiter struct {
	*session
	hooksOnly bool
}

func (w waiter) Wait(resources kube.ResourceList, timeout time.Duration) error {
	return w.untilReady(resources, timeout, false)
}

func (w waiter) WaitWithJobs(resources kube.ResourceList, timeout time.Duration) error {
	return w.untilReady(resources, timeout, true)
}

func (w waiter) untilReady(resources kube.ResourceList, timeout time.Duration, jobs bool) error {
	if w.hooksOnly {
		return w.writeObjects()
	}
	clientset, err := w.configuration.KubernetesClientSet()
	if err = cmp.Or(err, w.awaitCRDs()); err != nil {
		return w.failed(err)
	}
	checker := kube.NewReadyChecker(clientset, kube.PausedAsReady(true))
	return w.all(resources, timeout, func(info *resource.Info, waiter wait.Waiter, kind object.Resource, live object.Object) error {
		waiter.Check = func(o object.Object) ready.CheckResult {
			w.bridge.ClearCache()
			isReady, err := checker.IsReady(w.ctx, info)
			return helmVerdict(o, isReady, err)
		}
		switch {
		case live.GroupKind() == "Job.batch" && jobs:
			waiter.Check = nil
			waiter.AwaitsSuspendedJob = true
		case !slices.Contains(awaitedKinds, live.GroupKind()):
			return nil
		}
		_, err := waiter.UntilReady(w.ctx, kind, live)
		return err
	})
}

var awaitedKinds = []string{
	"Pod", "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "ReplicationController", "Service",
	object.PersistentVolumeClaim,
}

// helmVerdict lets Helm's checker decide whether an object is ready, and takes the reason why not from Hawser's rules.
func helmVerdict(o object.Object, isReady bool, unknown error) ready.CheckResult {
	result := ready.DefaultCheck(o)
	switch {
	case unknown != nil: // Helm could not tell, for example because the user may not list ReplicaSets.
		return result
	case isReady:
		return ready.CheckOneNewPodReady(o)
	case result.State == ready.Failed && o.GroupKind() != "Deployment.apps":
		return result
	case result.Reason != "":
		return ready.CheckResult{Reason: result.Reason}
	case o.GroupKind() == "Service":
		return ready.Pendingf("it has no address yet")
	case o.GroupKind() == object.PersistentVolumeClaim:
		return ready.Pendingf("it is not bound")
	}
	return ready.Pendingf("it is not ready")
}

// WaitForDelete waits until objects are gone. It waits for a hook even without the wait option, because the hook is
// created again under the same name.
func (w waiter) WaitForDelete(resources kube.ResourceList, timeout time.Duration) error {
	if w.hooksOnly && !w.hooks.areHooks(resources) {
		if w.records.uninstalling {
			return w.writeObjects()
		}
		return nil
	}
	return w.all(resources, timeout, func(info *resource.Info, waiter wait.Waiter, kind object.Resource, _ object.Object) error {
		if info.Name == "" || w.hooks.kept[addressOf(info).ID()] {
			return nil
		}
		live, err := waiter.Store.Get(w.ctx, kind, info.Namespace, info.Name)
		if cluster.IsNotServed(err) {
			return nil
		} else if live == nil {
			return err
		}
		return waiter.UntilDeleted(w.ctx, kind, live)
	})
}

// all waits for each object in turn, with one shared deadline. Its error names every object that was not ready in time.
func (w waiter) all(
	resources kube.ResourceList, timeout time.Duration, await func(*resource.Info, wait.Waiter, object.Resource, object.Object) error,
) error {
	defer w.bridge.ClearCache()
	deadline := time.Now().Add(timeout)
	var late []string
	for _, info := range resources {
		target := addressOf(info)
		waiter := wait.Waiter{Store: w.client.Store, Timeout: time.Until(deadline), Interval: 2 * time.Second}
		err := await(info, waiter, target.Resource, objectOf(info))
		if err == nil {
			continue
		}
		if err := w.interrupted(); err != nil {
			return err
		}
		if failure, ok := errors.AsType[*wait.Error](err); !ok || !failure.TimedOut {
			return w.failed(&waitError{target.Ref, err, w.hooks.areHooks(resources)})
		}
		late = append(late, fmt.Sprintf("%s: %v", target.Ref, err))
	}
	if len(late) > 0 {
		return w.failed(&timeoutError{timeout, late, w.hooks.areHooks(resources)})
	}
	return nil
}

// Wait waits, as an upgrade would, for objects that were written without a Helm action, such as repaired drift.
func (c Client) Wait(ctx context.Context, h revision.History, written []object.Object, options Options) error {
	var manifest bytes.Buffer
	for _, o := range written {
		manifest.Write(object.CanonicalJSON(o))
	}
	s, err := c.begin(ctx, h, options)
	if err != nil {
		return err
	}
	resources, err := s.build(manifest.String())
	if err != nil {
		return err
	}
	return waiter{session: s}.Wait(resources, options.Timeout)
}

// writeObjects calls Options.WriteObjects, at most once. Helm skips its own writes if it has no objects, but every action still
// waits for them, and does so between its hooks.
func (w waiter) writeObjects() error {
	if w.options.WriteObjects == nil || w.hasWrittenObjects {
		return nil
	}
	w.hasWrittenObjects = true
	defer w.bridge.ClearCache()
	if err := cmp.Or(w.interrupted(), w.failed(w.records.changedErr)); err != nil {
		return err
	}
	return w.failed(w.options.WriteObjects())
}
