package prune

import (
	"fmt"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// keepIfMounted keeps a ConfigMap or Secret with a hashed name (append_hash) while pods from the previous rollout still use
// it.
func keepIfMounted(f facts, live object.Object) string {
	mountable := live.GroupKind() == "ConfigMap" || live.GroupKind() == object.Secret
	if _, isHashed := object.TrimHashSuffix(live.Name()); !mountable || !isHashed {
		return ""
	}
	pods, err := f.listPods(live.Namespace())
	if err != nil {
		return fmt.Sprintf("pods may still use it, and they cannot be listed: %v", err)
	}
	for _, pod := range pods {
		used := false // A hashed name is unique enough that any occurrence in the pod's spec is a reference to it.
		object.ReplaceScalars(pod["spec"], func(scalar any) any {
			used = used || scalar == live.Name()
			return scalar
		})
		if phase := pod.String("status", "phase"); used && phase != "Succeeded" && phase != "Failed" {
			return fmt.Sprintf("the pod %s still uses it; a later run will prune it", pod.Name())
		}
	}
	return ""
}
