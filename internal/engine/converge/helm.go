package converge

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
)

// A Helm release keeps the record of what it has applied in its revisions, not in an annotation. After failed
// upgrades there are several such records for one object.

// asHelmInstalls returns a chart's object with the meaning that it has when it is created.
func asHelmInstalls(definition object.Object) object.Object {
	definition = definition.Copy()
	definition.DropBookkeeping()
	if value, defined := definition.Lookup(replicasPath...); defined && value == nil {
		definition.Delete(replicasPath...)
	}
	if kind := definition.GroupKind(); kind == "ConfigMap" || kind == object.Secret {
		for _, field := range []string{"data", "stringData"} {
			for key, value := range definition.Map(field) {
				if value == nil { // The server stores an empty value, where a patch would remove the key.
					definition.Set("", field, key)
				}
			}
		}
	}
	return definition
}

// helmRecords returns the records of Applied, and then those of Attempted. A failed revision may have ended before it
// got to the object, so only the fields that managedFields credits to Helm count as written by it.
func helmRecords(f Facts) (records []object.Object) {
	for _, definition := range f.Applied {
		records = append(records, merge.AsRecord(asHelmInstalls(definition)))
	}
	for _, definition := range f.Attempted {
		records = append(records, ownership.PartManagedBy(object.HelmManager, merge.AsRecord(asHelmInstalls(definition)), f.Live))
	}
	return records
}

// appliedForHelm merges a definition in, and removes what any of the records has and the definition lacks.
func appliedForHelm(f Facts, live object.Object) (target object.Object, err error) {
	desired := f.forUpdate().Copy()
	records := helmRecords(f)
	if !isBuiltin(f.Ref) && len(f.Applied) > 0 {
		leaveToControllers(nil, desired, records[:len(f.Applied)], ownership.TakenOver(live))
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

// leaveToControllers removes from a custom object's definition and records the fields that the chart does not
// change and that a controller has taken over, such as an injected caBundle. Helm does not write those either.
func leaveToControllers(at object.Path, desired object.Object, records []object.Object, takenOver func(object.Path) bool) {
	for key, value := range desired.Map(at...) {
		path := at.Child(key)
		if mapping, _ := value.(map[string]any); len(mapping) > 0 {
			leaveToControllers(path, desired, records, takenOver)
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

// releaseClientSideFields returns the fields that a server-side apply would keep only because the release, or the tool
// from which it adopted the object, wrote them client-side. Defaults are among them, and come back.
func (m Mode) releaseClientSideFields(f Facts) []merge.Field {
	desired := f.forUpdate()
	records := helmRecords(f)
	remains := append(ownership.HeldByClientSide(f.Live, desired, m.Manager()), ownership.RecordedLeftovers(f.Live, desired, records)...)
	if ownership.UpdatedBy(f.Live, m.Manager()) {
		remains = append(remains, ownership.Relinquished(f.Live, desired, m.Manager())...)
	}
	return append(remains, ownership.ParentsLeftEmpty(f.Live, desired, remains, m.Manager())...)
}

// staysHeadless reports whether a chart drops a Service's "clusterIP: None". The server would keep that without a word,
// where it refuses any other change of the field.
func (m Mode) staysHeadless(f Facts) bool {
	isHeadless := func(o object.Object) bool { return o.String("spec", "clusterIP") == "None" }
	wantsAddress := f.desired.String("spec", "clusterIP") == "" && f.desired.String("spec", "type") != "ExternalName"
	return m.ForHelm && f.GroupKind() == "Service" && isHeadless(f.Live) && wantsAddress && slices.ContainsFunc(helmRecords(f), isHeadless)
}
