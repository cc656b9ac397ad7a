package sdk

import (
	"cmp"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/kube"
	helm "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/helm/hooklog"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ready"
)

// HookRunResult is the result of running one hook's Job or Pod.
type HookRunResult struct {
	Hook   *helm.Hook
	Ref    object.Ref
	Failed bool
	// ShowsLog is set if the hook asks for its log to be shown, with helm.sh/hook-output-log-policy.
	ShowsLog bool
	// Log is read only if the hook failed, asks for its log, or is a test.
	Log hooklog.Log
}

// WatchUntilReady is called by Helm to wait for a hook to finish. It reads the hook's log before a delete policy can
// remove the pod.
func (w waiter) WatchUntilReady(resources kube.ResourceList, timeout time.Duration) error {
	if err := w.awaitCRDs(); err != nil {
		return w.failed(err)
	}
	return w.all(resources, timeout, func(info *resource.Info, waiter wait.Waiter, kind object.Resource, live object.Object) error {
		switch live.GroupKind() {
		case "Pod":
			waiter.Check = podEnded
		case "Job.batch":
			waiter.AwaitsSuspendedJob = true
		default:
			return nil
		}
		log := hooklog.Follow(w.ctx, w.client.Store, live)
		_, err := waiter.UntilReady(w.ctx, kind, live)
		run := HookRunResult{Hook: cmp.Or(w.hooks.of[info], &helm.Hook{}), Ref: live.Ref(), Failed: err != nil}
		policy := helm.HookOutputOnSucceeded
		if run.Failed {
			policy = helm.HookOutputOnFailed
		}
		run.ShowsLog = slices.Contains(run.Hook.OutputLogPolicies, policy)
		run.Log = log.StopAndGetLog(w.ctx, run.Failed || run.ShowsLog || w.records.testing)
		w.hookRuns = append(w.hookRuns, run)
		return err
	})
}

func podEnded(pod object.Object) ready.CheckResult {
	if phase := pod.String("status", "phase"); phase != "Succeeded" && phase != "Failed" {
		return ready.Pendingf("it has not ended")
	}
	return ready.DefaultCheck(pod)
}

// GetPodList returns no pods, so that Helm does not print hooks' logs itself. Helm would read them too late, and could
// not mask secrets in them.
func (s *session) GetPodList(string, metav1.ListOptions) (*corev1.PodList, error) {
	return &corev1.PodList{}, nil
}
