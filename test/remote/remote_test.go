// Package remote tests where tasks run: over a real sshd on loopback, under become, and asynchronously.
package remote

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/sandbox"
	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// site is a cluster, a controller with no kubeconfig, and the managed hosts box and box1 to box5,
// which are one machine.
type site struct {
	testenv.Cluster
	sshd    *sandbox.SSHD
	ansible testenv.Ansible
	ns      string
	tmp     string // the TMPDIR of both sides, which every user may write
	sshLog  string
}

func onBothVersions(t *testing.T, test func(t *testing.T, tools string)) {
	t.Parallel()
	for _, tools := range []string{testenv.Newest, testenv.Oldest} {
		t.Run(tools, func(t *testing.T) {
			t.Parallel()
			test(t, tools)
		})
	}
}

// newSite takes the variables of the managed host's sessions.
func newSite(t *testing.T, tools string, env ...string) *site {
	t.Helper()
	c, dir := testenv.SharedCluster(t, testenv.Newest), t.TempDir()
	s := &site{Cluster: c, ns: c.NewNamespace(t), sshLog: filepath.Join(dir, "ssh.log")}
	s.tmp = filepath.Join(testenv.SharedTempDir(t), s.ns)
	testenv.Must(t, os.Mkdir(s.tmp, 0o700))
	testenv.Must(t, os.Chmod(s.tmp, 0o777|fs.ModeSticky))
	if os.Getuid() == 0 && exec.Command("unshare", "--mount", "true").Run() != nil {
		testenv.SkipOrFailInCI(t, "as root, sshd needs the right to make a mount namespace")
	}
	var err error
	s.sshd, err = sandbox.StartSSHD(t.Context(), filepath.Dir(testenv.PinnedToolPath(t, testenv.Peers, "sshd")),
		append(env, "TMPDIR="+s.tmp, "KUBECONFIG="+c.Kubeconfig)...)
	testenv.Must(t, err)
	t.Cleanup(s.sshd.Stop)

	vars := maps.Clone(s.sshd.HostVars)
	vars["ansible_python_interpreter"] = testenv.PinnedToolPath(t, tools, "python")
	vars["ansible_ssh_executable"] = testenv.WriteFile(t, dir, "ssh",
		"#!/bin/sh\necho \"$*\" >>"+s.sshLog+"\nexec "+vars["ansible_ssh_executable"]+" \"$@\"\n")
	inventory := testenv.WriteFile(t, dir, "inventory.yml", `boxes: {hosts: {box: , "box[1:5]": }, vars: `+testenv.JSON(vars)+`}`)
	s.ansible = testenv.Ansible{
		Tools: tools, Env: []string{"TMPDIR=" + s.tmp}, Args: []string{"-i", inventory, "-e", "ns=" + s.ns, "-e", "tmp=" + s.tmp},
	}
	return s
}

// play runs tasks, which must succeed, on the hosts of a pattern.
func (s *site) play(t *testing.T, hosts, tasks string, args ...string) string {
	t.Helper()
	play := "- hosts: " + hosts +
		"\n  gather_facts: false\n  collections: [kubernetes.core]\n  tasks:" + strings.ReplaceAll(tasks, "\n", "\n  ")
	return s.ansible.RunPlaybook(t, testenv.WriteFile(t, t.TempDir(), "play.yml", play), args...)
}

// sshCommands returns the arguments of each ssh since the last call, apart from Ansible's probe of its options.
func (s *site) sshCommands(t *testing.T) []string {
	t.Helper()
	log, _ := os.ReadFile(s.sshLog)
	testenv.Must(t, os.WriteFile(s.sshLog, nil, 0o600))
	var commands []string
	for line := range strings.Lines(string(log)) {
		if strings.Contains(line, "127.0.0.1") {
			commands = append(commands, line)
		}
	}
	return commands
}

// engines returns the mode of a cache, and the name and mode of each file in it.
func engines(t *testing.T, cache string) []string {
	t.Helper()
	var found []string
	testenv.Must(t, filepath.Walk(cache, func(path string, info fs.FileInfo, err error) error {
		if err == nil && (path == cache || !info.IsDir()) {
			found = append(found, info.Mode().String()+" "+map[bool]string{true: "cache", false: info.Name()}[path == cache])
		}
		return err
	}))
	return found
}

var oneEngine = []string{"drwx------ cache", "-rwx------ hawser"}
