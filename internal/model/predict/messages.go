package predict

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This file has all of the package's matching on the API server's messages. The server gives most of these rejections the
// same status code and reason, so only the text tells them apart.

// rejectionCause says which check of the API server rejected a request.
type rejectionCause int

const (
	otherCause           rejectionCause = iota
	quotaExceeded                       // a ResourceQuota has no room for the object
	quotaUnspecified                    // a ResourceQuota requires requests or limits that the object lacks
	podSecurityViolation                // the namespace's Pod Security level forbids the pod
	limitRangeViolation                 // the object's resources are outside a LimitRange
	permissionDenied                    // RBAC forbids the write, or the permissions that it would grant
	admissionDenied                     // a webhook or an admission policy rejected the object, or could not be called
	addressInUse                        // another Service has the cluster IP or the node port
)

func causeOf(rejection metav1.Status) rejectionCause {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(rejection.Message, phrase) })
	}
	switch {
	case says("exceeded quota"):
		return quotaExceeded
	case says("failed quota"):
		return quotaUnspecified
	case says("violates PodSecurity"):
		return podSecurityViolation
	case says("usage per ", "limit to request ratio"):
		return limitRangeViolation
	case says("cannot create resource", "cannot patch resource", "cannot update resource", "cannot delete resource", "attempting to grant"):
		return permissionDenied
	case isFromAdmissionPolicy(rejection) || says("failed calling webhook"):
		return admissionDenied
	case says("is already allocated"):
		return addressInUse
	}
	return otherCause
}

// isFromAdmissionPolicy reports whether an admission webhook or a ValidatingAdmissionPolicy rejected a request.
func isFromAdmissionPolicy(rejection metav1.Status) bool {
	return strings.Contains(rejection.Message, "admission webhook") || strings.Contains(rejection.Message, "ValidatingAdmissionPolicy")
}

// isDryRunUnsupported reports whether the server rejected a dry run because a webhook declares side effects.
func isDryRunUnsupported(rejection metav1.Status) bool {
	return strings.Contains(rejection.Message, "does not support dry run")
}

// deniedUser returns the user name in an RBAC rejection, or "".
func deniedUser(rejection metav1.Status) string {
	if match := regexp.MustCompile(`[Uu]ser "([^"]+)"`).FindStringSubmatch(rejection.Message); match != nil {
		return match[1]
	}
	return ""
}

// mentionsName reports whether a rejection's message contains an object's name as a whole word.
func mentionsName(rejection metav1.Status, name string) bool {
	return regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(name) + `($|[^\w-])`).MatchString(rejection.Message)
}

// missingPodPrerequisite returns the service account, PriorityClass or RuntimeClass for lack of which a pod was rejected.
func missingPodPrerequisite(rejection metav1.Status) (Prerequisite, bool) {
	for kind, pattern := range map[string]string{
		"ServiceAccount": `serviceaccount "([^"]+)" not found`,
		"PriorityClass":  `no PriorityClass with name (\S+) was found`,
		"RuntimeClass":   `RuntimeClass "([^"]+)" not found`,
	} {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(rejection.Message); match != nil {
			return Prerequisite{kind, match[1]}, true
		}
	}
	return Prerequisite{}, false
}
