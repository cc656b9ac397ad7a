package converge_test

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
	without := DeploymentYAML("", "", "paused: true,")
	for _, mode := range []string{"apply", "force", "ssa"} {
		for name, c := range map[string]struct {
			before  func(*K8sFixture)
			sibling string
			want    int
		}{
			"it has scaled": {func(l *K8sFixture) {
				l.Kubectl(l.T, "patch", "-n", l.NS, "deployment/web", "--subresource=scale",
					"--field-manager=kube-controller-manager", "--type=merge", "-p", `{"spec": {"replicas": 7}}`)
			}, "", 7},
			"it has not scaled yet":     {func(l *K8sFixture) { l.Apply(l.T, l.NS, autoscaler) }, "", 6},
			"it comes in the same task": {func(*K8sFixture) {}, autoscaler, 6},
			"there is none":             {func(*K8sFixture) {}, "", 1},
		} {
			t.Run(mode+", "+name, func(t *testing.T) {
				l := NewK8sFixture(t)
				l.Run("%s, definition: %s", UpdateModeArgs[mode], DeploymentYAML("", "", "paused: true, replicas: 6,"))
				c.before(l)
				for range 2 {
					l.Run("%s, definition: [%s, %s]", UpdateModeArgs[mode], without, c.sibling)
					Equal(t, "replicas", l.LiveObject("Deployment", "web").Int("spec", "replicas"), c.want)
				}
				l.ExpectNoChange("%s, definition: %s", UpdateModeArgs[mode], without)
			})
		}
	}
}

func TestDroppedReplicasStayIfAutoscalersCannotBeListed(t *testing.T) {
	l := NewK8sFixture(t)
	l.Engine.Kubeconfig = l.KubeconfigFor(t, "",
		l.NewUserWithRules(t, l.NS, "[{apiGroups: [apps], resources: [deployments], verbs: [get, create, patch]}]"), l.NS)
	l.Run("apply: true, definition: %s", DeploymentYAML("", "", "paused: true, replicas: 6,"))
	result := l.ExpectChange("apply: true, definition: %s", DeploymentYAML("", "", "paused: true,"))
	Contains(t, result["warnings"], "keeps its 6 replicas")
	Equal(t, "replicas", l.LiveObject("Deployment", "web").Int("spec", "replicas"), 6)
}

func TestARecreatedWorkloadKeepsItsAutoscaledReplicas(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"apply", "force", "ssa"} {
		t.Run(mode, func(t *testing.T) {
			l := NewK8sFixture(t)
			web := DeploymentYAML("", "", "paused: true,")
			l.Run("%s, definition: %s", UpdateModeArgs[mode], web)
			l.Kubectl(t, "patch", "-n", l.NS, "deployment/web", "--subresource=scale",
				"--field-manager=kube-controller-manager", "--type=merge", "-p", `{"spec": {"replicas": 6}}`)
			l.Apply(t, l.NS, autoscaler)
			l.ExpectChange("%s, recreate: true, definition: %s", UpdateModeArgs[mode], strings.ReplaceAll(web, "app: web", "app: shop"))
			Equal(t, "replicas", l.LiveObject("Deployment", "web").Int("spec", "replicas"), 6)
		})
	}
}
