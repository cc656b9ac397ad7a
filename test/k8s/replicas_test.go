package k8s

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// autoscaler never acts, since the cluster has no metrics and six replicas are within its bounds.
const autoscaler = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`

func TestDroppedReplicasAreLeftToAnAutoscaler(t *testing.T) {
	t.Parallel()
	without := deployment("", "", "paused: true,")
	for _, mode := range []string{"apply", "force", "ssa"} {
		for name, c := range map[string]struct {
			before  func(*lab)
			sibling string
			want    int
		}{
			"it has scaled": {func(l *lab) {
				l.Kubectl(l.t, "patch", "-n", l.ns, "deployment/web", "--subresource=scale",
					"--field-manager=kube-controller-manager", "--type=merge", "-p", `{"spec": {"replicas": 7}}`)
			}, "", 7},
			"it has not scaled yet":     {func(l *lab) { l.Apply(l.t, l.ns, autoscaler) }, "", 6},
			"it comes in the same task": {func(*lab) {}, autoscaler, 6},
			"there is none":             {func(*lab) {}, "", 1},
		} {
			t.Run(mode+", "+name, func(t *testing.T) {
				l := newLab(t)
				l.run("%s, definition: %s", modes[mode], deployment("", "", "paused: true, replicas: 6,"))
				c.before(l)
				for range 2 {
					l.run("%s, definition: [%s, %s]", modes[mode], without, c.sibling)
					Equal(t, "replicas", l.get("Deployment", "web").Int("spec", "replicas"), c.want)
				}
				l.expectNoChange("%s, definition: %s", modes[mode], without)
			})
		}
	}
}

func TestDroppedReplicasStayIfAutoscalersCannotBeListed(t *testing.T) {
	l := newLab(t)
	l.Engine.Kubeconfig = l.KubeconfigFor(t, "",
		l.LimitedUser(t, l.ns, "[{apiGroups: [apps], resources: [deployments], verbs: [get, create, patch]}]"), l.ns)
	l.run("apply: true, definition: %s", deployment("", "", "paused: true, replicas: 6,"))
	result := l.expectChange("apply: true, definition: %s", deployment("", "", "paused: true,"))
	Contains(t, result["warnings"], "keeps its 6 replicas")
	Equal(t, "replicas", l.get("Deployment", "web").Int("spec", "replicas"), 6)
}

func TestARecreatedWorkloadKeepsItsAutoscaledReplicas(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"apply", "force", "ssa"} {
		t.Run(mode, func(t *testing.T) {
			l := newLab(t)
			web := deployment("", "", "paused: true,")
			l.run("%s, definition: %s", modes[mode], web)
			l.Kubectl(t, "patch", "-n", l.ns, "deployment/web", "--subresource=scale",
				"--field-manager=kube-controller-manager", "--type=merge", "-p", `{"spec": {"replicas": 6}}`)
			l.Apply(t, l.ns, autoscaler)
			l.expectChange("%s, recreate: true, definition: %s", modes[mode], strings.ReplaceAll(web, "app: web", "app: shop"))
			Equal(t, "replicas", l.get("Deployment", "web").Int("spec", "replicas"), 6)
		})
	}
}
