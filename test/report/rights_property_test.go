package report

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/rbac"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

// question asks the API server's authorizer whether a user may do something.
type question struct{ user, namespace, verb, group, resource, name string }

var (
	reviews   = object.Resource{APIVersion: "authorization.k8s.io/v1", Kind: "SubjectAccessReview", Plural: "subjectaccessreviews"}
	verbs     = []string{"get", "delete", "*"}
	groups    = []string{"", "apps", "*"}
	resources = []string{"secrets", "deployments/scale", "*/scale", "*"}
)

func (s site) allows(t *testing.T, q question) bool {
	resource, subresource, _ := strings.Cut(q.resource, "/")
	review := object.Object{"apiVersion": reviews.APIVersion, "kind": reviews.Kind}
	review["spec"] = map[string]any{"user": q.user, "resourceAttributes": map[string]any{
		"namespace": q.namespace, "verb": q.verb, "group": q.group, "resource": resource, "subresource": subresource, "name": q.name,
	}}
	written, err := s.Client.Write(t.Context(), mutation.NewCreate(reviews, review, mutation.Options{}))
	Must(t, err)
	return written.Response.Bool("status", "allowed")
}

// answers puts the questions to the authorizer. That reads from a cache, so answers first waits until it has seen a
// newer write of each RBAC kind.
func (s site) answers(t *testing.T, stage string, questions []question) map[question]bool {
	marker := s.ns + "-" + stage
	for kind, verb := range map[string]string{"Role": "get", "ClusterRole": "list"} {
		s.Apply(t, s.ns, "{kind: %s, metadata: {name: %s}, rules: [{apiGroups: [''], resources: [pods], verbs: [%s]}]}\n---\n%s",
			kind, marker, verb, binding(kind+"Binding", marker, kind+" "+marker, marker))
		Eventually(t, "the authorizer", func() bool { return s.allows(t, question{marker, s.ns, verb, "", "pods", ""}) })
	}
	answers := map[question]bool{}
	for _, q := range questions {
		answers[q] = s.allows(t, q)
	}
	return answers
}

// randomPolicy returns roles and bindings with fixed names, and with random rules and subjects.
func randomPolicy(r *rand.Rand, prefix string) string {
	some := func(from []string) string {
		return JSON([]string{from[r.IntN(len(from))], from[r.IntN(len(from)-1)]}[r.IntN(2):])
	}
	var objects []string
	for i, kind := range []string{"Role", "Role", "ClusterRole", "ClusterRole"} {
		var rules []string
		for range 1 + r.IntN(2) {
			rules = append(rules, fmt.Sprintf("{verbs: %s, apiGroups: %s, resources: %s, resourceNames: %s}",
				some(verbs), some(groups), some(resources), []string{"[]", "[]", "[one]"}[r.IntN(3)]))
		}
		name, user := fmt.Sprint(prefix, "-", i), fmt.Sprint(prefix, "-user-", r.IntN(2))
		objects = append(objects, binding([]string{"RoleBinding", "ClusterRoleBinding"}[i/3], name, kind+" "+name, user), fmt.Sprintf(
			"{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: %s}, rules: [%s]}",
			kind, name, strings.Join(rules, ", ")))
	}
	return strings.Join(objects, "\n---\n")
}

// mentions reports whether a list of rights covers a question. If exactly is set, a wildcard matches only a wildcard.
func mentions(rights []rbac.PermissionGroup, q question, exactly bool) bool {
	fits := func(written, asked string) bool { return written == asked || !exactly && written == "*" }
	return slices.ContainsFunc(rights, func(right rbac.PermissionGroup) bool {
		isTarget := func(target string) bool {
			target, subresource, _ := strings.Cut(target, "/")
			resource, group, _ := strings.Cut(target, ".")
			askedResource, askedSubresource, _ := strings.Cut(q.resource, "/")
			return fits(group, q.group) && fits(resource, askedResource) &&
				(subresource == askedSubresource || fits(resource+subresource, ""))
		}
		return (right.Namespace == q.namespace || !exactly && right.Namespace == "") && slices.ContainsFunc(right.Resources, isTarget) &&
			slices.ContainsFunc(right.Verbs, func(verb string) bool { return fits(verb, q.verb) }) &&
			(slices.Contains(right.Names, q.name) || right.Names == nil && (q.name == "" || !exactly))
	})
}

func TestRightsAgreeWithTheAuthorizer(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s, r := newSite(t, Newest), rand.New(rand.NewPCG(seed, 0))
			var questions []question
			for i := range 2 * 2 * len(verbs) * len(groups) * len(resources) * 2 {
				digit := func(options ...string) string {
					defer func() { i /= len(options) }()
					return options[i%len(options)]
				}
				questions = append(questions, question{
					s.ns + digit("-user-0", "-user-1"), digit(s.ns, ""),
					digit(verbs...), digit(groups...), digit(resources...), digit("", "one"),
				})
			}
			s.Apply(t, s.ns, "%s", randomPolicy(r, s.ns))
			before := s.answers(t, "before", questions)
			// Some objects stay out of the manifests, so that only the cluster has them.
			changed := slices.DeleteFunc(strings.Split(randomPolicy(r, s.ns), "\n---\n"), func(string) bool { return r.IntN(3) == 0 })
			manifests := strings.Join(changed, "\n---\n")
			var shown struct {
				Verdict struct{ Rights []report.RightsChange }
			}
			Must(t, json.Unmarshal([]byte(s.diff(t, manifests, "-o", "json")), &shown))
			s.hawser(t, "apply", "--yes", "-n", s.ns, "-f", "new.yml")
			after := s.answers(t, "after", questions)
			Equal(t, "some answer changes", slices.ContainsFunc(questions, func(q question) bool { return before[q] != after[q] }), true)
			for _, q := range questions {
				for effect, happens := range map[rbac.GainOrLoss]bool{
					rbac.Gains: after[q] && !before[q], rbac.Loses: before[q] && !after[q],
				} {
					var rights []rbac.PermissionGroup
					for _, change := range shown.Verdict.Rights {
						if change.Effect == effect && slices.Contains(change.Subjects, rbac.Ref{Kind: "User", Name: q.user}) {
							rights = append(rights, change.Rights...)
						}
					}
					if happens && !mentions(rights, q, false) || !happens && mentions(rights, q, true) {
						t.Errorf("%+v was %v and is %v, but the report says that the user %s %v", q, before[q], after[q], effect, rights)
					}
				}
			}
		})
	}
}
