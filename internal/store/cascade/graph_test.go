package cascade

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// objectOf reads "KIND [NAMESPACE/]NAME OWNER...", where a name is also the UID and an owner is KIND:NAME.
func objectOf(line string) (object.Resource, object.Object) {
	words := strings.Fields(line)
	namespace, name, isNamespaced := strings.Cut(words[1], "/")
	if !isNamespaced {
		namespace, name = "", namespace
	}
	resource, isBuiltin := object.BuiltinResource("v1", words[0])
	if !isBuiltin {
		resource = object.Resource{
			APIVersion: "example.com/v1", Kind: words[0], Plural: strings.ToLower(words[0]) + "s", Namespaced: isNamespaced,
		}
	}
	var owners []any
	for _, owner := range words[2:] {
		kind, name, _ := strings.Cut(owner, ":")
		owners = append(owners, map[string]any{"kind": kind, "name": name, "uid": name})
	}
	metadata := map[string]any{"namespace": namespace, "name": name, "uid": name, "ownerReferences": owners}
	return resource, object.Object{"apiVersion": resource.APIVersion, "kind": resource.Kind, "metadata": metadata}
}

func itemsOf(lines ...string) (items []*node) {
	for _, line := range lines {
		items = append(items, nodeOf(objectOf(line)))
	}
	return items
}

// namesOf returns the names of the objects, with those of ephemeral objects in brackets.
func namesOf(dependants []mutation.Dependant) string {
	var names []string
	for _, one := range dependants {
		names = append(names, fmt.Sprintf(map[bool]string{true: "(%s)", false: "%s"}[one.Ephemeral], one.Name))
	}
	return strings.Join(names, " ")
}

func TestWhatADeletionTakes(t *testing.T) {
	const claim = "PersistentVolumeClaim "
	for name, c := range map[string]struct {
		objects []string // the first is deleted
		orphans bool
		gone    string
		want    string
	}{
		"dependants at any depth": {
			objects: []string{"Part a/top", "Part a/middle Part:top", claim + "a/rows Part:middle"}, want: "middle rows",
		},
		"an orphaning deletion": {objects: []string{"Part a/top", claim + "a/rows Part:top"}, orphans: true},
		"a workload's pods": {
			objects: []string{"Deployment a/web", "ReplicaSet a/set Deployment:web", "Pod a/pod ReplicaSet:set", "Endpoint a/net Pod:pod"},
			want:    "(net) (pod) (set)",
		},
		"a pod's ephemeral volume": {
			objects: []string{"Pod a/pod", claim + "a/pod-scratch Pod:pod", "ConfigMap a/notes Pod:pod"}, want: "notes (pod-scratch)",
		},
		"a claim under a Job":          {objects: []string{"CronJob a/c", "Job a/j CronJob:c", claim + "a/rows Job:j"}, want: "(j) rows"},
		"a second owner that stays":    {objects: []string{"Part a/one", "Part a/two", "Secret a/s Part:one Part:two"}},
		"a second owner that has gone": {objects: []string{"Part a/one", "Secret a/s Part:one Part:absent"}, want: "s"},
		"a second owner that is going": {
			objects: []string{"Part a/one", "Part a/two", "Secret a/s Part:one Part:two"}, gone: "two", want: "s",
		},
		"two owners in one cascade": {
			objects: []string{"Part a/top", "Secret a/s Part:x Part:z", "Part a/x Part:top", "Part a/z Part:x"}, want: "x z s",
		},
		"a circle of owners":         {objects: []string{"Part a/one Part:two", "Part a/two Part:one"}, want: "two"},
		"what an earlier write took": {objects: []string{"Namespace a", "Secret a/s"}, gone: "s"},
		"a namespace's contents": {
			objects: []string{"Namespace a", "Secret a/s", "Secret b/other", "ServiceAccount a/default", "Lease a/l"}, want: "(l) s",
		},
		"its contents, however deleted": {objects: []string{"Namespace a", "Secret a/s"}, orphans: true, want: "s"},
		"its dependants elsewhere": {
			objects: []string{"Namespace a", "ClusterRole role Namespace:a", "Secret b/s Namespace:a"}, want: "role s",
		},
		"a CRD's objects and theirs": {
			objects: []string{"CustomResourceDefinition parts.example.com", "Part a/p", claim + "a/rows Part:p", "Other a/o"},
			want:    "p rows",
		},
		"an owned namespace": {objects: []string{"Tenant t", "Namespace a Tenant:t", claim + "a/rows"}, want: "a rows"},
	} {
		s := newOwnerGraph(itemsOf(c.objects...), nil)
		_, root := objectOf(c.objects[0])
		var dependants []mutation.Dependant
		if found := s.cascade(root, !c.orphans, map[string]bool{c.gone: true},
			func(o ownerReference) bool { return s.byUID[o.uid] != nil }); found != nil {
			dependants = found.Deleted
		}
		Equal(t, name, namesOf(dependants), c.want)
	}
}

func statefulSet(t *testing.T, spec string) object.Object {
	return YAML(t, `{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: a, name: db, uid: db},
  spec: {volumeClaimTemplates: [{metadata: {name: data}}], %s}}`, spec)
}

var claimsOfDB = []string{
	"PersistentVolumeClaim a/data-db-0", "PersistentVolumeClaim a/data-db-1", "PersistentVolumeClaim a/data-db-2",
	"PersistentVolumeClaim a/data-db-7", "PersistentVolumeClaim a/data-db-cache-2",
}

func TestWhichClaimsAScaleDownTakes(t *testing.T) {
	const deletes = "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}"
	for name, c := range map[string]struct{ before, after, pod, want string }{
		"fewer replicas":                   {"replicas: 3, " + deletes, "replicas: 1, " + deletes, "other", "data-db-1 data-db-2"},
		"the policy set in the same write": {"replicas: 3", "replicas: 2, " + deletes, "other", "data-db-2"},
		"the policy dropped in it":         {"replicas: 3, " + deletes, "replicas: 1", "other", ""},
		"more replicas":                    {"replicas: 3, " + deletes, "replicas: 4, " + deletes, "other", ""},
		"replicas left to their default":   {"replicas: 2, " + deletes, deletes, "other", "data-db-1"},
		"a later first ordinal": {
			"replicas: 3, " + deletes, "replicas: 3, ordinals: {start: 1}, " + deletes, "other", "data-db-0",
		},
		"a surplus pod that is still there": {"replicas: 3", "replicas: 3, " + deletes, "db-7", "data-db-7"},
	} {
		dependants := surplusClaims(statefulSet(t, c.before), statefulSet(t, c.after), itemsOf(claimsOfDB...), itemsOf("Pod a/"+c.pod))
		Equal(t, name, namesOf(dependants), c.want)
	}
	Equal(t, "claims that cannot be listed", len(claimsByName(statefulSet(t, "replicas: 3"))), 3)
}

func TestAStatefulSetTakesItsClaimsBeforeItOwnsThem(t *testing.T) {
	set := statefulSet(t, "replicas: 2, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}")
	Equal(t, "lost", namesOf(newOwnerGraph(itemsOf(claimsOfDB...), nil).cascade(set, true, nil, nil).Deleted), "data-db-0 data-db-1")
}

func TestWhichUpdatesEndTheirObject(t *testing.T) {
	const dying = "deletionTimestamp: now, "
	for name, c := range map[string]struct {
		before, after string
		want          bool
	}{
		"the last finalizer of an object that is being deleted": {dying + "finalizers: [a]", dying, true},
		"one of two":                       {dying + "finalizers: [a, b]", dying + "finalizers: [b]", false},
		"the finalizer of any other":       {"finalizers: [a]", "", false},
		"an owner that does not exist":     {"", "ownerReferences: [{uid: absent}]", true},
		"one beside an owner that does":    {"", "ownerReferences: [{uid: absent}, {uid: there}]", false},
		"the removal of the one that does": {"ownerReferences: [{uid: absent}, {uid: there}]", "ownerReferences: [{uid: absent}]", true},
		"the removal of every owner":       {"ownerReferences: [{uid: there}]", "", false},
	} {
		before, after := YAML(t, "metadata: {%s}", c.before), YAML(t, "metadata: {%s}", c.after)
		Equal(t, name, causesDeletion(object.Resource{}, before, after, func(o ownerReference) bool { return o.uid == "absent" }), c.want)
	}
}
