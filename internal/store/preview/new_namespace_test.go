package preview

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func podWith(t *testing.T, resources, spec string) object.Object {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, resources: {%s}}], %s}}"
	return YAML(t, pod, resources, spec)
}

func TestALimitRangeOfTheStandInHasNoLimitToAddToARequest(t *testing.T) {
	for given, sent := range map[string]string{
		"":                                     "",
		"requests: {cpu: 2}":                   "requests: {cpu: 2}, limits: {cpu: 2}",
		"requests: {cpu: 2}, limits: {cpu: 1}": "requests: {cpu: 2}, limits: {cpu: 1}",
		"requests: {example.com/gpu: 1}":       "requests: {example.com/gpu: 1}",
	} {
		Equal(t, given, movedToNamespace(podWith(t, given, ""), "other")["spec"], podWith(t, sent, "")["spec"])
	}
}

func TestAPodKeepsNothingThatTheStandInAdded(t *testing.T) {
	answer := podWith(t, "limits: {memory: 77Mi}", "priority: 5, imagePullSecrets: [{name: foreign}], nodeSelector: {pool: foreign}")
	created := string(object.CanonicalJSON(withoutNamespaceEffects(podWith(t, "", ""), answer)))
	Contains(t, created, `"priority":5`, `"restartPolicy":"Always"`)
	Lacks(t, created, "77Mi", "foreign")
}
