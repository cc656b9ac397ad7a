package dropin

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// withRenamedInternals returns an Ansible in whose source these private names have been renamed, as a later release of
// ansible-core might do.
func withRenamedInternals(t *testing.T, tools string, names ...string) Ansible {
	dir := t.TempDir()
	locate := exec.Command(PinnedToolPath(t, tools, "python"), "-c", "import ansible; print(ansible.__path__[0], end='')")
	expectExit(t, 0, exec.Command("cp", "-Rp", expectExit(t, 0, locate), dir))
	pattern := regexp.MustCompile(`\b(` + strings.Join(names, "|") + `)\b`)
	Must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".py" {
			return err
		}
		source, err := os.ReadFile(path)
		if err != nil || !pattern.Match(source) {
			return err
		}
		return os.WriteFile(path, pattern.ReplaceAll(source, []byte("${1}_renamed")), 0o644)
	}))
	return Ansible{Tools: tools, Kubeconfig: SharedCluster(t, Newest).Kubeconfig, Dir: t.TempDir(), Env: []string{"PYTHONPATH=" + dir}}
}

func TestAMissingPrivateNameFallsBackToThePublicAPI(t *testing.T) {
	t.Parallel()
	c := SharedCluster(t, Newest)
	a := withRenamedInternals(t, Newest, "_get_file_contents", "_find_needle",
		"_compute_environment_string", "_flatten", "_remote_is_local",
		"_is_tty_requested", "_is_pipelining_enabled", "_uuid", "shell_loader", "find_plugin_with_context", "ModuleArgsParser")
	ns, report := c.NewNamespace(t), filepath.Join(a.Dir, "report.md")
	a.Env = append(a.Env, "ANSIBLE_VAULT_PASSWORD_FILE="+WriteFile(t, a.Dir, "password", "open sesame"),
		"ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.report", "HAWSER_REPORT_PATH="+report)
	WriteFile(t, a.Dir, "templates/a.j2", "{kind: Secret, metadata: {name: {{ 'rendered' }} }}")
	expectExit(t, 0,
		a.Command(t, "ansible-vault", "encrypt", WriteFile(t, a.Dir, "files/b.yml", "{kind: Secret, metadata: {name: vaulted}}")))
	results, _ := a.RunTasks(t, `
- k8s: {namespace: %[1]s, template: a.j2}
- k8s: {namespace: %[1]s, src: b.yml}
  module_defaults: {group/kubernetes.core.k8s: {not_an_option: true}}
- k8s_info: {kind: Namespace}
  environment: {K8S_AUTH_CONTEXT: "{{ 'from-the-task' }}"}
- debug: {msg: "{{ query('hawser.k8s.api_versions', ['Secret']) }}"}`, ns)
	Equal(t, "secrets", c.ObjectNames(t, "Secret", ns), []string{"rendered", "vaulted"})
	Contains(t, results[2]["msg"], "from-the-task")
	Contains(t, results[3]["msg"], `"v1"`)
	written, err := os.ReadFile(report)
	Must(t, err)
	Contains(t, string(written), "rendered", "vaulted")
}

func TestAMissingPrivateNameWithNoFallbackSaysWhatToDo(t *testing.T) {
	onBoth(t, func(t *testing.T, tools string) {
		a := withRenamedInternals(t, tools, "_low_level_execute_command", "_templar")
		WriteFile(t, a.Dir, "a.j2", "")
		results, printed := a.RunTasks(t, `
- k8s_info: {kind: Namespace, name: default}
- k8s_info: {kind: Namespace}
  async: 30
- k8s: {template: a.j2}`)
		Equal(t, "what a task that needs none of them found", len(results[0].List("resources")), 1)
		for i, name := range []string{"_low_level_execute_command", "_templar"} {
			Contains(t, results[i+1]["msg"], "This ansible-core has no "+name, "Upgrade Hawser")
		}
		Lacks(t, printed, "Traceback", "AttributeError")
	})
}

func TestTheGarbageCollectorIsTunedOnlyInATasksFork(t *testing.T) {
	t.Parallel()
	a := Ansible{Tools: Newest, Kubeconfig: SharedCluster(t, Newest).Kubeconfig, Dir: t.TempDir()}
	WriteFile(t, a.Dir, "filter_plugins/collector.py", `
import gc
class FilterModule:
    def filters(self):
        return {"threshold": lambda _: gc.get_threshold()[0]}
`)
	// A task's name is rendered in Ansible's main process, so it shows the garbage collector's settings there. Each
	// fork inherits them.
	results, _ := a.RunTasks(t, `
- k8s_info: {kind: Namespace, name: default}
  name: "{{ query('hawser.k8s.api_versions', 'Secret') }}"
  changed_when: 0 | threshold >= 50000
- debug: {msg: "{{ 0 | threshold < 50000 }}"}`)
	Equal(t, "changed in the task, and left alone elsewhere", []any{results[0]["changed"], results[1]["msg"]}, []any{true, true})
}
