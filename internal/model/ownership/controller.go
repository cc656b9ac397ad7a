package ownership

import (
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// interactiveTools are the field managers of the tools that people use to edit objects. Drift detection treats any other
// manager as a controller.
var interactiveTools = []string{
	"helm", "hawser", "kubectl", "oc", "k9s", "dashboard", "headlamp", "node-fetch", "Mozilla",
	"OpenAPI-Generator", "python-requests", "curl", "Go-http-client", "before-first-apply",
}

func isInteractiveTool(manager string) bool {
	return slices.Contains(interactiveTools, manager) || strings.HasPrefix(manager, "kubectl")
}

// DropControllerFields removes from wanted the fields that a controller manages in the live object, such as replicas
// under an autoscaler.
func DropControllerFields(wanted, live object.Object) {
	for _, e := range entriesOf(live) {
		if !isInteractiveTool(e.Name) {
			dropOwned(map[string]any(wanted), e.fields(), nil)
		}
	}
}

// dropOwned removes from a value, in place, the fields in a managedFields set. It keeps the given keys, which identify
// a list item.
func dropOwned(value any, owned *fieldpath.Set, keys map[string]any) {
	mapping, _ := value.(map[string]any)
	follow := merge.ChildFinder(value)
	for _, element := range firstElements(owned) {
		step := stepOf(element)
		inside := owned.WithPrefix(element)
		switch {
		case step.Keys != nil:
			dropOwned(follow(step), inside, step.Keys)
		case !inside.Empty():
			dropOwned(mapping[step.Name], inside, nil)
		case element.FieldName != nil && keys[step.Name] == nil:
			delete(mapping, step.Name)
		}
	}
}

func isControllerName(manager string) bool {
	return slices.ContainsFunc([]string{"controller", "operator", "injector", "manager", "pilot-discovery"}, func(word string) bool {
		return strings.Contains(manager, word)
	})
}

// IsLastWrittenByController reports whether the latest manager of the field at a path is, by its name, a controller.
func IsLastWrittenByController(live object.Object, path object.Path) bool {
	return isControllerName(LastManagerToWrite(live, path, ""))
}

// HasControllerOwner reports whether one of an object's ownerReferences is its controller, which makes the object again if it
// is deleted.
func HasControllerOwner(o object.Object) bool {
	return slices.ContainsFunc(o.MapsAt("metadata", "ownerReferences"), func(owner object.Object) bool { return owner.Bool("controller") })
}

// IsCreatedByController reports whether an object seems to have been created by a controller: it has an ownerReference,
// or a controller is among its field managers and no interactive tool is.
func IsCreatedByController(o object.Object) bool {
	isController := func(e object.Object) bool { return e["subresource"] == nil && isControllerName(e.String("manager")) }
	isPerson := func(e object.Object) bool { return isInteractiveTool(e.String("manager")) }
	managers := o.MapsAt("metadata", "managedFields")
	return len(o.List("metadata", "ownerReferences")) > 0 ||
		slices.ContainsFunc(managers, isController) && !slices.ContainsFunc(managers, isPerson)
}

// ControllerFieldMatcher returns a predicate for whether a controller manages a field, or the list that contains the
// field. A manager counts as a controller only on evidence: a name such as "operator", or a write to the scale
// subresource by an autoscaler.
func ControllerFieldMatcher(live object.Object) func(object.Path) bool {
	return fieldMatcher(live, func(e entry) bool {
		return isControllerName(e.Name) || e.subresource == "scale" && !strings.HasPrefix(e.Name, "kubectl") && e.Name != "hawser"
	})
}

// NonInteractiveFieldMatcher returns a predicate for whether a field is managed by anything other than an interactive
// tool such as kubectl or helm. Drift detection ignores such fields.
func NonInteractiveFieldMatcher(live object.Object) func(object.Path) bool {
	return fieldMatcher(live, func(e entry) bool { return !isInteractiveTool(e.Name) })
}

func fieldMatcher(live object.Object, picks func(entry) bool) func(object.Path) bool {
	theirs := fieldpath.NewSet()
	for _, e := range entriesOf(live) {
		if picks(e) {
			theirs = theirs.Union(e.fields())
		}
	}
	return func(path object.Path) bool {
		for end := 1; end < len(path); end++ {
			if live.List(path[:end]...) != nil {
				return containsPath(theirs, pathOf(path[:end]...))
			}
		}
		return containsPath(theirs, pathOf(path...))
	}
}

// IsCreatedByInteractiveTool reports whether an object seems to have been created by a tool such as kubectl and not by
// Helm. It looks for a managedFields entry of such a tool whose time equals the creationTimestamp.
func IsCreatedByInteractiveTool(live object.Object) bool {
	return slices.ContainsFunc(entriesOf(live), func(e entry) bool {
		return isInteractiveTool(e.Name) && e.Name != object.HelmFieldManager && e.time == live.String("metadata", "creationTimestamp")
	})
}
