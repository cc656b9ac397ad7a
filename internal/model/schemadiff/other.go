package schemadiff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

const reordered = "is reordered"

// compareKeywords records each keyword of a field's schema that differs, such as enum or default, except those listed
// in reported.
func (c *comparison) compareKeywords(path string, before, after node, reported []string) {
	for _, keyword := range keysOfBoth(before.schema, after.schema) {
		if from, to := before.schema[keyword], after.schema[keyword]; !slices.Contains(reported, keyword) && !object.Equal(from, to) {
			c.add(&c.Other, Finding{Path: path, Keyword: keyword, From: from, To: to})
		}
	}
}

// compareSettings records each difference in a part of the CRD outside its schemas, such as its names or its conversion
// settings. path is the location of that part in the CRD.
func (c *comparison) compareSettings(path string, before, after object.Object) {
	for _, d := range object.Compare(before, after) {
		place := path
		for _, key := range d.Path {
			place = childOf(place, key)
		}
		old, _ := d.Before.(map[string]any)
		current, _ := d.After.(map[string]any)
		switch {
		case d.Before == nil && d.After == nil:
		case d.Before == nil && len(current) > 0, d.After == nil && len(old) > 0: // An added or removed mapping is listed by field.
			c.compareSettings(place, old, current)
		default:
			c.add(&c.Other, Finding{Path: place, From: d.Before, To: d.After})
		}
	}
}

func keysOfBoth(a, b map[string]any) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// rank gives the sort order of Diff.Other, so that a truncated summary keeps the changes that can make the server
// reject an object.
func (f Finding) rank() int {
	switch {
	case f.Keyword == "" && !strings.HasPrefix(f.Path, "metadata"):
		return 0
	case f.Keyword == "":
		return 3
	case f.Note == reordered || f.Keyword == "required" || f.From == nil && f.To == "atomic":
		return 2
	}
	return 1
}

// describeOther formats a finding of Diff.Other, such as "changes spec.size (v1): default from 1 to 2".
func describeOther(f Finding) string {
	how := cmp.Or(f.Note, describeValues(f.From, f.To))
	if f.Keyword == "" {
		return "changes the CRD's " + f.pathWithVersions() + ": " + how
	}
	return "changes " + f.pathWithVersions() + ": " + f.Keyword + " " + how
}

func describeValues(from, to any) string {
	old, wasList := from.([]any)
	current, isList := to.([]any)
	switch {
	case wasList && isList:
		return describeLists(old, current)
	case from == nil:
		return "is set to " + abbreviate(to)
	case to == nil:
		return "is unset, and was " + abbreviate(from)
	case abbreviate(from) == abbreviate(to):
		return "differs"
	}
	return "from " + abbreviate(from) + " to " + abbreviate(to)
}

func describeLists(before, after []any) string {
	lost, gained := labels(missingFrom(after, before)), labels(missingFrom(before, after))
	edited := missingFrom(missingFrom(gained, lost), lost)
	var parts []string
	add := func(verb string, items []string) {
		if len(items) > 0 {
			parts = append(parts, verb+" "+joinFirst(items, maxInOneLine))
		}
	}
	add("loses", missingFrom(edited, lost))
	add("gains", missingFrom(edited, gained))
	add("differs in", edited)
	if len(parts) == 0 && len(before) != len(after) {
		return fmt.Sprintf("from %d to %d items", len(before), len(after))
	}
	return cmp.Or(strings.Join(parts, "; "), reordered)
}

// labels returns a short label for each list item: a printer column's name, a CEL rule's expression, or otherwise the
// value.
func labels(items []any) (names []string) {
	for _, item := range items {
		if mapping, _ := item.(map[string]any); mapping["name"] != nil {
			item = mapping["name"]
		} else if mapping["rule"] != nil {
			item = mapping["rule"]
		}
		names = append(names, abbreviate(item))
	}
	return names
}

// abbreviate formats a value on one line, truncated to 60 characters.
func abbreviate(value any) string {
	const longest = 60
	var text string
	switch v := value.(type) {
	case string:
		text = fmt.Sprintf("%q", v)
	case []any:
		text = "[" + strings.Join(labels(v), ", ") + "]"
	default:
		text = string(object.CanonicalJSON(v))
	}
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}
