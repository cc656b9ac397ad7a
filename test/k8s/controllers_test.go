package k8s

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAggregatedRulesAreLeftAlone(t *testing.T) {
	for name, mode := range UpdateModeArgs {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.SkipWithoutControllers(t)
			l.Run(`kind: ClusterRole, name: NS-part, ` +
				`definition: {metadata: {labels: {part: NS}}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}`)
			args := mode + ", kind: ClusterRole, name: NS, " +
				"definition: {rules: [], aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: NS}}]}}"
			l.Run(args)
			Eventually(t, "aggregation", func() bool { return len(l.LiveObject("ClusterRole", l.NS).List("rules")) == 1 })
			l.ExpectNoChange(args)
		})
	}
}

func TestForceKeepsWhatTheServerAssigned(t *testing.T) {
	onBoth(t, func(t *testing.T, l *K8sFixture) {
		l.SkipWithoutControllers(t)
		const service = "force: true, kind: Service, name: s, definition: {spec: {type: NodePort, selector: {a: %s}, ports: [{port: 80}]}}"
		before, after := l.ExpectChange(service, "one"), l.ExpectChange(service, "two")
		for _, field := range []string{"clusterIP", "ports"} {
			Equal(t, field, after.Get("result", "spec", field), before.Get("result", "spec", field))
		}

		l.ExpectChange("force: true, "+SuspendedJobArgs, 1, 1)
		l.ExpectChange("force: true, "+SuspendedJobArgs, 2, 1)

		const pod = `force: true, kind: Pod, name: p, definition: {spec: {containers: [{name: a, image: "lab.test/a:%d"}]}}`
		l.ExpectChange(pod, 1)
		l.ExpectChange(pod, 2)

		l.Run("force: true, definition: %s", DeploymentYAML("", "", ""))
		Eventually(t, "a revision", func() bool {
			return l.LiveObject("Deployment", "web").Annotation("deployment.kubernetes.io/revision") != ""
		})
		l.ExpectNoChange("force: true, definition: %s", DeploymentYAML("", "", ""))

		const volume = "force: true, kind: PersistentVolume, name: NS, " +
			"definition: {spec: {storageClassName: NS, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /none}}}"
		const claim = "force: true, kind: PersistentVolumeClaim, name: c, " +
			"definition: {spec: {storageClassName: NS, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
		l.Run(volume)
		l.Run(claim)
		Eventually(t, "binding", func() bool { return l.LiveObject("PersistentVolumeClaim", "c").String("status", "phase") == "Bound" })
		l.ExpectNoChange(claim)
		l.ExpectNoChange(volume)
	})
}
