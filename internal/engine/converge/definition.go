package converge

import (
	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
	"github.com/hawser-k8s/hawser/internal/store"
)

// PreparedDefinition is a definition, prepared in the forms that ChooseWrite needs.
type PreparedDefinition struct {
	store.ResourceAndRef
	recorded     object.Object // the form that is saved in the last-applied annotation
	desired      object.Object // the form that is merged into the live object; see package merge
	precondition string        // the resourceVersion in the definition, if it has one
}

// NeedsCRDSchema reports whether PrepareDefinition needs a custom resource's schema. It does if the definition has
// nulls, because null is a real value in a nullable field and otherwise removes the field.
func NeedsCRDSchema(ref object.Ref, definition object.Object) bool {
	return !isBuiltin(ref) && object.HasNull(definition)
}

// PrepareDefinition fills in a definition's apiVersion, kind and namespace, and removes the fields that only the server
// sets.
func (m WriteMode) PrepareDefinition(target store.ResourceAndRef, definition object.Object, custom schema.CRDSchema) PreparedDefinition {
	if m.ForHelm {
		definition = normaliseChartObject(definition)
	}
	recorded := definition.Copy()
	recorded["apiVersion"] = target.APIVersion
	recorded["kind"] = target.Kind
	if target.Namespace != "" {
		recorded.Set(target.Namespace, "metadata", "namespace")
	}
	exported := isExported(definition)
	if exported || m.Apply {
		recorded.DropLastApplied()
	}
	desired := recorded.Copy()
	if exported {
		recorded.DropServerMetadata()
		delete(recorded, "status")
	}
	desired.DropServerMetadata()
	desired.MergeStringDataIntoData()
	if !target.Resource.Namespaced {
		desired.Delete("metadata", "namespace")
	}
	if NeedsCRDSchema(target.Ref, desired) {
		merge.MarkNullsToStore(desired, custom, m.appliesServerSide() || m.replaces())
	}
	if m.ForHelm && m.appliesServerSide() { // A null in a chart only means "not set". It must not remove another manager's value.
		object.DropNulls(desired)
	}
	return PreparedDefinition{ResourceAndRef: target, recorded: recorded, desired: desired, precondition: definition.ResourceVersion()}
}

// isExported reports whether a definition was saved from a cluster, as with kubectl get -o yaml.
func isExported(definition object.Object) bool {
	return definition.UID() != "" || definition.ResourceVersion() != "" || definition.Get("metadata", "managedFields") != nil
}

func isBuiltin(ref object.Ref) bool {
	_, builtin := schema.TypeOfKind(ref.APIVersion, ref.Kind)
	return builtin
}

// statusIsServerManaged reports whether the server ignores the status in a definition of this kind.
func statusIsServerManaged(ref object.Ref) bool {
	return isBuiltin(ref) || ref.GroupKind() == object.CRD
}

// forUpdate returns the definition without the fields that the control plane maintains once the object exists: the
// status, and the rules of an aggregated ClusterRole.
func (w PreparedDefinition) forUpdate() object.Object {
	_, hasStatus := w.desired["status"]
	aggregated := w.GroupKind() == "ClusterRole.rbac.authorization.k8s.io" && w.desired["aggregationRule"] != nil
	if !aggregated && (!hasStatus || !statusIsServerManaged(w.Ref)) {
		return w.desired
	}
	desired := w.desired.Copy()
	delete(desired, "status")
	if aggregated {
		delete(desired, "rules")
	}
	return desired
}

// sets reports whether the definition sets the field at path. A path into a list counts as set if the list is, because
// list items can move.
func (w PreparedDefinition) sets(path object.Path) bool {
	for end := 1; end <= len(path); end++ {
		value, found := w.desired.Lookup(path[:end]...)
		if _, isMapping := value.(map[string]any); !found || !isMapping {
			return found
		}
	}
	return true
}
