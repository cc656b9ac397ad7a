package cluster

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// NewNotFoundError builds the error that the API server returns for an object that does not exist.
func NewNotFoundError(resource object.Resource, name string) error {
	return apierrors.NewNotFound(GroupResource(resource), name)
}

// NewAlreadyExistsError builds the error that the API server returns when an object is created a second time.
func NewAlreadyExistsError(resource object.Resource, name string) error {
	return apierrors.NewAlreadyExists(GroupResource(resource), name)
}

// NewConflictError builds the error that the API server returns when a write's precondition, such as its
// resourceVersion, no longer matches.
func NewConflictError(resource object.Resource, name string, cause error) error {
	return apierrors.NewConflict(GroupResource(resource), name, cause)
}

// GroupResource returns the group and plural name by which the API server's errors refer to a resource.
func GroupResource(resource object.Resource) kschema.GroupResource {
	return kschema.GroupResource{Group: resource.Group(), Resource: resource.Plural}
}
