package converge

import (
	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// target returns the state that the live object, passed as base, should have after the write.
func (m WriteMode) target(f DecisionInputs, base object.Object) (object.Object, error) {
	if m.replaces() {
		return replacement(f.PreparedDefinition, base)
	}
	merged, err := m.merged(f, base)
	if removedPaths := merge.LiveFieldsConflictingWithUnion(base, f.forUpdate()); err == nil && len(removedPaths) > 0 {
		merged = merge.WithoutFields(merged, removedPaths)
	}
	return merged, err
}

func (m WriteMode) merged(f DecisionInputs, base object.Object) (object.Object, error) {
	switch {
	case m.ForHelm:
		return appliedForHelm(f, base)
	case m.Apply:
		return m.applied(f, base)
	}
	return merge.Patch(base, f.forUpdate(), m.patchStructure(f.Ref))
}

// patchStructure returns the schema that gives a strategic merge its merge keys. For a JSON merge patch it returns the
// zero Type, with which lists are replaced.
func (m WriteMode) patchStructure(ref object.Ref) (fieldType schema.Type) {
	if m.startsStrategic() {
		fieldType, _ = schema.TypeOfKind(ref.APIVersion, ref.Kind)
	}
	return fieldType
}

// lastAppliedDefinitions returns the definitions that earlier client-side applies stored in annotations.
func (m WriteMode) lastAppliedDefinitions(f DecisionInputs) ([]object.Object, error) {
	if m.ForHelm {
		return helmRecords(f), nil
	}
	record, err := merge.ReadLastApplied(f.Live)
	if record == nil {
		return nil, err
	}
	return []object.Object{record}, nil
}

func (m WriteMode) applied(f DecisionInputs, live object.Object) (object.Object, error) {
	record, err := merge.ReadLastApplied(live)
	if err != nil {
		return nil, err
	}
	desired := f.forUpdate()
	for key := range f.desired {
		if _, ours := desired[key]; !ours {
			delete(record, key)
		}
	}
	if statusIsServerManaged(f.Ref) {
		delete(record, "status")
	}
	target, err := threeWay(f, live, record, desired)
	if err != nil {
		return nil, err
	}
	merge.WriteLastApplied(target, f.recorded)
	if record == nil || m.TakeOwnership {
		return f.TrimLeftovers(f.PreparedDefinition, target)
	}
	return target, nil
}

func threeWay(f DecisionInputs, live, record, desired object.Object) (object.Object, error) {
	fieldType, builtin := schema.TypeOfKind(f.APIVersion, f.Kind)
	// No other client adds to the spec of a CRD, an APIService or a webhook configuration, so any extra field there is
	// a default.
	unshared := f.GroupKind() == object.CRD || object.IsAdmissionConfigOrAPIService(f.Ref)
	// A renumbered port's old entry is removed even if another tool wrote it, and so no record lists it.
	if ports := merge.RenumberedPorts(live, desired); len(ports) > 0 {
		live = merge.WithoutFields(live, ports)
	}
	return merge.ThreeWay(live, record, desired, fieldType, func(path object.Path, value any) bool {
		if ownership.IsSetByAdmission(live, record, path) {
			return true
		}
		return !builtin && path[0] != "metadata" && (unshared || f.IsDefault(path, value))
	})
}

// replacement returns the state of the object after a replace. If the replace would change nothing, the result equals
// live.
func replacement(w PreparedDefinition, live object.Object) (object.Object, error) {
	desired := w.forUpdate()
	target, err := merge.BodyForReplace(live, desired)
	if err != nil {
		return nil, err
	}
	bare := live.Copy()
	bare.DropServerMetadata()
	for key, value := range live.Map("metadata") {
		if bare.Get("metadata", key) == nil {
			target.Set(value, "metadata", key)
		}
	}
	if _, named := desired["status"]; !named && live["status"] != nil {
		target["status"] = live["status"]
	}
	return target, nil
}
