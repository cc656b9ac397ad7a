package reconcile

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/merge"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/schema"
)

// item is one target on its way through a run.
type item struct {
	Outcome
	target   Target
	resource cluster.Resource
	unserved bool // a dry run goes on without the server

	written object.Object // the definition as an apply records it
	desired object.Object // the definition as it is merged; see package merge

	known    bool          // whether stored has been read
	stored   object.Object // what the server has; in a dry run that never advances
	previous *item         // the last item before this one for the same object
	attempt  *attempt      // the first write that may or may not have happened
	awaited  object.Object // what a wait starts from
}

// attempt is a write as it was sent.
type attempt struct{ before, after object.Object }

func (it *item) definition() object.Object { return it.target.Object }

func (it *item) warn(r *run, message string) {
	it.Warnings = append(it.Warnings, message)
	r.Warn(message)
}

// named gives each object with a generateName its name, as the server would. Knowing the name
// before the write is what lets a create whose answer was lost be retried without making two.
func named(targets []Target, state State) []Target {
	const randomLength, longestName = 5, 63
	targets = slices.Clone(targets)
	for i, target := range targets {
		if base := target.Object.String("metadata", "generateName"); base != "" && target.Object.Name() == "" && state == Present {
			targets[i].Object, targets[i].generated = target.Object.Copy(), true
			targets[i].Object.Set(base[:min(len(base), longestName-randomLength)]+rand.String(randomLength), "metadata", "name")
		}
	}
	return targets
}

// resolve finds the item's resource and completes its reference.
func (r *run) resolve(ctx context.Context, it *item) error {
	definition := it.definition()
	resource, err := r.client.Resolve(ctx, cmp.Or(definition.APIVersion(), "v1"), definition.Kind())
	if err != nil {
		return err
	}
	r.place(it, resource)
	return nil
}

func (r *run) place(it *item, resource cluster.Resource) {
	namespace := it.definition().Namespace()
	if r.State != Absent { // A delete never goes to a namespace that the task does not name.
		namespace = cmp.Or(namespace, r.client.Config.Namespace)
	}
	it.resource, it.Ref = resource, resource.Ref(namespace, it.definition().Name())
}

// prepare derives written and desired from the definition.
func (r *run) prepare(ctx context.Context, it *item) error {
	written := it.definition().Copy()
	written["apiVersion"], written["kind"] = it.Ref.APIVersion, it.Ref.Kind
	if it.Ref.Namespace != "" {
		written.Set(it.Ref.Namespace, "metadata", "namespace")
	}
	if r.set != nil {
		written.Set(r.set.id, "metadata", "labels", object.PartOfSet)
	}
	exported := written.UID() != "" || written.ResourceVersion() != "" || written.Get("metadata", "managedFields") != nil
	if exported || r.Apply {
		written.DropRecord()
	}
	desired := written.Copy()
	if exported { // The output of kubectl get.
		written.DropBookkeeping()
		delete(written, "status")
	}
	desired.DropBookkeeping()
	desired.FoldStringData()
	if !it.resource.Namespaced {
		desired.Delete("metadata", "namespace")
	}
	if _, builtin := schema.For(it.Ref.APIVersion, it.Ref.Kind); !builtin && object.HasNull(desired) {
		custom, err := r.schemaOf(ctx, it.resource)
		if err != nil {
			return err
		}
		merge.MarkStoredNulls(desired, custom, r.serverSide() || r.Force && !r.Apply)
	}
	it.written, it.desired = written, desired
	return nil
}

// forUpdate leaves out of desired what belongs to the control plane once the object exists.
func (it *item) forUpdate() object.Object {
	desired := it.desired
	_, builtin := schema.For(it.Ref.APIVersion, it.Ref.Kind)
	_, hasStatus := desired["status"]
	aggregated := it.Ref.GroupKind() == "ClusterRole.rbac.authorization.k8s.io" && desired["aggregationRule"] != nil
	if hasStatus && (builtin || it.Ref.GroupKind() == object.CRD) || aggregated {
		desired = desired.Copy()
		delete(desired, "status")
		if aggregated {
			delete(desired, "rules")
		}
	}
	return desired
}

// schemaOf prefers a CRD that this run defines: in a dry run the server has not got it.
func (r *run) schemaOf(ctx context.Context, resource cluster.Resource) (schema.Custom, error) {
	groupKind := resource.Ref("", "").GroupKind()
	if groupKind == object.CRD || !strings.Contains(resource.Group(), ".") {
		return schema.Custom{}, nil
	}
	if crd := r.changedCRD(groupKind); crd != nil {
		return schema.FromCRD(crd, resource.APIVersion), nil
	}
	r.schemas.Lock()
	defer r.schemas.Unlock()
	key := resource.APIVersion + "/" + resource.Kind
	if custom, fetched := r.schemas.fetched[key]; fetched {
		return custom, nil
	}
	custom, err := schema.Fetch(ctx, r.client, resource)
	if err == nil {
		r.schemas.fetched[key] = custom
	}
	return custom, err
}
