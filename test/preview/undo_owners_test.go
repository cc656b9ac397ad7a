package preview

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// awaitNextSecond waits until a new object is newer than an existing one by its creationTimestamp, which has whole seconds.
func (s *site) awaitNextSecond(kind, name string) {
	created := s.Get(s, kind, s.ns, name).String("metadata", "creationTimestamp")
	Eventually(s, "the next second", func() bool { return time.Now().UTC().Format(time.RFC3339) > created })
}

func (s *site) ownersOf(kind, name string) (uids []string) {
	for _, owner := range s.Get(s, kind, s.ns, name).MapsAt("metadata", "ownerReferences") {
		uids = append(uids, owner.String("uid"))
	}
	return uids
}

func TestUndoDeletesNoOlderObjectThroughANewOwner(t *testing.T) {
	s := newRecordedSite(t)
	s.Apply(t, s.ns, "[{kind: Secret, metadata: {name: by-run}}, {kind: Secret, metadata: {name: by-operator}}]")
	s.awaitNextSecond("Secret", "by-operator")
	edit := "\n- k8s: {kind: Secret, namespace: '{{ ns }}', name: by-run, definition: {metadata: {%s}}}"
	s.record(fmt.Sprintf(edit, "labels: {a: b}") + configMap("ns", "adopts", "a") + configMap("ns", "owner", "a") + "\n  register: o" +
		fmt.Sprintf(edit, "ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: '{{ o.result.metadata.uid }}'}]"))
	s.Apply(t, s.ns, "{kind: Secret, metadata: {name: by-operator, %s}}", s.ownedBy("ConfigMap", "adopts"))
	printed := s.undo(0, "")
	Contains(t, printed, "Only part of run 1", "ConfigMap "+s.ns+"/adopts: it has become the owner of Secret "+s.ns+"/by-operator")
	Lacks(t, printed, "takes with it")
	Equal(t, "what is left", append(s.ObjectNames(t, "ConfigMap", s.ns), s.ObjectNames(t, "Secret", s.ns)...),
		[]string{"adopts", "by-operator", "by-run"})
	Equal(t, "the owners that the run gave", s.ownersOf("Secret", "by-run"), []string(nil))
}

func TestAnOrphanGetsItsOwnerBack(t *testing.T) {
	s := newRecordedSite(t)
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: top}}")
	s.Apply(t, s.ns, "{kind: Secret, metadata: {name: child, %s}}", s.ownedBy("ConfigMap", "top"))
	s.record("\n- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: top, state: absent, wait: true, " +
		"delete_options: {propagationPolicy: Orphan}}")
	Contains(t, s.undo(0, ""), "The undo of run 1 is done.")
	Equal(t, "the owners", s.ownersOf("Secret", "child"), []string{s.Get(t, "ConfigMap", s.ns, "top").UID()})
	Contains(t, s.undo(0, ""), "The undo of run 2 is done.")
	Equal(t, "the orphan, once the undo is undone", []any{s.has("Secret", "child"), s.ownersOf("Secret", "child")}, []any{true, nil})
}

// recreation returns the task that recreates a StatefulSet, by changing an immutable field.
func recreation(statefulSet string) string {
	return "\n- k8s: {namespace: '{{ ns }}', recreate: true, definition: " +
		strings.NewReplacer("\n", "", "podManagementPolicy", "serviceName: other, podManagementPolicy").Replace(statefulSet) + "}"
}

func TestARecreatedStatefulSetKeepsTheReplicasThatHaveClaims(t *testing.T) {
	s := newRecordedSite(t)
	s.Apply(t, s.ns, statefulSet(1))
	s.awaitClaims(1)
	s.record(recreation(statefulSet(2)))
	s.awaitClaims(2)
	Contains(t, s.undo(0, ""), "it keeps its replicas")
	spec := object.Object(s.Get(t, "StatefulSet", s.ns, "db").Map("spec"))
	Equal(t, "the replicas and the service", []any{spec["replicas"], spec.String("serviceName")}, []any{2, ""})
}

func TestAnOlderClaimThatWentWithARecreatedOwnerIsNamed(t *testing.T) {
	s := newRecordedSite(t)
	deleting := strings.Replace(statefulSet(1), "whenScaled", "whenDeleted", 1)
	s.Apply(t, s.ns, deleting)
	s.awaitClaims(1)
	s.awaitNextSecond(object.PersistentVolumeClaim, "data-db-0")
	s.record(recreation(deleting))
	Eventually(t, "the claim's adoption", func() bool {
		return s.Get(t, object.PersistentVolumeClaim, s.ns, "data-db-0").IsOwnedBy(s.Get(t, "StatefulSet", s.ns, "db").UID())
	})
	s.record("\n- k8s: {api_version: apps/v1, kind: StatefulSet, namespace: '{{ ns }}', name: db, state: absent, wait: true}")
	s.awaitClaims(0)
	Contains(t, s.undo(0, "1"), "PersistentVolumeClaim "+s.ns+"/data-db-0: its data")
}

func TestTheClaimsThatAStatefulSetLeavesBehindAreNamed(t *testing.T) {
	s := newRecordedSite(t)
	retaining := func(replicas int) string {
		return "\n- k8s: {namespace: '{{ ns }}', definition: " +
			strings.NewReplacer("\n", "", "Delete", "Retain").Replace(statefulSet(replicas)) + "}"
	}
	s.record(retaining(1))
	s.awaitClaims(1)
	s.record(retaining(2))
	s.awaitClaims(2)
	printed := s.undo(0, "")
	Contains(t, printed, "Only part of run 2", "PersistentVolumeClaim "+s.ns+"/data-db-1: it was made for StatefulSet")
	Lacks(t, printed, "data-db-0")
	Contains(t, s.undo(0, "1"), "data-db-0: it was made for", "data-db-1: it was made for")
}

func TestTheHooksOfAnUndoDeleteNoClaim(t *testing.T) {
	s := newRecordedSite(t)
	release := s.chart(valueChart + "\n---\n" + claim("data, annotations: {helm.sh/hook: 'pre-install,pre-rollback'} "))
	s.record(release("values: {k: old}"))
	uid := s.Get(t, object.PersistentVolumeClaim, s.ns, "data").UID()
	for _, task := range []string{release("values: {k: new}"), "\n- helm: {name: app, namespace: '{{ ns }}', state: absent}"} {
		s.record(task)
		Contains(t, s.undo(0, ""), "is done.")
		Equal(t, "the claim and the value", []any{s.Get(t, object.PersistentVolumeClaim, s.ns, "data").UID(), s.data("charted")["k"]},
			[]any{uid, "old"})
	}
}
