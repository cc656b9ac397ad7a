package schemadiff

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxInOneLine    = 8
	maxOtherChanges = 20
)

// OneLineSummary describes the CRD's changes in one line, such as "removes spec.retention (v1); adds 12 fields".
func (d *Diff) OneLineSummary() string {
	if d.Created {
		return d.describeCreation()
	}
	parts := d.versionLosses()
	for _, category := range d.categories() {
		if len(category.phrases) > 0 {
			parts = append(parts, category.verb+" "+joinFirst(category.phrases, maxInOneLine))
		}
	}
	parts = append(parts, d.additions()...)
	if len(d.Other) > 0 {
		parts = append(parts, count(len(d.Other), "other change"))
	}
	return strings.Join(parts, "; ")
}

// SummaryLines returns the summary that a report shows in place of the CRD's diff.
func (d *Diff) SummaryLines() []string {
	if d.Created {
		return []string{d.describeCreation()}
	}
	lines := d.versionLosses()
	for _, category := range d.categories() {
		for _, phrase := range category.phrases {
			lines = append(lines, category.verb+" "+phrase)
		}
	}
	lines = append(lines, d.additions()...)
	for _, f := range d.Other[:min(len(d.Other), maxOtherChanges)] {
		lines = append(lines, describeOther(f))
	}
	if rest := len(d.Other) - maxOtherChanges; rest > 0 {
		lines = append(lines, "and "+count(rest, "more change")+", which the JSON and HTML reports show")
	}
	return lines
}

func (d *Diff) describeCreation() string {
	return "defines " + strings.Join(d.AddedVersions, ", ") + " with " + count(d.AddedFields, "field")
}

// versionLosses returns the first lines of a summary: the versions that are removed or no longer served, or "removes
// nothing".
func (d *Diff) versionLosses() []string {
	if !d.mayLoseData() {
		return []string{"removes nothing"}
	}
	return slices.Concat(aboutVersions("removes", d.RemovedVersions), aboutVersions("stops serving", d.UnservedVersions))
}

type category struct {
	verb    string
	phrases []string
}

func (d *Diff) categories() []category {
	return []category{
		{"removes", describeFields(d.Removed)},
		{"retypes", describeFields(d.TypeChanged)},
		{"requires", describeFields(d.NewlyRequired)},
		{"no longer declares", describeFields(d.Undeclared)},
	}
}

func (d *Diff) additions() []string {
	parts := aboutVersions("adds", d.AddedVersions)
	if move := d.Storage; move != nil {
		part := "moves storage from " + move.From + " to " + move.To
		if !move.Compared {
			part += " (a webhook converts the fields, so they are not compared)"
		}
		parts = append(parts, part)
	}
	if d.AddedFields > 0 {
		parts = append(parts, "adds "+count(d.AddedFields, "field"))
	}
	if d.ChangedDescriptions > 0 {
		parts = append(parts, "rewords "+count(d.ChangedDescriptions, "description"))
	}
	return parts
}

func aboutVersions(verb string, names []string) []string {
	switch len(names) {
	case 0:
		return nil
	case 1:
		return []string{verb + " version " + names[0]}
	}
	return []string{verb + " versions " + strings.Join(names, ", ")}
}

func describeFields(findings []Finding) (phrases []string) {
	for _, f := range findings {
		if f.From != nil {
			f.Path += fmt.Sprintf(" from %s to %s", f.From, f.To)
		}
		phrases = append(phrases, f.pathWithVersions(f.Note))
	}
	return phrases
}

// pathWithVersions formats a finding's path, followed in parentheses by its API versions and any remarks.
func (f Finding) pathWithVersions(remarks ...string) string {
	details := slices.DeleteFunc(slices.Concat(f.Versions, remarks), func(text string) bool { return text == "" })
	if len(details) == 0 {
		return f.Path
	}
	return f.Path + " (" + strings.Join(details, ", ") + ")"
}

func joinFirst(items []string, most int) string {
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
