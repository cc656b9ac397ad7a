package cluster

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hawser-k8s/hawser/internal/object"
)

// Require is Get for an object that must exist. Its errors name the object.
func (c *Client) Require(ctx context.Context, resource Resource, namespace, name string) (object.Object, error) {
	found, err := c.Get(ctx, resource, namespace, name)
	if err == nil && found == nil {
		err = apierrors.NewNotFound(schema.GroupResource{Group: resource.Group(), Resource: resource.Plural}, name)
	}
	if err != nil {
		return nil, fmt.Errorf("Failed to retrieve requested object: %s: %w", resource.Ref(namespace, name), err) // Playbooks match the phrase.
	}
	return found, nil
}
