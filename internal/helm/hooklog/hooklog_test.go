package hooklog

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestSecretsOf(t *testing.T) {
	spec := YAML(t, `{imagePullSecrets: [{name: registry}],
  initContainers: [{envFrom: [{secretRef: {name: all}}, {configMapRef: {name: plain}}]}],
  containers: [{env: [{valueFrom: {secretKeyRef: {name: one}}}, {valueFrom: {secretKeyRef: {name: one}}}]}],
  volumes: [{secret: {secretName: files}}, {projected: {sources: [{secret: {name: projected}}]}}]}`)
	Equal(t, "Secrets", secretsOf(map[string]any(spec)), []string{"all", "files", "one", "projected"})
}

func TestWhichHooksLosePods(t *testing.T) {
	for hook, want := range map[string]bool{
		"{kind: Job, spec: {template: {spec: {restartPolicy: Never}}}}":     false,
		"{kind: Job, spec: {template: {spec: {restartPolicy: OnFailure}}}}": true,
		"{kind: Job, spec: {activeDeadlineSeconds: 5}}":                     true,
		"{kind: Job, spec: {ttlSecondsAfterFinished: 0}}":                   true,
		"{kind: Pod, spec: {activeDeadlineSeconds: 5}}":                     false,
	} {
		Equal(t, hook, deletesPodsOnExit(YAML(t, hook)), want)
	}
}
