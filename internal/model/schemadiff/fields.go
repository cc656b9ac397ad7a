package schemadiff

import (
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

const prunedFromNowOn = "undeclared fields are pruned from now on"

// compareFields records the differences between the old and the new schema of a field, and of all the fields inside it.
func (c *comparison) compareFields(path string, before, after node) {
	if !object.Equal(before.schema["description"], after.schema["description"]) {
		c.rewordedPaths[path] = true
	}
	reported := []string{"description", "properties", "required"}
	if before.schema.Map("additionalProperties") != nil || after.schema.Map("additionalProperties") != nil {
		reported = append(reported, "additionalProperties")
	}
	if from, to := before.typeName(), after.typeName(); from != to {
		c.add(&c.TypeChanged, Finding{Path: path, From: from, To: to})
		reported = append(reported, "type", intOrString)
		// If the type changes, for example from object to array, the old and new child fields cannot be compared.
		if from != anyType && to != anyType {
			c.compareKeywords(path, before, after, append(reported, "items"))
			return
		}
	}
	c.compareProperties(path, before, after)
	c.compareRequired(path, before, after)
	if lost := c.compareUndeclared(path, before, after); lost {
		reported = append(reported, preserveUnknown)
	}
	oldItems, wasList := before.items()
	if items, isList := after.items(); wasList && isList {
		c.compareFields(path+"[]", oldItems, items)
		reported = append(reported, "items")
	}
	c.compareKeywords(path, before, after, reported)
}

func (c *comparison) compareProperties(path string, before, after node) {
	for _, name := range before.propertyNames() {
		old, _ := before.property(name)
		if current, declared := after.property(name); declared {
			c.compareFields(childOf(path, name), old, current)
		} else {
			c.dropProperty(childOf(path, name), old, after, after.neverPrunes(name))
		}
	}
	for _, name := range after.propertyNames() {
		if _, declared := before.property(name); declared {
			continue
		}
		current, _ := after.property(name)
		c.addField(childOf(path, name), current)
		// The server prunes unknown fields inside a newly declared field, even if its parent still preserves unknown
		// fields.
		if pruned := current.prunedPath(childOf(path, name)); pruned != "" && before.preservesUnknown && after.preservesUnknown &&
			!c.prunesNothing {
			c.add(&c.Removed, Finding{Path: pruned, Note: prunedFromNowOn})
		}
	}
}

// dropProperty records a field that the new schema no longer declares, as removed if the server will prune it and
// otherwise as undeclared.
func (c *comparison) dropProperty(path string, old, parent node, isNeverPruned bool) {
	values, isMap := parent.values()
	switch {
	case isNeverPruned || c.prunesNothing:
		c.add(&c.Undeclared, Finding{Path: path, Note: "kept by the API server"})
	case isMap:
		c.add(&c.Undeclared, Finding{Path: path, Note: "kept by additionalProperties"})
		c.compareWithMapValues(path, old, values)
	case parent.preservesUnknown:
		c.add(&c.Undeclared, Finding{Path: path, Note: "kept by " + preserveUnknown})
	default:
		c.add(&c.Removed, Finding{Path: path})
	}
}

// compareWithMapValues records what breaks when a formerly declared field must now match its parent's
// additionalProperties schema.
func (c *comparison) compareWithMapValues(path string, old, values node) {
	inner := newComparison()
	inner.compareFields(path, old, values)
	inner.TypeChanged = slices.DeleteFunc(inner.TypeChanged, func(f Finding) bool { return f.To == anyType })
	c.add(&c.Removed, inner.Removed...)
	c.add(&c.TypeChanged, inner.TypeChanged...)
	c.add(&c.NewlyRequired, inner.NewlyRequired...)
}

// compareUndeclared compares how two schemas treat keys that they do not declare. It returns true if such keys were
// preserved and will now be pruned.
func (c *comparison) compareUndeclared(path string, before, after node) (lost bool) {
	oldValues, wasMap := before.values()
	values, isMap := after.values()
	switch path := anyKeyOf(path); {
	case wasMap && isMap:
		c.compareFields(path, oldValues, values)
	case isMap && before.preservesUnknown:
		c.compareFields(path, nodeOf(object.Object{preserveUnknown: true}), values)
	case isMap:
		c.addField(path, values)
	case wasMap && (after.preservesUnknown || c.prunesNothing):
		c.add(&c.Undeclared, Finding{Path: path, Note: "kept by " + preserveUnknown})
	case wasMap:
		c.add(&c.Removed, Finding{Path: path})
	case before.preservesUnknown && !after.preservesUnknown && !c.prunesNothing && mayHaveFields(before) && mayHaveFields(after):
		c.add(&c.Removed, Finding{Path: path, Note: prunedFromNowOn})
		return true
	}
	return false
}

func mayHaveFields(n node) bool { return n.typeName() == "object" || n.typeName() == anyType }

func (c *comparison) compareRequired(path string, before, after node) {
	old, current := before.schema.List("required"), after.schema.List("required")
	newly, noLonger := missingFrom(old, current), missingFrom(current, old)
	for _, name := range newly {
		f := Finding{Path: childOf(path, fmt.Sprint(name))}
		if field, _ := after.property(fmt.Sprint(name)); field.schema["default"] != nil {
			f.Note = "has a default"
		}
		c.add(&c.NewlyRequired, f)
	}
	for _, name := range noLonger {
		_, wasDeclared := before.property(fmt.Sprint(name))
		if _, declared := after.property(fmt.Sprint(name)); declared || !wasDeclared {
			c.add(&c.Other, Finding{Path: childOf(path, fmt.Sprint(name)), Keyword: "required", From: true, To: false})
		}
	}
	if len(newly)+len(noLonger) == 0 && !object.Equal(old, current) {
		c.add(&c.Other, Finding{Path: path, Keyword: "required", Note: reordered})
	}
}

func (c *comparison) addField(path string, field node) {
	c.add(&c.Added, Finding{Path: path})
	c.addedPaths[path] = true
	c.countFields(path, field.schema)
}

// countFields adds every declared field below a path to the count of added fields.
func (c *comparison) countFields(path string, schema object.Object) {
	if schema == nil {
		return
	}
	for name := range schema.Map("properties") {
		child := childOf(path, name)
		c.addedPaths[child] = true
		c.countFields(child, schema.Map("properties", name))
	}
	c.countFields(path+"[]", schema.Map("items"))
	c.countFields(anyKeyOf(path), schema.Map("additionalProperties"))
}
