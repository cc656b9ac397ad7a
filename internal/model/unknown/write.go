package unknown

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Write is a previewed write, as far as it tells what is unknown.
type Write struct {
	Ref object.Ref
	// Before is nil for a creation, and Request and After for a deletion. Request is what was asked for, and After the answer.
	Before, Request, After object.Object
	// IsLive says that the cluster has the object by this name, and not only the preview.
	IsLive bool
	// Changed are the fields that the write sets or removes.
	Changed []object.Path
}

// RestartedAt is the time of a restart, which is never known.
var RestartedAt = object.Path{"spec", "template", "metadata", "annotations", object.RestartedAt}

// Find returns what is unknown of a write by the Set's charts and values, or nil. ignored is the task's plan_ignore_fields.
// The Set learns what the write's chart has drawn and what the server has assigned to it, since later writes may copy both.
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

// nameOf returns a pattern for a name that will differ in the real run, and otherwise the name.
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

// AssignedTo returns the words that the dry run of a creation made up.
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
