package assume_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/assume"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// These special states mean that the workload is deleted.
const deleted, orphaned = "deleted", "orphaned"

// state returns a workload from a description that has its image tag, followed by fields of its spec.
func state(t *testing.T, kind, text string) object.Object {
	if text == "" || text == deleted || text == orphaned {
		return nil
	}
	tag, spec, _ := strings.Cut(text, " ")
	return YAML(t, `{apiVersion: %s, kind: %s, metadata: {namespace: ns, name: w, uid: u},
  spec: {template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, image: %s}]}}, %s}}`,
		object.MustBuiltinResource(kind).APIVersion, kind, tag, spec)
}

// after returns a workload that the preview has taken through some states. The first state is the live object.
func after(t *testing.T, kind string, states []string, deletedPods ...string) assume.Workload {
	w := assume.Workload{
		Ref: object.MustBuiltinResource(kind).RefTo("ns", "w"), Object: state(t, kind, states[0]), Seed: "seed",
		Nodes:     func() []object.Object { return nil },
		DeletedAt: func(ref object.Ref) int64 { return int64(slices.Index(deletedPods, ref.Name) + 1) },
	}
	w.History = assume.NewPodHistory(w.Object)
	for _, text := range states[1:] {
		now := state(t, kind, text)
		w.History, w.Object = w.History.WithWrite(w.Object, now, text != orphaned, time.Time{}), now
	}
	return w
}

func livePods(t *testing.T, kind string, names ...string) (pods []object.Object) {
	owner := fmt.Sprintf("apiVersion: %s, kind: %s, name: w", object.MustBuiltinResource(kind).APIVersion, kind)
	if kind == "Deployment" {
		owner = "apiVersion: apps/v1, kind: ReplicaSet, name: w-h"
	}
	for _, name := range names {
		pods = append(pods, YAML(t, `{kind: Pod, spec: {nodeName: %s}, metadata: {namespace: ns, name: %[1]s,
  labels: {pod-template-hash: h}, ownerReferences: [{%s, uid: u, controller: true}]}}`, name, owner))
	}
	return pods
}

func TestWhichPodsAWorkloadHas(t *testing.T) {
	const onDelete, partition = "updateStrategy: {type: OnDelete}", "replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}"
	for name, c := range map[string]struct{ kind, states, live, deleted, want string }{
		"new":                      {"Deployment", "|a replicas: 2", "", "", "w-*-*:a w-*-*:a"},
		"new with no replicas":     {"Deployment", "|a replicas: 0", "", "", ""},
		"new and paused":           {"Deployment", "|a paused: true", "", "", ""},
		"another template":         {"Deployment", "a|b", "x", "", "w-*-*:b"},
		"paused, another template": {"Deployment", "a|b paused: true", "x", "", "x"},
		"resumed":                  {"Deployment", "a|b paused: true|b", "x", "", "w-*-*:b"},
		"scaled up":                {"Deployment", "a|a replicas: 2", "x", "", "x w-h-*:a"},
		"scaled down":              {"Deployment", "a replicas: 2|a", "x y", "", "x"},
		"stopped and started":      {"Deployment", "a|a replicas: 0|a", "x", "", "w-*-*:a"},
		"a live pod deleted":       {"Deployment", "a", "x", "x", "w-h-*:a"},
		"deleted":                  {"Deployment", "a|deleted", "x", "", ""},
		"deleted and made again":   {"Deployment", "a|deleted|a", "x", "", "w-*-*:a"},
		"a ReplicaSet's template":  {"ReplicaSet", "a|b", "x", "", "x"},
		"a new controller":         {"ReplicationController", "|a", "", "", "w-*:a"},
		"ordinals":                 {"StatefulSet", "|a replicas: 2, ordinals: {start: 5}", "", "", "w-5:a w-6:a"},
		"a partition":              {"StatefulSet", "a replicas: 2|b " + partition, "w-0 w-1", "", "w-0 w-1:b"},
		"OnDelete":                 {"StatefulSet", "a replicas: 2|b replicas: 2, " + onDelete, "w-0 w-1", "w-1", "w-0 w-1:b"},
		"orphaned and adopted":     {"StatefulSet", "a|orphaned|a", "w-0", "", "w-0"},
		"a daemon with no nodes":   {"DaemonSet", "|a", "", "", "w-*:a"},
		"a daemon's pod deleted":   {"DaemonSet", "a", "x y", "x", "y w-*:a"},
		"completions":              {"Job", "|a completions: 2", "", "", "w-*:a w-*:a"},
		"indexed":                  {"Job", "|a completions: 1, completionMode: Indexed", "", "", "w-0-*:a"},
		"suspended":                {"Job", "|a suspend: true", "", "", ""},
		"a live Job resumed":       {"Job", "a suspend: true|a", "", "", "w-*:a"},
		"a Job's pod deleted":      {"Job", "a", "x", "x", ""},
		"a Job's orphans":          {"Job", "|a|orphaned", "", "", "w-*:a"},
	} {
		t.Run(name, func(t *testing.T) {
			w := after(t, c.kind, strings.Split(c.states, "|"), c.deleted)
			kept, added := w.KeptAndNewPods(livePods(t, c.kind, strings.Fields(c.live)...))
			var got []string
			for _, pod := range kept {
				got = append(got, pod.Name())
			}
			for _, pod := range added {
				pattern := regexp.MustCompile(`\w{5,}`).ReplaceAllString(pod.Name(), "*")
				got = append(got, pattern+":"+pod.String("spec", "containers", "0", "image"))
				Equal(t, name+": marked, and the workload's own", assume.IsAssumed(pod) && w.OwnsPod(pod), true)
			}
			Equal(t, name, strings.Join(got, " "), c.want)
		})
	}
}

func TestMadeUpValuesDependOnTheSeedAlone(t *testing.T) {
	values := func(seed assume.Seed, deletedPods ...string) []string {
		w := after(t, "Deployment", []string{"", "a"}, deletedPods...)
		w.Seed = seed
		_, pods := w.KeptAndNewPods(nil)
		return []string{pods[0].Name(), pods[0].UID(), pods[0].String("status", "podIP"), pods[0].String("spec", "nodeName")}
	}
	first := values("one")
	Equal(t, "with the same seed", values("one"), first)
	for _, value := range slices.Concat(values("two"), values("one", first[0])) {
		Lacks(t, first, value)
	}
}

func TestWhichClaimsAStatefulSetMakes(t *testing.T) {
	set := func(replicas int, policy string) string {
		return fmt.Sprintf("|a replicas: %d, volumeClaimTemplates: [{metadata: {name: d}}], persistentVolumeClaimRetentionPolicy: {%s}",
			replicas, policy)
	}
	for name, c := range map[string]struct{ states, want string }{
		"new":                     {set(2, ""), "d-w-0 d-w-1"},
		"scaled up":               {set(1, "")[1:] + set(2, ""), "d-w-1"},
		"scaled down":             {set(2, "") + set(1, ""), "d-w-0 d-w-1"},
		"deleted with a replica":  {set(2, "") + set(1, "whenScaled: Delete"), "d-w-0"},
		"kept after its deletion": {set(1, "") + "|deleted", "d-w-0"},
		"deleted with it":         {set(1, "whenDeleted: Delete") + "|deleted", ""},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, claim := range after(t, "StatefulSet", strings.Split(c.states, "|")).SimulatedClaims() {
				got = append(got, claim.Name())
			}
			Equal(t, name, strings.Join(got, " "), c.want)
		})
	}
}

func TestOnWhichNodesADaemonSetRuns(t *testing.T) {
	nodes := []object.Object{
		YAML(t, "{metadata: {name: plain}, spec: {taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}}"),
		YAML(t, "{metadata: {name: fast, labels: {disk: ssd}}}"),
		YAML(t, "{metadata: {name: master}, spec: {taints: [{key: role, value: master, effect: NoSchedule}]}}"),
	}
	const affinity = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{%s}]}}}"
	for spec, want := range map[string]string{
		"":                                       "plain fast",
		"nodeSelector: {disk: ssd}":              "fast",
		"tolerations: [{operator: Exists}]":      "plain fast master",
		"tolerations: [{key: role, value: etc}]": "plain fast",
		fmt.Sprintf(affinity, "matchExpressions: [{key: disk, operator: DoesNotExist}]"):               "plain",
		fmt.Sprintf(affinity, "matchFields: [{key: metadata.name, operator: NotIn, values: [plain]}]"): "fast",
	} {
		w := after(t, "DaemonSet", []string{"", "a"})
		w.History.Template["spec"] = map[string]any(YAML(t, "{restartPolicy: Always, %s}", spec))
		w.Nodes = func() []object.Object { return nodes }
		_, pods := w.KeptAndNewPods(nil)
		var got []string
		for _, pod := range pods {
			got = append(got, pod.String("spec", "nodeName"))
		}
		Equal(t, spec, strings.Join(got, " "), want)
	}
}

func TestWhatIsAssignedToAnObject(t *testing.T) {
	for definition, want := range map[string]string{
		"kind: Service, spec: {type: LoadBalancer}":                                               `"ip":"198.1`,
		"kind: Service, spec: {type: LoadBalancer, loadBalancerIP: 192.0.2.1}":                    `"ip":"192.0.2.1"`,
		"kind: Service, spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{ip: a}]}}": "",
		"kind: Service, spec: {type: NodePort}":                                                   "",
		"kind: PersistentVolumeClaim":                                                             `"volumeName":"pvc-`,
		"kind: PersistentVolumeClaim, spec: {volumeName: mine}":                                   "",
		"kind: Pod, spec: {containers: [{name: c}]}":                                              `"ready":true`,
	} {
		o := YAML(t, "{apiVersion: v1, metadata: {name: o}, %s}", definition)
		Equal(t, definition, assume.AssignControllerValues(o, "seed", func() []object.Object { return nil }), want != "")
		Contains(t, string(object.CanonicalJSON(o)), want)
		Equal(t, "taken for a controller's own object", assume.IsAssumed(o), false)
	}
}
