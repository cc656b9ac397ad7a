package object

import "strings"

// builtins lists the kinds whose plural and scope the Kubernetes API guarantees, so that using them needs no discovery
// request. If a server does not serve one of these kinds, the request for the object fails with a 404.
var builtins = []struct {
	apiVersion                string
	namespaced, clusterScoped string
}{
	{"v1", "ConfigMap Secret Service ServiceAccount Pod PersistentVolumeClaim ResourceQuota LimitRange Event " +
		"Endpoints ReplicationController PodTemplate",
		"Namespace Node PersistentVolume"},
	{"apps/v1", "Deployment StatefulSet DaemonSet ReplicaSet ControllerRevision", ""},
	{"batch/v1", "Job CronJob", ""},
	{"rbac.authorization.k8s.io/v1", "Role RoleBinding", "ClusterRole ClusterRoleBinding"},
	{"networking.k8s.io/v1", "Ingress NetworkPolicy", "IngressClass"},
	{"policy/v1", "PodDisruptionBudget", ""},
	{"autoscaling/v2", "HorizontalPodAutoscaler", ""},
	{"coordination.k8s.io/v1", "Lease", ""},
	{"storage.k8s.io/v1", "", "StorageClass CSIDriver"},
	{"scheduling.k8s.io/v1", "", "PriorityClass"},
	{"apiextensions.k8s.io/v1", "", "CustomResourceDefinition"},
	{"admissionregistration.k8s.io/v1", "", "ValidatingWebhookConfiguration MutatingWebhookConfiguration"},
}

// BuiltinResource returns the API resource of a built-in Kubernetes kind from a fixed table, without asking the server. The
// apiVersion "v1" also matches version v1 of any group, so ("v1", "Deployment") finds apps/v1.
func BuiltinResource(apiVersion, kind string) (Resource, bool) {
	if strings.Contains(kind, " ") {
		return Resource{}, false
	}
	for _, group := range builtins {
		if group.apiVersion != apiVersion && (apiVersion != "v1" || !strings.HasSuffix(group.apiVersion, "/v1")) {
			continue
		}
		namespaced := hasWord(group.namespaced, kind)
		if namespaced || hasWord(group.clusterScoped, kind) {
			return Resource{APIVersion: group.apiVersion, Kind: kind, Plural: plural(kind), Namespaced: namespaced}, true
		}
	}
	return Resource{}, false
}

// MustBuiltinResource returns the API resource of a built-in kind that is named by a constant in the code. It panics if the
// kind is not in the table.
func MustBuiltinResource(kind string) Resource {
	resource, ok := BuiltinResource("v1", kind)
	if !ok {
		panic(kind + " is not in the table of built-in kinds")
	}
	return resource
}

func hasWord(words, word string) bool {
	return word != "" && strings.Contains(" "+words+" ", " "+word+" ")
}

func plural(kind string) string {
	name := strings.ToLower(kind)
	switch {
	case name == "endpoints":
		return name
	case strings.HasSuffix(name, "s"):
		return name + "es"
	case strings.HasSuffix(name, "y"):
		return strings.TrimSuffix(name, "y") + "ies"
	}
	return name + "s"
}

// BuiltinResourceByPlural returns the built-in API resource with a plural name, such as "deployments", in exactly the given
// apiVersion.
func BuiltinResourceByPlural(apiVersion, name string) (Resource, bool) {
	for _, group := range builtins {
		for kind := range strings.FieldsSeq(group.namespaced + " " + group.clusterScoped) {
			if group.apiVersion == apiVersion && plural(kind) == name {
				return BuiltinResource(apiVersion, kind)
			}
		}
	}
	return Resource{}, false
}

// IsBuiltinVersion reports whether every cluster serves an API version.
func IsBuiltinVersion(apiVersion string) bool {
	for _, group := range builtins {
		if group.apiVersion == apiVersion {
			return true
		}
	}
	return false
}
