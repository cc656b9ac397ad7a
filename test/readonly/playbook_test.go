package readonly

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// workload leaves out defaults, also in an atomic list, and has quantities that the server rewrites.
const workload = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: NAME}
spec:
  replicas: 0
  serviceName: db
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec: {containers: [{name: db, image: "lab.test/db:1", ports: [{containerPort: 1}], resources: {limits: {cpu: 0.5}}}]}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}]
`

func TestEveryWriterPreviewsWithReadsAloneAndThenFindsNoChanges(t *testing.T) {
	s := newSite(t)
	s.chart(strings.ReplaceAll(workload, "NAME", "'{{ .Release.Name }}'"))
	WriteFile(t, s.dir, "db.yaml", strings.ReplaceAll(workload, "NAME", "applied"))
	s.Apply(t, "", "{kind: Node, metadata: {name: %s}}", s.ns)
	s.Apply(t, s.ns, `{kind: Pod, metadata: {name: evicted}, spec: {nodeName: %s, terminationGracePeriodSeconds: 0,
  containers: [{name: a, image: lab.test/a}]}}`, s.ns)
	lasting := `
- k8s: {kind: Namespace, name: "{{ ns }}-new"}
- helm: {name: client, namespace: "{{ ns }}-new", chart_ref: "{{ playbook_dir }}/app", drift: correct}
- helm: {name: server, namespace: "{{ ns }}", chart_ref: "{{ playbook_dir }}/app", drift: correct, force_conflicts: true}
- command: kubectl apply -n {{ ns }} -f {{ playbook_dir }}/db.yaml
- k8s: {kind: Service, name: web, namespace: "{{ ns }}", definition: {spec: {type: NodePort, ports: [{port: 80}]}}}
  register: web
- k8s:
    definition:
      kind: ConfigMap
      metadata: {name: address, namespace: "{{ ns }}"}
      data: {url: "http://{{ web.result.spec.clusterIP }}:{{ web.result.spec.ports[0].nodePort }}", uid: "{{ web.result.metadata.uid }}"}
- k8s_drain: {name: "{{ ns }}", delete_options: {force: true}}`
	s.write(lasting + `
- k8s: {kind: ConfigMap, generate_name: random-, namespace: "{{ ns }}"}
- command: helm install command {{ playbook_dir }}/app -n {{ ns }}
- command: kubectl create configmap tried -n {{ ns }} --dry-run=server -o name
  register: tried
  failed_when: tried.stdout != "configmap/tried"
- command: kubectl diff -n {{ ns }} -f {{ playbook_dir }}/db.yaml
- command: kubectl auth can-i create pods
  changed_when: false
  check_mode: false`)

	proxy := s.StartProxy(t, nil)
	report, _ := s.hawser(proxy.Kubeconfig, 1, "playbook diff site.yml --read-only --out site.plan")
	Contains(t, report, "8 to create, 1 to update, 1 to delete", "cpu: 500m", "imagePullPolicy: IfNotPresent", "Skipped by check mode")
	Equal(t, "the writes", writesAmong(proxy.TakeRequests()), []string{})

	s.hawser(s.Kubeconfig, 0, "playbook apply site.yml --plan site.plan --read-only")
	Equal(t, "the workloads", s.ObjectNames(t, "apps/v1 StatefulSet", s.ns), []string{"applied", "command", "server"})
	Contains(t, s.Get(t, "ConfigMap", s.ns, "address"), s.Get(t, "Service", s.ns, "web").String("spec", "clusterIP"))

	s.write(lasting)
	report, _ = s.hawser(proxy.Kubeconfig, 0, "playbook diff site.yml", "HAWSER_READ_ONLY=true")
	Contains(t, report, "No changes")
	s.Kubectl(t, "-n", s.ns, "set", "image", "statefulset/server", "statefulset/applied", "db=lab.test/db:2")
	report, _ = s.hawser(proxy.Kubeconfig, 1, "playbook diff site.yml --read-only --out site.plan")
	Contains(t, report, "2 to update", "lab.test/db:2 → lab.test/db:1")
	Equal(t, "the writes", writesAmong(proxy.TakeRequests()), []string{})
	s.hawser(s.Kubeconfig, 0, "playbook apply site.yml --plan site.plan")
}

func TestNoTaskOfAReadOnlyCheckWritesOrReachesAContainer(t *testing.T) {
	s := newSite(t)
	s.chart("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	s.Apply(t, s.ns, "{kind: Pod, metadata: {name: tool}, spec: {containers: [{name: a, image: lab.test/a}]}}")
	s.PatchStatus(t, "Pod", s.ns, "tool", `{phase: Running, containerStatuses: [{name: a, image: a, imageID: a, ready: true,
  restartCount: 0, state: {running: {}}}]}`)
	proxy := s.StartProxy(t, nil)
	ansible := s.ansible(proxy.Kubeconfig, "HAWSER_READ_ONLY=true")
	ansible.Args = []string{"--check"}
	results, _ := ansible.RunTasks(t, `
- k8s: {kind: ConfigMap, name: a, namespace: %[1]s}
  check_mode: false
- helm: {name: app, namespace: %[1]s, chart_ref: %[2]s/app}
  check_mode: false
- k8s: {kind: Pod, name: tool, namespace: %[1]s, state: absent}
  check_mode: false
- k8s_exec: {pod: tool, namespace: %[1]s, command: date}
  check_mode: false
- raw: date
  check_mode: false
  ignore_unreachable: true
  vars: {ansible_connection: hawser.k8s.kubectl, ansible_kubectl_pod: tool, ansible_kubectl_namespace: %[1]s}
- k8s_cp: {pod: tool, namespace: %[1]s, content: a, remote_path: /a}
- k8s: {kind: ConfigMap, name: a, namespace: %[1]s}`, s.ns, s.dir)
	for _, result := range results[:5] {
		Equal(t, "a failure", result.Bool("failed") || result.Bool("unreachable"), true)
		Contains(t, result["msg"], "the preview is read-only (--read-only or HAWSER_READ_ONLY)")
	}
	Equal(t, "the copy is skipped, and the creation predicted", []any{results[5]["skipped"], results[6]["changed"]}, []any{true, true})

	s.write(`
- k8s_exec: {pod: tool, namespace: "{{ ns }}", command: date}
  check_mode: false
  changed_when: false
- k8s_cp: {pod: tool, namespace: "{{ ns }}", content: a, remote_path: /a}
- command: kubectl -n {{ ns }} exec tool -- date
  check_mode: false
  changed_when: false`)
	report, _ := s.hawser(proxy.Kubeconfig, 1, "playbook diff site.yml --read-only")
	Contains(t, report, "The preview is incomplete", "Skipped by check mode (3)", "k8s_exec", "k8s_cp", "read-only")
	Equal(t, "the writes", writesAmong(proxy.TakeRequests()), []string{})
}

func TestAForbiddenDryRunNamesTheFlag(t *testing.T) {
	s := newSite(t)
	s.chart("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	reader := s.kubeconfigOf("plan", "")
	for _, words := range []string{"diff -f app/templates", "helm diff app ./app"} {
		_, complaint := s.hawser(reader, 2, words)
		Contains(t, complaint, "cannot create resource", "--read-only")
		s.hawser(reader, 1, words+" --read-only")
		s.hawser(reader, 1, words, "HAWSER_READ_ONLY=true")
	}
	const task = "{kind: ConfigMap, name: a, namespace: %s}"
	checked := ModuleRunner{Kubeconfig: reader, Check: true}.RunExpectingFailure(t, "k8s", task, s.ns)
	Contains(t, checked["msg"], "Failed to create object", "(403) Reason: Forbidden", "HAWSER_READ_ONLY=true")
	Equal(t, "the status", checked["status"], 403)
	Lacks(t, ModuleRunner{Kubeconfig: reader}.RunExpectingFailure(t, "k8s", task, s.ns)["msg"], "read-only")

	_, complaint := s.hawser(s.Kubeconfig, 2, "apply -f app/templates --yes --read-only")
	Contains(t, complaint, "--yes skips")
	_, complaint = s.hawser(s.Kubeconfig, 2, "diff -f app/templates", "HAWSER_READ_ONLY=maybe")
	Contains(t, complaint, "set it to true or false")
}
