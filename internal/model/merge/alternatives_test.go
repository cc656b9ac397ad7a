package merge

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestWhatAnotherAlternativeSupersedes(t *testing.T) {
	live := YAML(t, `{apiVersion: apps/v1, kind: Deployment, spec: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}},
  template: {spec: {
  volumes: [{name: v, emptyDir: {}}], containers: [{name: c, env: [{name: A, value: a}], livenessProbe: {httpGet: {port: 1},
  periodSeconds: 5}}]}}}}`)
	for spec, want := range map[string]string{
		"strategy: {type: Recreate}":                                                   "spec.strategy.rollingUpdate",
		"strategy: {type: RollingUpdate}":                                              "",
		"strategy: {type: Recreate, rollingUpdate: {}}":                                "",
		"template: {spec: {volumes: [{name: v, secret: {}}]}}":                         "spec.template.spec.volumes[0].emptyDir",
		"template: {spec: {volumes: [{name: other, secret: {}}]}}":                     "",
		"template: {spec: {containers: [{name: c, env: [{name: A, valueFrom: {}}]}]}}": "spec.template.spec.containers[0].env[0].value",
		"template: {spec: {containers: [{name: c, livenessProbe: {exec: {}}}]}}": "" +
			"spec.template.spec.containers[0].livenessProbe.httpGet",
		"template: {spec: {containers: [{name: c, livenessProbe: {timeoutSeconds: 1}}]}}": "",
	} {
		Equal(t, spec, strings.Join(FormatKeyedPaths(LiveFieldsConflictingWithUnion(live, YAML(t, "spec: {%s}", spec)), live), " "), want)
	}
}

func TestAlternativesOfOtherKinds(t *testing.T) {
	const admission = "apiVersion: admissionregistration.k8s.io/v1, kind: "
	for _, c := range [][4]string{
		{
			"{" + admission + "ValidatingWebhookConfiguration, webhooks: [{name: w, clientConfig: {%s}}]}",
			"service: {port: 443}", "url: u", "webhooks[0].clientConfig.service",
		},
		{"{" + admission + "ValidatingAdmissionPolicyBinding, spec: {paramRef: {%s}}}", "name: a", "selector: {}", "spec.paramRef.name"},
		{
			"{apiVersion: v1, kind: Pod, spec: {containers: [{name: c, volumeMounts: [{mountPath: /a, %s}]}]}}", "subPath: a",
			"subPathExpr: b", "spec.containers[0].volumeMounts[0].subPath",
		},
		{"{apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: PriorityLevelConfiguration, spec: {limited: {limitResponse: {%s}}}}",
			"type: Queue, queuing: {queues: 64}", "type: Reject", "spec.limited.limitResponse.queuing"},
	} {
		live := YAML(t, c[0], c[1])
		Equal(t, c[2], FormatKeyedPaths(LiveFieldsConflictingWithUnion(live, YAML(t, c[0], c[2])), live), []string{c[3]})
	}
}
