package journal_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	. "github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestWhichWritesConcernRights(t *testing.T) {
	role := func(fields string) object.Object {
		return YAML(t, "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, %s}", fields)
	}
	const plain = "metadata: {namespace: a, name: r}"
	const hook = "metadata: {name: r, annotations: {helm.sh/hook-delete-policy: hook-succeeded}}"
	namespace, owner := YAML(t, "{apiVersion: v1, kind: Namespace, metadata: {name: a}}"), YAML(t, "{kind: Owner}")
	takesRole := &mutation.CascadedDeletions{Deleted: []mutation.Dependant{{Ref: role(plain).Ref()}}}
	for name, c := range map[string]struct {
		before, after object.Object
		cascade       *mutation.CascadedDeletions
		hook          string
		needsListing  bool
		writes        int
	}{
		"a new rule":                   {role(plain), role(plain + ", rules: [{verbs: [get]}]"), nil, "", true, 1},
		"a Role's label":               {role(plain), role("metadata: {namespace: a, name: r, labels: {a: b}}"), nil, "", false, 1},
		"another kind":                 {nil, owner, nil, "", false, 0},
		"the owner of a role":          {owner, nil, takesRole, "", true, 1},
		"the namespace of a role":      {namespace, nil, takesRole, "", false, 0},
		"a hook that is deleted again": {nil, role(hook), nil, "pre-install", true, 2},
	} {
		t.Run(name, func(t *testing.T) {
			made := mutation.ChangeBetween(c.before, c.after)
			made.Cascade, made.HookEvents = c.cascade, c.hook
			e := Entry{Ref: made.Ref, Before: c.before, Request: Request{Object: c.after}, Cascade: c.cascade}
			Equal(t, "listing and writes", []any{e.RBACScopesToList() != nil, len(RBACWrites(made))}, []any{c.needsListing, c.writes})
		})
	}
}
