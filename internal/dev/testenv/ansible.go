package testenv

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/sandbox"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// ansibleConfig slows down Ansible's polling of its workers. The default of one millisecond takes CPU from parallel
// tests.
const ansibleConfig = "[defaults]\ninternal_poll_interval = 0.01\n"

// Ansible runs playbooks with a real ansible-core.
type Ansible struct {
	// Tools names the tool environment. Newest and Oldest run Hawser under the drop-in, and have neither helm nor the
	// Python kubernetes package. Incumbent runs the real kubernetes.core.
	Tools      string
	Kubeconfig string
	Env        []string // NAME=value; these override the default environment
	Unset      string   // the name of a variable to remove from the environment
	Args       []string // extra arguments for ansible-playbook
	Dir        string   // where RunTasks writes its playbook; a new folder by default
}

// Command returns a command that runs one of Ansible's programs, such as ansible-vault, with a new home folder.
func (a Ansible) Command(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	program := PinnedToolPath(t, a.Tools, name)
	home := t.TempDir()
	collections := filepath.Join(home, "none")
	if a.Tools != Incumbent {
		collections = DropInCollectionsPath(t)
	}
	command := exec.Command(program, args...)
	command.Dir = home
	command.Env = append(append(sandbox.IsolatedEnviron(), sandbox.EnvForHomeFolder(home)...),
		"PATH="+filepath.Dir(program)+":"+filepath.Join(RepositoryRoot(), ".tools", a.Tools, "bin")+":/usr/bin:/bin", "LC_ALL=C.UTF-8",
		"KUBECONFIG="+a.Kubeconfig, "ANSIBLE_COLLECTIONS_PATH="+collections, "ANSIBLE_PIPELINING=1", "ANSIBLE_NOCOLOR=1",
		"ANSIBLE_LOCALHOST_WARNING=0", "ANSIBLE_INVENTORY_UNPARSED_WARNING=0",
		"ANSIBLE_CONFIG="+WriteFile(t, home, "ansible.cfg", ansibleConfig),
		"PYTHONPATH="+filepath.Join(RepositoryRoot(), "internal/dev/testenv/testdata/python_path"),
	)
	command.Env = append(command.Env, a.Env...)
	command.Env = slices.DeleteFunc(command.Env, func(variable string) bool { return strings.HasPrefix(variable, a.Unset+"=") })
	return command
}

// TryPlaybook runs a playbook and returns all that it printed.
func (a Ansible) TryPlaybook(t testing.TB, path string, args ...string) (string, error) {
	t.Helper()
	path, err := filepath.Abs(path)
	Must(t, err)
	output, err := a.Command(t, "ansible-playbook", append(append([]string{path}, a.Args...), args...)...).CombinedOutput()
	return string(output), err
}

// RunPlaybook runs a playbook and returns its output. It fails the test if the playbook fails.
func (a Ansible) RunPlaybook(t testing.TB, path string, args ...string) string {
	t.Helper()
	output, err := a.TryPlaybook(t, path, args...)
	if err != nil {
		t.Fatalf("%s: %v\n%s", path, err, output[max(0, len(output)-12000):])
	}
	return output
}

// RunTasks runs a YAML list of tasks on localhost, and returns the result of each task and the playbook's output. If there
// are args, tasks is a format for fmt.Sprintf. A failed task does not stop the others.
//
// Each task must start with "- " in the first column. The results are registered as r0, r1 and so on, and tasks may use
// the short names of kubernetes.core's modules.
func (a Ansible) RunTasks(t testing.TB, tasks string, args ...any) ([]object.Object, string) {
	t.Helper()
	if len(args) > 0 {
		tasks = fmt.Sprintf(tasks, args...)
	}
	if a.Dir == "" {
		a.Dir = t.TempDir()
	}
	var names []string
	tasks = regexp.MustCompile(`(?m)^- `).ReplaceAllStringFunc(tasks, func(string) string {
		names = append(names, fmt.Sprintf("r%d", len(names)))
		return "- register: " + names[len(names)-1] + "\n  "
	})
	saved := filepath.Join(t.TempDir(), "results.json")
	tasks += fmt.Sprintf("\n- save_results: {dest: %q, content: \" {{ {'results': [%s]} | to_json }}\"}\n  no_log: true\n"+
		"  check_mode: false\n  diff: false\n", saved, strings.Join(names, ", "))
	play := "- hosts: localhost\n  gather_facts: false\n  ignore_errors: true\n  collections: [kubernetes.core]\n  tasks:\n  " +
		strings.ReplaceAll(tasks, "\n", "\n  ")
	a.Env = append([]string{"ANSIBLE_ACTION_PLUGINS=" + filepath.Join(RepositoryRoot(), "internal/dev/testenv/testdata/action_plugins")},
		a.Env...)
	output := a.RunPlaybook(t, WriteFile(t, a.Dir, "playbook.yml", play))
	content, err := os.ReadFile(saved)
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	decoded, err := object.Decode(content)
	Must(t, err)
	return decoded.MapsAt("results"), output
}

// HawserCommand returns a command that runs hawser in a.Dir, with this Ansible on its PATH.
func (a Ansible) HawserCommand(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	like := a.Command(t, "ansible")
	command := exec.Command(HawserBinary(t), args...)
	command.Env = like.Env
	command.Dir = cmp.Or(a.Dir, like.Dir)
	return command
}
