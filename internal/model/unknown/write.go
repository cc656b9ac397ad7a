package unknown

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// PreviewedWrite contains the details of a previewed write that are needed to find its unpredictable fields.
type PreviewedWrite struct {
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

// RestartedAtPath is the path of the timestamp that a rollout restart sets. A preview can never predict its value.
var RestartedAtPath = object.Path{"spec", "template", "metadata", "annotations", object.RestartedAtAnnotation}

// FindUnpredictableFields returns the unpredictable parts of a write, or nil if there are none. ignored is the task's
// plan_ignore_fields option. It also adds the write's random and server-assigned values to the Set, because later
// writes may copy them.
func (s *Set) FindUnpredictableFields(w PreviewedWrite, ignored []object.Path) *UnpredictableFields {
	_, paths := s.VaryingFieldsOf(w.Ref)
	rendered := FormatPaths(paths)
	found := &UnpredictableFields{
		Fields:    slices.Concat(rendered, FormatPaths(ignored)),
		Templates: map[string][]TextWithGaps{},
		FromChart: len(paths) > 0,
	}
	request := w.Request.NormalisedWithStatus()
	var randomValues []string
	hasUnknownData := false
	for _, path := range w.Changed {
		field, value := path.String(), request.Get(path...)
		text, isText := value.(string)
		switch isCopy := slices.Equal(path, RestartedAtPath) || value != nil && s.AnyValueOccursIn(fmt.Sprint(value)); {
		case IsFieldWithin(field, FormatPaths(ignored)):
		case isText && IsFieldWithin(field, rendered):
			randomValues = append(randomValues, DecodeIfSecretData(w.Ref, path, text))
		case isText && isCopy:
			found.Templates[field] = []TextWithGaps{s.SplitIntoFixedAndUnknown(DecodeIfSecretData(w.Ref, path, text))}
			fallthrough
		case isCopy:
			found.Fields = append(found.Fields, field)
		}
		hasUnknownData = hasUnknownData || path[0] == "data" && IsFieldWithin(field, found.Fields)
	}
	for i, field := range rendered {
		if _, isText := request.Get(paths[i]...).(string); isText && !IsFieldWithin(field, FormatPaths(ignored)) {
			found.Templates[field] = s.FixedAndVaryingPartsOf(w.Ref, field)
		}
	}
	s.AddRandomValues(randomValues...)
	if name := s.nameOrPattern(w, hasUnknownData, slices.Contains(FormatPaths(ignored), nameField)); name != w.Ref.Name {
		found.Name = name
		found.Fields = append(found.Fields, nameField)
	}
	s.AddServerAssigned(ServerAssignedValues(w, found.Name != "")...)
	return found.orNil()
}

const (
	nameField      = "metadata.name"
	namespaceField = "metadata.namespace"
)

// nameOrPattern returns the name of the written object, or a pattern such as "job-*" if the name will be different in
// the real run.
func (s *Set) nameOrPattern(w PreviewedWrite, hasUnknownData, isIgnored bool) string {
	name := w.Ref.Name
	isNew := w.Before == nil
	rendered, _ := s.VaryingFieldsOf(w.Ref)
	base, isHashed := object.TrimHashSuffix(name)
	isUnknown := s.AnyValueOccursIn(name)
	named := w.Before
	if isNew {
		named = w.Request
	}
	switch generated := GeneratedNamePattern(named); {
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

// ServerAssignedValues returns the values that the server generated in the dry run of a creation, such as the UID, a
// cluster IP and node ports.
func ServerAssignedValues(w PreviewedWrite, hasUnknownName bool) []string {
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
	for i, port := range w.After.MapsAt("spec", "ports") {
		if port["nodePort"] != nil && w.Request.Get("spec", "ports", strconv.Itoa(i), "nodePort") == nil {
			words = append(words, fmt.Sprint(port["nodePort"]))
		}
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}
