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

// Fields are those of a role or a binding that grant rights.
var Fields = []string{"rules", "aggregationRule", "roleRef", "subjects"}

// Name identifies a role, a binding or a subject.
type Name struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// NameOf returns the name of a role or a binding.
func NameOf(ref object.Ref) Name { return Name{ref.Kind, ref.Namespace, ref.Name} }

func (n Name) String() string {
	return object.Ref{Kind: n.Kind, Namespace: n.Namespace, Name: n.Name}.String()
}

func (n Name) isRole() bool { return n.Kind == Role || n.Kind == ClusterRole }

// Object is the part of a role or a binding that decides rights.
type Object struct {
	ID Name `json:"id"`

	Rules []Rule `json:"rules,omitempty"`
	// Labels are kept only for a ClusterRole, since an aggregated one selects others by them.
	Labels      map[string]string `json:"labels,omitempty"`
	Aggregation *Aggregation      `json:"aggregationRule,omitempty"`

	RoleRef  Name   `json:"roleRef,omitzero"`
	Subjects []Name `json:"subjects,omitempty"`
}

// Rule is one item of a role's rules.
type Rule struct {
	Verbs     []string `json:"verbs,omitempty"`
	Groups    []string `json:"apiGroups,omitempty"`
	Resources []string `json:"resources,omitempty"`
	Names     []string `json:"resourceNames,omitempty"`
	URLs      []string `json:"nonResourceURLs,omitempty"`
}

// Aggregation selects the ClusterRoles whose rules the controller manager copies into another.
type Aggregation struct {
	Selectors []metav1.LabelSelector `json:"clusterRoleSelectors"`
}

// Concerns reports whether a reference names a role or a binding.
func Concerns(ref object.Ref) bool { return ref.Group() == Group }

// Read returns nil if there is no object.
func Read(ref object.Ref, o object.Object) *Object {
	if o == nil {
		return nil
	}
	read := &Object{}
	fields := map[string]any{}
	for _, key := range Fields {
		fields[key] = o[key]
	}
	if ref.Kind == ClusterRole {
		fields["labels"] = o.Get("metadata", "labels")
	}
	_ = json.Unmarshal(object.Canonical(fields), read) // The server refuses an object with a field of another type.
	read.ID = NameOf(ref)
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
func subjectIn(namespace string, subject Name) Name {
	const serviceAccount = "ServiceAccount"
	parts := strings.Split(subject.Name, ":")
	switch {
	case subject.Kind == "User" && len(parts) == 4 && slices.Equal(parts[:2], []string{"system", "serviceaccount"}):
		return Name{serviceAccount, parts[2], parts[3]}
	case subject.Kind != serviceAccount:
		subject.Namespace = ""
	case subject.Namespace == "":
		subject.Namespace = namespace
	}
	return subject
}

// Differs reports whether two states of a role or a binding, either of which may be nil, could grant different rights.
func Differs(ref object.Ref, before, after object.Object) bool {
	return Concerns(ref) && !reflect.DeepEqual(Read(ref, before), Read(ref, after))
}

func (o Object) withoutLabels() Object {
	o.Labels = nil
	return o
}
