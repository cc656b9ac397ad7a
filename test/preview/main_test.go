// Package preview tests the preview of a whole playbook, its plan, and the guard, with real Ansible.
package preview

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

func TestMain(m *testing.M) { Main(m) }

// site is a folder with a playbook, site.yml. Its tasks have these variables: ns is a namespace that exists, fresh is a
// namespace that does not, group is an API group that no other test has, and charts is the folder of the test's charts.
type site struct {
	Cluster
	*testing.T
	ansible        Ansible
	ns, dir, fresh string
}

func newSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	return siteOn(t, SharedCluster(t, Newest))
}

func siteOn(t *testing.T, c Cluster) *site {
	t.Helper()
	s := &site{Cluster: c, T: t, dir: t.TempDir()}
	s.SkipWithoutControllers(t)
	s.ns = s.NewNamespace(t)
	s.fresh = s.ns + "-new"
	variables := map[string]string{
		"ns": s.ns, "fresh": s.fresh, "group": s.ns + ".example.com", "charts": filepath.Join(RepositoryRoot(), "test/preview/testdata"),
	}
	s.ansible = Ansible{Tools: Newest, Kubeconfig: s.Kubeconfig, Dir: s.dir, Args: []string{"-e", JSON(variables)}, Env: []string{
		"HELM_CONFIG_HOME=" + s.path("helm"), "HELM_CACHE_HOME=" + s.path("helm"),
		"ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.report", "HAWSER_REPORT_PATH=" + s.path("report.json"),
	}}
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) read(name string) string {
	s.Helper()
	content, err := os.ReadFile(s.path(name))
	Must(s, err)
	return string(content)
}

func play(hosts, tasks string) string {
	return "- hosts: " + hosts +
		"\n  gather_facts: false\n  collections: [kubernetes.core, hawser.k8s]\n  tasks:" + strings.ReplaceAll(tasks, "\n", "\n  ") + "\n"
}

func (s *site) write(tasks string) { WriteFile(s, s.dir, "site.yml", play("localhost", tasks)) }

// run runs ansible-playbook, which must succeed.
func (s *site) run(args ...string) string {
	s.Helper()
	return s.ansible.RunPlaybook(s, s.path("site.yml"), args...)
}

func (s *site) setenv(variables ...string) { s.ansible.Env = append(s.ansible.Env, variables...) }

// command prepares "hawser playbook VERB site.yml" with more words.
func (s *site) command(words string, ansibleArgs ...string) *exec.Cmd {
	args := slices.Insert(strings.Fields("playbook "+words), 2, "site.yml")
	return s.ansible.HawserCommand(s, slices.Concat(args, []string{"--"}, s.ansible.Args, ansibleArgs)...)
}

// useProxy sends the playbook's requests through a proxy, and makes Hawser stop retrying a fault after a second.
func (s *site) useProxy(intercept ProxyHandler) *Proxy {
	proxy := s.StartProxy(s, intercept)
	s.ansible.Kubeconfig = proxy.Kubeconfig
	s.setenv("HAWSER_RETRY_WINDOW=1")
	return proxy
}

// diffJSON previews the playbook, saves site.plan and returns the report.
func (s *site) diffJSON(code int, ansibleArgs ...string) object.Object {
	s.Helper()
	stdout, _ := s.hawser(code, "diff -o json --out site.plan", ansibleArgs...)
	decoded, err := object.Decode([]byte(stdout))
	Must(s, err)
	return decoded
}

// chart writes a chart of one template, and returns a task that installs it as the release app with more arguments.
func (s *site) chart(template string) func(arguments string) string {
	WriteFile(s, s.dir, "chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
	WriteFile(s, s.dir, "chart/templates/all.yaml", template)
	return func(arguments string) string {
		return "\n- helm: {name: app, namespace: '{{ ns }}', chart_ref: '{{ playbook_dir }}/chart', " + arguments + "}"
	}
}

// exists reports whether an object is there, and is not being deleted.
func (s *site) exists(kind, namespace, name string) bool {
	live := s.Get(s, kind, namespace, name)
	return live != nil && !live.IsTerminating()
}

// ownedBy returns the metadata field that makes an object a dependant of one in the site's namespace.
func (s *site) ownedBy(kind, name string) string {
	owner := s.Get(s, kind, s.ns, name)
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s, blockOwnerDeletion: true}]",
		owner.APIVersion(), owner.Kind(), name, owner.UID())
}

// hawser runs "hawser playbook VERB site.yml" with more words, and checks the exit code.
func (s *site) hawser(code int, words string, ansibleArgs ...string) (stdout, stderr string) {
	s.Helper()
	command := s.command(words, ansibleArgs...)
	var out, errs bytes.Buffer
	command.Stdout, command.Stderr = &out, &errs
	if _ = command.Run(); command.ProcessState.ExitCode() != code {
		s.Fatalf("hawser playbook %s exited with %d, not %d:\n%s\n%s", words,
			command.ProcessState.ExitCode(), code, tail(out.String()), tail(errs.String()))
	}
	return out.String(), errs.String()
}

func tail(text string) string { return text[max(0, len(text)-5000):] }

// reported returns the latest run, as the report callback has it.
func (s *site) reported() (run report.Run) {
	s.Helper()
	Must(s, json.Unmarshal([]byte(s.read("report.json")), &run))
	return run
}

// changes names each change of the latest run.
func (s *site) changes() []string {
	s.Helper()
	names := []string{}
	for _, task := range s.reported().Tasks {
		for _, c := range task.Changes {
			names = append(names, fmt.Sprintf("%s %s %s", c.Action, c.Kind, strings.ReplaceAll(c.Name, s.ns, "NS")))
		}
	}
	return names
}

// planAndApply checks that a preview names the wanted changes, and that the guarded run makes the same changes.
func (s *site) planAndApply(want ...string) {
	s.Helper()
	_, printed := s.hawser(1, "diff --out site.plan")
	Equal(s, "previewed", s.changes(), want)
	Lacks(s, printed, "earlier step", "by then")
	_, printed = s.hawser(0, "apply --plan site.plan")
	Equal(s, "made", s.changes(), want)
	Lacks(s, printed, "were not made")
}

// crd is a task that defines Widgets with more fields in their spec.
func crd(fields string) string {
	return `
- k8s:
    wait: true
    definition:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: "widgets.{{ group }}"}
      spec:
        group: "{{ group }}"
        scope: Namespaced
        names: {kind: Widget, plural: widgets}
        versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
              size: {type: integer, maximum: 9}, shape: {type: string, default: round}, ` + fields + ` } } } } } }`
}

func configMap(namespace, name, value string) string {
	return fmt.Sprintf("\n- k8s: {kind: ConfigMap, namespace: '{{ %s }}', name: '%s', definition: {data: {k: '%s'}}}",
		namespace, name, value)
}

func deployment(namespace, name, tag string) string {
	return fmt.Sprintf(`
- k8s: {api_version: apps/v1, kind: Deployment, namespace: '{{ %s }}', name: %s, definition: {spec: {selector: {matchLabels: {app: %[2]s}},
    template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: app, image: 'lab.test/app:%s'}]}}}}}`, namespace, name, tag)
}

const freshNamespace = "\n- k8s: {kind: Namespace, name: '{{ fresh }}'}"

const claimSpec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}"

func claim(metadata string) string {
	return "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: " + metadata + "}, " + claimSpec + "}"
}

func deletion(kind, name string) string {
	return fmt.Sprintf("\n- k8s: {kind: %s, namespace: '{{ ns }}', name: '%s', state: absent}", kind, name)
}

// kubectl returns a task that changes the cluster in the middle of the real run. The preview skips it, because it
// starts with env, which is not a known program.
func kubectl(words string) string { return "\n- command: " + JSON("env kubectl -n {{ ns }} "+words) }

// statefulSet returns a task with a StatefulSet whose claims are deleted when it is scaled down.
func statefulSet(replicas any) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: %v, podManagementPolicy: Parallel,
  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, selector: {matchLabels: {app: db} },
  template: {metadata: {labels: {app: db} }, spec: {terminationGracePeriodSeconds: 0, containers: [{name: c, image: lab.test/db}]} },
  volumeClaimTemplates: [{metadata: {name: data}, %s}]} }`, replicas, claimSpec)
}

func (s *site) awaitClaims(count int) {
	s.Helper()
	Eventually(s, "the claims", func() bool { return len(s.ObjectNames(s, object.PersistentVolumeClaim, s.ns)) == count })
}
