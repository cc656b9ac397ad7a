// Package readonly tests the previews that send nothing but reads, against dry runs and with real users.
package readonly

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestMain(m *testing.M) { Main(m) }

// site is a folder with site.yml, whose tasks have the variable ns, a namespace that exists.
type site struct {
	Cluster
	*testing.T
	ns, dir string
}

func newSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	s := &site{Cluster: SharedCluster(t, Newest), T: t, dir: t.TempDir()}
	s.SkipWithoutControllers(t)
	s.ns = s.NewNamespace(t)
	return s
}

func (s *site) write(tasks string) {
	WriteFile(s, s.dir, "site.yml", "- hosts: localhost\n  gather_facts: false\n  collections: [kubernetes.core, hawser.k8s]\n"+
		"  vars: {ns: "+s.ns+"}\n  tasks:"+strings.ReplaceAll(tasks, "\n", "\n  ")+"\n")
}

// chart writes the chart app, which has one template.
func (s *site) chart(template string) {
	WriteFile(s, s.dir, "app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
	WriteFile(s, s.dir, "app/templates/all.yaml", template)
}

// ansible has kubectl and Helm 4 on its PATH.
func (s *site) ansible(kubeconfig string, environment ...string) Ansible {
	path := strings.Join([]string{
		filepath.Dir(PinnedToolPath(s, Newest, "ansible")),
		filepath.Dir(PinnedToolPath(s, Newest, "kubectl")), filepath.Dir(PinnedToolPath(s, Peers, "helm")),
		filepath.Dir(HawserBinary(s)), "/usr/bin:/bin",
	}, ":")
	return Ansible{Tools: Newest, Kubeconfig: kubeconfig, Dir: s.dir, Env: append([]string{"PATH=" + path}, environment...)}
}

// hawser runs the command as a user, checks its exit code, and returns what it printed.
func (s *site) hawser(kubeconfig string, code int, words string, environment ...string) (stdout, stderr string) {
	s.Helper()
	return s.expect(code, s.ansible(kubeconfig, environment...).HawserCommand(s, strings.Fields(strings.ReplaceAll(words, "NS", s.ns))...))
}

func (s *site) expect(code int, command *exec.Cmd) (stdout, stderr string) {
	s.Helper()
	var out, errs bytes.Buffer
	command.Stdout, command.Stderr = &out, &errs
	if _ = command.Run(); command.ProcessState.ExitCode() != code {
		s.Fatalf("%s exited with %d, not %d:\n%.9000s\n%.9000s", command, command.ProcessState.ExitCode(), code, &out, &errs)
	}
	return out.String(), errs.String()
}

// documented returns the code block of a page of the manual that holds a phrase.
func documented(t testing.TB, page, phrase string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(RepositoryRoot(), "docs", page))
	Must(t, err)
	for i, part := range strings.Split(string(text), "```") {
		if _, block, _ := strings.Cut(part, "\n"); i%2 == 1 && strings.Contains(block, phrase) {
			return block
		}
	}
	t.Fatalf("no code block of %s has %q", page, phrase)
	return ""
}

// writesAmong returns the requests that are no plain reads.
func writesAmong(requests []string) []string {
	return slices.DeleteFunc(append([]string{}, requests...), func(request string) bool {
		return strings.HasPrefix(request, "GET ") && !strings.Contains(request, "/exec")
	})
}
