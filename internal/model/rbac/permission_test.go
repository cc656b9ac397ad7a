package rbac

import (
	"slices"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestWhichPermissionImpliesAnother(t *testing.T) {
	type p = permission
	scale := p{namespace: "a", verb: "get", group: "apps", resource: "deployments/scale", name: "web"}
	health := p{verb: "get", url: "/healthz/etcd"}
	for name, c := range map[string]struct {
		held, asked p
		want        bool
	}{
		"it implies itself":                           {scale, scale, true},
		"everything implies it":                       {p{verb: "*", group: "*", resource: "*"}, scale, true},
		"a subresource of any resource implies it":    {p{verb: "get", group: "apps", resource: "*/scale"}, scale, true},
		"its parent resource does not imply it":       {p{verb: "get", group: "apps", resource: "deployments"}, scale, false},
		"a star as the subresource does not imply it": {p{verb: "get", group: "apps", resource: "deployments/*"}, scale, false},
		"another namespace does not imply it":         {p{namespace: "b", verb: "*", group: "*", resource: "*"}, scale, false},
		"another name does not imply it":              {p{verb: "*", group: "*", resource: "*", name: "db"}, scale, false},
		"the core group does not imply it":            {p{verb: "*", resource: "*"}, scale, false},
		"a namespace is not the cluster": {
			p{namespace: "a", verb: "get", resource: "pods"}, p{verb: "get", resource: "pods"}, false,
		},
		"a URL's prefix with a star implies it":  {p{verb: "*", url: "/healthz/*"}, health, true},
		"a URL's prefix without a star does not": {p{verb: "get", url: "/healthz"}, health, false},
		"no resource implies a URL":              {p{verb: "*", group: "*", resource: "*"}, health, false},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, "implied", permissions{c.held: true}.allow(c.asked), c.want) })
	}
}

func TestTheRiskOfAPermission(t *testing.T) {
	for spelling, want := range map[string]risk{
		"* * *":                           everything,
		"bind " + APIGroup + " roles":     escalates,
		"* " + APIGroup + " clusterroles": escalates,
		"list  secrets":                   readsSecrets,
		"get  *":                          readsSecrets,
		"get example.com secrets":         ordinary,
		"create  pods/exec":               actsAsAPod,
		"* example.com widgets":           wildcard,
		"get apps */scale":                wildcard,
		"patch apps deployments":          writesBuiltIn,
		"watch apps deployments":          ordinary,
		"delete example.com widgets":      ordinary,
	} {
		parts := strings.Split(spelling, " ")
		Equal(t, spelling, riskOf(permission{verb: parts[0], group: parts[1], resource: parts[2]}), want)
	}
}

func TestWhatARuleGrantsInANamespace(t *testing.T) {
	for resource, want := range map[string]bool{"pods": true, "namespaces": true, "widgets": true, "nodes": false, "nodes/proxy": false} {
		granted := permissionsOf([]PolicyRule{{Verbs: []string{"get"}, Groups: []string{""}, Resources: []string{resource}}}, "a")
		Equal(t, resource, len(granted) > 0, want)
	}
}

func TestMaskingReachesEachNameAndLeavesTheOriginal(t *testing.T) {
	refs, texts := []Ref{{Kind: "User", Name: "private"}}, []string{"private"}
	rights := []PermissionGroup{{Verbs: texts, Resources: texts, Names: texts, URLs: texts}}
	change := PermissionChange{
		Subjects: refs, Roles: refs, UnreadRoles: refs, MissingRoles: refs, Rights: rights, Retained: slices.Clone(rights),
	}
	Lacks(t, JSON(change.Masked(func(string) string { return "***" })), "private")
	Lacks(t, JSON(change), "***")
}
