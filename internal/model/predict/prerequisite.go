package predict

import (
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

// Prerequisite is an object that must exist before the server accepts another, such as a namespace or a pod's service
// account.
type Prerequisite struct{ Kind, Name string }

// MissingPrerequisite returns the prerequisite that the server's error says is missing. It returns false if the error
// has any other cause.
func MissingPrerequisite(rejection metav1.Status) (Prerequisite, bool) {
	if rejection.Code == http.StatusNotFound && rejection.Details != nil {
		kind := map[string]string{
			"namespaces": object.Namespace,
			"roles":      "Role", "rolebindings": "Role",
			"clusterroles": "ClusterRole", "clusterrolebindings": "ClusterRole",
		}[rejection.Details.Kind]
		return Prerequisite{kind, rejection.Details.Name}, kind != ""
	}
	if rejection.Code != http.StatusForbidden {
		return Prerequisite{}, false
	}
	kind, name := servertext.MissingPodPrerequisite(rejection)
	return Prerequisite{kind, name}, kind != ""
}

// SatisfiedBy returns the objects whose creation would satisfy the prerequisite. For example, creating a namespace also
// creates its default service account.
func (p Prerequisite) SatisfiedBy(namespace string) []object.Ref {
	if p == (Prerequisite{"ServiceAccount", "default"}) {
		return append(RefsThatCreateNamespace(namespace), object.MustBuiltinResource(p.Kind).RefTo(namespace, p.Name))
	}
	switch p.Kind {
	case object.Namespace:
		return RefsThatCreateNamespace(p.Name)
	case "RuntimeClass":
		return []object.Ref{{APIVersion: "node.k8s.io/v1", Kind: p.Kind, Name: p.Name}}
	case "Role": // The server's error says "role" for both a Role and a ClusterRole.
		return []object.Ref{object.MustBuiltinResource("Role").RefTo(namespace, p.Name),
			object.MustBuiltinResource("ClusterRole").RefTo("", p.Name)}
	}
	return []object.Ref{object.MustBuiltinResource(p.Kind).RefTo(namespace, p.Name)}
}

// DefaultServiceAccount returns the "default" ServiceAccount that Kubernetes creates in every new namespace.
func DefaultServiceAccount(namespace string) object.Object {
	return object.Object{
		"apiVersion": "v1",
		"kind":       "ServiceAccount",
		"metadata":   map[string]any{"namespace": namespace, "name": "default"},
	}
}

// RefsThatCreateNamespace returns the objects whose creation makes a namespace: the Namespace itself, and OpenShift's
// Project and ProjectRequest.
func RefsThatCreateNamespace(name string) []object.Ref {
	const openShift = "project.openshift.io/v1"
	return []object.Ref{
		{APIVersion: "v1", Kind: object.Namespace, Name: name},
		{APIVersion: openShift, Kind: "Project", Name: name},
		{APIVersion: openShift, Kind: "ProjectRequest", Name: name},
	}
}

// IsUntouchedDefaultServiceAccount reports whether an object is a namespace's default ServiceAccount as Kubernetes creates it.
func IsUntouchedDefaultServiceAccount(o object.Object) bool {
	return object.Equal(o.Normalised(), DefaultServiceAccount(o.Namespace()).Normalised())
}
