// Package release tests the ways in which Hawser reaches a user: the demo, the installer, the
// archives and a clone.
package release

import (
	"os/exec"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestMain(m *testing.M) { Main(m) }

func run(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

// withCollections returns an Ansible that sees only these collections, and the programs in bin.
func withCollections(t *testing.T, tools, collections, bin string) Ansible {
	return Ansible{Tools: tools, Kubeconfig: SharedCluster(t, Newest).Kubeconfig, Env: []string{
		"ANSIBLE_COLLECTIONS_PATH=" + collections,
		"PATH=" + strings.TrimPrefix(bin+":"+RepositoryRoot()+"/.tools/"+tools+"/bin:/usr/bin:/bin", ":"),
	}}
}

// playbook uses both engines, and returns what it printed.
func playbook(t *testing.T, a Ansible, collection string) (string, error) {
	c, dir := SharedCluster(t, Newest), t.TempDir()
	ns := c.NewNamespace(t)
	output, err := a.TryPlaybook(t, WriteFile(t, dir, "site.yml", strings.NewReplacer("COLLECTION", collection, "NS", ns).Replace(`
- hosts: localhost
  gather_facts: false
  tasks:
    - COLLECTION.k8s: {kind: ConfigMap, namespace: NS, name: plain}
    - COLLECTION.helm: {name: r, namespace: NS, chart_ref: "{{ chart }}"}
`)), "-e", "chart="+RepositoryRoot()+"/examples/shop/greeter")
	if err == nil {
		Equal(t, "objects", c.ObjectNames(t, "ConfigMap", ns), []string{"plain", "r-words"})
	}
	return output, err
}

func mustPlay(t *testing.T, a Ansible, collection string) {
	t.Helper()
	if output, err := playbook(t, a, collection); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
