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

// HookRun is one run of a hook's Job or Pod.
type HookRun struct {
	Hook   *helm.Hook
	Ref    object.Ref
	Failed bool
	// ShowsLog says that the hook asks for its log with hook-output-log-policy.
	ShowsLog bool
	// Log is read for a hook that has failed or asks for it, and for a test.
	Log hooklog.Log
}

// WatchUntilReady waits for the end of a hook, and reads its log before a delete policy can remove the pod.
func (w waiter) WatchUntilReady(resources kube.ResourceList, timeout time.Duration) error {
	if err := w.awaitCRDs(); err != nil {
		return w.failed(err)
	}
	return w.all(resources, timeout, func(info *resource.Info, follow wait.Waiter, kind object.Resource, live object.Object) error {
		switch live.GroupKind() {
		case "Pod":
			follow.Rule = podEnded
		case "Job.batch":
			follow.MustRun = true
		default:
			return nil
		}
		log := hooklog.Follow(w.ctx, w.client.Store, live)
		_, err := follow.Ready(w.ctx, kind, live)
		run := HookRun{Hook: cmp.Or(w.hooks.of[info], &helm.Hook{}), Ref: live.Ref(), Failed: err != nil}
		policy := helm.HookOutputOnSucceeded
		if run.Failed {
			policy = helm.HookOutputOnFailed
		}
		run.ShowsLog = slices.Contains(run.Hook.OutputLogPolicies, policy)
		run.Log = log.End(w.ctx, run.Failed || run.ShowsLog || w.records.testing)
		w.hookRuns = append(w.hookRuns, run)
		return err
	})
}

func podEnded(pod object.Object) ready.Verdict {
	if phase := pod.String("status", "phase"); phase != "Succeeded" && phase != "Failed" {
		return ready.Pendingf("it has not ended")
	}
	return ready.Status(pod)
}

// GetPodList leaves Helm no pod whose log to read. It would read them later, and could not mask them.
func (s *session) GetPodList(string, metav1.ListOptions) (*corev1.PodList, error) {
	return &corev1.PodList{}, nil
}
