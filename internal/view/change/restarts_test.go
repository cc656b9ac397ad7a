package change_test

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

var apiVersions = map[string]string{
	"Pod": "v1", "Service": "v1", "ReplicationController": "v1", "Job": "batch/v1", "CronJob": "batch/v1",
	"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1", "ReplicaSet": "apps/v1",
	"Rollout": "argoproj.io/v1alpha1", "Ingress": "networking.k8s.io/v1", "Route": "route.openshift.io/v1",
	"HTTPRoute": "gateway.networking.k8s.io/v1", "CustomResourceDefinition": "apiextensions.k8s.io/v1",
}

// withSpec returns an object at generation 2 with the given fields in its spec, or nil if the fields are "absent".
func withSpec(t *testing.T, kind, spec string) object.Object {
	if spec == "absent" {
		return nil
	}
	return YAML(t, "{apiVersion: %s, kind: %s, metadata: {name: web, generation: 2}, spec: {%s}}", apiVersions[kind], kind, spec)
}

func showMade(made mutation.Change) change.Change {
	return change.DisplaySettings{Redactor: &redact.Redactor{}}.MaskAndDiff(made)
}

// outcome returns "restarts" if a change restarts pods, and otherwise the reason in its note, or "".
func outcome(c change.Change) string {
	notes := strings.TrimPrefix(strings.Join(c.Notes, "; "), "no pod restarts, because ")
	if c.RestartsPods {
		return "restarts" + notes
	}
	return notes
}

const (
	oldPods  = "template: {spec: {containers: [{name: c, image: 'web:1'}]}}, "
	newPods  = "template: {spec: {containers: [{name: c, image: 'web:2'}]}}, "
	onDelete = "updateStrategy: {type: OnDelete}"
)

func partition(n string) string {
	return "replicas: 3, updateStrategy: {rollingUpdate: {partition: " + n + "}}"
}

func TestWhichUpdatesRestartPods(t *testing.T) {
	const keepsPods = " does not replace its pods when its template changes"
	const covered = "its partition covers all its replicas"
	const sidecar = "initContainers: [{restartPolicy: Always, image: "
	for name, c := range map[string]struct{ kind, before, after, want string }{
		"a new template restarts":                {"Deployment", oldPods, newPods, "restarts"},
		"a DaemonSet needs no replicas":          {"DaemonSet", oldPods, newPods, "restarts"},
		"a custom workload is taken to roll":     {"Rollout", oldPods, newPods, "restarts"},
		"scaling restarts nothing":               {"Deployment", oldPods + "replicas: 1", oldPods + "replicas: 2", ""},
		"a new workload only starts":             {"Deployment", "absent", newPods, ""},
		"a deleted workload only stops":          {"Deployment", oldPods, "absent", ""},
		"scaling to zero only stops":             {"Deployment", oldPods, newPods + "replicas: 0", "it has no replicas"},
		"scaling from zero only starts":          {"Deployment", oldPods + "replicas: 0", newPods, "it had no replicas"},
		"a paused Deployment waits":              {"Deployment", oldPods, newPods + "paused: true", "it is paused"},
		"OnDelete waits":                         {"DaemonSet", oldPods, newPods + onDelete, "its update strategy is OnDelete"},
		"a full partition waits":                 {"StatefulSet", oldPods + partition("3"), newPods + partition("3"), covered},
		"a partition over the old pods waits":    {"StatefulSet", oldPods + "replicas: 2", newPods + partition("2"), covered},
		"a lower partition restarts the rest":    {"StatefulSet", oldPods + partition("2"), newPods + partition("2"), "restarts"},
		"a ReplicaSet keeps its pods":            {"ReplicaSet", oldPods, newPods, "a ReplicaSet" + keepsPods},
		"a ReplicationController keeps its pods": {"ReplicationController", oldPods, newPods, "a ReplicationController" + keepsPods},
		"a Job keeps its pods":                   {"Job", oldPods, newPods, "a Job" + keepsPods},
		"a CronJob changes later Jobs": {
			"CronJob", "jobTemplate: {spec: {" + oldPods + "}}", "jobTemplate: {spec: {" + newPods + "}}",
			"only later Jobs use the new template",
		},
		"a Pod's new image restarts":           {"Pod", "containers: [{image: a}]", "containers: [{image: b}]", "restarts"},
		"a sidecar's new image restarts":       {"Pod", sidecar + "a}]", sidecar + "b}]", "restarts"},
		"an init container does not run again": {"Pod", "initContainers: [{image: a}]", "initContainers: [{image: b}]", ""},
		"a Pod's other fields restart nothing": {"Pod", "activeDeadlineSeconds: 9", "activeDeadlineSeconds: 8", ""},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, name, outcome(show(withSpec(t, c.kind, c.before), withSpec(t, c.kind, c.after))), c.want)
		})
	}
}

func TestAReleasedRolloutRestartsPodsThatMayBeOutdated(t *testing.T) {
	const current = "observedGeneration: 2, replicas: 3, updatedReplicas: 3"
	const outdated = "observedGeneration: 2, replicas: 3, updatedReplicas: 1"
	const scheduled = "observedGeneration: 2, currentNumberScheduled: 3, updatedNumberScheduled: "
	for name, c := range map[string]struct {
		kind, before, after, status string
		want                        bool
	}{
		"resuming with outdated pods":         {"Deployment", "paused: true", "", outdated, true},
		"resuming with current pods":          {"Deployment", "paused: true", "", current, false},
		"resuming with no status":             {"Deployment", "paused: true", "", "", true},
		"resuming with a stale status":        {"Deployment", "paused: true", "", "observedGeneration: 1", true},
		"resuming with no replicas":           {"Deployment", "paused: true", "replicas: 0", outdated, false},
		"a rollout that is under way":         {"Deployment", "", "minReadySeconds: 1", outdated, false},
		"leaving OnDelete with outdated pods": {"DaemonSet", onDelete, "", scheduled + "2", true},
		"leaving OnDelete with current pods":  {"DaemonSet", onDelete, "", scheduled + "3", false},
		"lowering a partition":                {"StatefulSet", partition("2"), partition("1"), outdated, true},
		"lowering it above the replicas":      {"StatefulSet", partition("9"), partition("3"), outdated, false},
		"raising a partition":                 {"StatefulSet", partition("1"), partition("2"), outdated, false},
	} {
		t.Run(name, func(t *testing.T) {
			before := withSpec(t, c.kind, oldPods+c.before)
			before["status"] = map[string]any(YAML(t, "{%s}", c.status))
			Equal(t, name, show(before, withSpec(t, c.kind, oldPods+c.after)).RestartsPods, c.want)
		})
	}
}

func TestWhichRecreationsRestartPods(t *testing.T) {
	for name, c := range map[string]struct {
		kind, before, after string
		orphans, want       bool
	}{
		"the pods go with their workload":   {"StatefulSet", oldPods + onDelete, oldPods + onDelete, false, true},
		"orphans are adopted as they are":   {"StatefulSet", oldPods, oldPods, true, false},
		"adopted pods get the new template": {"StatefulSet", oldPods, newPods, true, true},
		"a Job adopts nothing":              {"Job", oldPods, newPods, true, true},
		"a Pod starts again":                {"Pod", "containers: []", "containers: []", false, true},
		"there were no pods":                {"Deployment", oldPods + "replicas: 0", oldPods, false, false},
		"a Service has no pods":             {"Service", "", "", false, false},
	} {
		t.Run(name, func(t *testing.T) {
			made := mutation.ChangeBetween(withSpec(t, c.kind, c.before), withSpec(t, c.kind, c.after))
			made.Action, made.OrphansDependants = mutation.Recreate, c.orphans
			Equal(t, name, showMade(made).RestartsPods, c.want)
		})
	}
}

func TestNeitherAHookNorAPodThatHasEndedRestarts(t *testing.T) {
	hook := mutation.ChangeBetween(withSpec(t, "Job", oldPods), withSpec(t, "Job", newPods))
	hook.HookEvents = "pre-upgrade"
	Equal(t, "a hook", outcome(showMade(hook)), "")
	ended := withSpec(t, "Pod", "containers: [{image: a}]")
	ended.Set("Succeeded", "status", "phase")
	Equal(t, "a Pod that has ended", outcome(show(ended, withSpec(t, "Pod", "containers: [{image: b}]"))), "")
}
