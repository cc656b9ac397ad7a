package servertext

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func status(reason metav1.StatusReason, message string, causes ...metav1.StatusCause) error {
	details := &metav1.StatusDetails{Causes: causes}
	return fmt.Errorf("wrapped: %w", &apierrors.StatusError{ErrStatus: metav1.Status{Reason: reason, Message: message, Details: details}})
}

func forbidden(message string) error { return status(metav1.StatusReasonForbidden, message) }

func invalid(cause string) error {
	return status(metav1.StatusReasonInvalid, "it is invalid", metav1.StatusCause{Message: cause, Field: "spec.a"})
}

func TestWhatAnErrorOfTheServerMeans(t *testing.T) {
	conflictWith := func(managers ...string) error {
		var causes []metav1.StatusCause
		for _, manager := range managers {
			causes = append(causes,
				metav1.StatusCause{Type: metav1.CauseTypeFieldManagerConflict, Message: fmt.Sprintf("conflict with %q", manager)})
		}
		return status(metav1.StatusReasonConflict, "", causes...)
	}
	onlyWithHelm := func(err error) bool { return ConflictsOnlyWith([]string{"helm"}, err) }
	service := YAML(t, "{apiVersion: v1, kind: Service, spec: {ports: [{nodePort: 30001}]}}")
	byOldService := func(err error) bool { return IsBlockedByOldObject(service, err) }
	const mayNot = `User "ann" cannot %s resource %q in API group ""`
	for name, c := range map[string]struct {
		is   func(error) bool
		err  error
		want bool
	}{
		"a webhook that is starting is transient": {IsTransientRejection, status("", `failed calling webhook "a"`), true},
		"a webhook's denial is not":               {IsTransientRejection, status("", `admission webhook "a" denied the request`), false},
		"a webhook's denial is permanent": {
			IsPermanentServerError, status("", `admission webhook "a" denied the request`), true,
		},
		"Hawser's own errors are never matched":  {IsDeniedByAdmission, errors.New("denied the request"), false},
		"RBAC forbids a write":                   {IsUnauthorizedWrite, forbidden(fmt.Sprintf(mayNot, "patch", "pods")), true},
		"RBAC forbids a read, which is no write": {IsUnauthorizedWrite, forbidden(fmt.Sprintf(mayNot, "get", "pods")), false},
		"a quota is not RBAC":                    {IsForbiddenByRBAC, forbidden("exceeded quota: q"), false},
		"RBAC forbids Secrets":                   {IsUnauthorizedForSecrets, forbidden(fmt.Sprintf(mayNot, "get", "secrets")), true},
		"RBAC forbids another kind":              {IsUnauthorizedForSecrets, forbidden(fmt.Sprintf(mayNot, "get", "pods")), false},
		"an immutable field":                     {IsImmutableFieldError, invalid(`Invalid value: "a": field is immutable`), true},
		"a typo is not an immutable field": {
			IsImmutableFieldError, invalid(`Unsupported value: "Alwys": supported values: "Always"`), false,
		},
		"nor is a user's value that sounds like one": {
			IsImmutableFieldError, invalid(`Invalid value: "it is immutable": must be a DNS label`), false,
		},
		"a disruption budget holds an eviction": {
			IsBlockedByDisruptionBudget, status(metav1.StatusReasonTooManyRequests, "it would violate the pod's disruption budget."), true,
		},
		"an overloaded server is no budget":   {IsBlockedByDisruptionBudget, status(metav1.StatusReasonTooManyRequests, "later"), false},
		"a failed UID precondition":           {IsUIDMismatch, status(metav1.StatusReasonConflict, "the UID in the precondition"), true},
		"an ordinary conflict":                {IsUIDMismatch, status(metav1.StatusReasonConflict, "it has been modified"), false},
		"conflicts with the given manager":    {onlyWithHelm, conflictWith("helm", "helm"), true},
		"a conflict with another manager too": {onlyWithHelm, conflictWith("helm", "helm-controller"), false},
		"the old object has the name":         {byOldService, status(metav1.StatusReasonAlreadyExists, ""), true},
		"the old Service has the node port":   {byOldService, invalid("Invalid value: 30001: provided port is already allocated"), true},
		"another Service has the node port":   {byOldService, invalid("Invalid value: 30002: provided port is already allocated"), false},
	} {
		Equal(t, name, c.is(c.err), c.want)
	}
}

func TestInvalidField(t *testing.T) {
	Equal(t, "from a cause", InvalidFieldPath(invalid("Required value")), "spec.a")
	Equal(t, "from strict decoding", InvalidFieldPath(status("", `strict decoding error: unknown field "spec.b"`)), "spec.b")
	Equal(t, "none", InvalidFieldPath(forbidden("no")), "")
}

func TestWithoutQuotedObject(t *testing.T) {
	long := "core.PodTemplateSpec{" + strings.Repeat("secret ", 40) + "}"
	for name, c := range map[string]struct{ message, want string }{
		"a patch that cannot be decoded": {` "" is invalid: patch: Invalid value: "{\"k\":\"secret\"}": not base64`, "not base64"},
		"an immutable structure": {
			"spec.template: Invalid value: " + long + ": field is immutable", "spec.template: field is immutable",
		},
		"a short value stays": {`spec.a: Invalid value: "b": must be a number`, `spec.a: Invalid value: "b": must be a number`},
	} {
		Equal(t, name, WithoutQuotedObject(c.message), c.want)
	}
}
