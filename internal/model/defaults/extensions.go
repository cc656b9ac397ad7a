package defaults

import (
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
)

func fillCRD(crd object.Object) {
	dropEmpty(crd.Map("spec"))
	dropEmpty(crd.Map("spec", "names"))
	for _, version := range crd.MapsAt("spec", "versions") {
		dropEmpty(version)
		setIfUnset(version, false, "served")
		setIfUnset(version, false, "storage")
		for _, column := range version.MapsAt("additionalPrinterColumns") {
			dropEmpty(column)
		}
		dropEmptyKeywords(version.Map("schema", "openAPIV3Schema"))
	}
	predict.SetCRDDefaults(crd)
	if client := crd.Map("spec", "conversion", "webhook", "clientConfig"); client != nil {
		if dropEmpty(client); client["service"] != nil {
			setIfUnset(client, int64(443), "service", "port")
		}
	}
}

func fillAPIService(o object.Object) {
	dropEmpty(o.Map("spec"))
	if o.Map("spec", "service") != nil {
		setIfUnset(o, int64(443), "spec", "service", "port")
	}
}

// dropEmpty removes the fields that are null, false, 0, "" or an empty list. CRDs and APIServices need this because
// their Go types are not linked into the program, so RoundTripGoType cannot drop those fields.
func dropEmpty(o map[string]any) {
	for key, value := range o {
		if isEmpty(value) {
			delete(o, key)
		}
	}
}

func isEmpty(value any) bool {
	items, isList := value.([]any)
	return value == nil || value == false || value == "" || value == int64(0) || isList && len(items) == 0
}

func dropEmptyKeywords(node object.Object) {
	for keyword, value := range node {
		switch keyword {
		case "properties":
			for name := range node.Map(keyword) {
				dropEmptyKeywords(node.Map(keyword, name))
			}
			if len(node.Map(keyword)) == 0 {
				delete(node, keyword)
			}
		case "items", "additionalProperties", "not":
			dropEmptyKeywords(node.Map(keyword))
		case "allOf", "anyOf", "oneOf", "x-kubernetes-validations":
			for _, item := range node.MapsAt(keyword) {
				dropEmptyKeywords(item)
			}
		}
		// In a schema, 0 is a valid minimum or maximum, and any value except null is a valid default.
		mayBeEmpty := keyword == "default" || keyword == "example" || keyword == "additionalProperties" || value == int64(0)
		if value == nil || isEmpty(value) && !mayBeEmpty {
			delete(node, keyword)
		}
	}
}
