package sdk

import (
	"bytes"

	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/hawser-k8s/hawser/internal/helm/inventory"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// objectOf returns the object in one of Helm's resource entries: the manifest or, after a write, the server's response.
func objectOf(info *resource.Info) object.Object {
	// Helm builds unstructured objects, so this cannot fail.
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(info.Object)
	return object.Object(content)
}

func addressOf(info *resource.Info) store.ResourceAndRef {
	kind := info.Mapping.GroupVersionKind
	served := object.Resource{
		APIVersion: kind.GroupVersion().String(),
		Kind:       kind.Kind,
		Plural:     info.Mapping.Resource.Resource,
		Namespaced: info.Namespaced(),
	}
	return store.ResourceAndRef{Resource: served, Ref: served.RefTo(info.Namespace, info.Name)}
}

func targetsOf(resources kube.ResourceList) []store.ResourceAndRef {
	targets := make([]store.ResourceAndRef, len(resources))
	for i, info := range resources {
		targets[i] = addressOf(info)
	}
	return targets
}

func objectsOf(resources kube.ResourceList) []object.Object {
	objects := make([]object.Object, len(resources))
	for i, info := range resources {
		objects[i] = objectOf(info)
	}
	return objects
}

// infosOf returns a Helm resource list with only the names of the members, which is enough to read or delete them.
func infosOf(helm kube.Interface, members []*inventory.ManifestObject) (kube.ResourceList, error) {
	var manifest bytes.Buffer
	for _, m := range members {
		metadata := map[string]any{"namespace": m.Namespace, "name": m.Name}
		manifest.Write(object.CanonicalJSON(object.Object{"apiVersion": m.APIVersion, "kind": m.Kind, "metadata": metadata}))
	}
	return helm.Build(&manifest, false)
}
