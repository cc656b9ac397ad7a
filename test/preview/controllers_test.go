package preview

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// find is a task that registers what k8s_info finds in the site's namespace.
func find(variable, arguments string) string {
	return fmt.Sprintf("\n- k8s_info: {namespace: '{{ ns }}', %s}\n  register: %s", arguments, variable)
}

func assertThat(conditions ...string) string { return "\n- assert: {that: " + JSON(conditions) + "}" }

func define(definition string) string {
	return "\n- k8s: {namespace: '{{ ns }}', definition: " + definition + "}"
}

func scale(kind, name string, replicas int) string {
	return fmt.Sprintf("\n- k8s: {kind: %s, namespace: '{{ ns }}', name: %s, definition: {spec: {replicas: %d} } }", kind, name, replicas)
}

const migration = `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: lab.test/db}]} } } }`

const balancer = "{apiVersion: v1, kind: Service, metadata: {name: front}, spec: {type: LoadBalancer, ports: [{port: 80}]} }"

func (s *site) awaitPods(count int) {
	s.Helper()
	Eventually(s, "the pods", func() bool { return len(s.ObjectNames(s, "Pod", s.ns)) == count })
}

func (s *site) assumedKinds() (kinds []string) {
	for _, ref := range s.reported().AssumedObjects {
		kinds = append(kinds, ref.Kind)
	}
	return kinds
}

func TestReadsFindWhatKubernetesMakesOfNewObjects(t *testing.T) {
	s := newSite(t)
	s.write(deployment("ns", "web", "1") + define(statefulSet(2)) + define(migration) + define(balancer) + define(claim("own")) +
		find("web", "kind: Pod, label_selectors: [app=web], field_selectors: [status.phase=Running], wait: true") +
		find("again", "kind: Pod, name: '{{ web.resources[0].metadata.name }}'") +
		find("db", "kind: Pod, label_selectors: [app=db]") +
		find("done", "kind: Pod, label_selectors: [job-name=migrate]") +
		find("claims", "kind: PersistentVolumeClaim") + `
- shell: kubectl -n {{ ns }} wait pod -l app=web --for condition=Ready && kubectl -n {{ ns }} get pod -l app=web -o jsonpath={..podIP}
  register: ip
- command: kubectl -n {{ ns }} get pods
  register: table
- command: kubectl -n {{ ns }} get service front -o jsonpath={..ingress[0].ip}
  register: address` + assertThat(
		"web.resources | length == 1 and again.resources == web.resources",
		"web.resources[0].status.containerStatuses[0].ready and ip.stdout.endswith(web.resources[0].status.podIP)",
		"db.resources | map(attribute='metadata.name') | list == ['db-0', 'db-1']",
		"done.resources[0].status.phase == 'Succeeded'",
		"claims.resources | map(attribute='metadata.name') | list == ['data-db-0', 'data-db-1', 'own']",
		"claims.resources | map(attribute='spec.volumeName') | unique | length == 3",
		"table.stdout is search('db-1 +1/1 +Running') and table.stdout is search('migrate-..... +0/1 +Completed')",
		"query('kubernetes.core.k8s', kind='Service', namespace=ns)[0].status.loadBalancer.ingress[0].ip == address.stdout",
	))
	s.hawser(1, "diff")
	Equal(t, "the changes", s.changes(), []string{
		"create Deployment web", "create StatefulSet db", "create Job migrate", "create Service front", "create PersistentVolumeClaim own",
	})
	Equal(t, "the assumed objects", s.assumedKinds(), append(
		strings.Fields(strings.Repeat(object.PersistentVolumeClaim+" ", 3)), "Pod", "Pod", "Pod", "Pod", "Service"))
}

func TestEachPreviewMakesUpOtherNamesAndAddresses(t *testing.T) {
	s := newSite(t)
	s.write(deployment("ns", "web", "1"))
	s.run()
	s.write(deployment("ns", "web", "2") + define(balancer) + find("web", "kind: Pod") + find("front", "kind: Service") + `
- debug: {msg: "saw {{ web.resources[0].metadata.name }} {{ front.resources[0].status.loadBalancer.ingress[0].ip }} "}`)
	s.setenv("HAWSER_PREVIEW=all")
	seen := func() []string {
		_, after, _ := strings.Cut(s.run("--check"), "saw ")
		return strings.Fields(after)[:2]
	}
	first, second := seen(), seen()
	Equal(t, "the same name or address", first[0] == second[0] || first[1] == second[1], false)
	Equal(t, "a benchmark address", netip.MustParsePrefix("198.18.0.0/15").Contains(netip.MustParseAddr(first[1])), true)
}

func TestThePodsOfALiveWorkloadFollowItsPreviewedWrites(t *testing.T) {
	s := newSite(t)
	s.write(deployment("ns", "web", "1"))
	s.run()
	s.awaitPods(1)
	live := s.ObjectNames(t, "Pod", s.ns)[0]
	expect := func(count int, hasLive bool) string {
		return find("pods", "kind: Pod") + assertThat(fmt.Sprint("pods.resources | length == ", count),
			fmt.Sprintf("('%s' in pods.resources | map(attribute='metadata.name')) == %t", live, hasLive))
	}
	s.write(configMap("ns", "c", "1") + deployment("ns", "web", "1") + expect(1, true))
	s.hawser(1, "diff")
	Equal(t, "assumed of an unchanged workload", len(s.assumedKinds()), 0)

	s.write(scale("Deployment", "web", 3) + expect(3, true) + deployment("ns", "web", "2") + expect(3, false) +
		assertThat("pods.resources[0].spec.containers[0].image == 'lab.test/app:2'") +
		scale("Deployment", "web", 0) + expect(0, false) + scale("Deployment", "web", 1) + deletion("Deployment", "web") + expect(0, false))
	s.hawser(1, "diff")

	s.write(deletion("Pod", live) + expect(1, false))
	s.hawser(1, "diff")
}

func TestAPlanHoldsForWritesToAssumedPodsAndClaims(t *testing.T) {
	s := newSite(t)
	const until = "\n  until: found.resources | length == 1\n  retries: 60\n  delay: 1"
	s.write(deployment("ns", "web", "1") + define(statefulSet(1)) + find("found", "kind: Pod, label_selectors: [app=db]") + until +
		find("found", "kind: Pod, label_selectors: [app=web]") + until + `
- k8s: {kind: Pod, namespace: '{{ ns }}', name: '{{ found.resources[0].metadata.name }}',
    definition: {metadata: {labels: {seen: 'yes'} } } }
- k8s: {kind: Pod, namespace: '{{ ns }}', label_selectors: [seen=yes], state: absent}
- command: kubectl -n {{ ns }} delete pod db-0` + deletion("StatefulSet", "db") + deletion(object.PersistentVolumeClaim, "data-db-0"))
	s.hawser(1, "diff --out site.plan")
	Equal(t, "previewed changes", len(s.changes()), 7)
	_, printed := s.hawser(0, "apply --plan site.plan")
	Equal(t, "changes", len(s.changes()), 7)
	Lacks(t, printed, "were not made")
}

func TestADrainEvictsAnAssumedPod(t *testing.T) {
	s := newSite(t)
	pinned := strings.Replace(deployment("ns", "web", "1"), "{containers", "{nodeName: '{{ ns }}', containers", 1)
	s.write("\n- k8s: {kind: Node, name: '{{ ns }}'}" + pinned +
		"\n- k8s_drain: {name: '{{ ns }}', delete_options: {wait_timeout: 5} }")
	s.hawser(1, "diff")
	Equal(t, "assumed", s.assumedKinds(), []string{"Pod"})
	Contains(t, s.changes(), "delete Pod web-")
}

func TestAssumedPodsAreInNoCascade(t *testing.T) {
	s := newSite(t)
	s.write(freshNamespace + deployment("fresh", "web", "1") + "\n- k8s: {kind: Namespace, name: '{{ fresh }}', state: absent}")
	printed, _ := s.hawser(1, "diff")
	Lacks(t, printed, "Pod", "Assumed")
}

func TestWorkInAPodThatDoesNotRunYetIsSkippedAndNamed(t *testing.T) {
	s := newSite(t)
	const reads = "\n  check_mode: false\n  changed_when: false"
	const pod = "{{ web.resources[0].metadata.name }}"
	tasks := []string{
		"k8s_exec: {namespace: '{{ ns }}', pod: '" + pod + "', command: ls}\n  register: out\n  until: out.stdout == 'never'",
		"k8s_exec: {namespace: '{{ ns }}', pod: '" + pod + "', command: ls}" + reads,
		"k8s_exec: {namespace: '{{ ns }}', pod: bare, command: ls}" + reads,
		"k8s_log: {namespace: '{{ ns }}', label_selectors: [app=web]}\n  register: log\n  until: log.log is search('never')",
		"k8s_log: {namespace: '{{ ns }}', kind: Deployment, name: web}" + reads,
		"k8s_cp: {namespace: '{{ ns }}', pod: '" + pod + "', content: a, remote_path: /a}",
		"k8s_cp: {namespace: '{{ ns }}', pod: bare, state: from_pod, local_path: a, remote_path: /a}" + reads,
		"command: kubectl -n {{ ns }} logs deploy/web" + reads,
		"command: kubectl -n {{ ns }} exec " + pod + " -- ls" + reads,
		"command: kubectl -n {{ ns }} cp bare:/a a" + reads,
		"shell: kubectl -n {{ ns }} exec $(kubectl -n {{ ns }} get pod -l app=web -o name) -- ls" + reads,
	}
	s.write(deployment("ns", "web", "1") + find("web", "kind: Pod") +
		define("{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {containers: [{name: c, image: lab.test/app}]} }") +
		"\n- " + strings.Join(tasks, "\n- ") + assertThat("log.log == '' and log.log_lines == ['']"))
	s.hawser(1, "diff")
	Equal(t, "skipped tasks", len(s.reported().Skipped), len(tasks))
}
