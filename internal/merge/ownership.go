package merge

import (
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/schema"
)

// fieldSet is the fieldsV1 of managedFields: a tree whose keys are "f:NAME", "k:KEYS" or "v:VALUE".
type fieldSet = map[string]any

// neverLeftover are fields that a person's tools write for a controller, or for themselves.
var neverLeftover = []object.Path{
	{"status"},
	{"metadata", "generateName"},
	{"metadata", "finalizers"},
	{"metadata", "ownerReferences"},
	{"metadata", "labels", object.PartOfSet},
	{"metadata", "annotations", object.LastApplied},
	{"metadata", "annotations", object.AppliedShape},
	{"spec", "template", "metadata", "annotations", object.RestartedAt},
}

// writtenByHand recognises Hawser, kubernetes.core (as every Python client) and kubectl.
func writtenByHand(entry object.Object) bool {
	manager := entry.String("manager")
	return entry.String("subresource") == "" && (manager == "hawser" || manager == "OpenAPI-Generator" || strings.HasPrefix(manager, "kubectl"))
}

// LeftoverCandidates returns the topmost fields of an object that its definition lacks and that
// only Hawser, kubernetes.core or kubectl wrote. managedFields also credits those with the server's
// defaults, so each candidate still has to be tried; see [Removed].
func LeftoverCandidates(o, definition object.Object) []Field {
	ours, theirs := fieldSet{}, fieldSet{}
	for _, entry := range o.Objects("metadata", "managedFields") {
		if writtenByHand(entry) {
			unite(ours, entry.Map("fieldsV1"))
		} else {
			unite(theirs, entry.Map("fieldsV1"))
		}
	}
	for _, path := range neverLeftover {
		if o.Get(path...) != nil {
			var steps []string
			for _, name := range path {
				steps = append(steps, "f:"+name)
			}
			object.Object(ours).Delete(steps...)
			object.Object(theirs).Set(fieldSet{}, steps...)
		}
	}
	t, _ := schema.For(o.APIVersion(), o.Kind())
	return candidates(ours, theirs, map[string]any(o), map[string]any(definition), t, nil)
}

func candidates(ours, theirs fieldSet, value, defined any, t schema.Type, at Field) []Field {
	var found []Field
	for spelling, below := range ours {
		next, ok := parseStep(spelling)
		child := next.in(value)
		if !ok || child == nil {
			continue
		}
		childType := t.Item()
		if next.name != "" {
			childType = t.Field(next.name).Type
		}
		oursBelow, _ := below.(fieldSet)
		theirsBelow, shared := theirs[spelling].(fieldSet)
		if next.in(defined) == nil && !shared && (childType.IsStruct() || coversKeys(oursBelow, child)) {
			found = append(found, at.child(next))
		} else {
			found = append(found, candidates(oursBelow, theirsBelow, child, next.in(defined), childType, at.child(next))...)
		}
	}
	return found
}

// coversKeys is false for a mapping with keys that nobody owns, which a webhook put there.
func coversKeys(set fieldSet, value any) bool {
	fields, _ := value.(map[string]any)
	for key := range fields {
		if len(set) > 0 && set["f:"+key] == nil {
			return false
		}
	}
	return true
}

func unite(into, from fieldSet) {
	for key, below := range from {
		existing, ok := into[key].(fieldSet)
		if !ok {
			existing = fieldSet{}
			into[key] = existing
		}
		more, _ := below.(fieldSet)
		unite(existing, more)
	}
}

func parseStep(spelling string) (s step, ok bool) {
	kind, rest, _ := strings.Cut(spelling, ":")
	switch kind {
	case "f":
		return step{name: rest}, true
	case "k":
		err := kjson.Unmarshal([]byte(rest), &s.keys)
		return s, err == nil
	case "v":
		err := kjson.Unmarshal([]byte(rest), &s.value)
		return s, err == nil
	}
	return s, false
}

// OtherOwner returns a manager of a field, apart from the one that applies as except, or "".
func OtherOwner(o object.Object, field Field, except string) string {
	for _, entry := range o.Objects("metadata", "managedFields") {
		if !appliesAs(entry, except) && owns(entry.Map("fieldsV1"), field) {
			return entry.String("manager")
		}
	}
	return ""
}

func owns(set fieldSet, field Field) bool {
	if len(field) == 0 || len(set) == 0 { // An empty set is a leaf, owned with all that is in it.
		return set != nil
	}
	for spelling, below := range set {
		s, ok := parseStep(spelling)
		same := s.name == field[0].name && (s.keys == nil || field[0].indexIn([]any{s.keys}) == 0)
		if more, _ := below.(fieldSet); ok && same && owns(more, field[1:]) {
			return true
		}
	}
	return false
}

// AppliedBy reports whether a manager has applied an object on the server's side.
func AppliedBy(o object.Object, manager string) bool {
	for _, entry := range o.Objects("metadata", "managedFields") {
		if appliesAs(entry, manager) {
			return true
		}
	}
	return false
}

func appliesAs(entry object.Object, manager string) bool {
	return entry.String("manager") == manager && entry.String("operation") == "Apply" && entry.String("subresource") == ""
}
