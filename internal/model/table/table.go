// Package table computes the table rows that "kubectl get" prints. The API server normally does that, but it cannot for
// an object that exists only in a preview.
package table

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

const (
	none    = "<none>"
	unknown = "<unknown>"
)

// row is an object to print, together with the current time for computing ages.
type row struct {
	object.Object
	now time.Time
}

// cell computes an object's value in one column: a string, an int64 or a bool.
type cell func(row) any

var anyKind = map[string]cell{
	"Name":       text("metadata.name", ""),
	"Age":        func(r row) any { return ageBetween(r.created(), r.now) },
	"Created At": func(r row) any { return r.created().UTC().Format(time.RFC3339) },
}

// BuiltinRowCells returns a built-in object's values for the columns that the server defines for its kind. A column
// that this package does not implement gets "<unknown>".
func BuiltinRowCells(o object.Object, columns []metav1.TableColumnDefinition, now time.Time) []any {
	cells := make([]any, len(columns))
	for i, column := range columns {
		cells[i] = unknown
		if value, known := kinds[o.GroupKind()][column.Name]; known {
			cells[i] = value(row{o, now})
		} else if value, known := anyKind[column.Name]; known {
			cells[i] = value(row{o, now})
		}
	}
	return cells
}

func (r row) created() time.Time { return r.timeAt("metadata.creationTimestamp") }

// timeAt returns the timestamp at a path. If there is none it returns the current time, because a previewed object has
// just been written.
func (r row) timeAt(path string) time.Time {
	if at, err := time.Parse(time.RFC3339, r.String(splitPath(path)...)); err == nil {
		return at
	}
	return r.now
}

func ageBetween(start, end time.Time) string { return duration.HumanDuration(end.Sub(start)) }

func splitPath(path string) []string { return strings.Split(path, ".") }

// text returns a column with the value at a path, or fallback if that is unset. The fallback is either a placeholder
// such as "<none>", or a server default that a predicted object may lack.
func text(path, fallback string) cell {
	return func(r row) any {
		if value := r.Get(splitPath(path)...); value != nil && value != "" {
			return fmt.Sprint(value)
		}
		return fallback
	}
}

func number(path string) cell { return func(r row) any { return r.Int(splitPath(path)...) } }

func flag(path string) cell { return func(r row) any { return r.Bool(splitPath(path)...) } }

func length(path string) cell {
	return func(r row) any { return int64(len(r.List(splitPath(path)...))) }
}

// joined returns a column that lists one field of each item in a list, separated by commas.
func joined(path, field string) cell {
	return func(r row) any { return strings.Join(fieldValues(r.MapsAt(splitPath(path)...), field), ",") }
}

// fieldValues returns the non-empty values of one field in a list of objects.
func fieldValues(items []object.Object, field string) (values []string) {
	for _, item := range items {
		if value := item.String(field); value != "" {
			values = append(values, value)
		}
	}
	return values
}

// filterByField returns the items whose field equals the given value.
func filterByField(items []object.Object, field string, value any) (found []object.Object) {
	for _, item := range items {
		if item[field] == value {
			found = append(found, item)
		}
	}
	return found
}

// condition returns the object's status condition of the given type, or nil.
func (r row) condition(conditionType string) object.Object {
	return first(filterByField(r.MapsAt("status", "conditions"), "type", conditionType))
}

func (r row) hasCondition(conditionType string) bool {
	return r.condition(conditionType).String("status") == "True"
}

func first[T any](items []T) (item T) {
	if len(items) > 0 {
		return items[0]
	}
	return item
}

func listOr(items []string, fallback string) string {
	return cmp.Or(strings.Join(items, ","), fallback)
}

func firstThree(items []string) string {
	if len(items) > 3 {
		return fmt.Sprintf("%s + %d more...", strings.Join(items[:3], ","), len(items)-3)
	}
	return strings.Join(items, ",")
}

func selector(path string) cell {
	return func(r row) any { return formatSelector(r.Map(splitPath(path)...)) }
}

// labelMap returns a column for a selector that is a plain map of labels, as in a Service.
func labelMap(path string) cell {
	return func(r row) any { return formatSelector(map[string]any{"matchLabels": r.Get(splitPath(path)...)}) }
}

func formatSelector(fields map[string]any) string {
	var parsed metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &parsed) != nil {
		return unknown
	}
	return metav1.FormatLabelSelector(&parsed)
}
