package converge

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
)

// This file holds the rules for objects of a Helm release. Helm records what it applied in the release's revisions, not
// in a last-applied annotation. After failed upgrades, one object therefore has several records.

// normaliseChartObject rewrites a chart's object so that a patch gives it the same meaning as a create. For example,
// "replicas: null" means that the field is not set, not that it should be removed.
func normaliseChartObject(definition object.Object) object.Object {
	definition = definition.Copy()
	definition.DropServerMetadata()
	if value, defined := definition.Lookup(replicasPath...); defined && value == nil {
		definition.Delete(replicasPath...)
	}
	if kind := definition.GroupKind(); kind == "ConfigMap" || kind == object.Secret {
		for _, field := range []string{"data", "stringData"} {
			for key, value := range definition.Map(field) {
				// On create, the server stores a null as an empty value. In a patch, a null would remove the key.
				if value == nil {
					definition.Set("", field, key)
				}
			}
		}
	}
	return definition
}

// helmRecords returns the last-applied records for an object: those of deployed revisions, then those of failed ones. A
// failed revision may have stopped before it reached the object, so its fields count only if managedFields attributes
// them to Helm.
func helmRecords(f DecisionInputs) (records []object.Object) {
	for _, definition := range f.Applied {
		records = append(records, merge.AsLastApplied(normaliseChartObject(definition)))
	}
	for _, definition := range f.Attempted {
		records = append(records, ownership.FieldsManagedBy(object.HelmFieldManager, merge.AsLastApplied(normaliseChartObject(definition)),
			f.Live))
	}
	return records
}

// appliedForHelm is Helm's three-way merge. It merges the definition into the live object, and removes each field that
// an earlier revision set and the definition does not.
func appliedForHelm(f DecisionInputs, live object.Object) (target object.Object, err error) {
	desired := f.forUpdate().Copy()
	records := helmRecords(f)
	if !isBuiltin(f.Ref) && len(f.Applied) > 0 {
		dropControllerOwnedFields(nil, desired, records[:len(f.Applied)], ownership.NonInteractiveFieldMatcher(live))
	}
	if len(records) == 0 {
		records = []object.Object{nil}
	}
	target = live
	for _, record := range records {
		delete(record, "status")
		if desired["aggregationRule"] != nil {
			delete(record, "rules")
		}
		if target, err = threeWay(f, target, record, desired); err != nil {
			return nil, err
		}
	}
	return target, nil
}

// dropControllerOwnedFields drops fields from a custom resource's definition and records if the chart has not changed
// them and a controller has taken them over, such as an injected caBundle. Helm does not overwrite those fields either.
func dropControllerOwnedFields(at object.Path, desired object.Object, records []object.Object, takenOver func(object.Path) bool) {
	for key, value := range desired.Map(at...) {
		path := at.Child(key)
		if mapping, _ := value.(map[string]any); len(mapping) > 0 {
			dropControllerOwnedFields(path, desired, records, takenOver)
			continue
		}
		changes := func(record object.Object) bool { return !object.Equal(record.Get(path...), value) }
		if (path[0] == "status" || takenOver(path)) && !slices.ContainsFunc(records, changes) {
			for _, o := range append(slices.Clip(records), desired) {
				o.Delete(path...)
			}
		}
	}
}

// releaseClientSideFields returns the fields that a server-side apply would leave behind only because they were written
// client-side, by this release or by the tool from which it adopted the object. Some of them are defaults, which the
// server then sets again.
func (m WriteMode) releaseClientSideFields(f DecisionInputs) []merge.KeyedPath {
	desired := f.forUpdate()
	records := helmRecords(f)
	remains := append(ownership.DroppedFieldsKeptByClientSideOwner(f.Live, desired, m.FieldManagerName()),
		ownership.LeftoversInLastApplied(f.Live, desired, records)...)
	if ownership.IsUpdatedBy(f.Live, m.FieldManagerName()) {
		remains = append(remains, ownership.FieldsNoLongerInUpdate(f.Live, desired, m.FieldManagerName())...)
	}
	return append(remains, ownership.ParentsLeftEmpty(f.Live, desired, remains, m.FieldManagerName())...)
}

// staysHeadless reports whether a chart has dropped a Service's "clusterIP: None". The server silently keeps the
// Service headless in that case, although it rejects any other change to the field.
func (m WriteMode) staysHeadless(f DecisionInputs) bool {
	isHeadless := func(o object.Object) bool { return o.String("spec", "clusterIP") == "None" }
	wantsAddress := f.desired.String("spec", "clusterIP") == "" && f.desired.String("spec", "type") != "ExternalName"
	return m.ForHelm && f.GroupKind() == "Service" && isHeadless(f.Live) && wantsAddress && slices.ContainsFunc(helmRecords(f), isHeadless)
}
