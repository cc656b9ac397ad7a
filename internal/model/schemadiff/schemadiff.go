// Package schemadiff works out what a change to a CustomResourceDefinition means for its custom resources, such as
// fields that will be pruned. Reports show this summary in place of the CRD's long diff, so it must account for every
// difference.
package schemadiff

import (
	"cmp"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Diff lists the differences between two states of a CRD. A field that changes in the same way in several API versions
// is listed once.
type Diff struct {
	Created          bool                  `json:"created,omitempty"`
	RemovedVersions  []string              `json:"removedVersions,omitempty"`
	UnservedVersions []string              `json:"unservedVersions,omitempty"` // still defined, but no longer served
	AddedVersions    []string              `json:"addedVersions,omitempty"`
	Storage          *StorageVersionChange `json:"storage,omitempty"`

	// Removed lists the fields that the server will prune from now on. If a field is removed with its children, only
	// the parent is listed.
	Removed []Finding `json:"removed,omitempty"`
	// Undeclared lists the fields that are no longer in the schema, but whose values the server still keeps.
	Undeclared    []Finding `json:"undeclared,omitempty"`
	TypeChanged   []Finding `json:"retyped,omitempty"`
	NewlyRequired []Finding `json:"required,omitempty"`
	// Added lists the new fields without their children, and AddedFields counts the new fields including their
	// children.
	Added               []Finding `json:"added,omitempty"`
	AddedFields         int       `json:"addedFields,omitempty"`
	ChangedDescriptions int       `json:"reworded,omitempty"` // the number of descriptions that change
	Other               []Finding `json:"other,omitempty"`
}

// StorageVersionChange is a change of the API version in which a CRD's objects are stored.
type StorageVersionChange struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Compared is true if the schemas of the two versions were compared. Those findings have "FROM → TO" as their
	// version.
	Compared bool `json:"compared"`
}

// Finding is one difference between two states of a CRD.
type Finding struct {
	// Path is a field of the custom resource, such as spec.items[].name or spec.labels.*, or "." for the root. For a
	// finding in Diff.Other that has no Keyword, it is a field of the CRD itself.
	Path     string   `json:"path"`
	Versions []string `json:"versions,omitempty"`
	Keyword  string   `json:"keyword,omitempty"` // the schema keyword that changes, such as "enum"
	From     any      `json:"from,omitempty"`
	To       any      `json:"to,omitempty"`
	Note     string   `json:"note,omitempty"`
}

// Compare returns the differences between two states of a CRD. before is nil for a new CRD. It returns nil if after is
// nil.
func Compare(before, after object.Object) *Diff {
	if after == nil {
		return nil
	}
	c := newComparison()
	c.Created = before == nil
	if c.Created {
		for _, version := range after.MapsAt("spec", "versions") {
			c.AddedVersions = append(c.AddedVersions, version.String("name"))
			c.countFields("", schemaOf(version))
		}
	} else {
		c.compareCRDs(before, after)
	}
	c.AddedFields = len(c.addedPaths)
	c.ChangedDescriptions = len(c.rewordedPaths)
	slices.SortStableFunc(c.Other, func(a, b Finding) int { return a.rank() - b.rank() })
	return &c.Diff
}

// IsBreaking reports whether the CRD removes a field or a version, changes a field's type, or makes a field required.
// It is false for a nil Diff.
func (d *Diff) IsBreaking() bool { return d != nil && (d.mayLoseData() || len(d.NewlyRequired) > 0) }

func (d *Diff) mayLoseData() bool {
	return len(d.RemovedVersions)+len(d.UnservedVersions)+len(d.Removed)+len(d.TypeChanged) > 0
}

// WithDetailsMasked returns a Diff that keeps the counts and the categories of change, but has mask in place of all
// paths and version names.
func (d *Diff) WithDetailsMasked(mask string) *Diff {
	versions := func(names []string) []string { return slices.Repeat([]string{mask}, min(len(names), 1)) }
	fields := func(found []Finding) []Finding { return slices.Repeat([]Finding{{Path: mask}}, min(len(found), 1)) }
	masked := &Diff{
		Created:             d.Created,
		AddedFields:         d.AddedFields,
		ChangedDescriptions: d.ChangedDescriptions,
		AddedVersions:       versions(d.AddedVersions),
		RemovedVersions:     versions(d.RemovedVersions),
		UnservedVersions:    versions(d.UnservedVersions),
		Removed:             fields(d.Removed),
		Undeclared:          fields(d.Undeclared),
		TypeChanged:         fields(d.TypeChanged),
		NewlyRequired:       fields(d.NewlyRequired),
		Other:               fields(d.Other),
	}
	for i := range masked.TypeChanged {
		masked.TypeChanged[i].From, masked.TypeChanged[i].To = mask, mask
	}
	return masked
}

// comparison has the state for building a Diff.
type comparison struct {
	Diff
	version       string // the API version whose schema is being compared, or ""
	prunesNothing bool   // the CRD has the legacy spec.preserveUnknownFields, which turns pruning off
	positions     map[findingKey]int
	addedPaths    map[string]bool
	rewordedPaths map[string]bool
}

type findingKey struct {
	list    *[]Finding
	content string
}

func newComparison() *comparison {
	return &comparison{positions: map[findingKey]int{}, addedPaths: map[string]bool{}, rewordedPaths: map[string]bool{}}
}

// add appends findings to one of the Diff's lists. If the list already has an identical finding, it adds the current
// API version to that finding.
func (c *comparison) add(list *[]Finding, findings ...Finding) {
	for _, f := range findings {
		f.Path = cmp.Or(f.Path, ".")
		key := findingKey{list, string(object.CanonicalJSON([]any{f.Path, f.Keyword, f.From, f.To, f.Note}))}
		i, found := c.positions[key]
		if !found {
			i = len(*list)
			c.positions[key] = i
			*list = append(*list, f)
		}
		if added := &(*list)[i]; c.version != "" && !slices.Contains(added.Versions, c.version) {
			added.Versions = append(added.Versions, c.version)
		}
	}
}
