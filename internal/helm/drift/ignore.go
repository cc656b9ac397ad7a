package drift

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// IgnoreRules describes intended edits that do not count as drift. Without Name it covers every object of the kind. Without
// Fields it covers any edit, and deletion.
type IgnoreRules struct {
	Kind, Name string
	Fields     []object.Path
}

// NewIgnoreRules returns an IgnoreRules for fields that are written in the syntax of hidden_fields.
func NewIgnoreRules(kind, name string, fields []string) (IgnoreRules, error) {
	e := IgnoreRules{Kind: kind, Name: name}
	for _, field := range fields {
		path, err := object.ParsePath(field)
		if err != nil {
			return e, err
		}
		identity := []object.Path{{"apiVersion"}, {"kind"}, {"metadata"}, {"metadata", "name"}, {"metadata", "namespace"}}
		if slices.ContainsFunc(identity, func(p object.Path) bool { return slices.Equal(p, path) }) {
			return e, fmt.Errorf("%s names the object, so it cannot be excused; name the fields inside it", path)
		}
		if path[0] == "stringData" {
			path[0] = "data"
		}
		e.Fields = append(e.Fields, path)
	}
	return e, nil
}

// dropIgnored removes the ignored fields from wanted, and reports whether the whole object is ignored.
func dropIgnored(ignores []IgnoreRules, wanted, live object.Object) (whole bool) {
	var fields []merge.KeyedPath
	for _, e := range ignores {
		if !strings.EqualFold(e.Kind, wanted.Kind()) || e.Name != "" && e.Name != wanted.Name() {
			continue
		}
		if len(e.Fields) == 0 {
			return true
		}
		for _, path := range e.Fields {
			fields = append(fields, merge.KeyedPathAt(path, live, wanted))
		}
	}
	if live != nil && len(fields) > 0 { // A deleted object is created again with all its fields.
		left := merge.WithoutFields(wanted, fields)
		clear(wanted)
		maps.Copy(wanted, left)
	}
	return false
}
