// Package acceptance runs playbooks written for kubernetes.core, unedited, under the drop-in.
package acceptance

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// TestProblems runs one playbook for each problem that Hawser exists to solve.
func TestProblems(t *testing.T) {
	for _, tools := range []string{testenv.Newest, testenv.Oldest} {
		t.Run(tools, func(t *testing.T) { runAll(t, tools, "testdata/acceptance/*.yml") })
	}
}

// TestReports runs playbooks made from public bug reports against kubernetes.core.
func TestReports(t *testing.T) { runAll(t, testenv.Newest, "testdata/reports/*.yml") }

func runAll(t *testing.T, tools, pattern string) {
	playbooks, _ := filepath.Glob(pattern)
	if len(playbooks) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	for _, playbook := range playbooks {
		name := filepath.Base(playbook)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := testenv.SharedCluster(t, tools)
			if strings.HasPrefix(name, "wait_") || strings.HasPrefix(name, "drain_") || strings.HasPrefix(name, "2-") {
				c.SkipWithoutControllers(t)
			}
			testenv.Ansible{Tools: tools, Kubeconfig: c.Kubeconfig}.RunPlaybook(t, playbook, "--diff")
		})
	}
}
