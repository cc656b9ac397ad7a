// Package rbac works out who gains and who loses which permissions, given a cluster's roles and bindings and a run's
// writes to them. It does no I/O.
package rbac

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// APIGroup is the API group of roles and bindings.
const APIGroup = "rbac.authorization.k8s.io"

// These are the kinds in the RBAC API group.
const (
	Role               = "Role"
	RoleBinding        = "RoleBinding"
	ClusterRole        = "ClusterRole"
	ClusterRoleBinding = "ClusterRoleBinding"
)

// PermissionFields are the top-level fields of a role or a binding that determine permissions.
var PermissionFields = []string{"rules", "aggregationRule", "roleRef", "subjects"}

// Ref identifies a role, a binding or a subject.
type Ref struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// RefOf converts an object reference to the Ref of a role or a binding.
func RefOf(ref object.Ref) Ref { return Ref{ref.Kind, ref.Namespace, ref.Name} }

func (n Ref) String() string {
	return object.Ref{Kind: n.Kind, Namespace: n.Namespace, Name: n.Name}.String()
}

func (n Ref) isRole() bool { return n.Kind == Role || n.Kind == ClusterRole }

// RoleOrBinding has the fields of a role or a binding that determine permissions.
type RoleOrBinding struct {
	ID Ref `json:"id"`

	Rules []PolicyRule `json:"rules,omitempty"`
	// Labels are kept only for a ClusterRole, because aggregation selects ClusterRoles by their labels.
	Labels      map[string]string `json:"labels,omitempty"`
	Aggregation *AggregationRule  `json:"aggregationRule,omitempty"`

	RoleRef  Ref   `json:"roleRef,omitzero"`
	Subjects []Ref `json:"subjects,omitempty"`
}

// PolicyRule is one item of a role's rules.
type PolicyRule struct {
	Verbs     []string `json:"verbs,omitempty"`
	Groups    []string `json:"apiGroups,omitempty"`
	Resources []string `json:"resources,omitempty"`
	Names     []string `json:"resourceNames,omitempty"`
	URLs      []string `json:"nonResourceURLs,omitempty"`
}

// AggregationRule selects the ClusterRoles whose rules the controller manager copies into another.
type AggregationRule struct {
	Selectors []metav1.LabelSelector `json:"clusterRoleSelectors"`
}

// IsRoleOrBinding reports whether a reference names a role or a binding.
func IsRoleOrBinding(ref object.Ref) bool { return ref.Group() == APIGroup }

// FromObject extracts the fields that determine permissions from a role or a binding. It returns nil for a nil object.
func FromObject(ref object.Ref, o object.Object) *RoleOrBinding {
	if o == nil {
		return nil
	}
	read := &RoleOrBinding{}
	fields := map[string]any{}
	for _, key := range PermissionFields {
		fields[key] = o[key]
	}
	if ref.Kind == ClusterRole {
		fields["labels"] = o.Get("metadata", "labels")
	}
	// A decoding error can be ignored, because the server rejects an object whose fields have the wrong type.
	_ = json.Unmarshal(object.CanonicalJSON(fields), read)
	read.ID = RefOf(ref)
	if read.RoleRef.Kind == Role {
		read.RoleRef.Namespace = ref.Namespace
	}
	for i, subject := range read.Subjects {
		read.Subjects[i] = normaliseSubject(ref.Namespace, subject)
	}
	return read
}

// normaliseSubject normalises a binding's subject. The user system:serviceaccount:NAMESPACE:NAME becomes that service
// account, and a service account without a namespace gets the binding's namespace.
func normaliseSubject(namespace string, subject Ref) Ref {
	const serviceAccount = "ServiceAccount"
	parts := strings.Split(subject.Name, ":")
	switch {
	case subject.Kind == "User" && len(parts) == 4 && slices.Equal(parts[:2], []string{"system", "serviceaccount"}):
		return Ref{serviceAccount, parts[2], parts[3]}
	case subject.Kind != serviceAccount:
		subject.Namespace = ""
	case subject.Namespace == "":
		subject.Namespace = namespace
	}
	return subject
}

// RightsMayDiffer reports whether two states of a role or a binding, either of which may be nil, could grant different
// rights.
func RightsMayDiffer(ref object.Ref, before, after object.Object) bool {
	return IsRoleOrBinding(ref) && !reflect.DeepEqual(FromObject(ref, before), FromObject(ref, after))
}

func (o RoleOrBinding) withoutLabels() RoleOrBinding {
	o.Labels = nil
	return o
}
