package unknown

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Write contains the details of a previewed write that are needed to find its unpredictable fields.
type Write struct {
	Ref object.Ref
	// Before is the object before the write, Request is what was sent, and After is the server's response. Before is
	// nil for a creation, and Request and After are nil for a deletion.
	Before, Request, After object.Object
	// IsLive is true if the object exists in the real cluster, as opposed to having been created earlier in the
	// preview.
	IsLive bool
	// Changed are the fields that the write sets or removes.
	Changed []object.Path
}

// RestartedAt is the path of the timestamp that a rollout restart sets. A preview can never predict its value.
var RestartedAt = object.Path{"spec", "template", "metadata", "annotations", object.RestartedAt}

// Find returns the unpredictable parts of a write, or nil if there are none. ignored is the task's plan_ignore_fields
// option. It also adds the write's random and server-assigned values to the Set, because later writes may copy them.
func (s *Set) Find(w Write, ignored []object.Path) *Finding {
	_, paths := s.Of(w.Ref)
	rendered := FieldNames(paths)
	found := &Finding{Fields: slices.Concat(rendered, FieldNames(ignored)), Outlines: map[string][]Outline{}, FromChart: len(paths) > 0}
	request := w.Request.NormalisedWithStatus()
	var drawn []string
	hasUnknownData := false
	for _, path := range w.Changed {
		field, value := path.String(), request.Get(path...)
		text, isText := value.(string)
		switch isCopy := slices.Equal(path, RestartedAt) || value != nil && s.In(fmt.Sprint(value)); {
		case Within(field, FieldNames(ignored)):
		case isText && Within(field, rendered):
			drawn = append(drawn, PlainText(w.Ref, path, text))
		case isText && isCopy:
			found.Outlines[field] = []Outline{s.Around(PlainText(w.Ref, path, text))}
			fallthrough
		case isCopy:
			found.Fields = append(found.Fields, field)
		}
		hasUnknownData = hasUnknownData || path[0] == "data" && Within(field, found.Fields)
	}
	for i, field := range rendered {
		if _, isText := request.Get(paths[i]...).(string); isText && !Within(field, FieldNames(ignored)) {
			found.Outlines[field] = s.Outlines(w.Ref, field)
		}
	}
	s.AddValues(drawn...)
	if name := s.nameOf(w, hasUnknownData, slices.Contains(FieldNames(ignored), nameField)); name != w.Ref.Name {
		found.Name = name
		found.Fields = append(found.Fields, nameField)
	}
	s.AddAssigned(AssignedTo(w, found.Name != "")...)
	return found.orNil()
}

const (
	nameField      = "metadata.name"
	namespaceField = "metadata.namespace"
)

// nameOf returns the name of the written object, or a pattern such as "job-*" if the name will be different in the real
// run.
func (s *Set) nameOf(w Write, hasUnknownData, isIgnored bool) string {
	name := w.Ref.Name
	isNew := w.Before == nil
	rendered, _ := s.Of(w.Ref)
	base, isHashed := object.WithoutHash(name)
	isUnknown := s.In(name)
	named := w.Before
	if isNew {
		named = w.Request
	}
	switch generated := GeneratedName(named); {
	case w.IsLive:
		return name
	case generated != "" && (isNew || isUnknown):
		return generated
	case rendered != name:
		return rendered
	case isHashed && (isNew && hasUnknownData || isUnknown):
		return base + "*"
	case isNew && (isUnknown || isIgnored):
		return "*"
	}
	return name
}

// AssignedTo returns the values that the server generated in the dry run of a creation, such as the UID, a cluster IP
// and node ports.
func AssignedTo(w Write, hasUnknownName bool) []string {
	if w.Before != nil {
		return nil
	}
	words := []string{w.After.UID(), w.After.String("status", "token")}
	if hasUnknownName {
		words = append(words, w.Ref.Name)
	}
	if w.Ref.GroupKind() == "Service" && w.Request.Get("spec", "clusterIP") == nil {
		words = append(words, w.After.String("spec", "clusterIP"))
	}
	for i, port := range w.After.Objects("spec", "ports") {
		if port["nodePort"] != nil && w.Request.Get("spec", "ports", strconv.Itoa(i), "nodePort") == nil {
			words = append(words, fmt.Sprint(port["nodePort"]))
		}
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}
