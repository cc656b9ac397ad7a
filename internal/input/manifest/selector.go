package manifest

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// LabelMatcher parses a label selector, and returns a predicate for whether a manifest's labels match it.
func LabelMatcher(selector string) (func(object.Object) bool, error) {
	parsed, err := labels.Parse(selector)
	if err != nil {
		return nil, fmt.Errorf("%q is not a label selector: %w", selector, err)
	}
	return func(o object.Object) bool {
		set := labels.Set{}
		for key, value := range o.Map("metadata", "labels") {
			if value != nil {
				set[key] = fmt.Sprint(value)
			}
		}
		return parsed.Matches(set)
	}, nil
}
