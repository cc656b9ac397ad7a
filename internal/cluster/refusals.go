package cluster

import (
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// NotFound is the server's refusal for an object that does not exist.
func NotFound(resource object.Resource, name string) error {
	return apierrors.NewNotFound(GroupResource(resource), name)
}

// AlreadyExists is the server's refusal to create an object twice.
func AlreadyExists(resource object.Resource, name string) error {
	return apierrors.NewAlreadyExists(GroupResource(resource), name)
}

// Conflict is the server's refusal of a write that was decided on another state.
func Conflict(resource object.Resource, name string, cause error) error {
	return apierrors.NewConflict(GroupResource(resource), name, cause)
}

// GroupResource names a resource as the server does in a refusal.
func GroupResource(resource object.Resource) kschema.GroupResource {
	return kschema.GroupResource{Group: resource.Group(), Resource: resource.Plural}
}

// IsTakenBy reports whether a creation was refused only for what an object of the same name holds:
// the name, or a Service's addresses and node ports.
func IsTakenBy(old object.Object, refusal error) bool {
	if apierrors.IsAlreadyExists(refusal) {
		return true
	}
	details := Status(refusal).Details
	if old.GroupKind() != "Service" || details == nil || len(details.Causes) == 0 {
		return false
	}
	var held []string
	for _, port := range old.Objects("spec", "ports") {
		held = append(held, fmt.Sprintf(" %d: provided port is already allocated", port.Int("nodePort")))
	}
	for _, address := range old.List("spec", "clusterIPs") {
		held = append(held, fmt.Sprintf(" %s: provided IP is already allocated", address))
	}
	return !slices.ContainsFunc(details.Causes, func(cause metav1.StatusCause) bool {
		return !slices.ContainsFunc(held, func(phrase string) bool { return strings.Contains(cause.Message, phrase) })
	})
}
