package plugin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	helmcmd "helm.sh/helm/v4/pkg/cmd"

	"github.com/hawser-k8s/hawser/internal/helm/download"
	"github.com/hawser-k8s/hawser/internal/helm/home"
)

// asHelm is the variable that makes a child process of this binary run as the helm command. Helm manages plugins only
// in its command code, which reads the environment at start-up and may exit. The variable carries the arguments,
// because they may contain credentials. It stays set so that a plugin's hooks can call $HELM_BIN.
const asHelm = "HAWSER_RUN_AS_HELM"

// RunCommand runs "helm plugin ARGS" and returns its output.
func RunCommand(ctx context.Context, h *home.Home, args ...string) (stdout, stderr string, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", "", err
	}
	first, _, _ := strings.Cut(h.Settings.PluginsDirectory, string(filepath.ListSeparator))
	unlock, err := home.Lock(ctx, filepath.Clean(first)+".lock")
	if err != nil {
		return "", "", err
	}
	defer unlock()
	ctx, cancel := context.WithTimeoutCause(ctx, download.MaxDuration, fmt.Errorf("timed out after %s", download.MaxDuration))
	defer cancel()
	encoded, _ := json.Marshal(append([]string{"plugin"}, args...))
	var out, complaints bytes.Buffer
	command := exec.CommandContext(ctx, self)
	command.Env = append(os.Environ(), asHelm+"="+string(encoded), "GIT_TERMINAL_PROMPT=0")
	for name, value := range h.Settings.EnvVars() { // Plugin hooks that were written for Helm 3 expect these variables.
		command.Env = append(command.Env, name+"="+value)
	}
	command.Stdout = &out
	command.Stderr = &complaints
	command.WaitDelay = time.Second
	// The child gets its own process group, so that git and the plugin's hooks are stopped with it.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGTERM) }
	if err = command.Run(); err != nil {
		err = cmp.Or(context.Cause(ctx), errors.New(cmp.Or(strings.TrimSpace(complaints.String()), err.Error())))
	}
	return out.String(), complaints.String(), err
}

// RunAsHelmIfRequested runs the helm command and exits, if RunCommand started this process. Otherwise it returns at once.
func RunAsHelmIfRequested() {
	var args []string
	if json.Unmarshal([]byte(os.Getenv(asHelm)), &args) != nil {
		return
	}
	args = append(args, os.Args[1:]...)
	_ = os.Setenv(asHelm, "[]") // The variable's name is valid, so this cannot fail.
	command, err := helmcmd.NewRootCmd(os.Stdout, args, helmcmd.SetupLogging)
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
	command.SetArgs(args)
	if command.Execute() != nil {
		os.Exit(1)
	}
	os.Exit(0)
}
