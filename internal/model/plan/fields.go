package plan

import (
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// FieldHashes maps field paths, such as "spec.replicas", to keyed hashes of their values.
type FieldHashes map[string]string

// These markers can appear in FieldHashes in place of a hash.
const (
	removed  = "-"
	anyValue = "~" // any value is accepted, because a controller or an earlier write of the run changes it
)

const uidField = "metadata.uid"

// leaf is a scalar, an empty mapping or an empty list in an object, together with its path.
type leaf struct {
	path  object.Path
	value any
}

// leaves is a flattened object: a map from each formatted field path to its value.
type leaves map[string]leaf

// flattener flattens objects into field paths and values. A path identifies a list item by its index or, if byKey is set,
// by a hash of its merge key.
type flattener struct {
	fingerprinter
	byKey bool
}

// flatten flattens an object, leaving out server-managed metadata and the last-applied annotation.
func (s flattener) flatten(o object.Object) leaves {
	found, _ := s.flattenWithItems(o)
	return found
}

// flattenWithItems flattens an object. It also returns, in order, the paths of the list items that it identified by key.
func (s flattener) flattenWithItems(o object.Object) (found leaves, items []string) {
	found = leaves{}
	if o == nil {
		return found, nil
	}
	isCRD := o.GroupKind() == object.CRD
	var visit func(at, name object.Path, value any)
	visit = func(at, name object.Path, value any) {
		fields, _ := value.(map[string]any)
		list, _ := value.([]any)
		// A CRD's schema can have 20,000 values, so it is treated as a single value.
		isSchema := isCRD && len(at) == 4 && at[3] == "schema"
		if isSchema || len(fields)+len(list) == 0 {
			if value != nil {
				found[name.String()] = leaf{at, value}
			}
			return
		}
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			visit(at.Child(key), name.Child(key), fields[key])
		}
		keys := s.keysOf(at, list)
		for i, item := range list {
			itemName := name.Index(i)
			if keys != nil {
				itemName = name.Child(keys[i])
				items = append(items, itemName.String())
			}
			visit(at.Index(i), itemName, item)
		}
	}
	visit(nil, nil, map[string]any(withoutVolatileFields(o)))
	return found, items
}

// listKeys are the fields that Kubernetes uses as merge keys to identify list items.
var listKeys = []string{"name", "key", "containerPort", "port", "mountPath", "uid", "ip"}

// keysOf returns a path element for each item of a list, derived from the item's merge key. It returns nil if the items
// have no unique key, or if byKey is not set.
func (s flattener) keysOf(at object.Path, list []any) []string {
	if !s.byKey || len(list) == 0 {
		return nil
	}
	for _, field := range listKeys {
		var keys []string
		for _, item := range list {
			fields, _ := item.(map[string]any)
			key := fields[field]
			if at.String() == "metadata.finalizers" {
				key = item
			}
			if name := "#" + s.fingerprint(key); key != nil && !slices.Contains(keys, name) {
				keys = append(keys, name)
			}
		}
		if len(keys) == len(list) {
			return keys
		}
	}
	return nil
}

func withoutVolatileFields(o object.Object) object.Object {
	p := o.NormalisedWithStatus()
	p.Delete("apiVersion")
	// Kubernetes adds and removes its own taints at any time, for example after a cordon, so plans ignore those taints.
	if taints := p.List("spec", "taints"); o.GroupKind() == "Node" && taints != nil {
		p.Set(slices.DeleteFunc(taints, isNodeCondition), "spec", "taints")
		if len(p.List("spec", "taints")) == 0 {
			p.DeleteWithEmptyParents("spec", "taints")
		}
	}
	return p
}

func isNodeCondition(taint any) bool {
	fields, _ := taint.(map[string]any)
	keys := []any{"node.kubernetes.io/unschedulable", "node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}
	return slices.Contains(keys, fields["key"])
}

// hashLiveObject returns the hash of each field of a live object, except for its status. Fields that a controller
// manages may have any value.
func (s flattener) hashLiveObject(live object.Object) FieldHashes {
	fields := FieldHashes{uidField: s.fingerprint(live.UID())}
	isControlled := ownership.ControllerFieldMatcher(live)
	for name, l := range s.flatten(live) {
		switch {
		case l.path[0] == "status":
		case isControlled(l.path):
			fields[name] = anyValue
		default:
			fields[name] = s.fingerprint(l.value)
		}
	}
	return fields
}

func (c fingerprinter) hashLeaf(l leaf) string {
	if l.value == nil {
		return removed
	}
	return c.fingerprint(l.value)
}

func (c fingerprinter) hashLeaves(values leaves) FieldHashes {
	fields := FieldHashes{}
	for name, l := range values {
		fields[name] = c.hashLeaf(l)
	}
	return fields
}

// differingFields returns the paths whose hashes differ between planned and actual fields, ignoring the fields that the
// preview could not predict.
func differingFields(a, b FieldHashes, unknownFields []string) []string {
	var names []string
	for _, name := range slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b))) {
		isUnknown := unknown.IsFieldWithin(name, unknownFields) || a[name] == "" && unknown.IsUnderRandomKey(name, unknownFields)
		if a[name] != b[name] && a[name] != anyValue && b[name] != anyValue && !isUnknown {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
