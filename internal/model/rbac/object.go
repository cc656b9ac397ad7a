// Package rbac works out who gains and loses which rights, from a cluster's roles and bindings and
// a run's writes to them. It does no I/O.
package rbac

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Group is the API group of roles and bindings.
const Group = "rbac.authorization.k8s.io"

// The kinds of that group.
const (
	Role               = "Role"
	RoleBinding        = "RoleBinding"
	ClusterRole        = "ClusterRole"
	ClusterRoleBinding = "ClusterRoleBinding"
)

// GrantingFields are those of a role or a binding that grant rights.
var GrantingFields = []string{"rules", "aggregationRule", "roleRef", "subjects"}

// Ref identifies a role, a binding or a subject.
type Ref struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// RefOf returns the name of a role or a binding.
func RefOf(ref object.Ref) Ref { return Ref{ref.Kind, ref.Namespace, ref.Name} }

func (n Ref) String() string {
	return object.Ref{Kind: n.Kind, Namespace: n.Namespace, Name: n.Name}.String()
}

func (n Ref) isRole() bool { return n.Kind == Role || n.Kind == ClusterRole }

// RoleOrBinding is the part of a role or a binding that decides rights.
type RoleOrBinding struct {
	ID Ref `json:"id"`

	Rules []PolicyRule `json:"rules,omitempty"`
	// Labels are kept only for a ClusterRole, since an aggregated one selects others by them.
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
func IsRoleOrBinding(ref object.Ref) bool { return ref.Group() == Group }

// FromObject returns nil if there is no object.
func FromObject(ref object.Ref, o object.Object) *RoleOrBinding {
	if o == nil {
		return nil
	}
	read := &RoleOrBinding{}
	fields := map[string]any{}
	for _, key := range GrantingFields {
		fields[key] = o[key]
	}
	if ref.Kind == ClusterRole {
		fields["labels"] = o.Get("metadata", "labels")
	}
	_ = json.Unmarshal(object.Canonical(fields), read) // The server refuses an object with a field of another type.
	read.ID = RefOf(ref)
	if read.RoleRef.Kind == Role {
		read.RoleRef.Namespace = ref.Namespace
	}
	for i, subject := range read.Subjects {
		read.Subjects[i] = subjectIn(ref.Namespace, subject)
	}
	return read
}

// subjectIn gives each subject one spelling. A service account is also the user system:serviceaccount:NAMESPACE:NAME,
// and one without a namespace is in that of its binding.
func subjectIn(namespace string, subject Ref) Ref {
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

// RightsMayDiffer reports whether two states of a role or a binding, either of which may be nil, could grant different rights.
func RightsMayDiffer(ref object.Ref, before, after object.Object) bool {
	return IsRoleOrBinding(ref) && !reflect.DeepEqual(FromObject(ref, before), FromObject(ref, after))
}

func (o RoleOrBinding) withoutLabels() RoleOrBinding {
	o.Labels = nil
	return o
}
