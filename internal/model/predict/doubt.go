package predict

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// ReasonToDoubt says why a dry run's refusal may not stand in the real run: the server has not seen the
// run's earlier changes. It returns "" if none of them could settle it.
func ReasonToDoubt(refusal metav1.Status, m mutation.Mutation, earlier func() []mutation.Change) string {
	if strings.Contains(refusal.Message, "does not support dry run") {
		return "a webhook does not take part in dry runs"
	}
	if refusal.Code < http.StatusBadRequest || refusal.Code == http.StatusUnauthorized || refusal.Code == http.StatusUnsupportedMediaType {
		return ""
	}
	for _, c := range earlier() {
		if c.ID() != m.Ref.ID() && isHook(c.After) && hookCouldSettle(refusal, c.After) {
			return fmt.Sprintf("the hook %s runs first", c.Ref)
		}
		if couldSettle(refusal, m, c) {
			return fmt.Sprintf("%s is %s first", c.Ref, c.Action.Past())
		}
	}
	return ""
}

func isHook(o object.Object) bool {
	return o.Annotation(object.HelmHook) != "" && (o.GroupKind() == "Job.batch" || o.GroupKind() == "Pod")
}

// hookCouldSettle trusts a program to mend anything but rights, quotas and Pod Security. For those
// it needs rights of its own, which the default service account does not have.
func hookCouldSettle(refusal metav1.Status, hook object.Object) bool {
	account := cmp.Or(hook.String("spec", "template", "spec", "serviceAccountName"), hook.String("spec", "serviceAccountName"))
	return refusal.Code != http.StatusForbidden || account != "" && account != "default"
}

func couldSettle(refusal metav1.Status, m mutation.Mutation, c mutation.Change) bool {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(refusal.Message, phrase) })
	}
	sameNamespace := c.Namespace == m.Ref.Namespace
	switch {
	case says("exceeded quota", "failed quota"):
		frees := c.Kind == m.Ref.Kind && c.Action != mutation.Create && says("exceeded quota") && couldFree(c)
		limits := c.Kind == "ResourceQuota" && c.Action != mutation.Create || c.Kind == "LimitRange"
		return sameNamespace && (frees || limits)
	case says("violates PodSecurity"):
		return c.Kind == object.Namespace && c.Name == m.Ref.Namespace
	case says("usage per ", "limit to request ratio"):
		return sameNamespace && c.Kind == "LimitRange"
	case says("cannot create resource", "cannot patch resource", "cannot update resource", "cannot delete resource", "attempting to grant"):
		return couldGrant(refusal, m, c)
	case says("admission webhook", "failed calling webhook", "ValidatingAdmissionPolicy"):
		// A policy or a webhook may look at any object, or run in one.
		return c.Group() == "admissionregistration.k8s.io" || c.ID() != m.Ref.ID() && mentions(refusal.Message, c.Name)
	case says("is already allocated"):
		return c.Kind == "Service" && c.Action != mutation.Create
	}
	return false
}

// couldFree reports whether a deletion or an update could lower what a quota counts.
func couldFree(c mutation.Change) bool {
	counted := c.Kind == "Service" || c.Kind == "Pod"
	return c.Action != mutation.Update || counted && !object.Equal(c.Before["spec"], c.After["spec"])
}

// couldGrant looks for a binding that names the user or a group, or a role that gains the resource.
// A new role grants nothing until it is bound.
func couldGrant(refusal metav1.Status, m mutation.Mutation, c mutation.Change) bool {
	if c.Group() != "rbac.authorization.k8s.io" || c.Namespace != "" && c.Namespace != m.Ref.Namespace {
		return false
	}
	user := ""
	if match := regexp.MustCompile(`[Uu]ser "([^"]+)"`).FindStringSubmatch(refusal.Message); match != nil {
		user = match[1]
	}
	for _, subject := range c.After.Objects("subjects") {
		name := subject.String("name")
		if subject.Kind() == "ServiceAccount" {
			name = "system:serviceaccount:" + cmp.Or(subject.String("namespace"), c.Namespace) + ":" + name
		}
		if name == user || subject.Kind() == "Group" {
			return true
		}
	}
	aggregates := strings.Contains(string(object.Canonical(c.After.Map("metadata", "labels"))), "aggregate-to-")
	if c.Action == mutation.Create && !aggregates {
		return false
	}
	return slices.ContainsFunc(c.After.Objects("rules"), func(rule object.Object) bool {
		resources := rule.List("resources")
		return slices.Contains(resources, any("*")) || slices.Contains(resources, any(m.Resource.Plural))
	})
}

func mentions(message, name string) bool {
	return regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(name) + `($|[^\w-])`).MatchString(message)
}
