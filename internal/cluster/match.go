package cluster

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Matcher returns a function that applies the query's namespace and selectors to an object, as the server does for a
// list.
func (q Query) Matcher(resource object.Resource) (func(object.Object) bool, error) {
	values := q.values()
	byLabel, err := labels.Parse(values.Get("labelSelector"))
	if err != nil {
		return nil, err
	}
	byField, err := fields.ParseSelector(values.Get("fieldSelector"))
	if err != nil {
		return nil, err
	}
	return func(o object.Object) bool {
		labelSet := labels.Set{}
		fieldSet := fields.Set{}
		for key := range o.Map("metadata", "labels") {
			labelSet[key] = o.Label(key)
		}
		for _, requirement := range byField.Requirements() {
			if value := o.Get(strings.Split(requirement.Field, ".")...); value != nil {
				fieldSet[requirement.Field] = fmt.Sprint(value)
			}
		}
		inNamespace := !resource.Namespaced || q.Namespace == "" || q.Namespace == o.Namespace()
		return inNamespace && byLabel.Matches(labelSet) && byField.Matches(fieldSet)
	}, nil
}
