package k8s

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAConditionOfAnEarlierGeneration(t *testing.T) {
	const withStatus = "served: true, subresources: {status: {}},"
	const waits = gadget + ", wait: true, wait_timeout: 1, wait_condition: {type: Ready}"
	definition := strings.Replace(crd(freeForm), "properties: {spec:", "properties: {status: "+freeForm+", spec:", 1)
	ready := func(generation int) string {
		return fmt.Sprintf("{conditions: [{type: Ready, status: 'True', observedGeneration: %d}]}", generation)
	}
	t.Run("with a status subresource", func(t *testing.T) {
		l := newLab(t)
		l.run("definition: [%s]", strings.Replace(definition, "served: true,", withStatus, 1))
		l.run(gadget + ", definition: {spec: {size: 1}}")
		l.PatchStatus(t, l.ns+".example.com/v1 Gadget", l.ns, "g", ready(1))
		l.run(waits)
		Contains(t, l.fail(waits + ", definition: {spec: {size: 2}}")["msg"], "has not seen the latest change")
	})
	t.Run("with none", func(t *testing.T) {
		l := newLab(t)
		l.run("definition: [%s]", definition)
		l.run(gadget + ", definition: {spec: {size: 1}}")
		l.run(gadget+", definition: {status: %s}", ready(1))
		l.Engine.Run(t, "k8s_info", l.args(waits, nil))
		Contains(t, l.fail(waits + ", definition: {spec: {size: 2}}")["msg"], "has not seen the latest change")
	})
}

func TestAWaitForAClusterOperator(t *testing.T) {
	l := newLab(t)
	l.run(`definition: {apiVersion: apiextensions.k8s.io/v1,
  kind: CustomResourceDefinition, metadata: {name: clusteroperators.config.openshift.io},
  spec: {group: config.openshift.io, scope: Cluster, names: {kind: ClusterOperator, plural: clusteroperators},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: %s}}]}}`, freeForm)
	const operator = `api_version: config.openshift.io/v1, kind: ClusterOperator, name: ingress, wait: true, wait_timeout: 1,
  definition: {status: {conditions: [{type: Available, status: "True"}, {type: Degraded, status: "%s"}]}}`
	Contains(t, l.fail(operator, "True")["msg"], "it is Degraded")
	l.run(operator, "False")
}
