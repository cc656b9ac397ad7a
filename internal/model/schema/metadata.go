package schema

import (
	"cmp"
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// ValidateMetadata validates a custom resource's name, labels, annotations, owner references and finalizers as the API
// server does. Unlike other fields, these must be valid even if an update leaves them unchanged.
func ValidateMetadata(o object.Object) field.ErrorList {
	if generated := o.WithGeneratedName(); generated != nil {
		o = generated
	}
	return validateMetadata(o["metadata"], "", apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
}

func validateMetadata(value any, defaultName string, isName apivalidation.ValidateNameFunc, at *field.Path) field.ErrorList {
	var metadata metav1.ObjectMeta
	if err := json.Unmarshal(object.CanonicalJSON(value), &metadata); err != nil {
		return field.ErrorList{field.Invalid(at, field.OmitValueType{}, err.Error())}
	}
	metadata.Name = cmp.Or(metadata.Name, defaultName)
	metadata.ManagedFields = nil
	return apivalidation.ValidateObjectMeta(&metadata, metadata.Namespace != "", isName, at)
}

// validateEmbedded validates the apiVersion, kind and metadata of a field marked x-kubernetes-embedded-resource.
func (c CRDSchema) validateEmbedded(value any, at *field.Path) (causes field.ErrorList) {
	fields, isMapping := value.(map[string]any)
	if !isMapping || !c.isEmbeddedResource() || at == nil {
		return nil
	}
	o := object.Object(fields)
	if o.APIVersion() == "" || !succeeds(kschema.ParseGroupVersion(o.APIVersion())) {
		causes = append(causes, field.Invalid(at.Child("apiVersion"), o["apiVersion"], "must be an API version, such as apps/v1"))
	}
	if len(validation.IsDNS1035Label(strings.ToLower(o.Kind()))) > 0 {
		causes = append(causes, field.Invalid(at.Child("kind"), o["kind"], "must be a kind, such as Deployment"))
	}
	isName := func(name string, isPrefix bool) []string {
		if isPrefix {
			return content.IsPathSegmentPrefix(name)
		}
		return content.IsPathSegmentName(name)
	}
	return append(causes, validateMetadata(o["metadata"], "unnamed", isName, at.Child("metadata"))...)
}
