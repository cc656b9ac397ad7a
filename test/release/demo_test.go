package release

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// demo prepares make demo for a user whose own cluster must not be contacted.
func demo(t *testing.T) (command *exec.Cmd, checkCleanedUp func()) {
	HawserBinary(t)
	own, temporary := SharedCluster(t, Newest).StartProxy(t, nil), t.TempDir()
	command = exec.Command("make", "-C", RepositoryRoot(), "demo")
	command.Env = append(os.Environ(), "TMPDIR="+temporary, "KUBECONFIG="+own.Kubeconfig,
		"K8S_AUTH_KUBECONFIG="+own.Kubeconfig, "K8S_AUTH_HOST="+own.URL)
	return command, func() {
		t.Helper()
		left, _ := filepath.Glob(temporary + "/*")
		Equal(t, "files left, and requests to the user's cluster", []any{left, own.TakeRequests()}, []any{nil, nil})
	}
}

func TestTheDemo(t *testing.T) {
	t.Parallel()
	command, checkCleanedUp := demo(t)
	output := run(t, command)
	checkCleanedUp()
	// A report opens and ends with its count.
	Equal(t, "summaries", regexp.MustCompile(`(?m)^(\d to \w+|No changes)`).FindAllString(output, -1),
		[]string{"6 to create", "6 to create", "5 to update", "5 to update", "No changes", "No changes"})
	Contains(t, output, "create ConfigMap shop/greeter-words", "+  apple: 2 euros",
		"+  pin: '*** (after)'", "+  greeting: howdy", "nothing was written",
		"# Hang the poster with kubectl on localhost\nupdate ConfigMap shop/poster", "+    Fresh apples, 2 euros each!")
	_, undone, _ := strings.Cut(output, "Undo the edit")
	Contains(t, undone, "Undo of run 2: 5 to update.", "-  apple: 2 euros", "The undo of run 2 is done. 5 updated.",
		"This undo is run 3 of the history default/shop.")

	// Ctrl-C reaches the whole process group.
	command, checkCleanedUp = demo(t)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := command.StdoutPipe()
	Must(t, err)
	Must(t, command.Start())
	lines := bufio.NewReader(pipe)
	for line := ""; err == nil && !strings.HasPrefix(line, "TASK"); {
		line, err = lines.ReadString('\n')
	}
	Must(t, syscall.Kill(-command.Process.Pid, syscall.SIGINT))
	rest, _ := io.ReadAll(lines)
	Equal(t, "it failed", command.Wait() != nil, true)
	Contains(t, string(rest), "The control plane is gone.")
	checkCleanedUp()
}
