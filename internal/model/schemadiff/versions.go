package schemadiff

import (
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

func (c *comparison) compareCRDs(before, after object.Object) {
	c.prunesNothing = after.Bool("spec", "preserveUnknownFields")
	if before.Bool("spec", "preserveUnknownFields") && !c.prunesNothing {
		c.add(&c.Removed, Finding{Path: "*", Note: "undeclared fields are pruned from now on, at every level"})
	}
	c.compareSettings("", without(before, "spec"), without(after, "spec"))
	c.compareSettings("spec", without(before.Map("spec"), "versions"), without(after.Map("spec"), "versions"))

	old, current := versionNames(before), versionNames(after)
	c.RemovedVersions = missingFrom(current, old)
	c.AddedVersions = missingFrom(old, current)
	kept := missingFrom(c.RemovedVersions, old)
	if !slices.Equal(kept, missingFrom(c.AddedVersions, current)) {
		c.add(&c.Other, Finding{Path: "spec.versions", Note: reordered})
	}
	if from, to := storageVersion(before), storageVersion(after); from != to && from != "" && to != "" {
		c.Storage = &StorageVersionChange{From: from, To: to}
	}
	for _, name := range kept {
		c.version = name
		c.compareVersions(versionNamed(before, name), versionNamed(after, name))
	}
	if c.Storage != nil && after.String("spec", "conversion", "strategy") != "Webhook" {
		c.compareStorage(before, after)
	}
}

// compareStorage compares the schema of the old storage version with that of the new one. Without a conversion webhook,
// the server changes only a stored object's apiVersion, so the new schema applies directly to the old fields.
func (c *comparison) compareStorage(before, after object.Object) {
	move := c.Storage
	move.Compared = true
	c.version = move.From + " → " + move.To
	from, to := rootOf(versionNamed(before, move.From)), rootOf(versionNamed(after, move.To))
	if slices.Contains(c.AddedVersions, move.To) {
		c.compareFields("", from, to)
		return
	}
	// Both versions existed before, so only the differences that affect stored objects are new: removed fields and
	// changed types.
	inner := newComparison()
	inner.prunesNothing = c.prunesNothing
	inner.compareFields("", from, to)
	c.add(&c.Removed, inner.Removed...)
	c.add(&c.TypeChanged, inner.TypeChanged...)
}

func (c *comparison) compareVersions(before, after object.Object) {
	reported := []string{"schema"}
	if before.Bool("served") && !after.Bool("served") {
		c.UnservedVersions = append(c.UnservedVersions, c.version)
		reported = append(reported, "served")
	}
	if c.Storage != nil {
		reported = append(reported, "storage")
	}
	c.compareSettings("spec.versions[]", without(before, reported...), without(after, reported...))
	const root = "openAPIV3Schema"
	c.compareSettings("spec.versions[].schema", without(before.Map("schema"), root), without(after.Map("schema"), root))
	c.compareFields("", rootOf(before), rootOf(after))
}

func schemaOf(version object.Object) object.Object { return version.Map("schema", "openAPIV3Schema") }

func versionNames(crd object.Object) (names []string) {
	for _, version := range crd.MapsAt("spec", "versions") {
		names = append(names, version.String("name"))
	}
	return names
}

func versionNamed(crd object.Object, name string) object.Object {
	return crd.MapsAt("spec", "versions")[slices.Index(versionNames(crd), name)]
}

func storageVersion(crd object.Object) string {
	for _, version := range crd.MapsAt("spec", "versions") {
		if version.Bool("storage") {
			return version.String("name")
		}
	}
	return ""
}

// missingFrom returns the elements of items that are not in list.
func missingFrom[T any](list, items []T) (missing []T) {
	for _, item := range items {
		if !slices.ContainsFunc(list, func(other T) bool { return object.Equal(item, other) }) {
			missing = append(missing, item)
		}
	}
	return missing
}

// without returns a shallow copy of a mapping without the given keys.
func without(mapping map[string]any, keys ...string) map[string]any {
	mapping = maps.Clone(mapping)
	for _, key := range keys {
		delete(mapping, key)
	}
	return mapping
}
