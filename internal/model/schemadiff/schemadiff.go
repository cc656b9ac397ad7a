// Package schemadiff says what a change to a CustomResourceDefinition means for the objects that it defines.
// A report shows the summary in place of the CRD's lines, so a Diff accounts for every difference.
package schemadiff

import (
	"cmp"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Diff is how two states of a CRD differ. A field that changes alike in several versions is counted and listed once.
type Diff struct {
	Created          bool                  `json:"created,omitempty"`
	RemovedVersions  []string              `json:"removedVersions,omitempty"`
	UnservedVersions []string              `json:"unservedVersions,omitempty"` // still defined, but no longer served
	AddedVersions    []string              `json:"addedVersions,omitempty"`
	Storage          *StorageVersionChange `json:"storage,omitempty"`

	// Removed has the fields that the server prunes from now on. Of a subtree it has only the topmost.
	Removed []Finding `json:"removed,omitempty"`
	// Undeclared has the fields that leave the schema, but whose values the server still keeps.
	Undeclared []Finding `json:"undeclared,omitempty"`
	Retyped    []Finding `json:"retyped,omitempty"`
	Required   []Finding `json:"required,omitempty"`
	// Added has the topmost field of each new subtree, and AddedFields counts the nested fields too.
	Added       []Finding `json:"added,omitempty"`
	AddedFields int       `json:"addedFields,omitempty"`
	Reworded    int       `json:"reworded,omitempty"` // the number of descriptions that change
	Other       []Finding `json:"other,omitempty"`
}

// StorageVersionChange is a change of the version in which objects are stored.
type StorageVersionChange struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Compared says that the fields of the two versions were compared, under the version "FROM → TO".
	Compared bool `json:"compared"`
}

// Finding is one difference.
type Finding struct {
	// Path leads to a field of the custom resource, such as spec.items[].name or spec.labels.*; the root is ".".
	// In a finding of Diff.Other without a Keyword, it leads to a field of the CRD itself.
	Path     string   `json:"path"`
	Versions []string `json:"versions,omitempty"`
	Keyword  string   `json:"keyword,omitempty"` // the part of the field's schema that changes, such as "enum"
	From     any      `json:"from,omitempty"`
	To       any      `json:"to,omitempty"`
	Note     string   `json:"note,omitempty"`
}

// Compare returns how a CRD changes. before is nil for a new CRD. If after is nil, so is the result.
func Compare(before, after object.Object) *Diff {
	if after == nil {
		return nil
	}
	c := newComparison()
	c.Created = before == nil
	if c.Created {
		for _, version := range after.Objects("spec", "versions") {
			c.AddedVersions = append(c.AddedVersions, version.String("name"))
			c.countFields("", schemaOf(version))
		}
	} else {
		c.compareCRDs(before, after)
	}
	c.AddedFields = len(c.addedPaths)
	c.Reworded = len(c.rewordedPaths)
	slices.SortStableFunc(c.Other, func(a, b Finding) int { return a.rank() - b.rank() })
	return &c.Diff
}

// IsBreaking reports whether a field or a version is removed, retyped or newly required. It is false of nil.
func (d *Diff) IsBreaking() bool { return d != nil && (d.mayLoseData() || len(d.Required) > 0) }

func (d *Diff) mayLoseData() bool {
	return len(d.RemovedVersions)+len(d.UnservedVersions)+len(d.Removed)+len(d.Retyped) > 0
}

// Masked returns a Diff that has only the counts, and mask in the place of each sort of difference.
func (d *Diff) Masked(mask string) *Diff {
	versions := func(names []string) []string { return slices.Repeat([]string{mask}, min(len(names), 1)) }
	fields := func(found []Finding) []Finding { return slices.Repeat([]Finding{{Path: mask}}, min(len(found), 1)) }
	masked := &Diff{
		Created: d.Created, AddedFields: d.AddedFields, Reworded: d.Reworded, AddedVersions: versions(d.AddedVersions),
		RemovedVersions: versions(d.RemovedVersions), UnservedVersions: versions(d.UnservedVersions),
		Removed: fields(d.Removed), Undeclared: fields(d.Undeclared), Retyped: fields(d.Retyped), Required: fields(d.Required),
		Other: fields(d.Other),
	}
	for i := range masked.Retyped {
		masked.Retyped[i].From, masked.Retyped[i].To = mask, mask
	}
	return masked
}

// comparison is a Diff in the making.
type comparison struct {
	Diff
	version       string // the version whose schema is being compared, or ""
	prunesNothing bool   // the CRD keeps spec.preserveUnknownFields from apiextensions.k8s.io/v1beta1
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

// add puts each finding in one of the Diff's lists, or adds the current version to an identical finding.
func (c *comparison) add(list *[]Finding, findings ...Finding) {
	for _, f := range findings {
		f.Path = cmp.Or(f.Path, ".")
		key := findingKey{list, string(object.Canonical([]any{f.Path, f.Keyword, f.From, f.To, f.Note}))}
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
