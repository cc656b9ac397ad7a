package keep

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestWhichHooksAreNotDeleted(t *testing.T) {
	const kept = "metadata: {annotations: {helm.sh/resource-policy: keep}}"
	hookClaim := func(name string) object.Object {
		return YAML(t, "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: %s}}", name)
	}
	for name, c := range map[string]struct {
		hook         string
		live         object.Object
		createdByRun bool
		stays        bool
	}{
		"an earlier run of the hook":       {"{}", YAML(t, "{apiVersion: v1, kind: ConfigMap}"), false, false},
		"no object":                        {kept, nil, false, false},
		"keep in the chart":                {kept, YAML(t, "{apiVersion: v1, kind: Secret}"), false, true},
		"keep on the live object":          {"{}", YAML(t, kept), false, true},
		"one that the run has just made":   {kept, YAML(t, "{apiVersion: v1, kind: Secret}"), true, false},
		"a kept claim that it has made":    {kept, hookClaim("scratch"), true, true},
		"a kept Job, which has to run":     {kept, live(t, "Job", "j", kept), false, false},
		"an object of the release":         {"{}", live(t, "ConfigMap", "c", ""), false, true},
		"one that is being deleted anyway": {"{}", live(t, "ConfigMap", "c", "metadata: {deletionTimestamp: now}"), false, false},
		"a claim that a workload mounts":   {"{}", hookClaim("data"), false, true},
		"a claim that only a hook mounts":  {"{}", hookClaim("scratch"), false, false},
		"the namespace of the release":     {"{}", YAML(t, "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"), false, true},
	} {
		rules := Rules{Release: web, DeletedAlongWith: nothingLost, Manifest: []object.Object{live(t, "Deployment", "web", mountsData)},
			Hooks: []object.Object{live(t, "Job", "j", strings.Replace(mountsData, "data", "scratch", 1))}}
		Equal(t, name, rules.ReasonToKeepHook(YAML(t, c.hook), c.live, c.createdByRun) != "", c.stays)
	}
}
