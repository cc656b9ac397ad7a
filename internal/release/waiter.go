package release

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/kube"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/ready"
)

// waiter waits for what Helm 3 waits for. Unlike Helm's, it watches instead of polling every two
// seconds, and says which object is not ready and why.
type waiter struct {
	*session
	hooksOnly bool
}

func (w waiter) Wait(resources kube.ResourceList, timeout time.Duration) error {
	if w.hooksOnly {
		return nil
	}
	clientset, err := w.configuration.KubernetesClientSet()
	if err != nil {
		return err
	}
	checker := kube.NewReadyChecker(clientset, kube.PausedAsReady(true))
	return w.all(resources, timeout, func(info *resource.Info, follow ready.Waiter, kind cluster.Resource, live object.Object) error {
		follow.Rule = func(o object.Object) ready.Verdict {
			isReady, err := checker.IsReady(w.ctx, info)
			verdict := ready.Status(o)
			switch {
			case err != nil: // for instance, the user may not list a Deployment's ReplicaSets
				return verdict
			case isReady:
				return ready.Verdict{State: ready.Ready}
			case verdict.State == ready.Failed && o.GroupKind() != "Deployment.apps":
				return verdict
			}
			return ready.Verdict{Reason: whyNotReady(o, verdict)}
		}
		_, err := follow.Ready(w.ctx, kind, live)
		return err
	})
}

func whyNotReady(o object.Object, verdict ready.Verdict) string {
	switch {
	case verdict.Reason != "":
		return verdict.Reason
	case o.GroupKind() == "Service":
		return "it has no address yet"
	case o.GroupKind() == "PersistentVolumeClaim":
		return "it is not bound"
	}
	return "it is not ready"
}

func (w waiter) WaitWithJobs(resources kube.ResourceList, timeout time.Duration) error {
	return errors.Join(w.Wait(resources, timeout), w.WatchUntilReady(resources, timeout))
}

// WatchUntilReady waits for the end of a hook.
func (w waiter) WatchUntilReady(resources kube.ResourceList, timeout time.Duration) error {
	return w.all(resources, timeout, func(_ *resource.Info, follow ready.Waiter, kind cluster.Resource, live object.Object) error {
		switch live.GroupKind() {
		case "Pod":
			follow.Rule = podEnded
		case "Job.batch", object.CRD:
		default:
			return nil
		}
		_, err := follow.Ready(w.ctx, kind, live)
		return err
	})
}

func podEnded(pod object.Object) ready.Verdict {
	if phase := pod.String("status", "phase"); phase != "Succeeded" && phase != "Failed" {
		return ready.Verdict{Reason: "it has not ended"}
	}
	return ready.Status(pod)
}

// WaitForDelete always waits for a hook, since the next run of it needs the name.
func (w waiter) WaitForDelete(resources kube.ResourceList, timeout time.Duration) error {
	resources = resources.Filter(func(info *resource.Info) bool {
		return !w.hooksOnly || objectOf(info).Annotation(helm.HookAnnotation) != ""
	})
	return w.all(resources, timeout, func(_ *resource.Info, follow ready.Waiter, kind cluster.Resource, known object.Object) error {
		live, err := follow.Client.Get(w.ctx, kind, known.Namespace(), known.Name())
		if live == nil {
			return ignoreUnserved(err)
		}
		return follow.Gone(w.ctx, kind, live)
	})
}

// all waits for objects in turn, until one deadline, and then names every one that is late.
func (w waiter) all(resources kube.ResourceList, timeout time.Duration, wait func(*resource.Info, ready.Waiter, cluster.Resource, object.Object) error) error {
	deadline := time.Now().Add(timeout)
	var late []string
	for _, info := range resources {
		o, mapping := objectOf(info), info.Mapping
		kind := cluster.Resource{APIVersion: o.APIVersion(), Kind: o.Kind(), Plural: mapping.Resource.Resource, Namespaced: info.Namespaced()}
		err := wait(info, ready.Waiter{Client: w.journal.target.client, Timeout: time.Until(deadline), Interval: 2 * time.Second}, kind, o)
		if err == nil {
			continue
		}
		if err := w.interrupted(); err != nil {
			return err
		}
		if failure, ok := errors.AsType[*ready.Error](err); !ok || !failure.TimedOut {
			return fmt.Errorf("%s: %w", o.Ref(), err)
		}
		late = append(late, fmt.Sprintf("%s: %v", o.Ref(), err))
	}
	if len(late) > 0 {
		return fmt.Errorf("timed out waiting for the condition after %s: %s", timeout, strings.Join(late, "\n"))
	}
	return nil
}
