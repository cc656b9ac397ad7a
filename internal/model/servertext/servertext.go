// Package servertext is the only place that matches the text of messages from the API server and the kubelet.
// Kubernetes gives many different failures the same status code and reason, so only their wording tells them apart.
// The wording is not a stable API, which is why the end-to-end tests run on the oldest and the newest supported server.
package servertext

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

func statusOf(err error) metav1.Status {
	if failure, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return failure.ErrStatus
	}
	return metav1.Status{}
}

func causesOf(err error) []metav1.StatusCause {
	if details := statusOf(err).Details; details != nil {
		return details.Causes
	}
	return nil
}

func containsAny(message string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

// IsTransientRejection reports whether admission rejected a request for a reason that passes by itself: a webhook
// that is still starting, a new quota whose usage is not counted yet, or a new namespace's missing service account.
func IsTransientRejection(err error) bool {
	return containsAny(statusOf(err).Message, "failed calling webhook", "status unknown for quota", `serviceaccount "default" not found`)
}

// IsWebhookUnreachable reports whether a request failed because the server could not call an admission webhook.
func IsWebhookUnreachable(err error) bool {
	return strings.Contains(statusOf(err).Message, "failed calling webhook")
}

// IsPermanentServerError reports whether an error is caused by the request itself, although the server may give it
// a status of 500. A retry would fail in the same way.
func IsPermanentServerError(err error) bool {
	return IsDeniedByAdmission(err) ||
		containsAny(statusOf(err).Message, "failed to create typed", "request is too large", "larger than max", "failed to create manager")
}

// IsDeniedByAdmission reports whether an admission webhook denied a request. A webhook chooses its own status code.
func IsDeniedByAdmission(err error) bool {
	return strings.Contains(statusOf(err).Message, "denied the request")
}

// IsBlockedByDisruptionBudget reports whether an eviction was refused because it would violate a PodDisruptionBudget.
// An overloaded server answers with the same status, 429.
func IsBlockedByDisruptionBudget(err error) bool {
	return apierrors.IsTooManyRequests(err) && strings.Contains(statusOf(err).Message, "disruption budget")
}

// IsUIDMismatch reports whether a write failed on its UID precondition, because another object now has the name.
func IsUIDMismatch(err error) bool {
	return apierrors.IsConflict(err) && strings.Contains(statusOf(err).Message, "UID")
}

// IsForbiddenByRBAC reports whether a 403 comes from authorization, such as RBAC. Admission answers 403 too.
func IsForbiddenByRBAC(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(statusOf(err).Message, " cannot ")
}

// IsUnauthorizedWrite reports whether authorization forbade a create, update, patch or delete.
func IsUnauthorizedWrite(err error) bool {
	_, denied, _ := strings.Cut(statusOf(err).Message, `" cannot `)
	verb, _, _ := strings.Cut(denied, " resource ")
	return apierrors.IsForbidden(err) && slices.Contains([]string{"create", "update", "patch", "delete"}, verb)
}

// IsUnauthorizedForSecrets reports whether authorization forbade a request for Secrets.
func IsUnauthorizedForSecrets(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(statusOf(err).Message, ` resource "secrets" `)
}

// IsPortOrIPInUse reports whether a Service was rejected because its node port or cluster IP is in use.
func IsPortOrIPInUse(err error) bool {
	return strings.Contains(statusOf(err).Message, "is already allocated")
}

// IsBlockedByOldObject reports whether a create failed only because the old object of the same name still exists.
// The old object occupies the name and, if it is a Service, its cluster IPs and node ports.
func IsBlockedByOldObject(old object.Object, err error) bool {
	if apierrors.IsAlreadyExists(err) {
		return true
	}
	if old.GroupKind() != "Service" || len(causesOf(err)) == 0 {
		return false
	}
	var occupied []string
	for _, port := range old.MapsAt("spec", "ports") {
		occupied = append(occupied, fmt.Sprintf(" %d: provided port is already allocated", port.Int("nodePort")))
	}
	for _, address := range old.List("spec", "clusterIPs") {
		occupied = append(occupied, fmt.Sprintf(" %s: provided IP is already allocated", address))
	}
	return !slices.ContainsFunc(causesOf(err), func(cause metav1.StatusCause) bool { return !containsAny(cause.Message, occupied...) })
}

// IsImmutableFieldError reports whether the server rejected a write because a field cannot change. The status "Invalid"
// is not enough to tell, because a typo is invalid too.
func IsImmutableFieldError(err error) bool {
	return apierrors.IsInvalid(err) && slices.ContainsFunc(causesOf(err), func(cause metav1.StatusCause) bool {
		return containsAny(afterQuotedValue(cause.Message),
			"is immutable", "are immutable",
			"updates to statefulset spec for fields other than",
			"pod updates may not change fields",
			"cannot change roleRef",
			"may not change once set",
			"may not be changed in an update",
			"updates to parameters are forbidden", "updates to provisioner are forbidden", "updates to reclaimPolicy are forbidden")
	})
}

// afterQuotedValue skips the user's own value at the start of a cause's message, because it could contain any phrase.
func afterQuotedValue(message string) string {
	if !strings.HasPrefix(message, "Invalid value: ") && !strings.HasPrefix(message, "Unsupported value: ") {
		return message
	}
	return message[max(strings.LastIndex(message, `": `), strings.LastIndex(message, "}: "), strings.LastIndex(message, "]: "), 0):]
}

// ConflictsOnlyWith reports whether a server-side apply failed on conflicts, all of them with the given field managers.
func ConflictsOnlyWith(managers []string, err error) bool {
	withAnother := func(cause metav1.StatusCause) bool {
		return !slices.ContainsFunc(managers, func(manager string) bool { return strings.Contains(cause.Message, strconv.Quote(manager)) })
	}
	return apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) && !slices.ContainsFunc(causesOf(err), withAnother)
}

// IsUnknownField reports whether the server rejected an object for a field that its schema does not have.
func IsUnknownField(err error) bool {
	return containsAny(statusOf(err).Message, "strict decoding error", "field not declared in schema")
}

// IsNonStringValueError reports whether the server rejected a number or a boolean in a field that must be a string.
func IsNonStringValueError(err error) bool {
	return containsAny(statusOf(err).Message, "expected string, got", "of type string")
}

// InvalidFieldPath returns the path of the first field that a rejection names, such as spec.replicas, or "".
func InvalidFieldPath(err error) string {
	if match := regexp.MustCompile(`unknown field "([^"]+)"`).FindStringSubmatch(statusOf(err).Message); match != nil {
		return match[1]
	}
	if causes := causesOf(err); len(causes) > 0 {
		return strings.TrimPrefix(causes[0].Field, ".")
	}
	return ""
}

// WithoutQuotedObject removes the object or patch that the server quotes in full when it cannot decode it, and the
// structure that it prints for an immutable field, because both can contain secrets. It also removes the empty name
// ("") that the server gives to a patch or to a request's options.
func WithoutQuotedObject(message string) string {
	if !containsAny(message, "Invalid value: ", `"" is invalid`) {
		return message
	}
	message = regexp.MustCompile(`( *"" is invalid: )?patch: Invalid value: "(\\.|[^"\\])*": `).ReplaceAllString(message, "")
	message = strings.TrimPrefix(strings.ReplaceAll(message, ` "" is invalid`, " is invalid"), " is invalid: ")
	return regexp.MustCompile(`Invalid value: ([\w.]*\{.{200,}?\}): field is immutable`).ReplaceAllString(message, "field is immutable")
}

// IsPolicyWarning reports whether a Warning header comes from an admission policy that may apply to one namespace only.
func IsPolicyWarning(warning string) bool {
	return containsAny(warning, "violate PodSecurity", "ValidatingAdmissionPolicy")
}

// IsUpgradeRequired reports whether an exec failed because a proxy dropped the headers that ask for SPDY.
func IsUpgradeRequired(message string) bool {
	return strings.Contains(message, "Upgrade request required")
}

// IsLogOfRemovedContainer reports whether a log is only the kubelet's notice that it has removed the container.
// The kubelet returns that notice with status 200.
func IsLogOfRemovedContainer(log []byte) bool {
	return bytes.HasPrefix(log, []byte("unable to retrieve container logs"))
}

// RejectionCause says which check of the API server rejected a request.
type RejectionCause int

// The values of RejectionCause.
const (
	OtherCause           RejectionCause = iota
	QuotaExceeded                       // a ResourceQuota has no room for the object
	QuotaUnspecified                    // a ResourceQuota requires requests or limits that the object lacks
	PodSecurityViolation                // the namespace's Pod Security level forbids the pod
	LimitRangeViolation                 // the object's resources are outside a LimitRange
	PermissionDenied                    // RBAC forbids the write, or the permissions that it would grant
	AdmissionDenied                     // a webhook or an admission policy rejected the object, or could not be called
	AddressInUse                        // another Service has the cluster IP or the node port
)

// RejectionCauseOf returns the check that rejected a request.
func RejectionCauseOf(rejection metav1.Status) RejectionCause {
	says := func(phrases ...string) bool { return containsAny(rejection.Message, phrases...) }
	switch {
	case says("exceeded quota"):
		return QuotaExceeded
	case says("failed quota"):
		return QuotaUnspecified
	case says("violates PodSecurity"):
		return PodSecurityViolation
	case says("usage per ", "limit to request ratio"):
		return LimitRangeViolation
	case says("cannot create resource", "cannot patch resource", "cannot update resource", "cannot delete resource", "attempting to grant"):
		return PermissionDenied
	case IsFromAdmissionPolicy(rejection) || says("failed calling webhook"):
		return AdmissionDenied
	case says("is already allocated"):
		return AddressInUse
	}
	return OtherCause
}

// IsFromAdmissionPolicy reports whether an admission webhook or a ValidatingAdmissionPolicy rejected a request.
func IsFromAdmissionPolicy(rejection metav1.Status) bool {
	return strings.Contains(rejection.Message, "admission webhook") || strings.Contains(rejection.Message, "ValidatingAdmissionPolicy")
}

// IsDryRunUnsupported reports whether the server rejected a dry run because a webhook declares side effects.
func IsDryRunUnsupported(rejection metav1.Status) bool {
	return strings.Contains(rejection.Message, "does not support dry run")
}

// DeniedUser returns the user name in an RBAC rejection, or "".
func DeniedUser(rejection metav1.Status) string {
	if match := regexp.MustCompile(`[Uu]ser "([^"]+)"`).FindStringSubmatch(rejection.Message); match != nil {
		return match[1]
	}
	return ""
}

// MentionsName reports whether a rejection's message contains an object's name as a whole word.
func MentionsName(rejection metav1.Status, name string) bool {
	return regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(name) + `($|[^\w-])`).MatchString(rejection.Message)
}

// MissingPodPrerequisite returns the service account, PriorityClass or RuntimeClass for lack of which a pod was rejected.
// It returns empty strings for any other rejection.
func MissingPodPrerequisite(rejection metav1.Status) (kind, name string) {
	for kind, pattern := range map[string]string{
		"ServiceAccount": `serviceaccount "([^"]+)" not found`,
		"PriorityClass":  `no PriorityClass with name (\S+) was found`,
		"RuntimeClass":   `RuntimeClass "([^"]+)" not found`,
	} {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(rejection.Message); match != nil {
			return kind, match[1]
		}
	}
	return "", ""
}
