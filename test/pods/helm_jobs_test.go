package pods

import (
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const helmJob = `apiVersion: batch/v1
kind: Job
metadata: {name: {{ .Release.Name }}, annotations: {{ toJson .Values.annotations }} }
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 0
      containers: [{name: main, image: "` + testenv.Image + `", command: [sh, -c, "{{ .Values.run }}"]}]
`

func TestHelmWaitsForJobs(t *testing.T) {
	l, release := helmFixture(t, helmJob)
	release += ", wait: true"

	l.engine.Run(t, "helm", "{%s, name: endless, values: {run: sleep 9999}}", release)

	l.engine.Run(t, "helm", "{%s, name: seed, wait_for_jobs: true, values: {run: sleep 1}}", release)
	testenv.Equal(t, "pods that succeeded", l.Get(t, "Job", l.ns, "seed").Int("status", "succeeded"), 1)

	failed := l.engine.RunExpectingFailure(t, "helm", "{%s, name: broken, wait_for_jobs: true, values: {run: exit 3}}", release)
	testenv.Contains(t, failed["msg"], "Job "+l.ns+"/broken", "exit code 3")
	testenv.Contains(t, failed["stderr"], "Error: job is failed: "+l.ns+"/broken")

	failed = l.engine.RunExpectingFailure(t, "helm",
		"{%s, name: hook, values: {run: exit 3, annotations: {helm.sh/hook: pre-install}}}", release)
	testenv.Contains(t, failed["stderr"], "Error: failed pre-install: 1 error occurred:\n\t* job hook failed: BackoffLimitExceeded")
}
