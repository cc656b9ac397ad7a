package table

import (
	"cmp"
	"reflect"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/jsonpath"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

const creationTimestamp = ".metadata.creationTimestamp"

type customColumn struct {
	metav1.TableColumnDefinition
	path  string
	query *jsonpath.JSONPath
}

// CustomResourceColumns returns the "kubectl get" columns of a custom kind, as the server derives them from its CRD: Name,
// followed by the additionalPrinterColumns, or by Age if there are none.
func CustomResourceColumns(crd object.Object, apiVersion string) (columns []metav1.TableColumnDefinition) {
	for _, column := range customColumns(crd, apiVersion) {
		columns = append(columns, column.TableColumnDefinition)
	}
	return columns
}

// CustomResourceRowCells returns a custom resource's values for the columns of [CustomResourceColumns]. A value is nil
// if the field is missing or has the wrong type.
func CustomResourceRowCells(o, crd object.Object, now time.Time) (cells []any) {
	for _, column := range customColumns(crd, o.APIVersion()) {
		cells = append(cells, column.cell(row{o, now}))
	}
	return cells
}

func customColumns(crd object.Object, apiVersion string) (columns []customColumn) {
	docs := metav1.ObjectMeta{}.SwaggerDoc()
	declared := object.VersionOfCRD(crd, apiVersion).MapsAt("additionalPrinterColumns")
	if len(declared) == 0 {
		declared = []object.Object{{"name": "Age", "type": "date", "jsonPath": creationTimestamp, "description": docs["creationTimestamp"]}}
	}
	name := object.Object{"name": "Name", "type": "string", "format": "name", "jsonPath": ".metadata.name", "description": docs["name"]}
	for _, c := range append([]object.Object{name}, declared...) {
		path := c.String("jsonPath")
		query := jsonpath.New("").AllowMissingKeys(true)
		if query.Parse("{"+path+"}") != nil {
			break // The server accepts a CRD with an invalid jsonPath, and prints only the columns before the invalid one.
		}
		columns = append(columns, customColumn{metav1.TableColumnDefinition{
			Name: c.String("name"), Type: c.String("type"), Format: c.String("format"), Priority: int32(c.Int("priority")),
			Description: cmp.Or(c.String("description"), "Custom resource definition column (in JSONPath format): "+path),
		}, path, query})
	}
	return columns
}

func (c customColumn) cell(r row) any {
	if c.Type == "date" && c.path == creationTimestamp {
		return ageBetween(r.created(), r.now)
	}
	results, err := c.query.FindResults(map[string]any(r.Object))
	found := first(first(results))
	if err != nil || !found.IsValid() || found.Interface() == nil {
		return nil
	}
	if c.Type != "string" {
		return convert(found.Interface(), c.Type, r.now)
	}
	var printed strings.Builder
	if c.query.PrintResults(&printed, []reflect.Value{reflect.ValueOf(found.Interface())}) != nil {
		return nil
	}
	return printed.String()
}

func convert(value any, columnType string, now time.Time) any {
	switch value := value.(type) {
	case int64:
		return map[string]any{"integer": value, "number": float64(value)}[columnType]
	case float64:
		return map[string]any{"integer": int64(value), "number": value}[columnType]
	case bool:
		return map[string]any{"boolean": value}[columnType]
	case string:
		if columnType == "date" {
			at, err := time.Parse(time.RFC3339, value)
			return choose(value == "", unknown, choose(err != nil, "<invalid>", ageBetween(at, now)))
		}
	}
	return nil
}
