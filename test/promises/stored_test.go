package promises

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

const (
	objectsFile = "objects.json"
	planFile    = "planned.plan"
	namespace   = "stored"
)

// storingTasks returns tasks that store each format: an applied-shape annotation, a pruning set and three Helm
// releases. They must change nothing on a cluster where an earlier release has run them.
func storingTasks(t *testing.T) string {
	return fmt.Sprintf(`- k8s:
    apply: true
    namespace: stored
    definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: large}, data: {dropped: "{{ 'x' * 270000 }}", kept: a}}
- name: Deploy the shop
  k8s: {apply: true, namespace: stored, prune: true, set_name: shop, definition: [%[2]s, %[3]s]}
- helm: {name: plain, namespace: stored, chart_ref: %[1]s}
- helm: {name: server-side, namespace: stored, chart_ref: %[1]s, server_side: "true"}
- helm: {name: upgraded, namespace: stored, chart_ref: %[1]s, values: {greeting: second}}
`, testdata(t, "chart"), configMap("shop-kept", "a"), configMap("shop-pruned", "a"))
}

func configMap(name, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {key: %s}}", name, value)
}

func manifests(t *testing.T, documents ...string) string {
	return WriteFile(t, t.TempDir(), "manifests.yaml", strings.Join(documents, "\n---\n"))
}

// recordStored runs the release that is being recorded, and saves the objects that it creates and a plan for them.
func recordStored(t *testing.T, folder string) {
	c := DedicatedCluster(t)
	c.Kubectl(t, "create", "namespace", namespace)
	release := install(t, *record, c.KubeconfigFor(t, "", "", namespace))
	first := fmt.Sprintf("- helm: {name: upgraded, namespace: stored, chart_ref: %s, values: {greeting: first}}\n", testdata(t, "chart"))
	results, _ := release.ansible.RunTasks(t, first+storingTasks(t))
	for i, result := range results {
		Equal(t, fmt.Sprint("task ", i, " changed and failed"), []any{result["changed"], result["failed"]}, []bool{true, false})
	}
	before := manifests(t, configMap("updated", "a"), configMap("pruned", "a"))
	after := manifests(t, configMap("updated", "b"), configMap("created", "b"))
	release.hawser(0, "apply", "--prune", "--set-name", "planned", "-f", before, "--yes")
	release.hawser(1, "diff", "--prune", "--set-name", "planned", "-f", after, "--out", filepath.Join(folder, planFile))
	saveObjects(t, c, folder, objectsFile)
}

func saveObjects(t *testing.T, c Cluster, folder, file string) {
	stored := c.Kubectl(t, "get", "configmaps,secrets", "-n", namespace, "-o", "json", "--show-managed-fields",
		"--field-selector", "metadata.name!=kube-root-ca.crt")
	system := c.Get(t, "Namespace", "", "kube-system")
	stored = strings.Replace(stored, large, largeMark, 1)
	WriteFile(t, folder, file, fmt.Sprintf("{\"systemUID\": %q, \"list\": %s}\n", system.UID(), stored))
}

// The large value is kept out of the recording.
var large = strings.Repeat("x", 270_000)

const largeMark = "x, 270000 times"

// restore puts recorded objects into a cluster. A plan demands the recorded UIDs of the cluster and its objects, and no
// server lets a client choose a UID. So restore returns the kubeconfig of a proxy that shows the recorded UIDs.
func restore(t *testing.T, c Cluster, folder, file string) (kubeconfig string) {
	recording, err := object.Decode([]byte(strings.Replace(read(t, folder, file), largeMark, large, 1)))
	Must(t, err)
	c.Kubectl(t, "create", "namespace", namespace)
	uids := map[string]string{recording.String("systemUID"): c.Get(t, "Namespace", "", "kube-system").UID()}
	for _, o := range recording.MapsAt("list", "items") {
		recorded := o.UID()
		o.Delete("metadata", "uid")
		o.Delete("metadata", "resourceVersion")
		path := "/api/v1/namespaces/" + namespace + "/" + strings.ToLower(o.Kind()) + "s"
		c.Kubectl(t, "create", "--raw", path, "-f", WriteFile(t, t.TempDir(), "object.json", JSON(o)))
		// Creating it made kubectl the manager of every field.
		managers := JSON(map[string]any{"metadata": map[string]any{"managedFields": o.Get("metadata", "managedFields")}})
		c.Kubectl(t, "patch", o.Kind(), o.Name(), "-n", namespace, "--type=merge", "-p", managers)
		uids[recorded] = c.Get(t, o.Kind(), namespace, o.Name()).UID()
	}
	proxy := c.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		sent, _ := io.ReadAll(r.Body)
		for recorded, actual := range uids {
			sent = bytes.ReplaceAll(sent, []byte(recorded), []byte(actual))
		}
		r.Body = io.NopCloser(bytes.NewReader(sent))
		r.Header.Del("Accept-Encoding")
		if r.URL.Query().Has("watch") {
			next.ServeHTTP(w, r)
			return
		}
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		body := answer.Body.Bytes()
		for recorded, actual := range uids {
			body = bytes.ReplaceAll(body, []byte(actual), []byte(recorded))
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(body)
	})
	return c.KubeconfigFor(t, proxy.URL, "", namespace)
}

// plannedTasks change, create and delete objects of a restored cluster, and have a task that no guard sees.
const plannedTasks = `- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {kind: ConfigMap, namespace: stored, name: updated, definition: {data: {key: b}}}
    - kubernetes.core.k8s: {kind: ConfigMap, namespace: stored, generate_name: made-}
    - kubernetes.core.k8s: {kind: ConfigMap, namespace: stored, name: pruned, state: absent}
    - kubernetes.core.helm: {name: plain, namespace: stored, state: absent}
    - {name: a script, command: "true"}
`

// playbook runs "hawser playbook VERB" on plannedTasks, and returns its exit code.
func (b build) playbook(verb string, args ...string) int {
	command := b.ansible.HawserCommand(b.t,
		append([]string{"playbook", verb, WriteFile(b.t, b.t.TempDir(), "site.yml", plannedTasks)}, args...)...)
	command.Path = b.binary
	output, _ := command.CombinedOutput()
	b.t.Logf("%s", output)
	return command.ProcessState.ExitCode()
}

// This test's recording needs the recorded objects, so it takes a second run with -record.
func TestAPlaybooksPlanIsStillCarriedOut(t *testing.T) {
	t.Parallel()
	const file = "playbook.plan"
	recordPlan := func(t *testing.T, folder string) {
		code := install(t, *record, restore(t, DedicatedCluster(t), folder, objectsFile)).
			playbook("diff", "--out", filepath.Join(folder, file))
		Equal(t, "the exit code", code, 1)
	}
	forEachRelease(t, file, recordPlan, func(t *testing.T, folder string) {
		if filepath.Base(folder) == "0.1.0" { // It had no plans of playbooks.
			return
		}
		c := DedicatedCluster(t)
		now := install(t, HawserBinary(t), restore(t, c, folder, objectsFile))
		Equal(t, "the exit code", now.playbook("apply", "--plan", filepath.Join(folder, file)), 0)
		Equal(t, "the update", c.Get(t, "ConfigMap", namespace, "updated").String("data", "key"), "b")
		Contains(t, c.ObjectNames(t, "ConfigMap", namespace), `"made-`)
		Lacks(t, c.ObjectNames(t, "ConfigMap", namespace), `"pruned"`, `"plain"`)
	})
}

func TestAllThatWasStoredStillOpens(t *testing.T) {
	t.Parallel()
	forEachRelease(t, objectsFile, recordStored, func(t *testing.T, folder string) {
		c := DedicatedCluster(t)
		kubeconfig := restore(t, c, folder, objectsFile)
		data := func(t *testing.T, name string) object.Object {
			return c.Get(t, "ConfigMap", namespace, name).Map("data")
		}
		password := c.Get(t, "Secret", namespace, "plain").Get("data")

		t.Run("the same tasks change nothing", func(t *testing.T) {
			results, output := install(t, HawserBinary(t), kubeconfig).ansible.RunTasks(t, storingTasks(t))
			for i, result := range results {
				Equal(t, fmt.Sprint("task ", i, " changed and failed"), []any{result["changed"], result["failed"]}, []bool{false, false})
			}
			Lacks(t, output, "WARNING")
			Equal(t, "a generated password", c.Get(t, "Secret", namespace, "plain").Get("data"), password)
		})
		t.Run("a plan is carried out", func(t *testing.T) {
			install(t, HawserBinary(t), kubeconfig).hawser(0, "apply", "--plan", filepath.Join(folder, planFile))
			Equal(t, "values", []any{data(t, "created")["key"], data(t, "updated")["key"], data(t, "pruned")["key"]}, []any{"b", "b", nil})
		})
		t.Run("a shape and a set say what to remove", func(t *testing.T) {
			install(t, HawserBinary(t), kubeconfig).ansible.RunTasks(t, `
- k8s: {apply: true, namespace: stored, kind: ConfigMap, name: large, definition: {data: {kept: a}}}
- name: Deploy the shop
  k8s: {apply: true, namespace: stored, prune: true, set_name: shop, definition: [%s]}`, configMap("shop-kept", "a"))
			Equal(t, "keys", len(data(t, "large")), 1)
			Equal(t, "members", []any{data(t, "shop-kept")["key"], data(t, "shop-pruned")["key"]}, []any{"a", nil})
		})
		t.Run("releases are read, upgraded and removed", func(t *testing.T) {
			helm := ModuleRunner{Binary: "hawser-helm", Kubeconfig: kubeconfig}
			status := helm.Run(t, "helm_info", "{name: upgraded, namespace: stored}")["status"]
			Contains(t, status, `"revision":"2"`, `"greeting":"second"`, `"status":"deployed"`)
			for _, name := range []string{"plain", "server-side", "upgraded"} {
				helm.Run(t, "helm", "{name: %s, namespace: stored, chart_ref: %s, values: {greeting: third}}", name, testdata(t, "chart"))
				Equal(t, name, data(t, name)["greeting"], "third")
				helm.Run(t, "helm", "{name: %s, namespace: stored, state: absent}", name)
				Equal(t, name, data(t, name), nil)
			}
			Equal(t, "Secrets and records", c.ObjectNames(t, "Secret", namespace), []string{})
		})
	})
}
