package preview

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// ran returns the names of the touch tasks that have run.
func (s *site) ran() (names []string) {
	entries, err := os.ReadDir(s.path("ran"))
	Must(s, err)
	for _, entry := range entries[1:] {
		names = append(names, entry.Name())
	}
	return names
}

func TestNoChangesNeedsEveryTaskThatCouldMatter(t *testing.T) {
	t.Parallel()
	for _, tools := range []string{Newest, Oldest} {
		t.Run(tools, func(t *testing.T) {
			s := newSite(t)
			s.ansible.Tools = tools
			WriteFile(t, s.dir, "values.yml", "size: 1")
			WriteFile(t, s.dir, "size.j2", "{{ in_a_file.stdout | length }}")
			const harmless = `
- {name: only reads, command: 'true', changed_when: false, register: unused}
- {name: not wanted, command: 'true', when: false}
- {name: ran for real, command: 'true', check_mode: false, changed_when: false}
- {k8s: {kind: Namespace, name: default, wait: '{{ not ansible_check_mode }}'}, ignore_errors: '{{ ansible_check_mode }}'}
- {meta: end_host, when: false}
- {name: a message, debug: {msg: real}, when: not ansible_check_mode}`
			s.write(harmless)
			stdout, _ := s.hawser(0, "diff")
			Equal(t, "the first line", strings.HasPrefix(stdout, "No changes."), true)

			WriteFile(t, s.dir, "site.yml", play("localhost", harmless+`
- {name: may write, command: sudo kubectl delete configmap precious, when: wanted}
- {name: quiet, command: sudo kubectl delete configmap precious, when: wanted, no_log: true}
- {name: only for real, command: 'true', when: not dry}
- {name: result in a file, command: 'true', changed_when: false, register: in_a_file}
- debug: {msg: "{{ lookup('template', 'size.j2') }}"}
- {name: stale file, copy: {content: 'size: 2', dest: '{{ playbook_dir }}/values.yml', attributes: +a}, changed_when: false}
- debug: {msg: "{{ lookup('file', 'values.yml') }}"}
- {name: a real command, command: 'true', check_mode: false}
- {name: the end, meta: end_play, when: ansible_check_mode}`)+"  vars: {wanted: true, dry: '{{ ansible_check_mode }}'}\n")
			stdout, _ = s.hawser(1, "diff")
			Equal(t, "the first line", strings.HasPrefix(stdout, "The preview is incomplete: 7 tasks"), true)
			Lacks(t, stdout, "No changes", "not wanted", "a message (debug) on localhost:", "only reads (command) on localhost:")
			Contains(t, stdout, "may write (command) on localhost: it may write", "quiet (command) on localhost: it may write",
				"only for real (command) on localhost: it may write",
				"result in a file (command) on localhost: a later task uses its result",
				"stale file (copy) on localhost: a later task may use its file",
				"a real command (command) on localhost: it ran for real", "the end (meta): it depends on ansible_check_mode")
			Contains(t, s.reported().Skipped, `"task":"quiet"`)
		})
	}
}

func TestAValuesFileThatWouldChangeCountsAsAChange(t *testing.T) {
	s := newSite(t)
	WriteFile(t, s.dir, "values.yml", "size: 1")
	release := s.chart(`{apiVersion: v1, kind: ConfigMap, metadata: {name: pool}, data: {size: "{{ .Values.size }}"} }`)
	s.write(release("values_files: ['{{ playbook_dir }}/values.yml']"))
	s.run()
	s.write("\n- copy: {content: 'size: 2', dest: '{{ playbook_dir }}/values.yml'}" +
		release("values_files: ['{{ playbook_dir }}/values.yml']"))
	stdout, _ := s.hawser(1, "diff")
	Lacks(t, stdout, "No changes")
}

func TestAPreviewWritesNothingDespiteCheckModeFalse(t *testing.T) {
	s := newSite(t)
	s.setenv("ANSIBLE_ASYNC_DIR=" + s.path("async"))
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: old}}")
	const live = "\n  check_mode: false"
	s.write(deletion("ConfigMap", "old") + live + configMap("ns", "started", "a") + live + "\n  async: 30\n  poll: 0" +
		"\n- k8s_exec: {namespace: '{{ ns }}', pod: none, command: rm -r /data}" + live +
		"\n- k8s_info: {kind: ConfigMap, namespace: '{{ ns }}', name: old}" +
		"\n  register: old\n  failed_when: old.resources | length > 0" + live)
	proxy := s.useProxy(nil)
	stdout, _ := s.hawser(1, "diff")
	Contains(t, stdout, "Destroyed", "k8s_exec on localhost: it may write")
	for _, request := range proxy.TakeRequests() {
		Equal(t, request+" only asks", strings.HasPrefix(request, "GET") || strings.Contains(request, "dryRun"), true)
	}
	Equal(t, "what is left", s.ObjectNames(t, "ConfigMap", s.ns), []string{"old"})
}

func TestAVaultedWordDoesNotChangeTheVerdict(t *testing.T) {
	s := newSite(t)
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: one}}")
	password := WriteFile(t, s.dir, "password", "not-a-secret")
	vault := WriteFile(t, s.dir, "vault.yml", "{a: delete, b: changes, c: changed, d: skipped, e: failed}")
	Must(t, s.ansible.Command(t, "ansible-vault", "encrypt", vault, "--vault-password-file", password).Run())
	s.write(deletion("ConfigMap", "one") + "\n- command: 'true'")
	stdout, _ := s.hawser(1, "diff", "-e", "@"+vault, "--vault-password-file", password)
	Contains(t, stdout, "Destroyed (1):\n  delete ConfigMap "+s.ns+"/one", "Skipped by check mode (1)")
}

// withImages adds OpenShift's image API to a cluster's discovery, as a server without aggregated discovery lists it.
func withImages(t *testing.T, handle ProxyHandler) ProxyHandler {
	const version = `{"groupVersion":"image.openshift.io/v1","version":"v1"}`
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case r.URL.Path == "/apis":
			_, _ = fmt.Fprintf(w, `{"groups":[{"name":"image.openshift.io","versions":[%s],"preferredVersion":%[1]s}]}`, version)
		case strings.HasPrefix(r.URL.Path, "/apis/image.openshift.io"):
			handle(w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serveImages(t, w, r) }))
		default:
			next.ServeHTTP(w, r)
		}
	}
}

func serveImages(t *testing.T, w http.ResponseWriter, r *http.Request) {
	answer := YAML(t,
		"{kind: Status, apiVersion: v1, status: Failure, reason: NotFound, code: 404, details: {name: new, kind: imagestreamtags}}")
	switch {
	case strings.HasSuffix(r.URL.Path, "/v1"):
		answer = YAML(t, `{groupVersion: image.openshift.io/v1, resources: [
  {name: imagestreamtags, kind: ImageStreamTag, namespaced: true, verbs: [create, delete, get, list, patch, update]}]}`)
	case strings.HasSuffix(r.URL.Path, "/old"):
		answer = YAML(t, "{apiVersion: image.openshift.io/v1, kind: ImageStreamTag, metadata: {namespace: any, name: old, uid: u}}")
	default:
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = fmt.Fprint(w, JSON(answer))
}

func TestNoPreviewSendsAWriteToAnAggregatedAPI(t *testing.T) {
	s := newSite(t)
	s.useProxy(withImages(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		Equal(t, "the method for "+r.URL.Path, r.Method, http.MethodGet)
		next.ServeHTTP(w, r)
	}))
	s.write("\n- k8s: {api_version: image.openshift.io/v1, kind: ImageStreamTag, namespace: '{{ ns }}', name: old, state: absent}" +
		s.chart("{apiVersion: image.openshift.io/v1, kind: ImageStreamTag, metadata: {name: new} }")("values: {}"))
	s.run("--check")
	Equal(t, "changes", s.changes(), []string{"delete ImageStreamTag old", "create ImageStreamTag new"})
	Contains(t, s.read("report.json"), `"predicted": 2`, "its API is aggregated")
}

func TestA429InDiscoveryDoesNotMakeAKindLookUnserved(t *testing.T) {
	s := newSite(t)
	once, struck := FaultAtNthRequest(0, func(*http.Request) bool { return true }, TransientFaults["429"])
	const read = "{kind: ImageStreamTag, namespace: any, name: old}"
	found := ModuleRunner{Kubeconfig: s.StartProxy(t, withImages(t, once)).Kubeconfig}.Run(t, "k8s_info", read)
	Equal(t, "after one 429", []any{struck(), found["api_found"], len(found.List("resources"))}, []any{true, true, 1})

	always := ModuleRunner{
		Kubeconfig: s.StartProxy(t, withImages(t, TransientFaults["429"])).Kubeconfig, Env: []string{"HAWSER_RETRY_WINDOW=1"},
	}
	Contains(t, always.RunExpectingFailure(t, "k8s_info", read)["msg"], "cannot discover")
}

func TestAFailedReadIsNoEvidence(t *testing.T) {
	s := newSite(t)
	s.ansible.Kubeconfig = s.KubeconfigFor(t, "", s.NewUserWithRules(t, s.ns, "[]"), "")
	s.write(`
- {name: a read, k8s_info: {kind: ConfigMap, namespace: '{{ ns }}', name: a}, register: found, failed_when: false}` +
		deletion("ConfigMap", "a") + "\n  when: found.resources | default([]) | length > 0" + deletion("ConfigMap", "b") + `
  name: a lookup
  when: query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, errors='ignore') | length > 0`)
	stdout, _ := s.hawser(1, "diff")
	Contains(t, stdout, "a read (k8s_info) on localhost: it failed, and a later task uses its result",
		"a lookup (k8s) on localhost: it failed")
}
