package assume

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// nodeFor returns the node for a simulated pod: the real node if only one fits, and otherwise an invented one. A
// replacement pod avoids cordoned nodes, whereas other pods may have started before the cordon.
func (w Workload) nodeFor(pod object.Object, replaces bool) object.Object {
	nodes := slices.DeleteFunc(slices.Clone(w.Nodes()), func(node object.Object) bool {
		return !isSchedulableOn(pod, node, false) || replaces && node.Bool("spec", "unschedulable")
	})
	switch named := pod.String("spec", "nodeName"); {
	case len(nodes) == 1:
		return nodes[0]
	case named != "":
		return nodeNamed(named)
	}
	return w.inventedNode(pod.Name())
}

func nodeNamed(name string) object.Object {
	return object.Object{"metadata": map[string]any{"name": name}}
}

func (w Workload) inventedNode(key string) object.Object {
	return nodeNamed("assumed-node-" + w.Seed.Derive("node", key).word(8))
}

// daemonNodes returns the nodes on which a DaemonSet has pods: those of its live pods if they keep running, and
// otherwise every node that fits. If no nodes can be listed, it returns one invented node.
func (w Workload) daemonNodes(survivors []object.Object) (nodes []object.Object) {
	for _, pod := range survivors {
		if name := pod.String("spec", "nodeName"); name != "" {
			nodes = append(nodes, nodeNamed(name))
		}
	}
	switch all := w.Nodes(); {
	case w.History.SurvivingLivePods > 0:
		return nodes
	case len(all) == 0:
		return []object.Object{w.inventedNode(w.Ref.ID())}
	default:
		isUnfit := func(node object.Object) bool { return !isSchedulableOn(w.History.Template, node, true) }
		return slices.DeleteFunc(slices.Clone(all), isUnfit)
	}
}

// isSchedulableOn reports whether a pod can be scheduled on a node, by its nodeName, nodeSelector, required node
// affinity and tolerations. It ignores resource requests.
func isSchedulableOn(pod, node object.Object, isDaemon bool) bool {
	if name := pod.String("spec", "nodeName"); name != "" {
		return name == node.Name()
	}
	for key, value := range pod.Map("spec", "nodeSelector") {
		if node.Get("metadata", "labels", key) != value {
			return false
		}
	}
	terms := pod.MapsAt("spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
	if len(terms) > 0 && !slices.ContainsFunc(terms, func(term object.Object) bool { return matchesTerm(node, term) }) {
		return false
	}
	return !slices.ContainsFunc(node.MapsAt("spec", "taints"), func(taint object.Object) bool {
		isWaived := taint["effect"] == "PreferNoSchedule" || isDaemon && strings.HasPrefix(taint.String("key"), "node.kubernetes.io/")
		covers := func(toleration object.Object) bool { return tolerates(toleration, taint) }
		return !isWaived && !slices.ContainsFunc(pod.MapsAt("spec", "tolerations"), covers)
	})
}

func tolerates(toleration, taint object.Object) bool {
	agrees := func(field string) bool { return toleration.String(field) == "" || toleration[field] == taint[field] }
	return agrees("key") && agrees("effect") && (toleration["operator"] == "Exists" || toleration.String("value") == taint.String("value"))
}

func matchesTerm(node, term object.Object) bool {
	nodeLabels := labels.Set{}
	for key := range node.Map("metadata", "labels") {
		nodeLabels[key] = node.Label(key)
	}
	return matchesAll(term.MapsAt("matchExpressions"), nodeLabels) &&
		matchesAll(term.MapsAt("matchFields"), labels.Set{"metadata.name": node.Name()})
}

func matchesAll(expressions []object.Object, set labels.Set) bool {
	return !slices.ContainsFunc(expressions, func(expression object.Object) bool {
		operator := selection.Operator(strings.ToLower(expression.String("operator")))
		if expression["operator"] == "DoesNotExist" {
			operator = selection.DoesNotExist
		}
		var values []string
		for _, value := range expression.List("values") {
			text, _ := value.(string)
			values = append(values, text)
		}
		requirement, err := labels.NewRequirement(expression.String("key"), operator, values)
		return err != nil || !requirement.Matches(set)
	})
}
