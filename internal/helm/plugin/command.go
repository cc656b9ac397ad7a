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

// Helm manages plugins only in its command, which reads the environment into globals when it is
// loaded and may exit. So it runs in a child of this binary. The variable holds its arguments,
// which may hold credentials, and stays set so that a plugin's hooks can call $HELM_BIN.
const asHelm = "HAWSER_RUN_AS_HELM"

// RunCommand runs "helm plugin ARGS" and returns what it printed.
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
	for name, value := range h.Settings.EnvVars() { // Hooks written for Helm 3 expect these.
		command.Env = append(command.Env, name+"="+value)
	}
	command.Stdout = &out
	command.Stderr = &complaints
	command.WaitDelay = time.Second
	// Git and the plugin's hooks must end with it.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGTERM) }
	if err = command.Run(); err != nil {
		err = cmp.Or(context.Cause(ctx), errors.New(cmp.Or(strings.TrimSpace(complaints.String()), err.Error())))
	}
	return out.String(), complaints.String(), err
}

// ServeAsHelm runs Helm's command and exits, if this process was started for that.
func ServeAsHelm() {
	var args []string
	if json.Unmarshal([]byte(os.Getenv(asHelm)), &args) != nil {
		return
	}
	args = append(args, os.Args[1:]...)
	_ = os.Setenv(asHelm, "[]") // The name is valid.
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
