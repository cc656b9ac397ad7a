package merge

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// alwaysKept lists the fields that a replacement keeps from the live object for every kind, unless the manifest sets
// them.
var alwaysKept = []object.Path{{"metadata", "finalizers"}, {"metadata", "ownerReferences"}, {"metadata", "generateName"}}

// assignedByKind lists, by kind, the fields that the server or a controller sets and that a replacement keeps unless the
// manifest sets them. Each is either immutable, or would be set again immediately.
var assignedByKind = map[string][]object.Path{
	"Deployment.apps": {{"metadata", "annotations", "deployment.kubernetes.io/revision"}},
	"DaemonSet.apps":  {{"metadata", "annotations", "deprecated.daemonset.template.generation"}},
	"Job.batch": {
		{"spec", "selector"},
		{"metadata", "annotations", "batch.kubernetes.io/job-tracking"},
		{"spec", "template", "metadata", "labels", "controller-uid"},
		{"spec", "template", "metadata", "labels", "job-name"},
		{"spec", "template", "metadata", "labels", "batch.kubernetes.io/controller-uid"},
		{"spec", "template", "metadata", "labels", "batch.kubernetes.io/job-name"},
	},
	"PersistentVolumeClaim": {
		{"spec", "volumeName"},
		{"spec", "storageClassName"},
		{"metadata", "annotations", "pv.kubernetes.io/bind-completed"},
		{"metadata", "annotations", "pv.kubernetes.io/bound-by-controller"},
		{"metadata", "annotations", "volume.kubernetes.io/selected-node"},
		{"metadata", "annotations", "volume.kubernetes.io/storage-provisioner"},
		{"metadata", "annotations", "volume.beta.kubernetes.io/storage-provisioner"},
	},
	"PersistentVolume":                  {{"spec", "claimRef"}, {"metadata", "annotations", "pv.kubernetes.io/bound-by-controller"}},
	"Node":                              {{"spec", "podCIDR"}, {"spec", "podCIDRs"}, {"spec", "providerID"}},
	object.CRD:                          {{"spec", "conversion", "webhook", "clientConfig", "caBundle"}},
	"APIService.apiregistration.k8s.io": {{"spec", "caBundle"}},
}

// serviceAccountToken lists the fields that Kubernetes' token controller fills in on a service account token Secret.
var serviceAccountToken = []object.Path{
	{"data", "token"}, {"data", "ca.crt"}, {"data", "namespace"}, {"metadata", "annotations", "kubernetes.io/service-account.uid"},
}

// BodyForReplace returns the object to send in a PUT that replaces live: the manifest, plus the fields that the server or
// controllers assigned. A Service's cluster IPs and node ports are not copied, because the server keeps them itself,
// and releases them when the type changes.
func BodyForReplace(live, definition object.Object) (object.Object, error) {
	target := definition.Copy()
	switch live.GroupKind() {
	case "ValidatingWebhookConfiguration.admissionregistration.k8s.io", "MutatingWebhookConfiguration.admissionregistration.k8s.io":
		keepCABundles(target, live)
	case "Pod":
		if err := keepPodSpec(target, live); err != nil {
			return nil, err
		}
	}
	for _, path := range slices.Concat(alwaysKept, assignedFields(live, target)) {
		keepLiveValue(target, live, path)
	}
	return resolveNulls(target), nil
}

// assignedFields returns the server-assigned fields that a replacement must keep. It omits those that no longer apply,
// such as the caBundle of a CRD that has no conversion webhook any more.
func assignedFields(live, target object.Object) []object.Path {
	switch live.GroupKind() {
	case object.Secret:
		if live.String("type") == "kubernetes.io/service-account-token" {
			return serviceAccountToken
		}
	case object.CRD:
		if target.Map("spec", "conversion", "webhook") == nil {
			return nil
		}
	case "APIService.apiregistration.k8s.io":
		if target.Bool("spec", "insecureSkipTLSVerify") || target.Map("spec", "service") == nil {
			return nil
		}
	case "ClusterRole.rbac.authorization.k8s.io":
		if target["aggregationRule"] != nil {
			return []object.Path{{"rules"}}
		}
	}
	return assignedByKind[live.GroupKind()]
}

func keepCABundles(target, live object.Object) {
	for _, webhook := range target.MapsAt("webhooks") {
		sameName := PathStep{Keys: map[string]any{"name": webhook["name"]}}
		current, _ := sameName.SelectFrom(live["webhooks"]).(map[string]any)
		keepLiveValue(webhook, current, object.Path{"clientConfig", "caBundle"})
	}
}

// keepPodSpec merges the live Pod's spec into target. Admission and the scheduler add fields to a Pod's spec, and the
// server does not allow removing them.
func keepPodSpec(target, live object.Object) error {
	t, _ := schema.TypeOfKind("v1", "Pod")
	merged, err := Patch(live, target, t)
	if err != nil {
		return err
	}
	tolerations := live.Copy().List("spec", "tolerations")
	for _, toleration := range target.List("spec", "tolerations") {
		if (PathStep{Value: toleration}).SelectFrom(tolerations) == nil {
			tolerations = append(tolerations, toleration)
		}
	}
	target["spec"] = merged["spec"]
	if tolerations != nil {
		target.Set(tolerations, "spec", "tolerations")
	}
	return nil
}

func keepLiveValue(target, live object.Object, path object.Path) {
	if _, named := target.Lookup(path...); !named && live.Get(path...) != nil {
		target.Set(object.CopyValue(live.Get(path...)), path...)
	}
}
