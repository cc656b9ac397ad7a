package promises

import (
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const (
	historyFile = "history.json"
	historyName = namespace + "/site"
)

// recordHistory saves a cluster with two recorded runs. The second loses its connection at its last write, like a run that is killed.
func recordHistory(t *testing.T, folder string) {
	c := DedicatedCluster(t)
	c.Kubectl(t, "create", "namespace", namespace)
	var isCutOff atomic.Bool
	proxy := c.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isCutOff.Load() {
			RespondWithStatus(w, 401, "Unauthorized")
			return
		}
		next.ServeHTTP(w, r)
		isCutOff.Store(r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/configmaps/updated"))
	})
	release := install(t, *record, c.KubeconfigFor(t, proxy.URL, "", namespace))
	release.ansible.Dir = t.TempDir()
	play := func(tasks string) {
		WriteFile(t, release.ansible.Dir, "site.yml", "- hosts: localhost\n  gather_facts: false\n  tasks:"+tasks)
		command := release.ansible.Command(t, "ansible-playbook", "site.yml")
		command.Dir = release.ansible.Dir
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	helm := "\n  - kubernetes.core.helm: {name: app, namespace: stored, chart_ref: " + testdata(t, "chart")
	play(helm + `, values: {greeting: first}}
  - kubernetes.core.k8s: {namespace: stored, definition: [` + configMap("updated", "a") + ", " + configMap("deleted", "a") + "]}")
	release.ansible.Env = append(release.ansible.Env, "ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.plan", "HAWSER_HISTORY="+historyName)
	play(helm + `, values: {greeting: second}}
  - kubernetes.core.k8s: {kind: ConfigMap, namespace: stored, name: deleted, state: absent}
  - {name: a script, command: "true"}`)
	play(`
  - kubernetes.core.k8s: {namespace: stored, definition: [` + configMap("created", "b") + ", " + configMap("updated", "b") + "]}")
	saveObjects(t, c, folder, historyFile)
}

func TestAHistoryIsStillListedAndUndone(t *testing.T) {
	t.Parallel()
	forEachRelease(t, historyFile, recordHistory, func(t *testing.T, folder string) {
		if version := filepath.Base(folder); version == "0.1.0" || version == "0.2.0" { // They had no histories.
			return
		}
		c := DedicatedCluster(t)
		now := install(t, HawserBinary(t), restore(t, c, folder, historyFile))
		Contains(t, now.hawser(0, "playbook", "history", historyName), "succeeded   2 updated, 1 deleted",
			"unfinished  1 created, 1 updated")
		Contains(t, now.hawser(0, "playbook", "history", historyName, "1"), "a script", "upgrade stored/app", "greeting: second")
		Contains(t, now.hawser(0, "playbook", "undo", historyName, "1", "--yes"), "what no guard saw: a script", "rollback stored/app")
		data := func(name, key string) any { return c.Get(t, "ConfigMap", namespace, name).Get("data", key) }
		Equal(t, "the values", []any{data("app", "greeting"), data("deleted", "key"), data("updated", "key"), data("created", "key")},
			[]any{"first", "a", "a", nil})
	})
}
