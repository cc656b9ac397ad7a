package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/merge"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/ready"
)

const openShiftProject = "Project.project.openshift.io"

func (r *run) writeOptions(dryRun bool) cluster.WriteOptions {
	options := cluster.WriteOptions{DryRun: dryRun, FieldValidation: r.FieldValidation}
	if r.serverSide() {
		options.FieldManager = r.ServerSide.FieldManager
	}
	return options
}

// fresh returns the object as it is first sent.
func (r *run) fresh(it *item) object.Object {
	body := merge.Settled(it.desired)
	if r.Apply && !r.serverSide() {
		merge.WriteRecord(body, it.written)
	}
	return body
}

// create posts, which is the only way to get an Ansible operator's owner reference. A server-side
// apply cannot: its next apply would conflict with its own creation.
func (r *run) create(ctx context.Context, it *item, body object.Object, dryRun bool) (step, error) {
	if r.cannotAsk(it) {
		return step{after: body, predicted: true}, nil
	}
	var created object.Object
	var err error
	if r.serverSide() {
		created, err = r.applyOnServer(ctx, it, body, dryRun)
	} else {
		created, err = r.client.Create(ctx, it.resource, body, r.writeOptions(dryRun))
	}
	if err != nil {
		return step{after: body, predicted: true}, r.excuseMissing(err)
	}
	return step{after: created}, nil
}

func (r *run) applyOnServer(ctx context.Context, it *item, body object.Object, dryRun bool) (object.Object, error) {
	options := r.writeOptions(dryRun)
	options.ForceConflicts = r.ServerSide.ForceConflicts
	return r.client.Patch(ctx, it.resource, it.Ref, types.ApplyPatchType, merge.Unfolded(body, it.written), options)
}

// requestProject is how a user of OpenShift who may not create projects gets one.
func (r *run) requestProject(ctx context.Context, it *item) (step, error) {
	it.Method = "create"
	request := merge.Settled(it.desired)
	if r.DryRun { // OpenShift ignores a dry run of a request.
		return step{after: request, predicted: true}, nil
	}
	resource, err := r.client.Resolve(ctx, it.Ref.APIVersion, "ProjectRequest")
	if err != nil {
		return step{}, err
	}
	request["kind"] = resource.Kind
	project, err := r.client.Create(ctx, resource, request, r.writeOptions(false))
	if apierrors.IsAlreadyExists(err) && it.attempt == nil {
		return step{}, errors.New("it exists, and this user may not read it")
	}
	return step{after: project}, err
}

// establish waits until a CRD's kind can be used, by this task or, at once, by the next.
func (r *run) establish(ctx context.Context, it *item, crd object.Object) error {
	if r.DryRun {
		return nil
	}
	defer r.client.Forget()
	const patience, pause = time.Minute, 20 * time.Millisecond
	_, err := ready.Waiter{Client: r.client, Timeout: patience, Interval: time.Second}.Ready(ctx, it.resource, crd)
	if err != nil {
		return err
	}
	// Discovery follows the condition by a moment.
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for missing := cluster.ServedBy(crd); ; {
		missing = slices.DeleteFunc(missing, func(resource cluster.Resource) bool { return r.client.Serves(ctx, resource) })
		if len(missing) == 0 {
			return nil
		}
		if !cluster.Sleep(ctx, pause) {
			return fmt.Errorf("%s is still not served: %w", missing[0].APIVersion, context.Cause(ctx))
		}
	}
}
