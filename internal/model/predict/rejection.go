package predict

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

// WhyRealRunMaySucceed returns why the server's rejection of a dry run might not happen in the real run, or "" if it would.
// The server has not seen the preview's earlier changes, such as a raised quota or a new role binding.
func WhyRealRunMaySucceed(rejection metav1.Status, m mutation.Mutation, earlier func() []mutation.Change) string {
	if servertext.IsDryRunUnsupported(rejection) {
		return "a webhook does not take part in dry runs"
	}
	if rejection.Code < http.StatusBadRequest || rejection.Code == http.StatusUnauthorized ||
		rejection.Code == http.StatusUnsupportedMediaType {
		return ""
	}
	for _, c := range earlier() {
		if c.ID() != m.Ref.ID() && isHook(c.After) && hookCouldResolve(rejection, c.After) {
			return fmt.Sprintf("the hook %s runs first", c.Ref)
		}
		if couldResolve(rejection, m, c) {
			return fmt.Sprintf("%s is %s first", c.Ref, c.Action.PastTense())
		}
	}
	return ""
}

func isHook(o object.Object) bool {
	return o.Annotation(object.HelmHookAnnotation) != "" && (o.GroupKind() == "Job.batch" || o.GroupKind() == "Pod")
}

// hookCouldResolve reports whether a Helm hook that runs first could fix the cause of a rejection. A hook can do
// anything, but to fix a 403 (permissions, quotas or Pod Security) it needs a service account other than the default
// one.
func hookCouldResolve(rejection metav1.Status, hook object.Object) bool {
	account := cmp.Or(hook.String("spec", "template", "spec", "serviceAccountName"), hook.String("spec", "serviceAccountName"))
	return rejection.Code != http.StatusForbidden || account != "" && account != "default"
}

// couldResolve reports whether an earlier change of the preview could remove the cause for which the server rejected m.
func couldResolve(rejection metav1.Status, m mutation.Mutation, c mutation.Change) bool {
	sameNamespace := c.Namespace == m.Ref.Namespace
	switch cause := servertext.RejectionCauseOf(rejection); cause {
	case servertext.QuotaExceeded, servertext.QuotaUnspecified:
		frees := c.Kind == m.Ref.Kind && c.Action != mutation.Create && cause == servertext.QuotaExceeded && couldFreeQuota(c)
		limits := c.Kind == "ResourceQuota" && c.Action != mutation.Create || c.Kind == "LimitRange"
		return sameNamespace && (frees || limits)
	case servertext.PodSecurityViolation:
		return c.Kind == object.Namespace && c.Name == m.Ref.Namespace
	case servertext.LimitRangeViolation:
		return sameNamespace && c.Kind == "LimitRange"
	case servertext.PermissionDenied:
		return couldGrant(rejection, m, c)
	case servertext.AdmissionDenied:
		// An admission policy or a webhook may depend on any object, so a change counts if the message has the object's
		// name.
		return c.Group() == "admissionregistration.k8s.io" || c.ID() != m.Ref.ID() && servertext.MentionsName(rejection, c.Name)
	case servertext.AddressInUse:
		return c.Kind == "Service" && c.Action != mutation.Create
	default:
		return false
	}
}

// couldFreeQuota reports whether a deletion or an update could reduce the usage that a ResourceQuota counts.
func couldFreeQuota(c mutation.Change) bool {
	counted := c.Kind == "Service" || c.Kind == "Pod"
	return c.Action != mutation.Update || counted && !object.Equal(c.Before["spec"], c.After["spec"])
}

// couldGrant reports whether an RBAC change could give the user the permission that the server denied: a binding for
// that user or for any group, or a role that covers the resource. A newly created role does not count unless it is
// aggregated, because it is not bound yet.
func couldGrant(rejection metav1.Status, m mutation.Mutation, c mutation.Change) bool {
	if c.Group() != "rbac.authorization.k8s.io" || c.Namespace != "" && c.Namespace != m.Ref.Namespace {
		return false
	}
	user := servertext.DeniedUser(rejection)
	for _, subject := range c.After.MapsAt("subjects") {
		name := subject.String("name")
		if subject.Kind() == "ServiceAccount" {
			name = "system:serviceaccount:" + cmp.Or(subject.String("namespace"), c.Namespace) + ":" + name
		}
		if name == user || subject.Kind() == "Group" {
			return true
		}
	}
	aggregates := strings.Contains(string(object.CanonicalJSON(c.After.Map("metadata", "labels"))), "aggregate-to-")
	if c.Action == mutation.Create && !aggregates {
		return false
	}
	return slices.ContainsFunc(c.After.MapsAt("rules"), func(rule object.Object) bool {
		resources := rule.List("resources")
		return slices.Contains(resources, any("*")) || slices.Contains(resources, any(m.Resource.Plural))
	})
}
