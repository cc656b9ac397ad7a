package plan

import (
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// Fields are fingerprints by path, in the syntax of hidden_fields.
type Fields map[string]string

// What Fields holds in place of a fingerprint.
const (
	removed = "-"
	unbound = "~" // a controller or an earlier write of the run moves it, so it may be anything
)

const uidField = "metadata.uid"

// leaf is a value with no fields of its own.
type leaf struct {
	path  object.Path
	value any
}

// leaves are an object's values by name.
type leaves map[string]leaf

// speller names the fields of objects. It names a list's items by their index or, with byKey, by their key.
type speller struct {
	fingerprinter
	byKey bool
}

// leaves returns the values of an object, without bookkeeping and the apply record.
func (s speller) leaves(o object.Object) leaves {
	found, _ := s.walk(o)
	return found
}

// walk also returns the names of the items that it has named by key, in their order.
func (s speller) walk(o object.Object) (found leaves, items []string) {
	found = leaves{}
	if o == nil {
		return found, nil
	}
	isCRD := o.GroupKind() == object.CRD
	var visit func(at, name object.Path, value any)
	visit = func(at, name object.Path, value any) {
		fields, _ := value.(map[string]any)
		list, _ := value.([]any)
		isSchema := isCRD && len(at) == 4 && at[3] == "schema" // It can have 20,000 values.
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
	visit(nil, nil, map[string]any(plain(o)))
	return found, items
}

// listKeys are the fields by which Kubernetes merges lists.
var listKeys = []string{"name", "key", "containerPort", "port", "mountPath", "uid", "ip"}

// keysOf returns a name for each item of a list, or nil if the items are told apart only by their place.
func (s speller) keysOf(at object.Path, list []any) []string {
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

func plain(o object.Object) object.Object {
	p := o.NormalisedWithStatus()
	p.Delete("apiVersion")
	if taints := p.List("spec", "taints"); o.GroupKind() == "Node" && taints != nil { // Kubernetes' own come and go, as after a cordon.
		p.Set(slices.DeleteFunc(taints, isNodeCondition), "spec", "taints")
		if len(p.List("spec", "taints")) == 0 {
			p.Prune("spec", "taints")
		}
	}
	return p
}

func isNodeCondition(taint any) bool {
	fields, _ := taint.(map[string]any)
	keys := []any{"node.kubernetes.io/unschedulable", "node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}
	return slices.Contains(keys, fields["key"])
}

// before fingerprints a live object.
func (s speller) before(live object.Object) Fields {
	fields := Fields{uidField: s.fingerprint(live.UID())}
	isControlled := ownership.Controlled(live)
	for name, l := range s.leaves(live) {
		switch {
		case l.path[0] == "status":
		case isControlled(l.path):
			fields[name] = unbound
		default:
			fields[name] = s.fingerprint(l.value)
		}
	}
	return fields
}

func (c fingerprinter) of(l leaf) string {
	if l.value == nil {
		return removed
	}
	return c.fingerprint(l.value)
}

func (c fingerprinter) all(values leaves) Fields {
	fields := Fields{}
	for name, l := range values {
		fields[name] = c.of(l)
	}
	return fields
}

// differences returns the fields that a planned set and an actual one do not have alike, apart from the unknown ones.
func differences(a, b Fields, unknownFields []string) []string {
	var names []string
	for _, name := range slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b))) {
		isUnknown := unknown.Within(name, unknownFields) || a[name] == "" && unknown.IsUnderRandomKey(name, unknownFields)
		if a[name] != b[name] && a[name] != unbound && b[name] != unbound && !isUnknown {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
