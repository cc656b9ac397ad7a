// Package pod runs commands in containers, copies files to and from them, and reads their logs.
package pod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Container is one container of a pod.
type Container struct {
	Store          *store.Store
	Namespace, Pod string
	Name           string

	noShell bool
	// execute, if set, runs commands in place of the pod's exec subresource. Tests use it to run them in a local shell.
	execute func(context.Context, []string, remotecommand.StreamOptions) error
}

func (c Container) String() string {
	if c.Name == "" {
		return fmt.Sprintf("Pod %s/%s", c.Namespace, c.Pod)
	}
	return fmt.Sprintf("container %s of Pod %s/%s", c.Name, c.Namespace, c.Pod)
}

func (c Container) read(ctx context.Context) (object.Object, error) {
	return c.Store.GetExisting(ctx, object.MustBuiltinResource("Pod"), c.Namespace, c.Pod)
}

// IsPodChangedByPreview reports whether a preview has created, replaced or deleted the pod, so that its containers
// cannot be reached yet.
func (c Container) IsPodChangedByPreview(ctx context.Context) bool {
	return c.Store.IsPodChangedByPreview(ctx, c.Namespace, c.Pod)
}

// WithDefaultContainer fills in the container that kubectl would choose, if none is named. Reading the pod also checks
// that the server is reachable, with the retries and the timeout that an exec does not have.
func (c Container) WithDefaultContainer(ctx context.Context) (Container, error) {
	pod, err := c.read(ctx)
	if apierrors.IsForbidden(err) {
		return c, nil // A user who may exec but may not read pods leaves the choice to the server.
	} else if err != nil {
		return c, err
	}
	names := containerNames(pod, "containers")
	if preferred := pod.Annotation("kubectl.kubernetes.io/default-container"); slices.Contains(names, preferred) {
		c.Name = cmp.Or(c.Name, preferred)
	}
	c.Name = cmp.Or(c.Name, cmp.Or(names...))
	return c, nil
}

// RequireRunning checks that the container exists and is running. The name may be empty only if the pod has one
// container. The error messages are those of kubernetes.core, because playbooks match them.
func (c Container) RequireRunning(ctx context.Context) (Container, error) {
	pod, err := c.read(ctx)
	if err != nil {
		return c, err
	}
	names := containerNames(pod, "containers")
	if c.Name == "" && len(names) > 1 {
		return c, errors.New("Pod contains more than 1 container, option 'container' should be set")
	}
	c.Name = cmp.Or(c.Name, cmp.Or(names...))
	if !slices.Contains(containerNames(pod, "containers", "initContainers", "ephemeralContainers"), c.Name) {
		return c, fmt.Errorf("Pod has no container %s", c.Name)
	}
	for _, list := range []string{"containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"} {
		for _, status := range pod.MapsAt("status", list) {
			if status.String("name") == c.Name && status.Get("state", "running") != nil {
				return c, nil
			}
		}
	}
	return c, fmt.Errorf("Pod container %s is not started", c.Name)
}

func containerNames(pod object.Object, lists ...string) []string {
	var names []string
	for _, list := range lists {
		for _, container := range pod.MapsAt("spec", list) {
			names = append(names, container.String("name"))
		}
	}
	return names
}
