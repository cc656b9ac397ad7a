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

// NotFound builds the error that the API server returns for an object that does not exist.
func NotFound(resource object.Resource, name string) error {
	return apierrors.NewNotFound(GroupResource(resource), name)
}

// AlreadyExists builds the error that the API server returns when an object is created a second time.
func AlreadyExists(resource object.Resource, name string) error {
	return apierrors.NewAlreadyExists(GroupResource(resource), name)
}

// Conflict builds the error that the API server returns when a write's precondition, such as its resourceVersion, no
// longer matches.
func Conflict(resource object.Resource, name string, cause error) error {
	return apierrors.NewConflict(GroupResource(resource), name, cause)
}

// GroupResource returns the group and plural name by which the API server's errors refer to a resource.
func GroupResource(resource object.Resource) kschema.GroupResource {
	return kschema.GroupResource{Group: resource.Group(), Resource: resource.Plural}
}

// IsBlockedByOldObject reports whether a create failed only because the old object of the same name still exists. The old object
// occupies the name and, if it is a Service, its cluster IPs and node ports.
func IsBlockedByOldObject(old object.Object, refusal error) bool {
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
