package script

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/command/known"
	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/input/shadow"
)

// processOf parses a command line that runs in /work. Leading NAME=VALUE words are its environment, as in a shell.
func processOf(t *testing.T, line string) process {
	words := strings.Fields(line)
	start := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") })
	command, err := known.Parse(words[start:])
	Must(t, err)
	return process{Command: command, dir: "/work", variables: variablesOf(append([]string{"HOME=/home"}, words[:start]...))}
}

func TestWhichKubeconfigAndContextACommandSelects(t *testing.T) {
	for name, c := range map[string]struct{ line, want string }{
		"the default is in the home folder":  {"kubectl get pods", "[/home/.kube/config]"},
		"KUBECONFIG is a list of files":      {"KUBECONFIG=a::/b kubectl get pods", "[/work/a /b]"},
		"the flag is relative to the script": {"KUBECONFIG=/b kubectl get pods --kubeconfig a", "/work/a [/b]"},
		"the last flag wins":                 {"KUBECONFIG=/b kubectl --context one get pods --context two", "[/b] two"},
		"helm reads its own variable":        {"KUBECONFIG=/b HELM_KUBECONTEXT=one helm list", "[/b] one"},
		"helm's flag wins over its variable": {"KUBECONFIG=/b HELM_KUBECONTEXT=one helm list --kube-context two", "[/b] two"},
		"kubectl ignores helm's variable":    {"KUBECONFIG=/b HELM_KUBECONTEXT=one kubectl get pods", "[/b]"},
	} {
		t.Run(name, func(t *testing.T) {
			flags, err := new(run).flagsOf(processOf(t, c.line))
			Must(t, err)
			got := fmt.Sprintln(flags.Kubeconfig, flags.Kubeconfigs, flags.Overrides.CurrentContext)
			Equal(t, "the file of the flag, the other files and the context", strings.TrimSpace(got), c.want)
		})
	}
}

func TestAsWhomACommandConnects(t *testing.T) {
	for name, c := range map[string]struct{ line, want string }{
		"--user selects a kubeconfig user":     {"kubectl get pods --user a", "a []"},
		"a binding's --user is only a subject": {"kubectl create rolebinding b --user a", "[]"},
		"each --as-group counts":               {"kubectl get pods --as-group a --as-group b", "[a b]"},
		"helm's variable lists groups":         {"HELM_KUBEASGROUPS=a,b helm list", "[a b]"},
		"helm's flag replaces those groups":    {"HELM_KUBEASGROUPS=a,b helm list --kube-as-group c", "[c]"},
	} {
		t.Run(name, func(t *testing.T) {
			flags, err := new(run).flagsOf(processOf(t, c.line))
			Must(t, err)
			got := fmt.Sprintln(flags.Overrides.Context.AuthInfo, flags.Overrides.AuthInfo.ImpersonateGroups)
			Equal(t, "the user and the groups", strings.TrimSpace(got), c.want)
		})
	}
}

func TestWhichRepositoryFileHelmUses(t *testing.T) {
	for name, c := range map[string]struct{ line, want string }{
		"XDG_CONFIG_HOME gives the folder":   {"XDG_CONFIG_HOME=/x helm list", "/x/helm/repositories.yaml"},
		"HELM_CONFIG_HOME wins over that":    {"XDG_CONFIG_HOME=/x HELM_CONFIG_HOME=/h helm list", "/h/repositories.yaml"},
		"the file's variable wins over that": {"HELM_CONFIG_HOME=/h HELM_REPOSITORY_CONFIG=/r helm list", "/r"},
		"the flag wins over all":             {"HELM_REPOSITORY_CONFIG=/r helm list --repository-config f", "/work/f"},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, "the file", helmPaths(processOf(t, c.line)).RepositoryConfig, c.want) })
	}
}

func TestWhichPathsKubectlGetsInAPreview(t *testing.T) {
	for name, c := range map[string]struct{ given, want string }{
		"an untouched file keeps its name":        {"sub/b.txt", "sub/b.txt"},
		"a written file is in the shadow":         {"new.txt", "SHADOW/files/DIR/new.txt"},
		"a pattern matches real and new files":    {"*.txt", `"/DIR/a.txt","SHADOW/files/DIR/new.txt"`},
		"a pattern without matches stays missing": {"*.json", `"SHADOW/view-0/DIR/*.json"`},
		"standard input is not a file":            {"-", "-"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, err := filepath.EvalSymlinks(folderWithFiles(t))
			Must(t, err)
			disk := newShadow(t)
			written, err := disk.PathForWriting(dir+"/new.txt", shadow.File)
			Must(t, err)
			Must(t, os.WriteFile(written, nil, 0o600))
			p := processOf(t, "kubectl apply -f "+c.given)
			_, err = (&run{Options: Options{Shadow: disk}, scratch: t.TempDir()}).redirectPaths(p.Command, dir)
			Must(t, err)
			Equal(t, "the argument", strings.NewReplacer(disk.Dir, "SHADOW", dir, "/DIR").Replace(p.LastFlagValue("--filename")), c.want)
		})
	}
}

func TestWhichProgramsMayStandForKubectl(t *testing.T) {
	self, err := os.Executable()
	Must(t, err)
	for name, c := range map[string]struct {
		install func(path string) error
		want    string
	}{
		"a missing program is named":    {func(string) error { return nil }, "kubectl is not on this host"},
		"a wrapper script is refused":   {func(path string) error { return os.WriteFile(path, []byte("#!/bin/sh\n"), 0o700) }, "a wrapper"},
		"another Go program is refused": {func(path string) error { return os.Symlink(self, path) }, "a wrapper or another program"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			Must(t, c.install(dir+"/kubectl"))
			s, err := ParseArgs([]string{"./kubectl", "get", "pods"})
			Must(t, err)
			Contains(t, s.CheckProgramsExist(dir, nil), c.want)
		})
	}
}
