package preview

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestADeletionNamesAClaimUnderTwoCustomResources(t *testing.T) {
	s := newSite(t)
	s.write(crd(""))
	s.run()
	widget := s.ns + ".example.com/v1"
	s.Apply(t, s.ns, "{apiVersion: %s, kind: Widget, metadata: {name: cluster}}", widget)
	s.Apply(t, s.ns, "{apiVersion: %s, kind: Widget, metadata: {name: member, %s}}", widget, s.ownedBy(widget+" Widget", "cluster"))
	s.Apply(t, s.ns, claim("rows, "+s.ownedBy(widget+" Widget", "member")))
	s.write("\n- k8s: {api_version: '{{ group }}/v1', kind: Widget, namespace: '{{ ns }}', name: cluster, state: absent}")
	takes := s.diffJSON(1).Map("verdict", "destroyed", "0", "takes")
	Equal(t, "claims", takes["claims"], []string{s.ns + "/rows"})
	Contains(t, takes["objects"], `"name":"member"`)

	s.Apply(t, s.ns, "{kind: Secret, metadata: {name: since, %s}}", s.ownedBy(widget+" Widget", "member"))
	_, stderr := s.hawser(2, "apply --plan site.plan")
	Contains(t, stderr, "would also take Secret "+s.ns+"/since")
	Equal(t, "the owner stays", s.exists(widget+" Widget", s.ns, "cluster"), true)
}

func TestAClaimWithTwoOwnersGoesWithTheLast(t *testing.T) {
	s := newSite(t)
	s.Apply(t, s.ns, "[{kind: ConfigMap, metadata: {name: a}}, {kind: ConfigMap, metadata: {name: b}}]")
	both := strings.Replace(s.ownedBy("ConfigMap", "a")+s.ownedBy("ConfigMap", "b"), "]ownerReferences: [", ", ", 1)
	s.Apply(t, s.ns, claim("rows, "+both))
	s.write(deletion("ConfigMap", "a") + deletion("ConfigMap", "b"))
	destroyed := s.diffJSON(1).MapsAt("verdict", "destroyed")
	Equal(t, "claims", []any{destroyed[0]["name"], destroyed[0].Get("takes", "claims"), destroyed[1].Get("takes", "claims")},
		[]any{"b", []string{s.ns + "/rows"}, nil})
	s.hawser(0, "apply --plan site.plan")
}

func TestAJobTakesItsPodOnlyWithAPolicy(t *testing.T) {
	s := newSite(t)
	s.Apply(t, s.ns, `{apiVersion: batch/v1, kind: Job, metadata: {name: once},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: lab.test/job}]}}}}`)
	Eventually(t, "the pod", func() bool { return len(s.ObjectNames(t, "Pod", s.ns)) == 1 })
	s.write("\n- k8s: {kind: Job, namespace: '{{ ns }}', name: once, state: absent, delete_options: {propagationPolicy: Background}}")
	Equal(t, "pods, with a policy", s.diffJSON(1).Int("verdict", "destroyed", "0", "takes", "counts", "Pod"), 1)
	s.write("\n- k8s: {kind: Job, namespace: '{{ ns }}', name: once, state: absent, wait: true}")
	Equal(t, "without", s.diffJSON(1).Get("verdict", "destroyed", "0", "takes"), nil)
	s.run()
	Equal(t, "pods that are left", len(s.ObjectNames(t, "Pod", s.ns)), 1)
}

func TestAScaleDownNamesTheClaimsThatItDeletes(t *testing.T) {
	s := newSite(t)
	release := s.chart(statefulSet("{{ .Values.replicas }}"))
	s.write(release("values: {replicas: 3}"))
	s.run()
	s.awaitClaims(3)
	const set = "api_version: apps/v1, kind: StatefulSet, namespace: '{{ ns }}', name: db"
	for _, task := range []string{
		release("values: {replicas: 1}"),
		"\n- k8s_scale: {" + set + ", replicas: 1, wait: false}",
		"\n- k8s: {" + set + ", definition: {spec: {replicas: 1}}}",
	} {
		s.write(task)
		report := s.diffJSON(1)
		Equal(t, "deletions", report.Int("summary", "delete"), 2)
		Contains(t, report.Get("verdict", "destroyed"), "data-db-1", "data-db-2")
	}
	s.hawser(0, "apply --plan site.plan")
	s.awaitClaims(1)
}

func TestAHookThatHoldsDataIsDestroyed(t *testing.T) {
	s := newSite(t)
	release := s.chart(claim("rows, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'} "))
	s.write(release("values: {round: 1}"))
	s.run()
	before := s.Get(t, object.PersistentVolumeClaim, s.ns, "rows").UID()
	s.write(release("values: {round: 2}"))
	report := s.diffJSON(1)
	Equal(t, "summary", report["summary"], map[string]int{"create": 0, "update": 0, "recreate": 1, "delete": 0})
	Equal(t, "destroyed", report.String("verdict", "destroyed", "0", "name"), "rows")
	s.hawser(0, "apply --plan site.plan")
	Equal(t, "the claim is the same", s.Get(t, object.PersistentVolumeClaim, s.ns, "rows").UID() == before, false)
}

func TestANoLogDeletionIsCountedAndNamed(t *testing.T) {
	s := newSite(t)
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: old}, data: {licence: made-up-content}}")
	s.write(deletion("ConfigMap", "old") + "\n  no_log: true")
	report := s.diffJSON(1)
	Equal(t, "counted and named",
		[]any{report.Int("summary", "delete"), report.String("verdict", "destroyed", "0", "name")}, []any{1, "old"})
	Lacks(t, JSON(report)+s.read("site.plan"), "made-up-content")
}

func TestAnEarlierEditDoesNotFreeADeletion(t *testing.T) {
	s := newSite(t)
	s.write("\n- k8s: {kind: Namespace, name: '{{ ns }}', definition: {metadata: {labels: {retired: 'yes'}}}}" +
		kubectl("create configmap added-since") + "\n- k8s: {kind: Namespace, name: '{{ ns }}', state: absent}")
	_, stderr := s.hawser(2, "apply --yes")
	Contains(t, stderr, "would also take ConfigMap "+s.ns+"/added-since")
	Equal(t, "the namespace stays", s.exists("Namespace", "", s.ns), true)
}

func TestADeletionIsRefusedIfItsCascadeCannotBeListed(t *testing.T) {
	s := newSite(t)
	failing := false
	s.useProxy(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if failing && strings.Contains(r.URL.Path, "persistentvolumeclaims") {
			RespondWithStatus(w, 500, "InternalError")
		} else {
			next.ServeHTTP(w, r)
		}
	})
	s.write("\n- k8s: {kind: Namespace, name: '{{ ns }}', state: absent}")
	s.diffJSON(1)
	s.Apply(t, s.ns, claim("data"))
	failing = true
	_, stderr := s.hawser(2, "apply --plan site.plan")
	Contains(t, stderr, "cannot be listed now: PersistentVolumeClaim")

	s.setenv("ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.plan", "HAWSER_PLAN="+s.path("site.plan"))
	printed, _ := s.ansible.TryPlaybook(t, s.path("site.yml"))
	Contains(t, printed, "cannot be listed now: PersistentVolumeClaim")
	Equal(t, "the namespace stays", s.exists("Namespace", "", s.ns), true)
}

func TestAReleaseIsCheckedWholeWithItsCascades(t *testing.T) {
	s := newSite(t)
	release := s.chart(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {round: "{{ .Values.round }}"} }
{{ if eq (int .Values.round) 1 }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: dropped} }
{{ end }}`)
	s.write(release("values: {round: 1}"))
	s.run()
	WriteFile(t, s.dir, "claim.yaml", claim("rows, "+s.ownedBy("ConfigMap", "dropped")))
	s.write(kubectl("create -f {{ playbook_dir }}/claim.yaml") + release("values: {round: 2}"))
	stdout, _ := s.hawser(2, "apply --yes")
	Contains(t, stdout, "would also take PersistentVolumeClaim "+s.ns+"/rows", "Nothing of the release was written")
	Equal(t, "the release",
		[]any{s.Get(t, "ConfigMap", s.ns, "settings").Get("data", "round"), len(s.ObjectNames(t, "Secret", s.ns))}, []any{"1", 1})
}

func TestANamespaceThatTheRunFillsCanBeDeletedByIt(t *testing.T) {
	s := newSite(t)
	s.write(freshNamespace + "\n- k8s: {namespace: '{{ fresh }}', definition: " + strings.ReplaceAll(statefulSet(1), "\n", "") + "}" + `
- k8s_info: {kind: PersistentVolumeClaim, namespace: '{{ fresh }}', name: data-db-0}
  register: made
  until: made.resources | length > 0
  retries: 100
  delay: 1
- k8s: {kind: Namespace, name: '{{ fresh }}', state: absent}`)
	s.hawser(0, "apply --yes")
	Equal(t, "the namespace stays", s.exists("Namespace", "", s.fresh), false)
}

func TestADependantsNameIsFreeOnceItsOwnerIsDeleted(t *testing.T) {
	s := newSite(t)
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: owner}}")
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: child, %s}, data: {k: generated}}", s.ownedBy("ConfigMap", "owner"))
	s.write(deletion("ConfigMap", "owner") + configMap("ns", "child", "written"))
	s.planAndApply("delete ConfigMap owner", "create ConfigMap child")
}

func TestAnUpdateThatLeadsToADeletionNamesIt(t *testing.T) {
	s := newSite(t)
	s.Apply(t, s.ns, "[{kind: ConfigMap, metadata: {name: stuck, finalizers: [lab.test/hold]}}, %s]", claim("restored"))
	s.Apply(t, s.ns, claim("rows, "+s.ownedBy("ConfigMap", "stuck")))
	s.Delete(t, "ConfigMap", s.ns, "stuck")
	s.write(`
- k8s_json_patch: {kind: ConfigMap, namespace: '{{ ns }}', name: stuck, patch: [{op: remove, path: /metadata/finalizers}]}
- k8s: {kind: PersistentVolumeClaim, namespace: '{{ ns }}', name: restored, definition: {metadata: {
    ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: exported, uid: 00000000-0000-0000-0000-000000000000}]}}}`)
	Equal(t, "destroyed", namedAsDestroyed(s.diffJSON(1)),
		[]string{
			object.PersistentVolumeClaim + " " + s.ns + "/rows",
			object.PersistentVolumeClaim + " " + s.ns + "/restored", "ConfigMap " + s.ns + "/stuck",
		})
	s.hawser(0, "apply --plan site.plan")
	s.awaitClaims(0)
}

func TestAHookDoesNotDeleteAnUnplannedObjectOfItsName(t *testing.T) {
	s := newSite(t)
	const service = "{apiVersion: v1, kind: Service, metadata: {name: db%s}, spec: {ports: [{port: 80}]} }"
	s.write(s.chart(fmt.Sprintf(service, ", annotations: {helm.sh/hook: pre-install} "))("values: {}"))
	s.diffJSON(1)
	s.Apply(t, s.ns, service, "")
	_, stderr := s.hawser(2, "apply --plan site.plan")
	Contains(t, stderr, "delete Service "+s.ns+"/db")
	Equal(t, "a new preview", namedAsDestroyed(s.diffJSON(1)), []string{"Service " + s.ns + "/db"})
}

func TestTheClaimsOfReplicasThatTheRunAddsAreNamed(t *testing.T) {
	s := newSite(t)
	s.Apply(t, s.ns, statefulSet(1))
	s.awaitClaims(1)
	const scale = "\n- k8s_scale: {api_version: apps/v1, kind: StatefulSet, namespace: '{{ ns }}', name: db, wait: false, replicas: "
	s.write(scale + "2}" + kubectl("wait --for=create pvc/data-db-1") + scale + "1}")
	Equal(t, "destroyed", namedAsDestroyed(s.diffJSON(1)), []string{object.PersistentVolumeClaim + " " + s.ns + "/data-db-1"})
	s.hawser(0, "apply --plan site.plan")
}
