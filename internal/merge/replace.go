package merge

import (
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/schema"
)

// assigned lists, by kind, what the server or a controller put into an object and a replacement
// must keep unless it names it: the field cannot change, or would come straight back.
var assigned = map[string][]object.Path{
	"":                {{"metadata", "finalizers"}, {"metadata", "ownerReferences"}, {"metadata", "generateName"}},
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

// serviceAccountToken is what the token controller fills in.
var serviceAccountToken = []object.Path{
	{"data", "token"}, {"data", "ca.crt"}, {"data", "namespace"}, {"metadata", "annotations", "kubernetes.io/service-account.uid"},
}

// Replacement returns what is put in place of live. A Service's cluster IPs and node ports need no
// entry here: the server carries them over itself, and knows when a change of type releases them.
func Replacement(live, definition object.Object) (object.Object, error) {
	target := definition.Copy()
	kept := append(assigned[""][:len(assigned[""]):len(assigned[""])], assigned[live.GroupKind()]...)
	switch live.GroupKind() {
	case object.Secret:
		if live.String("type") == "kubernetes.io/service-account-token" {
			kept = append(kept, serviceAccountToken...)
		}
	case object.CRD:
		if target.Map("spec", "conversion", "webhook") == nil {
			kept = assigned[""]
		}
	case "APIService.apiregistration.k8s.io":
		if target.Bool("spec", "insecureSkipTLSVerify") || target.Map("spec", "service") == nil {
			kept = assigned[""]
		}
	case "ClusterRole.rbac.authorization.k8s.io":
		if target["aggregationRule"] != nil {
			kept = append(kept, object.Path{"rules"})
		}
	case "ValidatingWebhookConfiguration.admissionregistration.k8s.io", "MutatingWebhookConfiguration.admissionregistration.k8s.io":
		for _, webhook := range target.Objects("webhooks") {
			current, _ := step{keys: map[string]any{"name": webhook["name"]}}.in(live["webhooks"]).(map[string]any)
			keep(webhook, current, object.Path{"clientConfig", "caBundle"})
		}
	case "Pod": // Admission and the scheduler add to its spec, and nothing can leave it.
		t, _ := schema.For("v1", "Pod")
		merged, err := Patch(live, target, t)
		if err != nil {
			return nil, err
		}
		target["spec"] = merged["spec"]
		target.Set(object.CopyValue(live.Get("spec", "tolerations")), "spec", "tolerations")
		for _, toleration := range definition.List("spec", "tolerations") {
			if tolerations := target.List("spec", "tolerations"); (step{value: toleration}).indexIn(tolerations) < 0 {
				target.Set(append(tolerations, toleration), "spec", "tolerations")
			}
		}
	}
	for _, path := range kept {
		keep(target, live, path)
	}
	return settle(target), nil
}

func keep(target, live object.Object, path object.Path) {
	if _, named := target.Lookup(path...); !named && live.Get(path...) != nil {
		target.Set(object.CopyValue(live.Get(path...)), path...)
	}
}
