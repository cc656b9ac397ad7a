package wait_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAConditionOfAnEarlierGeneration(t *testing.T) {
	const withStatus = "served: true, subresources: {status: {}},"
	const waits = Gadget + ", wait: true, wait_timeout: 1, wait_condition: {type: Ready}"
	definition := strings.Replace(GadgetCRD(FreeFormSchema), "properties: {spec:", "properties: {status: "+FreeFormSchema+", spec:", 1)
	ready := func(generation int) string {
		return fmt.Sprintf("{conditions: [{type: Ready, status: 'True', observedGeneration: %d}]}", generation)
	}
	t.Run("with a status subresource", func(t *testing.T) {
		l := NewK8sFixture(t)
		l.Run("definition: [%s]", strings.Replace(definition, "served: true,", withStatus, 1))
		l.Run(Gadget + ", definition: {spec: {size: 1}}")
		l.PatchStatus(t, l.NS+".example.com/v1 Gadget", l.NS, "g", ready(1))
		l.Run(waits)
		Contains(t, l.RunExpectingFailure(waits + ", definition: {spec: {size: 2}}")["msg"], "has not seen the latest change")
	})
	t.Run("with none", func(t *testing.T) {
		l := NewK8sFixture(t)
		l.Run("definition: [%s]", definition)
		l.Run(Gadget + ", definition: {spec: {size: 1}}")
		l.Run(Gadget+", definition: {status: %s}", ready(1))
		l.Engine.Run(t, "k8s_info", l.ArgsInNamespace(waits, nil))
		Contains(t, l.RunExpectingFailure(waits + ", definition: {spec: {size: 2}}")["msg"], "has not seen the latest change")
	})
}
