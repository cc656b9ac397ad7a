package rbac_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/rbac"
)

func read(t *testing.T, name, fields string) *rbac.RoleOrBinding {
	kind, name, _ := strings.Cut(name, " ")
	ref := object.Ref{Kind: kind, Name: name}
	if namespace, name, isNamespaced := strings.Cut(name, "/"); isNamespaced {
		ref.Namespace, ref.Name = namespace, name
	}
	return rbac.FromObject(ref, YAML(t, "{%s}", fields))
}

// rules returns the YAML of a role's rules. Each argument is "VERBS RESOURCES", for resources in the core API group.
func rules(short ...string) string {
	var all []string
	for _, rule := range short {
		verbs, resources, _ := strings.Cut(strings.ReplaceAll(rule, "*", "'*'"), " ")
		all = append(all, fmt.Sprintf("{apiGroups: [''], verbs: [%s], resources: [%s]}", verbs, resources))
	}
	return "rules: [" + strings.Join(all, ", ") + "]"
}

func binds(role string, users ...string) string {
	kind, name, _ := strings.Cut(role, " ")
	subjects := "{kind: User, name: '" + strings.Join(users, "'}, {kind: User, name: '") + "'}"
	return fmt.Sprintf("roleRef: {kind: %s, name: %s}, subjects: [%s]", kind, name, subjects)
}

type objects = map[string]string

// write has an object's name and its new fields. Empty fields mean that the object is deleted.
type write = [2]string

func changes(t *testing.T, live objects, scopes []rbac.Ref, writes ...write) (lines []string) {
	var listings []rbac.ListResult
	states := map[string]*rbac.RoleOrBinding{}
	for name, fields := range live {
		states[name] = read(t, name, fields)
	}
	for _, scope := range scopes {
		listing := rbac.ListResult{Scope: scope}
		for _, o := range states {
			if o.ID.Kind == scope.Kind {
				listing.Objects = append(listing.Objects, *o)
			}
		}
		listings = append(listings, listing)
	}
	var made []rbac.RoleOrBindingChange
	for _, w := range writes {
		after := read(t, w[0], w[1])
		one := rbac.RoleOrBindingChange{ID: after.ID, Before: states[w[0]]}
		if w[1] != "" {
			one.After = after
		}
		made, states[w[0]] = append(made, one), one.After
	}
	for _, change := range rbac.PermissionChanges(listings, made) {
		lines = append(lines, change.String())
	}
	return lines
}

var everything = rbac.ScopesToList(rbac.Ref{})

const (
	admin      = "rules: [{apiGroups: ['*'], resources: ['*'], verbs: ['*']}, {nonResourceURLs: ['*'], verbs: ['*']}]"
	aggregated = "aggregationRule: {clusterRoleSelectors: [{matchLabels: {into: %s}}]}"
)

func TestWhoGainsAndLoses(t *testing.T) {
	live := objects{
		"Role a/r": rules("get secrets"), "RoleBinding a/r": binds("Role r", "ann"),
		"ClusterRole cluster-admin": admin, "ClusterRoleBinding root": binds("ClusterRole cluster-admin", "root"),
		"ClusterRole pods": rules("get,list pods"), "ClusterRoleBinding pods": binds("ClusterRole pods", "bob"),
		"ClusterRole view":   fmt.Sprintf(aggregated, "view") + ", metadata: {labels: {into: edit}}, " + rules("get stale"),
		"ClusterRole edit":   fmt.Sprintf(aggregated, "edit"),
		"ClusterRole part":   "metadata: {labels: {into: view}}, " + rules("get events"),
		"RoleBinding b/edit": binds("ClusterRole edit", "eve"), "RoleBinding b/view": binds("ClusterRole view", "vic"),
	}
	for name, c := range map[string]struct {
		writes []write
		want   []string
	}{
		"a role's new verb goes to the subjects of a binding that does not change": {
			[]write{{"Role a/r", rules("get,list secrets")}}, []string{"User ann gains in a: list on secrets (through Role a/r)"},
		},
		"a new subject gains the rules of a role that does not change": {
			[]write{{"ClusterRoleBinding root", binds("ClusterRole cluster-admin", "root", "ann")}},
			[]string{"User ann gains cluster-wide: * on *.*; * on the URL * (through ClusterRole cluster-admin)"},
		},
		"a RoleBinding grants a ClusterRole in its namespace, and no URL": {
			[]write{{"RoleBinding b/x", binds("ClusterRole cluster-admin", "ann")}},
			[]string{"User ann gains in b: * on *.* (through ClusterRole cluster-admin)"},
		},
		"rules that are split and reordered change nothing": {[]write{{"ClusterRole pods", rules("list pods", "get pods")}}, nil},
		"a renamed role changes nothing": {
			[]write{
				{"Role a/new", rules("get secrets")}, {"RoleBinding a/new", binds("Role new", "ann")}, {"Role a/r"}, {"RoleBinding a/r"},
			},
			nil,
		},
		"what a subject has through another binding is no gain": {[]write{{"RoleBinding a/x", binds("Role r", "root")}}, nil},
		"a wildcard in the place of a verb is a gain and no loss": {
			[]write{{"Role a/r", rules("* secrets")}}, []string{"User ann gains in a: * on secrets (through Role a/r)"},
		},
		"a rule that narrows to named objects is a loss": {
			[]write{{"Role a/r", "rules: [{apiGroups: [''], resources: [secrets], verbs: [get], resourceNames: [one, two]}]"}},
			[]string{"User ann loses in a: get on secrets (through Role a/r); of that, only this stays: get on secrets named one, two"},
		},
		"a binding that narrows to one namespace is a loss": {
			[]write{{"ClusterRoleBinding pods"}, {"RoleBinding a/pods", binds("ClusterRole pods", "bob")}},
			[]string{"User bob loses cluster-wide: get, list on pods (through ClusterRole pods); " +
				"of that, only this stays: get, list on pods in a"},
		},
		"a deleted role is a loss although its binding stays": {
			[]write{{"Role a/r"}}, []string{"User ann loses in a: get on secrets (through Role a/r)"},
		},
		"a part of an aggregated role goes to its subjects at any depth": {
			[]write{{"ClusterRole new", "metadata: {labels: {into: view}}, " + rules("get services")}},
			[]string{
				"User eve gains in b: get on services (through ClusterRole edit)",
				"User vic gains in b: get on services (through ClusterRole view)",
			},
		},
		"a label can aggregate a role that exists": {
			[]write{{"ClusterRole pods", "metadata: {labels: {into: edit}}, " + rules("get,list pods")}},
			[]string{"User eve gains in b: get, list on pods (through ClusterRole edit)"},
		},
		"the rules of an aggregated role are the controller's": {
			[]write{{"ClusterRole edit", fmt.Sprintf(aggregated, "edit") + ", " + rules("get services")}}, nil,
		},
		"subjects with the same gain share a line": {
			[]write{
				{"RoleBinding a/x", binds("Role r", "cy", "di")}},
			[]string{"User cy, User di gain in a: get on secrets (through Role a/r)"},
		},
		"a service account is the same under its name as a user": {
			[]write{{"RoleBinding a/x", binds("Role r", "system:serviceaccount:a:s")},
				{"RoleBinding a/y", "roleRef: {kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: s}]"}},
			[]string{"ServiceAccount a/s gains in a: get on secrets (through Role a/r)"},
		},
		"a role that nobody is bound to stands for itself": {
			[]write{{"Role a/idle", rules("escalate secrets")}}, []string{"Role a/idle gains in a: escalate on secrets (bound to nobody)"},
		},
		"a binding to a role that does not exist is named": {
			[]write{{"RoleBinding a/x", binds("Role later", "ann")}},
			[]string{"User ann gains in a: all that Role a/later will grant, which does not exist"},
		},
		"a binding that the run makes and deletes is a gain for a time": {
			[]write{{"RoleBinding a/x", binds("Role r", "cy")}, {"RoleBinding a/x"}},
			[]string{"User cy gains for a time in a: get on secrets (through Role a/r)"},
		},
		"a role that the run widens and narrows again is a gain for a time": {
			[]write{{"Role a/r", rules("get,list secrets")}, {"Role a/r", rules("get secrets")}},
			[]string{"User ann gains for a time in a: list on secrets (through Role a/r)"},
		},
		"the empty name allows only the requests that name no object": {
			[]write{{"Role a/r", "rules: [{apiGroups: [''], resources: [secrets], verbs: [get, list], resourceNames: ['']}]"}},
			[]string{"User ann gains in a: list on secrets (through Role a/r)", "User ann loses in a: get on secrets (through Role a/r)"},
		},
		"every verb on service accounts includes impersonate": {
			[]write{{"Role a/r", rules("get,list secrets", "* serviceaccounts")}},
			[]string{"User ann gains in a: * on serviceaccounts; list on secrets (through Role a/r)"},
		},
		"a RoleBinding grants nothing on nodes": {[]write{{"Role a/r", rules("get secrets,nodes")}}, nil},
		"writes to built-in resources come before other ordinary rights": {
			[]write{{"Role a/r", rules("get secrets", "create,delete,get widgets", "create pods")}},
			[]string{"User ann gains in a: create on pods; create, delete, get on widgets (through Role a/r)"},
		},
		"sensitive gains come first, and losses last": {
			[]write{{"ClusterRole pods", rules("get pods", "get services", "* events", "watch secrets", "impersonate users")},
				{"Role a/r", rules("get secrets,pods")}},
			[]string{
				"User bob gains cluster-wide: impersonate on users; watch on secrets; * on events; get on services " +
					"(through ClusterRole pods)",
				"User ann gains in a: get on pods (through Role a/r)",
				"User bob loses cluster-wide: list on pods (through ClusterRole pods)",
			},
		},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, "changes", changes(t, live, everything, c.writes...), c.want) })
	}
}

func TestWhatCouldNotBeReadIsSaid(t *testing.T) {
	live := objects{"Role a/r": rules("get pods"), "RoleBinding a/r": binds("Role r", "ann"), "ClusterRole cluster-admin": admin}
	for name, c := range map[string]struct {
		write
		want string
	}{
		"the bindings of a role": {
			write{"Role a/r", rules("get,list pods")}, "Role a/r gains in a: list on pods (its bindings could not be listed)",
		},
		"the roles that aggregate by a new label": {
			write{"ClusterRole cluster-admin", "metadata: {labels: {into: view}}, " + admin},
			"ClusterRole cluster-admin gains wherever bound: * on *.*; * on the URL * " +
				"(its new label may aggregate it, and the ClusterRoles could not be listed)",
		},
		"the bindings of a deleted role": {write{"Role a/r"}, "Role a/r loses in a: get on pods (its bindings could not be listed)"},
		"the role of a binding": {
			write{"ClusterRoleBinding x", binds("ClusterRole cluster-admin", "ann")},
			"User ann gains cluster-wide: all that ClusterRole cluster-admin grants, which could not be read",
		},
		"the role of a deleted binding": {
			write{"RoleBinding a/r"}, "User ann loses in a: all that Role a/r grants, which could not be read",
		},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, "changes", changes(t, live, nil, c.write), []string{c.want}) })
	}
}

func TestAShortenedLineKeepsEachSensitiveGain(t *testing.T) {
	role := read(t, "Role a/r", rules("get,list,watch secrets", "bind roles", "get pods,services", "list events"))
	change := rbac.PermissionChanges([]rbac.ListResult{{Scope: rbac.Ref{Kind: rbac.RoleBinding}}},
		[]rbac.RoleOrBindingChange{{ID: role.ID, After: role}})[0]
	Equal(t, "the line", change.ShortString(5),
		"Role a/r gains in a: bind on roles; get, list, watch on secrets; rights on 3 more resources (bound to nobody)")
}

func TestWritesThatAreHiddenOrDoNotFollowEachOther(t *testing.T) {
	narrow, wide := read(t, "Role a/r", rules("get pods")), read(t, "Role a/r", rules("get pods,secrets"))
	named := read(t, "Role a/named", "rules: [{apiGroups: [''], resources: [pods], verbs: [get], resourceNames: [private]}]")
	listings := []rbac.ListResult{{Scope: rbac.Ref{Kind: rbac.RoleBinding}, Objects: []rbac.RoleOrBinding{
		*narrow, *read(t, "RoleBinding a/r", binds("Role r", "ann")), *read(t, "RoleBinding a/named", binds("Role named", "ann")),
	}}}
	create := func(o *rbac.RoleOrBinding, isHidden bool) rbac.RoleOrBindingChange {
		return rbac.RoleOrBindingChange{ID: o.ID, After: o, IsContentHidden: isHidden}
	}
	for name, c := range map[string]struct {
		writes []rbac.RoleOrBindingChange
		want   []string
	}{
		"a hidden gain does not share a line with an open one": {
			[]rbac.RoleOrBindingChange{
				create(read(t, "RoleBinding a/x", binds("Role r", "bob")), true),
				create(read(t, "RoleBinding a/y", binds("Role r", "eve")), false),
			},
			[]string{"hidden", "User eve gains in a: get on pods (through Role a/r)"},
		},
		"a loss does not say what a hidden role keeps": {
			[]rbac.RoleOrBindingChange{
				{ID: narrow.ID, Before: narrow}, create(named, true)}, []string{"User ann loses in a: get on pods (through Role a/r)"},
		},
		"a write that starts from the live object undoes no earlier one": {
			[]rbac.RoleOrBindingChange{{ID: wide.ID, Before: narrow, After: wide}, {ID: wide.ID, Before: narrow, After: narrow}},
			[]string{"User ann gains in a: get on secrets (through Role a/r)"},
		},
		"a hook is compared with the live object": {
			[]rbac.RoleOrBindingChange{{ID: wide.ID, Before: wide, After: wide, BeforeUnknown: true}},
			[]string{"User ann gains in a: get on secrets (through Role a/r)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var lines []string
			for _, change := range rbac.PermissionChanges(listings, c.writes) {
				if change.Hidden {
					lines = append(lines, "hidden")
				} else {
					lines = append(lines, change.String())
				}
			}
			Equal(t, "changes", lines, c.want)
		})
	}
}

func TestAShortenedLineCountsItsSubjects(t *testing.T) {
	change := rbac.PermissionChange{Subjects: slices.Repeat([]rbac.Ref{{Kind: "User", Name: "u"}}, 2000), Effect: rbac.Gains}
	Contains(t, change.ShortString(200), "User u and 1992 more gain cluster-wide")
}

func TestTheMostDirectCauseComesFirst(t *testing.T) {
	role := read(t, "ClusterRole a", rules("get pods"))
	relabelled := read(t, "ClusterRole a", "metadata: {labels: {v: '2'}}, "+rules("get pods"))
	binding := read(t, "ClusterRoleBinding b", binds("ClusterRole a", "ann"))
	writes := []rbac.RoleOrBindingChange{{ID: role.ID, Before: role, After: relabelled}, {ID: binding.ID, After: binding}}
	changes := rbac.PermissionChanges([]rbac.ListResult{{Scope: rbac.Ref{Kind: rbac.ClusterRole}}}, writes)
	Equal(t, "causes", changes[0].Causes, []rbac.Ref{binding.ID, role.ID})
}
