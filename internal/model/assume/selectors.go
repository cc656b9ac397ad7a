package assume

import (
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

var shortNames = map[string]string{
	"Deployment": "deploy", "StatefulSet": "sts", "DaemonSet": "ds", "Job": "job", "ReplicaSet": "rs", "ReplicationController": "rc",
}

// KubectlArgsForNewPods returns the kubectl arguments that could select a pod of the workload which exists only in the
// preview, such as "deploy/web", "app=web" or "db-2".
func (h *PodHistory) KubectlArgsForNewPods(workload object.Object) (words []string) {
	if workload == nil || h.Template == nil {
		return nil
	}
	for replica := h.SurvivingLivePods; workload.GroupKind() == statefulSet && replica < podCount(workload); replica++ {
		words = append(words, podName(workload, replica))
	}
	if h.SurvivingLivePods > 0 {
		return words
	}
	kind := strings.ToLower(workload.Kind())
	for _, spelling := range []string{shortNames[workload.Kind()], kind, kind + "s", strings.ToLower(workload.GroupKind())} {
		words = append(words, spelling+"/"+workload.Name())
	}
	return append(words, LabelPairs(h.Template)...)
}

// LabelPairs returns an object's labels as KEY=VALUE.
func LabelPairs(o object.Object) (labels []string) {
	for key := range o.Map("metadata", "labels") {
		labels = append(labels, key+"="+o.Label(key))
	}
	return labels
}
