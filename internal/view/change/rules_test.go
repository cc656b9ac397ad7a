package change_test

import (
	"regexp"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestAGrantOfRightsIsShownWhole(t *testing.T) {
	const (
		secrets    = "{apiGroups: [core], resources: [secrets], verbs: [get, list, watch]}"
		configMaps = "{apiGroups: [core], resources: [configmaps], verbs: [get, list, watch]}"
		wildcard   = "{apiGroups: [core], resources: [secrets], verbs: [get, list, watch, '*']}"
		admin      = "roleRef: {kind: ClusterRole, name: cluster-admin}"
		users      = "{kind: User, name: a}, {kind: User, name: b}"
	)
	for name, c := range map[string]struct{ kind, before, after, want string }{
		"a new verb shows with its resources": {"ClusterRole", "rules: [" + secrets + "]", "rules: [" + wildcard + "]", `rules[0].verbs
 - apiGroups:
   - core
   resources:
   - secrets
   verbs:
   - get
   - list
   - watch
+  - '*'
`},
		"a new resource shows with its verbs": {"Role", "rules: [{resources: [pods], verbs: [a, b, c, d]}]",
			"rules: [{resources: [pods, secrets], verbs: [a, b, c, d]}]", `rules[0].resources
 rules:
 - resources:
   - pods
+  - secrets
   verbs:
   - a
   - b
   - c
   - d
`},
		"an inserted rule takes no lines from the next": {"Role", "rules: [" + configMaps + "]",
			"rules: [" + secrets + ", " + configMaps + "]", `rules[0]
 apiVersion: rbac.authorization.k8s.io/v1
 kind: Role
 rules:
+- apiGroups:
+  - core
+  resources:
+  - secrets
+  verbs:
+  - get
+  - list
+  - watch
 - apiGroups:
   - core
   resources:
`},
		"a rule is paired by its resources, not by its verbs": {"Role", "rules: [{resources: [secrets], verbs: [a, b]}]",
			"rules: [{resources: [pods], verbs: [a, b]}, {resources: [secrets], verbs: [c]}]", `rules[0]
 apiVersion: rbac.authorization.k8s.io/v1
 kind: Role
 rules:
+- resources:
+  - pods
+  verbs:
+  - a
+  - b
rules[1].verbs
 - resources:
   - secrets
   verbs:
-  - a
-  - b
+  - c
`},
		"a new subject shows with its role": {"RoleBinding", admin + ", subjects: [" + users + "]",
			admin + ", subjects: [" + users + ", {kind: User, name: c}]", `subjects[c]
 roleRef:
   kind: ClusterRole
   name: cluster-admin
 subjects:
 - kind: User
   name: a
 - kind: User
   name: b
+- kind: User
+  name: c
`},
		"the rules of another kind have plain context": {"Policy", "rules: [" + secrets + "]", "rules: [" + wildcard + "]", `rules[0].verbs
   - get
   - list
   - watch
+  - '*'
`},
	} {
		t.Run(name, func(t *testing.T) {
			const form = "{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, %s}"
			e := entryOf(YAML(t, form, c.kind, c.before), YAML(t, form, c.kind, c.after))
			Equal(t, "hunks", regexp.MustCompile(`@@ .* @@ `).ReplaceAllString(headed(e, e.Edits), ""), c.want)
			Equal(t, "the lines of the plain diff", regexp.MustCompile(`@@ .*\n`).ReplaceAllString(e.Diff, ""),
				regexp.MustCompile(`(?m)^\w.*\n`).ReplaceAllString(c.want, ""))
		})
	}
}
