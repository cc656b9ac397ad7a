package converge

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func managedBy(manager, operation, fields string) string {
	return fmt.Sprintf("{manager: %s, operation: %s, fieldsV1: {%s}}", manager, operation, fields)
}

func TestDropsReplicas(t *testing.T) {
	const (
		without  = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {paused: true}}"
		recorded = `annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec": {"replicas": 2}}'}`
	)
	appliedBy := func(manager string) string {
		return "managedFields: [" + managedBy(manager, "Apply", "'f:spec': {'f:replicas': {}}") + "]"
	}
	for name, c := range map[string]struct {
		mode                 WriteMode
		definition, metadata string
		replicas             int
		want                 bool
	}{
		"an apply that recorded them":  {WriteMode{Apply: true}, without, recorded, 6, true},
		"an apply that never had them": {WriteMode{Apply: true}, without, "", 6, false},
		"an apply that still has them": {
			WriteMode{Apply: true}, strings.Replace(without, "paused: true", "replicas: 2", 1), recorded, 6, false,
		},
		"an explicit null": {
			WriteMode{Apply: true}, strings.Replace(without, "paused: true", "replicas: null", 1), recorded, 6, false,
		},
		"one replica is the default":  {WriteMode{Apply: true}, without, recorded, 1, false},
		"none is not":                 {WriteMode{Apply: true}, without, recorded, 0, true},
		"a patch":                     {WriteMode{}, without, recorded, 6, false},
		"a replacement":               {WriteMode{Force: true}, without, "", 6, true},
		"taking ownership":            {WriteMode{Apply: true, TakeOwnership: true}, without, "", 6, true},
		"their server-side manager":   {serverSide, without, appliedBy("m"), 6, true},
		"another server-side manager": {serverSide, without, appliedBy("other"), 6, false},
	} {
		f := factsFor(t, c.mode, c.definition, fmt.Sprintf("{metadata: {%s}, spec: {replicas: %d}}", c.metadata, c.replicas))
		Equal(t, name, c.mode.dropsReplicas(f), c.want)
	}
}

func TestScales(t *testing.T) {
	web := object.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "ns", Name: "web"}
	for autoscaler, want := range map[string]bool{
		"spec: {scaleTargetRef: {kind: Deployment, name: web}}":               true,
		"spec: {scaleTargetRef: {name: web}}":                                 true,
		"spec: {scaleTargetRef: {kind: StatefulSet, name: web}}":              false,
		"spec: {scaleTargetRef: {kind: Deployment, name: db}}":                false,
		"spec: {targetRef: {kind: Deployment, name: web}}":                    false,
		"{metadata: {namespace: other}, spec: {scaleTargetRef: {name: web}}}": false,
	} {
		Equal(t, autoscaler, isAutoscalerOf(YAML(t, autoscaler), web), want)
	}
}
