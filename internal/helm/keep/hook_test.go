package keep

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestWhichHooksAreNotDeleted(t *testing.T) {
	const kept = "metadata: {annotations: {helm.sh/resource-policy: keep}}"
	for name, c := range map[string]struct {
		hook      string
		live      object.Object
		transient bool
		stays     bool
	}{
		"an earlier run of the hook":       {"{}", YAML(t, "{apiVersion: v1, kind: ConfigMap}"), false, false},
		"no object":                        {kept, nil, false, false},
		"keep in the chart":                {kept, YAML(t, "{apiVersion: v1, kind: Secret}"), true, true},
		"keep on the live object":          {"{}", YAML(t, kept), false, true},
		"a kept Job, which has to run":     {kept, live(t, "Job", "j", kept), false, false},
		"an object of the release":         {"{}", live(t, "ConfigMap", "c", ""), false, true},
		"one that is now meant to go":      {"{}", live(t, "ConfigMap", "c", ""), true, false},
		"a claim that is now meant to go":  {"{}", live(t, object.Claim, "c", ""), true, true},
		"one that is being deleted anyway": {"{}", live(t, "ConfigMap", "c", "metadata: {deletionTimestamp: now}"), false, false},
	} {
		Equal(t, name, Hook(web, YAML(t, c.hook), c.live, c.transient) != "", c.stays)
	}
}
