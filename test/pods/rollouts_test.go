package pods

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestAScaleDownLastsUntilThePodsHaveGone(t *testing.T) {
	t.Parallel()
	slow := deployment("web", "image: "+testenv.Image+`, command: [sh, -c, "trap 'sleep 3; exit' TERM; while :; do sleep 1; done"]`)
	for name, shrink := range map[string][2]string{
		"Deployment":  {"k8s_scale", "replicas: 1, wait_timeout: 120"},
		"StatefulSet": {"k8s_scale", "replicas: 1, wait_timeout: 120"},
		"ReplicaSet":  {"k8s", "wait: true, definition: {spec: {replicas: 1}}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newFixture(t, testenv.Newest)
			definition := strings.NewReplacer("Deployment", name, "spec: {selector", "spec: {replicas: 2, selector").Replace(slow)
			l.engine.Run(t, "k8s", "{namespace: %s, wait: true, definition: %s}", l.ns, definition)
			l.engine.Run(t, shrink[0], "{namespace: %s, kind: %s, name: web, %s}", l.ns, name, shrink[1])
			testenv.Equal(t, "pods", len(l.ObjectNames(t, "Pod", l.ns)), 1)
		})
	}
}

func TestTheRescueOfARolloutPastItsDeadline(t *testing.T) {
	t.Parallel()
	l := newFixture(t, testenv.Newest)
	rollOut := func(image string, deadline int) object.Object {
		definition := strings.Replace(deployment("web", "imagePullPolicy: Never, image: "+image),
			"spec: {", fmt.Sprintf("spec: {progressDeadlineSeconds: %d, ", deadline), 1)
		return l.engine.RunAllowingFailure(t, "k8s", "{namespace: %s, wait: true, definition: %s}", l.ns, definition)
	}
	testenv.Equal(t, "the first rollout", rollOut(testenv.Image, 600)["msg"], nil)
	testenv.Contains(t, rollOut("'lab.test/missing:1'", 2)["msg"], "ProgressDeadlineExceeded")
	testenv.Equal(t, "the rescue", rollOut(testenv.Image, 600)["msg"], nil)
}
