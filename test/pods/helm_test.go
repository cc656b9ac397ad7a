package pods

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const helmTemplates = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 0
      containers: [{name: main, image: "{{ .Values.image }}", imagePullPolicy: Never}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "` + testenv.Image + `", command: [sh, -c, "sleep 1; exit {{ .Values.code }}"]}]
`

func TestHelmHooksAndWaits(t *testing.T) {
	l, release := helmFixture(t, helmTemplates)
	release += ", name: app, wait: true"

	l.engine.Run(t, "helm", "{%s}", release)
	testenv.Equal(t, "hook pods that succeeded", l.Get(t, "Job", l.ns, "migrate").Int("status", "succeeded"), 1)
	testenv.Equal(t, "replicas", l.Get(t, "Deployment", l.ns, "web").Int("status", "readyReplicas"), 1)

	failed := l.engine.RunExpectingFailure(t, "helm", "{%s, values: {code: 3}}", release)
	testenv.Contains(t, failed["msg"], "pre-upgrade hooks failed", "Job "+l.ns+"/migrate", "exit code 3")
	testenv.Equal(t, "status", failed.String("status", "status"), "failed")

	missing := fmt.Sprintf("{%s, values: {image: 'lab.test/missing:1'}, disable_hook: true, timeout: 3s}", release)
	for attempt := 0; attempt < 20 && !strings.Contains(failed.String("msg"), "ErrImage"); attempt++ { // until the kubelet has tried
		failed = l.engine.RunExpectingFailure(t, "helm", missing)
	}
	testenv.Contains(t, failed["msg"], "timed out", "Deployment "+l.ns+"/web", "ErrImageNeverPull", "lab.test/missing:1")

	l.engine.Run(t, "helm", "{%s}", release)
	l.engine.Run(t, "helm", "{%s, state: absent}", release)
	testenv.Equal(t, "workloads", l.ObjectNames(t, "Deployment", l.ns), []string{})
}

// helmFixture returns a fixture for the Helm modules, and the arguments that name a release of a chart with one template.
func helmFixture(t *testing.T, template string) (l fixture, release string) {
	t.Parallel()
	l, chart := newFixture(t, testenv.Newest), t.TempDir()
	l.engine.Binary = "hawser-helm"
	testenv.WriteFile(t, chart, "Chart.yaml", "apiVersion: v2\nname: demo\nversion: 0.1.0\n")
	testenv.WriteFile(t, chart, "values.yaml", "code: 0\nimage: "+testenv.Image)
	testenv.WriteFile(t, chart, "templates/all.yaml", template)
	return l, fmt.Sprintf("namespace: %s, chart_ref: %q", l.ns, chart)
}

func TestHelmWaitsForOnePod(t *testing.T) {
	t.Parallel()
	for kind, spec := range map[string]string{
		"Deployment": "replicas: {{ .Values.replicas }}, strategy: {rollingUpdate: {maxUnavailable: 1} },",
		"DaemonSet":  "",
	} {
		t.Run(kind, func(t *testing.T) {
			l, release := helmFixture(t,
				`{apiVersion: apps/v1, kind: `+kind+`, metadata: {name: web}, spec: {`+spec+` selector: {matchLabels: {app: web} },
  template: {metadata: {labels: {app: web} }, spec: {terminationGracePeriodSeconds: 0,
    containers: [{name: main, image: "{{ .Values.image }}", imagePullPolicy: Never}]} } } }`)
			release += ", name: app, wait: true"
			for range 2 { // an install, and an upgrade from a pod that is ready
				failed := l.engine.RunExpectingFailure(t, "helm",
					"{%s, values: {replicas: 1, image: 'lab.test/missing:1'}, timeout: 4s}", release)
				testenv.Contains(t, failed["msg"], "timed out", kind+" "+l.ns+"/web")
				l.engine.Run(t, "helm", "{%s, values: {replicas: 1}}", release)
				status := l.Get(t, kind, l.ns, "web")
				testenv.Equal(t, "ready pods", status.Int("status", "readyReplicas")+status.Int("status", "numberReady"), 1)
			}
			if kind == "Deployment" {
				l.engine.Run(t, "helm", "{%s, values: {replicas: 0, image: 'lab.test/missing:1'}}", release)
			}
		})
	}
}
