package object

import "slices"

// Difference is one field whose value differs between two objects.
type Difference struct {
	Path          Path
	Before, After any
	// InBefore and InAfter are true if that object has the field, which distinguishes a null value from a missing field.
	InBefore, InAfter bool
}

// Compare returns the fields that a JSON merge patch from before to after would set or remove, sorted by path. It
// descends only into mappings that both objects have, so a list, or a mapping that one object lacks, is a single field.
func Compare(before, after Object) []Difference {
	var c comparison
	c.compareMappings(nil, before, after)
	return c.found
}

// DifferingPaths returns the deepest paths at which two objects differ, in sorted order. Unlike [Compare], it descends into
// lists of equal length and into mappings that only one object has, and it treats null like a missing field.
func DifferingPaths(before, after Object) (paths []Path) {
	c := comparison{toLeaves: true}
	c.compareMappings(nil, before, after)
	for _, difference := range c.found {
		if difference.Before != nil || difference.After != nil {
			paths = append(paths, difference.Path)
		}
	}
	return paths
}

// comparison walks two objects side by side, and collects the fields that differ.
type comparison struct {
	toLeaves bool // descend as DifferingPaths does, and not as Compare does
	found    []Difference
}

func (c *comparison) compareMappings(path Path, before, after map[string]any) {
	var keys []string // Only the keys that differ are sorted, since most fields of most objects are equal.
	for key, old := range before {
		if current, exists := after[key]; !exists || !Equal(old, current) {
			keys = append(keys, key)
		}
	}
	for key := range after {
		if _, existed := before[key]; !existed {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		d := Difference{Path: path.Child(key)}
		d.Before, d.InBefore = before[key]
		d.After, d.InAfter = after[key]
		c.add(d)
	}
}

// add records a difference, or the smaller differences inside it.
func (c *comparison) add(d Difference) {
	oldFields, wasMapping := d.Before.(map[string]any)
	newFields, isMapping := d.After.(map[string]any)
	oldItems, wasList := d.Before.([]any)
	newItems, isList := d.After.([]any)
	isMappingOnOneSide := d.Before == nil && len(newFields) > 0 || d.After == nil && len(oldFields) > 0
	switch {
	case wasMapping && isMapping, c.toLeaves && isMappingOnOneSide:
		c.compareMappings(d.Path, oldFields, newFields)
	case c.toLeaves && wasList && isList && len(oldItems) == len(newItems):
		for i := range oldItems {
			if !Equal(oldItems[i], newItems[i]) {
				c.add(Difference{d.Path.Index(i), oldItems[i], newItems[i], true, true})
			}
		}
	default:
		c.found = append(c.found, d)
	}
}
