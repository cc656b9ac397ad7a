package converge

import (
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

func TestCascade(t *testing.T) {
	const claims = "volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy: {whenDeleted: %s}"
	workload := func(kind, more string) string {
		return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, spec: {selector: a, template: {}, %s}}", kind, more)
	}
	for name, c := range map[string]struct {
		live, selector string
		ownsData       bool
		want           metav1.DeletionPropagation
	}{
		"a workload's pods go":                 {workload("Deployment", ""), "b", false, "Background"},
		"claims that are retained are safe":    {workload("StatefulSet", fmt.Sprintf(claims, "Retain")), "b", false, "Background"},
		"claims that would go are orphaned":    {workload("StatefulSet", fmt.Sprintf(claims, "Delete")), "a", false, "Orphan"},
		"unless the pods could not be adopted": {workload("StatefulSet", fmt.Sprintf(claims, "Delete")), "b", false, ""},
		"a workload that owns data":            {workload("Deployment", ""), "b", true, ""},
		"a pod that owns data":                 {"{apiVersion: v1, kind: Pod}", "", true, "Orphan"},
		"an operator's resource":               {"{apiVersion: example.com/v1, kind: Database}", "", false, "Orphan"},
	} {
		got, refusal := propagationForRecreate(YAML(t, c.live), YAML(t, "spec: {selector: %q}", c.selector), c.ownsData)
		Equal(t, name, []any{got, refusal != ""}, []any{c.want, c.want == ""})
	}
}

// A new StatefulSet without spec.replicas adopts the old pods, and then scales down to the default of one replica.
func TestARecreateKeepsTheClaimsOfAutoscaledReplicas(t *testing.T) {
	live := YAML(t, `{apiVersion: apps/v1, kind: StatefulSet, spec: {replicas: 3, template: {}, volumeClaimTemplates: [{}],
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}`)
	for spec, refused := range map[string]bool{
		"persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}":              true,
		"persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, replicas: 2": false,
		"persistentVolumeClaimRetentionPolicy: {whenScaled: Retain}":              false,
	} {
		_, refusal := propagationForRecreate(live, YAML(t, "spec: {%s}", spec), false)
		Equal(t, spec, refusal != "", refused)
	}
}

func TestSuccessor(t *testing.T) {
	const job = "{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {completions: 2}}"
	const liveJob = "{spec: {completions: 1, selector: {matchLabels: {controller-uid: u}}, " +
		"template: {metadata: {labels: {controller-uid: u, app: kept}}}}, status: {active: 1}}"
	for name, c := range map[string]struct {
		mode                           WriteMode
		definition, live, holds, lacks string
	}{
		"a patch keeps the other keys": {WriteMode{}, settings, "{data: {a: old, theirs: y}}", "theirs", "uid"},
		"force does not":               {WriteMode{Force: true}, settings, "{data: {a: old, theirs: y}}", `"a":"x"`, "theirs"},
		"a Job gets a selector anew":   {WriteMode{}, job, liveJob, "kept", "controller-uid"},
		"a Pod is scheduled again": {
			WriteMode{}, "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {hostname: b}}",
			"{spec: {nodeName: n1, subdomain: s}}", "subdomain", "n1",
		},
		"a Service loses its addresses": {
			WriteMode{}, "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {clusterIP: None}}",
			"{spec: {clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1]}}", "None", "10.0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := factsFor(t, c.mode, c.definition, c.live)
			refused, err := c.mode.ChooseWrite(f)
			Must(t, err)
			body := c.mode.replacementObject(f.PreparedDefinition, f.Live, refused.Target)
			Contains(t, body, c.holds)
			Lacks(t, body, c.lacks, "status", "resourceVersion")
		})
	}
}

func TestIsImmutable(t *testing.T) {
	for message, want := range map[string]bool{
		`Invalid value: {"a":"b"}: field is immutable`:                 true,
		`Forbidden: updates to statefulset spec for fields other than`: true,
		`Invalid value: "it is immutable": must be a DNS label`:        false,
		`Required value`: false,
	} {
		status := metav1.Status{
			Reason: metav1.StatusReasonInvalid, Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Message: message}}},
		}
		Equal(t, message, servertext.IsImmutableFieldError(&apierrors.StatusError{ErrStatus: status}), want)
	}
}
