package workload

import (
	"errors"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// CanRestart reports whether a workload of this kind replaces its pods when its pod template changes.
func CanRestart(resource object.Resource) bool {
	return resource.Group() == "apps" && (resource.Kind == "Deployment" || resource.Kind == "StatefulSet" || resource.Kind == "DaemonSet")
}

// Restart edits a workload as kubectl rollout restart does, by setting an annotation on its pod template. The time has
// fractions of a second, so that two restarts within one second cause two rollouts.
func Restart(live object.Object) (object.Object, error) {
	if live.Bool("spec", "paused") {
		return nil, errors.New("it is paused, so its pods would not restart; set spec.paused to false first")
	}
	live.Set(time.Now().UTC().Format(time.RFC3339Nano), "spec", "template", "metadata", "annotations", object.RestartedAtAnnotation)
	return live, nil
}
