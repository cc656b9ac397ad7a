package drift

import (
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// wantedOf returns a stored manifest's object as it should be in the cluster, with Helm's label and annotations.
func wantedOf(r revision.Release, d revision.Document) object.Object {
	wanted := r.WithOwnershipMetadata(d.Object)
	wanted.MergeStringDataIntoData()
	object.DropNulls(wanted)
	wanted.DropServerMetadata()
	delete(wanted, "status")
	return wanted
}

// repairMutation returns the write that repairs an object, or nil if a local comparison already shows that it has not
// drifted.
func repairMutation(
	served object.Resource, live, wanted object.Object, serverSide bool, resourceVersion string,
) (*mutation.Mutation, error) {
	options := mutation.Options{FieldManager: object.HelmFieldManager, ForceConflicts: serverSide}
	switch {
	case wanted.Name() == "", live == nil && wanted.Get("spec", "ttlSecondsAfterFinished") != nil:
		return nil, nil // An object with a generated name cannot be found again, and a Job with a TTL is meant to disappear.
	case live == nil && serverSide:
		return new(mutation.NewApply(served, nil, wanted, options)), nil
	case live == nil:
		return new(mutation.NewCreate(served, wanted, options)), nil
	}
	ownership.DropControllerFields(wanted, live)
	if merge.AlreadyContains(live, wanted) {
		return nil, nil
	}
	fieldType, _ := schema.TypeOfKind(wanted.APIVersion(), wanted.Kind())
	target, err := merge.Patch(live, wanted, fieldType)
	switch {
	case err != nil || !object.DiffersIgnoringStatus(live, target):
		return nil, err
	case serverSide:
		return new(mutation.NewApply(served, live, wanted, options)), nil
	}
	return new(mutation.NewPatchFromDiff(served, live, target, resourceVersion, options)), nil
}
