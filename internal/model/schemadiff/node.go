package schemadiff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

const (
	preserveUnknown = "x-kubernetes-preserve-unknown-fields"
	intOrString     = "x-kubernetes-int-or-string"
	anyType         = "any"
)

// node is the schema of one field, together with the pruning rules that it inherits from its parents.
type node struct {
	schema           object.Object
	isResource       bool // the root or an embedded resource, whose apiVersion, kind and metadata are never pruned
	preservesUnknown bool // the server keeps undeclared fields here, and does not prune them
}

func nodeOf(schema object.Object) node {
	return node{schema: schema, isResource: schema.Bool("x-kubernetes-embedded-resource"), preservesUnknown: schema.Bool(preserveUnknown)}
}

func rootOf(version object.Object) node {
	root := nodeOf(schemaOf(version))
	root.isResource = true
	return root
}

func (n node) typeName() string {
	if n.schema.Bool(intOrString) {
		return "int-or-string"
	}
	return cmp.Or(n.schema.String("type"), anyType)
}

func (n node) propertyNames() []string { return slices.Sorted(maps.Keys(n.schema.Map("properties"))) }

func (n node) property(name string) (child node, declared bool) {
	_, declared = n.schema.Map("properties")[name]
	child = nodeOf(n.schema.Map("properties", name))
	child.preservesUnknown = child.preservesUnknown || n.neverPrunes(name)
	return child, declared
}

func (n node) neverPrunes(name string) bool {
	return n.isResource && (name == "apiVersion" || name == "kind" || name == "metadata")
}

// items returns the schema of a list's items. The items inherit x-kubernetes-preserve-unknown-fields from the list.
func (n node) items() (child node, declared bool) {
	child = nodeOf(n.schema.Map("items"))
	child.preservesUnknown = child.preservesUnknown || n.preservesUnknown
	return child, child.schema != nil
}

// values returns the schema of a map's values. "additionalProperties: true" acts as an empty schema, which keeps a
// scalar value but prunes the fields of an object.
func (n node) values() (child node, declared bool) {
	child = nodeOf(n.schema.Map("additionalProperties"))
	return child, child.schema != nil || n.schema.Bool("additionalProperties")
}

// prunedPath returns a path such as "spec.*" for the undeclared fields that the server prunes from an object or a list
// of objects. It returns "" if the server prunes nothing there.
func (n node) prunedPath(path string) string {
	if items, isList := n.items(); isList {
		return items.prunedPath(path + "[]")
	}
	if _, isMap := n.values(); isMap || n.preservesUnknown || n.typeName() != "object" {
		return ""
	}
	return anyKeyOf(path)
}

// childOf returns the path of a property. A name with a * gets brackets, because a bare * means any key of a map.
func childOf(path, name string) string {
	return strings.TrimPrefix(path+object.FormatKey(name, strings.Contains(name, "*")), ".")
}

func anyKeyOf(path string) string { return strings.TrimPrefix(path+".*", ".") }
