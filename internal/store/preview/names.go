package preview

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/assume"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// madeUpKey is followed by the namespace and name of a pod that a read has found only in the preview.
const madeUpKey = "assumed/"

func (m *Memory) noteMadeUp(pod object.Ref) {
	if key := madeUpKey + pod.Namespace + "/" + pod.Name; pod.Kind == "Pod" && !m.shared.Get(key, new(bool)) {
		m.shared.Put(key, true)
	}
}

// NewPodIdentifiers returns the words by which kubectl could choose a pod that only the preview has: its name, TYPE/NAME of
// its workload, or one of its labels as KEY=VALUE. It needs no cluster. With no namespaces given, it looks in all.
func (m *Memory) NewPodIdentifiers(namespaces []string) (words []string) {
	if len(namespaces) == 0 {
		namespaces = []string{""}
	}
	for _, namespace := range namespaces {
		for _, key := range m.shared.Keys(strings.TrimSuffix(madeUpKey+namespace, "/") + "/") {
			words = append(words, key[strings.LastIndex(key, "/")+1:])
		}
		for _, e := range m.ofKind("Pod", namespace) {
			if e.Fresh && e.Now != nil {
				words = slices.Concat(words, []string{e.Now.Name()}, assume.LabelsOf(e.Now))
			}
		}
		for _, e := range m.workloads(namespace) {
			words = append(words, e.Pods.NewPodIdentifiers(e.Now)...)
		}
	}
	return words
}
