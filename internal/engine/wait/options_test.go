package wait_test

import (
	"testing"
	"time"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/ready"
	"github.com/hawser-k8s/hawser/internal/store"
)

func TestWhenAWriteIsFollowedByAWait(t *testing.T) {
	live := APIServer(t).Client
	preview := live.NewStore(store.Options{Mode: store.Preview})
	for name, c := range map[string]struct {
		options *wait.Options
		store   *store.Store
		want    bool
	}{
		"the user asks for it":               {&wait.Options{}, live, true},
		"the user does not":                  {nil, live, false},
		"nothing becomes ready in a preview": {&wait.Options{}, preview, false},
	} {
		Equal(t, name, c.options.ShouldWait(c.store), c.want)
	}
	Equal(t, "a read in a preview is made once", (&wait.Options{Timeout: time.Hour}).WaiterFor(preview, nil).Timeout, time.Duration(0))
}

func TestWhenAWaitLastsUntilPodsHaveTerminated(t *testing.T) {
	scale := func(from, to int) *mutation.Change {
		const deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: %d}}"
		return new(mutation.ChangeBetween(YAML(t, deployment, from), YAML(t, deployment, to)))
	}
	for name, c := range map[string]struct {
		options wait.Options
		change  *mutation.Change
		want    bool
	}{
		"a scale-down": {wait.Options{}, scale(3, 1), true},
		"a scale-up":   {wait.Options{}, scale(1, 3), false},
		"no change":    {wait.Options{}, nil, false},
		"a scale-down with the user's own condition": {wait.Options{Condition: &ready.Condition{Type: "Available"}}, scale(3, 1), false},
	} {
		Equal(t, name, c.options.WaiterFor(APIServer(t).Client, c.change).AwaitsTerminatingPods, c.want)
	}
}
