package plan

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// UnknownTracker finds what a preview cannot know of each write, and passes the generated values on to
// later tasks, which may copy them. It is safe for concurrent use.
type UnknownTracker struct {
	Set *unknown.Set

	ignored []object.Path
	shared  State
}

// The keys of the shared state.
const (
	randomKey   = "unknown/random"
	assignedKey = "unknown/assigned/"
)

// TrackUnknown goes on from what earlier tasks have left in a state. ignored is the task's plan_ignore_fields.
func TrackUnknown(shared State, ignored []object.Path) *UnknownTracker {
	var values []string
	shared.Get(randomKey, &values)
	set := &unknown.Set{Assigned: func(word string) bool { return shared.Get(assignedKey+word, new(bool)) }}
	set.AddValues(values...)
	return &UnknownTracker{Set: set, ignored: ignored, shared: shared}
}

// alwaysUnknown is the time of a restart.
var alwaysUnknown = object.Path{"spec", "template", "metadata", "annotations", object.RestartedAt}

// Annotate sets the Unknown of a completed entry. The nil UnknownTracker does nothing.
func (t *UnknownTracker) Annotate(e *journal.Entry) {
	if t == nil || e.Record || !e.Happened() {
		return
	}
	i := speller{}.intentOf(*e)
	_, paths := t.Set.Of(e.Ref)
	random := pathNames(paths)
	found := &journal.Unknown{Fields: slices.Concat(random, pathNames(t.ignored))}
	var drawn []string
	for field, l := range i.changed {
		text, isText := l.value.(string)
		switch {
		case isText && within(field, random):
			drawn = append(drawn, unknown.PlainText(e.Ref, l.path, text))
		case slices.Equal(l.path, alwaysUnknown), l.value != nil && t.Set.In(fmt.Sprint(l.value)):
			found.Fields = append(found.Fields, field)
		}
	}
	found.Outlines = t.outlines(e.Ref, i.target, found.Fields, random)
	if len(drawn) > 0 {
		t.Set.AddValues(drawn...)
		t.shared.Put(randomKey, t.Set.Values())
	}
	hasUnknownData := slices.ContainsFunc(slices.Collect(maps.Keys(i.changed)), func(field string) bool {
		return within(field, []string{"data"}) && within(field, found.Fields)
	})
	if name := t.plannedName(*e, hasUnknownData); name != e.Ref.Name && replaceablePod(*e) == "" {
		found.Name = name
		found.Fields = append(found.Fields, "metadata.name")
	}
	slices.Sort(found.Fields)
	if found.Fields = slices.Compact(found.Fields); len(found.Fields) > 0 {
		e.Unknown = found
	}
	t.noteAssigned(*e, found.Name != "")
}

// outlines returns the text around the generated value, for each unknown field that is a text.
func (t *UnknownTracker) outlines(ref object.Ref, target leaves, fields, random []string) map[string][]unknown.Outline {
	found := map[string][]unknown.Outline{}
	for _, field := range fields {
		switch text, isText := target[field].value.(string); {
		case !isText || within(field, pathNames(t.ignored)):
		case within(field, random):
			found[field] = t.Set.Outlines(ref, field)
		default:
			found[field] = []unknown.Outline{t.Set.Around(unknown.PlainText(ref, target[field].path, text))}
		}
	}
	return found
}

// noteAssigned keeps what the dry run of a creation made up, since a later task may pass it on.
func (t *UnknownTracker) noteAssigned(e journal.Entry, hasUnknownName bool) {
	if e.Before != nil {
		return
	}
	created, asked := e.After, e.Request.Object
	words := []string{created.UID(), created.String("status", "token")}
	if hasUnknownName {
		words = append(words, e.Ref.Name)
	}
	if e.Ref.GroupKind() == "Service" && asked.Get("spec", "clusterIP") == nil {
		words = append(words, created.String("spec", "clusterIP"))
	}
	for i, port := range created.Objects("spec", "ports") {
		if port["nodePort"] != nil && asked.Get("spec", "ports", strconv.Itoa(i), "nodePort") == nil {
			words = append(words, fmt.Sprint(port["nodePort"]))
		}
	}
	for _, word := range words {
		if word != "" {
			t.Set.AddAssigned(word)
			t.shared.Put(assignedKey+word, true)
		}
	}
}
