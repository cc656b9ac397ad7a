package predict

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

// immutableFields lists, for common kinds, the fields that the API server does not allow an update to change.
var immutableFields = map[string]string{
	object.Secret:                "type",
	"Service":                    "spec.clusterIP",
	object.PersistentVolumeClaim: "spec.accessModes spec.storageClassName spec.volumeMode spec.selector",
	"Deployment.apps":            "spec.selector",
	"DaemonSet.apps":             "spec.selector",
	"ReplicaSet.apps":            "spec.selector",
	"StatefulSet.apps":           "spec.selector spec.serviceName spec.volumeClaimTemplates spec.podManagementPolicy",
	"Job.batch":                  "spec.selector spec.template spec.completionMode",

	"RoleBinding.rbac.authorization.k8s.io":        "roleRef",
	"ClusterRoleBinding.rbac.authorization.k8s.io": "roleRef",
	"StorageClass.storage.k8s.io":                  "provisioner parameters reclaimPolicy volumeBindingMode",
	"PriorityClass.scheduling.k8s.io":              "value",
}

// CheckImmutableFields returns the error that the server would give if an update changes an immutable field, or nil. It
// is for objects that exist only in the preview, which a dry run cannot compare with a stored state.
func CheckImmutableFields(before, after object.Object) error {
	fields := strings.Fields(immutableFields[before.GroupKind()])
	if before.Bool("immutable") && (before.GroupKind() == "ConfigMap" || before.GroupKind() == object.Secret) {
		fields = append(fields, "data", "binaryData", "immutable")
	}
	var causes field.ErrorList
	for _, name := range fields {
		path := strings.Split(name, ".")
		was, is := before.Get(path...), after.Get(path...)
		becomesAlias := name == "spec.clusterIP" &&
			(before.String("spec", "type") == "ExternalName" || after.String("spec", "type") == "ExternalName")
		mayBeSetOnce := was == nil && (name == "spec.storageClassName" || name == "type" || name == "spec.clusterIP")
		if !object.Equal(was, is) && !becomesAlias && !mayBeSetOnce {
			causes = append(causes, field.Forbidden(field.NewPath(name), "field is immutable"))
		}
	}
	return invalidError(before, causes)
}

func invalidError(o object.Object, causes field.ErrorList) error {
	if len(causes) == 0 {
		return nil
	}
	return apierrors.NewInvalid(kschema.GroupKind{Group: o.Ref().Group(), Kind: o.Kind()}, o.Name(), causes)
}

// IsRejectedForContent reports whether the server rejected an object for its content, so that it would do so in any
// namespace and for any user.
func IsRejectedForContent(rejection metav1.Status) bool {
	codes := []int32{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}
	return slices.Contains(codes, rejection.Code) && !servertext.IsFromAdmissionPolicy(rejection)
}

// AdmitCustomResource prunes, defaults and validates a custom resource in place, as the server would with the given
// CRD. It returns the server's warnings about unknown fields, or its error. before is nil for a creation.
func AdmitCustomResource(o, before, crd object.Object, m mutation.Mutation) (warnings []string, rejection error) {
	hasOwnStatus := object.VersionOfCRD(crd, o.APIVersion()).Get("subresources", "status") != nil
	if hasOwnStatus && m.Subresource == "" {
		delete(o, "status")
		if before["status"] != nil {
			o["status"] = before["status"]
		}
	}
	custom := schema.FromCRD(crd, o.APIVersion())
	for _, path := range custom.PruneAndDefault(o) {
		warnings = append(warnings, fmt.Sprintf("unknown field %q", path))
	}
	switch {
	case len(warnings) > 0 && (m.IsApply() || m.FieldValidation == metav1.FieldValidationStrict):
		return nil, apierrors.NewBadRequest("strict decoding error: " + strings.Join(warnings, ", "))
	case m.FieldValidation == metav1.FieldValidationIgnore:
		warnings = nil
	}
	if before != nil { // The server also prunes and defaults the stored object by the current schema when it reads it.
		before = before.Copy()
		custom.PruneAndDefault(before)
	}
	return warnings, invalidError(o, append(schema.ValidateMetadata(o), custom.Validate(o, before)...))
}
