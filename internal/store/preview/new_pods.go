package preview

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/assume"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// assumedPodKey is the prefix of the shared-state keys that record assumed pods which a read has returned. The pod's
// namespace and name follow it.
const assumedPodKey = "assumed/"

func (m *PreviewedObjects) recordAssumedPod(pod object.Ref) {
	if key := assumedPodKey + pod.Namespace + "/" + pod.Name; pod.Kind == "Pod" && !m.shared.Get(key, new(bool)) {
		m.shared.Put(key, true)
	}
}

// KubectlArgsForNewPods returns the arguments with which a kubectl command could select a pod that exists only in the
// preview: the pod's name, TYPE/NAME of its workload, or a label as KEY=VALUE. It sends no request. With no namespaces,
// it covers all of them.
func (m *PreviewedObjects) KubectlArgsForNewPods(namespaces []string) (words []string) {
	if len(namespaces) == 0 {
		namespaces = []string{""}
	}
	for _, namespace := range namespaces {
		for _, key := range m.shared.Keys(strings.TrimSuffix(assumedPodKey+namespace, "/") + "/") {
			words = append(words, key[strings.LastIndex(key, "/")+1:])
		}
		for _, e := range m.ofKind("Pod", namespace) {
			if e.Fresh && e.Now != nil {
				words = slices.Concat(words, []string{e.Now.Name()}, assume.LabelPairs(e.Now))
			}
		}
		for _, e := range m.workloads(namespace) {
			words = append(words, e.Pods.KubectlArgsForNewPods(e.Now)...)
		}
	}
	return words
}
