package converge

import (
	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Wanted is a definition in the forms that deciding needs.
type Wanted struct {
	store.Address
	recorded     object.Object // as an apply records it
	desired      object.Object // as it is merged; see package merge
	precondition string        // the resourceVersion that the definition names
}

// NeedsSchema reports whether Prepare needs the schema of a custom resource, to tell which of its
// nulls are values.
func NeedsSchema(ref object.Ref, definition object.Object) bool {
	return !isBuiltin(ref) && object.HasNull(definition)
}

// Prepare completes a definition with its address.
func (m Mode) Prepare(address store.Address, definition object.Object, custom schema.Custom) Wanted {
	if m.ForHelm {
		definition = asHelmInstalls(definition)
	}
	recorded := definition.Copy()
	recorded["apiVersion"] = address.APIVersion
	recorded["kind"] = address.Kind
	if address.Namespace != "" {
		recorded.Set(address.Namespace, "metadata", "namespace")
	}
	exported := isExported(definition)
	if exported || m.Apply {
		recorded.DropRecord()
	}
	desired := recorded.Copy()
	if exported {
		recorded.DropBookkeeping()
		delete(recorded, "status")
	}
	desired.DropBookkeeping()
	desired.FoldStringData()
	if !address.Resource.Namespaced {
		desired.Delete("metadata", "namespace")
	}
	if NeedsSchema(address.Ref, desired) {
		merge.MarkStoredNulls(desired, custom, m.appliesOnServer() || m.replaces())
	}
	if m.ForHelm && m.appliesOnServer() { // A chart's empty field is no request to take another manager's away.
		object.DropNulls(desired)
	}
	return Wanted{Address: address, recorded: recorded, desired: desired, precondition: definition.ResourceVersion()}
}

// isExported recognises the output of kubectl get.
func isExported(definition object.Object) bool {
	return definition.UID() != "" || definition.ResourceVersion() != "" || definition.Get("metadata", "managedFields") != nil
}

func isBuiltin(ref object.Ref) bool {
	_, builtin := schema.For(ref.APIVersion, ref.Kind)
	return builtin
}

// statusIsTheServers is true of the kinds whose status no definition can set.
func statusIsTheServers(ref object.Ref) bool { return isBuiltin(ref) || ref.GroupKind() == object.CRD }

// forUpdate leaves out what belongs to the control plane once the object exists.
func (w Wanted) forUpdate() object.Object {
	_, hasStatus := w.desired["status"]
	aggregated := w.GroupKind() == "ClusterRole.rbac.authorization.k8s.io" && w.desired["aggregationRule"] != nil
	if !aggregated && (!hasStatus || !statusIsTheServers(w.Ref)) {
		return w.desired
	}
	desired := w.desired.Copy()
	delete(desired, "status")
	if aggregated {
		delete(desired, "rules")
	}
	return desired
}

// sets counts a path into a list as set if the list is, since its items may have moved.
func (w Wanted) sets(path object.Path) bool {
	for end := 1; end <= len(path); end++ {
		value, found := w.desired.Lookup(path[:end]...)
		if _, isMapping := value.(map[string]any); !found || !isMapping {
			return found
		}
	}
	return true
}
