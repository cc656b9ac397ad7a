package change

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// DeletedDependants lists the other objects that a write deletes, in the form that reports and plans show.
type DeletedDependants struct {
	Claims []string       `json:"claims,omitempty"` // the PersistentVolumeClaims, as NAMESPACE/NAME
	Counts map[string]int `json:"counts,omitempty"` // the number of other objects, by kind
	// Objects names the counted objects, except ephemeral ones such as pods. A plan approves these and the claims by
	// name.
	Objects       []object.Ref `json:"objects,omitempty"`
	UnlistedKinds []string     `json:"unseen,omitempty"` // the kinds that could not be searched for dependants
	// UnlistedOutsideNamespace is true if a namespace is deleted, and the user may not search for its dependants
	// outside that namespace.
	UnlistedOutsideNamespace bool `json:"unseenOutside,omitempty"`
}

func summariseCascade(c *mutation.CascadedDeletions) *DeletedDependants {
	if c == nil {
		return nil
	}
	l := &DeletedDependants{Counts: map[string]int{}}
	for _, dependant := range c.Deleted {
		if dependant.GroupKind() == object.PersistentVolumeClaim {
			l.Claims = append(l.Claims, dependant.Namespace+"/"+dependant.Name)
			continue
		}
		l.Counts[dependant.Kind]++
		if !dependant.Ephemeral {
			l.Objects = append(l.Objects, dependant.Ref)
		}
	}
	for _, unlisted := range c.UnlistedKinds {
		switch kind, group, _ := strings.Cut(unlisted.Kind, "."); {
		case unlisted.OnlyOutsideNamespace && unlisted.Forbidden:
			l.UnlistedOutsideNamespace = true
		case kind != "*":
			l.UnlistedKinds = append(l.UnlistedKinds, kind)
		case group != "":
			l.UnlistedKinds = append(l.UnlistedKinds, "the API "+group)
		default:
			l.UnlistedKinds = append(l.UnlistedKinds, "any kind")
		}
	}
	return l
}

// String describes the deleted dependants in one line. It names those that store data, such as claims, and counts the
// others by kind. It returns "" if there is nothing to report.
func (l *DeletedDependants) String() string {
	const maxUnlistedShown = 5
	if l == nil {
		return ""
	}
	var taken, parts []string
	for _, claim := range l.Claims {
		taken = append(taken, object.PersistentVolumeClaim+" "+claim)
	}
	counts := maps.Clone(l.Counts)
	for _, ref := range l.Objects {
		if object.IsDataBearingKind(ref) {
			taken = append(taken, ref.String())
			delete(counts, ref.Kind)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		taken = append(taken, fmt.Sprintf("%s (%d)", kind, counts[kind]))
	}
	if len(taken) > 0 {
		parts = append(parts, "takes with it "+strings.Join(taken, ", "))
	}
	if unlisted := l.UnlistedKinds; len(unlisted) > maxUnlistedShown {
		parts = append(parts, fmt.Sprintf("could not look for what else goes, of %s and %d more kinds",
			strings.Join(unlisted[:maxUnlistedShown], ", "), len(unlisted)-maxUnlistedShown))
	} else if len(unlisted) > 0 {
		parts = append(parts, "could not look for what else goes, of "+strings.Join(unlisted, ", "))
	}
	if l.UnlistedOutsideNamespace {
		parts = append(parts, "could not look for dependants outside it")
	}
	return strings.Join(parts, "; ")
}

// Notes returns up to two lines for a report: the summary from String, and the names of the objects that the summary
// only counts.
func (l *DeletedDependants) Notes() (remarks []string) {
	if l.String() == "" {
		return nil
	}
	var names []string
	for _, ref := range l.Objects {
		if !object.IsDataBearingKind(ref) {
			names = append(names, ref.String())
		}
	}
	if remarks = []string{l.String()}; len(names) > 0 {
		remarks = append(remarks, "among them "+strings.Join(names, ", "))
	}
	return remarks
}

// indirectDeletions returns a deletion entry for each object that an update deletes indirectly, as scaling down a
// StatefulSet can delete its claims. The report then counts and lists those objects as deleted.
func (c Change) indirectDeletions() (entries []Entry) {
	if c.Cascade == nil || c.Action == mutation.Delete || c.Action == mutation.Recreate {
		return nil
	}
	var refs []object.Ref
	for _, claim := range c.Cascade.Claims {
		namespace, name, _ := strings.Cut(claim, "/")
		refs = append(refs, object.MustBuiltinResource(object.PersistentVolumeClaim).RefTo(namespace, name))
	}
	for _, ref := range append(refs, c.Cascade.Objects...) {
		note := fmt.Sprintf("follows from the %s of %s", c.Action, c.Ref)
		entries = append(entries, Entry{Ref: ref, Action: mutation.Delete, Notes: []string{note}})
	}
	return entries
}
