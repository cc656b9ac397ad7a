package pods

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func deployment(name, container string) string {
	return fmt.Sprintf(`{kind: Deployment, metadata: {name: %[1]s}, spec: {selector: {matchLabels: {app: %[1]s}}, `+
		`template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: main, %[2]s}]}}}}`, name, container)
}

func job(name, script string) string {
	return fmt.Sprintf(`{kind: Job, metadata: {name: %s}, spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, `+
		`containers: [{name: main, image: %s, command: [sh, -c, %q]}]}}}}`, name, testenv.Image, script)
}

// livePods returns the names of the running pods that are not terminating.
func (l fixture) livePods(t *testing.T) (names []string) {
	for _, pod := range l.engine.Run(t, "k8s_info",
		`{kind: Pod, namespace: %s, field_selectors: [status.phase=Running]}`, l.ns).MapsAt("resources") {
		if !pod.IsTerminating() {
			names = append(names, pod.Name())
		}
	}
	return names
}

func TestRolloutScaleAndRestart(t *testing.T) {
	t.Parallel()
	l := newFixture(t, testenv.Newest)
	l.engine.Run(t, "k8s", `{namespace: %s, wait: true, definition: %s}`, l.ns, deployment("web", "image: "+testenv.Image))
	testenv.Equal(t, "running after the rollout", len(l.livePods(t)), 1)
	l.engine.Run(t, "k8s_scale", `{namespace: %s, kind: Deployment, name: web, replicas: 2, wait_timeout: 120}`, l.ns)
	old := l.livePods(t)
	testenv.Equal(t, "running after scaling", len(old), 2)
	l.engine.Run(t, "k8s_restart", `{namespace: %s, name: web, wait: true}`, l.ns)
	testenv.Equal(t, "running after the restart", len(l.livePods(t)), 2)
	testenv.Lacks(t, l.livePods(t), old...)
}

func TestWaitTogether(t *testing.T) {
	t.Parallel()
	l := newFixture(t, testenv.Newest)
	// The Job needs the ConfigMap that is listed after it, so waiting for each object in turn would never end.
	needy := strings.Replace(job("needy", "true"), "name: main,", "name: main, envFrom: [{configMapRef: {name: later}}],", 1)
	result := l.engine.Run(t, "k8s",
		`{namespace: %s, wait_together: true, definition: [%s, %s, {kind: ConfigMap, metadata: {name: later}}]}`,
		l.ns, needy, deployment("web", "image: "+testenv.Image))
	results := result.MapsAt("result", "results")
	testenv.Equal(t, "succeeded and available",
		[]any{results[0].Get("result", "status", "succeeded"), results[1].Get("result", "status", "availableReplicas")}, []int{1, 1})

	result = l.engine.RunExpectingFailure(t, "k8s", `{namespace: %s, wait_together: true, wait_timeout: 3600, definition: [%s, %s]}`,
		l.ns, job("endless", "sleep 9999"), job("bad", "exit 7"))
	testenv.Contains(t, result.String("msg"), "Job "+l.ns+"/bad", "BackoffLimitExceeded",
		"container main ended with exit code 7", "Job "+l.ns+"/endless", "ended early")
}

func TestFailedWaitSaysWhy(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		container string
		phrases   []string
	}{
		"a crash loop": {"image: " + testenv.Image + `, command: [sh, -c, "exit 3"], readinessProbe: {exec: {command: ["false"]}}`,
			[]string{"container main is waiting: CrashLoopBackOff", "ended with exit code 3", "latest warning: BackOff"}},
		"an image that cannot be pulled": {
			`image: "127.0.0.1:1/none:1"`, []string{
				"container main is waiting: ", "ImagePull", "127.0.0.1:1/none:1", "latest warning: Failed",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newFixture(t, testenv.Newest)
			var message string
			t.Cleanup(func() { testenv.Contains(t, message, test.phrases...) })
			// The kubelet takes its time to reach that state, and a crash loop leaves it now and then.
			testenv.Eventually(t, "the reason", func() bool {
				message = l.engine.RunExpectingFailure(t, "k8s", `{namespace: %s, wait: true, wait_timeout: 1, definition: %s}`,
					l.ns, deployment("web", test.container)).String("msg")
				testenv.Contains(t, message, "Timed out waiting on resource Deployment "+l.ns+"/web")
				return !slices.ContainsFunc(test.phrases, func(phrase string) bool { return !strings.Contains(message, phrase) })
			})
		})
	}
}

// It cordons the only node, so it does not run beside other tests.
func TestDrainOfARealNode(t *testing.T) {
	l := newFixture(t, testenv.Newest)
	l.engine.Run(t, "k8s", `{namespace: %s, wait_together: true, definition: [%s, %s]}`, l.ns,
		deployment("drained", "image: "+testenv.Image), strings.NewReplacer("Deployment", "DaemonSet",
			"name: drained", "name: daemon").Replace(deployment("drained", "image: "+testenv.Image)))
	drainer := testenv.ModuleRunner{Binary: "hawser-helm", Kubeconfig: l.Kubeconfig}
	defer drainer.Run(t, "k8s_drain", `{name: %s, state: uncordon}`, testenv.NodeName)
	result := drainer.Run(t, "k8s_drain",
		`{name: %s, pod_selectors: [app=drained], delete_options: {ignore_daemonsets: true, terminate_grace_period: 5, wait_timeout: 120}}`,
		testenv.NodeName)
	testenv.Equal(t, "result", result["result"], "node lab-node marked unschedulable. 1 Pod(s) deleted from node.")
	left := l.engine.Run(t, "k8s_info", `{kind: Pod, namespace: %s, field_selectors: [spec.nodeName=%s]}`,
		l.ns, testenv.NodeName).MapsAt("resources")
	testenv.Equal(t, "left on the node", []any{len(left), left[0].String("metadata", "generateName")}, []any{1, "daemon-"})
}
