package converge

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// needsProjectRequest reports whether an OpenShift project must be created through a ProjectRequest. That includes a
// Project whose read was forbidden, because OpenShift answers 403 to most users for a project that does not exist.
func (c *convergence) needsProjectRequest(readErr error) bool {
	if c.request.GroupKind() == object.ProjectRequest {
		return !c.MustExist
	}
	return c.request.GroupKind() == object.Project && apierrors.IsForbidden(readErr) && !c.MustExist
}

// requestProject creates an OpenShift project through a ProjectRequest, which is how users without the right to create
// Projects get one.
func (c *convergence) requestProject(ctx context.Context) error {
	c.result.Method = "create"
	c.result.Verb = "create"
	isRequest := c.request.GroupKind() == object.ProjectRequest
	if isRequest {
		if projects, err := c.Store.Resolve(ctx, c.request.APIVersion, "Project"); err == nil {
			// If the project cannot be read, the request below shows whether it exists.
			if c.result.Object, _ = c.Store.Get(ctx, projects, "", c.request.Name); c.result.Object != nil {
				return nil
			}
		}
	}
	requests, err := c.Store.Resolve(ctx, c.request.APIVersion, "ProjectRequest")
	if err != nil {
		return err
	}
	project := merge.BodyForCreate(c.wanted.desired)
	body := project.Copy()
	body["kind"] = requests.Kind
	request := mutation.NewCreate(requests, body, c.options())
	request.Target = project
	_, err = c.send(ctx, request)
	switch {
	case !apierrors.IsAlreadyExists(err):
		return err
	case mutation.IsUnknownOutcome(err): // An earlier attempt, whose response was lost, created the project.
	case isRequest:
		c.warn(fmt.Sprintf("the project %s exists, and this user may not read it", c.request.Name))
	default:
		return errors.New("it exists, and this user may not read it")
	}
	return nil
}
