// Package cli is the hawser command, with one file for each subcommand.
package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/hawser-k8s/hawser/internal/process/interrupt"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// The exit codes. As with diff(1), 1 means changes and 2 means an error.
const (
	exitChanges = 1
	exitError   = 2
	exitStage   = 3
)

// ErrChanges makes a command exit with code 1 and no message. It means that there are changes, or that the user
// declined them.
var ErrChanges = errors.New("there are changes")

// errStageEnded makes a command exit with code 3 and no message. It means that a stage is done and more remains.
var errStageEnded = errors.New("a stage has ended")

// Redactor hides the secrets in all that the process prints.
var Redactor = &redact.Redactor{}

// Main runs the hawser command and returns its exit code.
func Main() int {
	if isForHelm(os.Args[1:]) {
		fmt.Fprintln(os.Stderr, "Error:", execHelmBinary())
		return exitError
	}
	return Execute(diffCommand(), applyCommand(), deleteCommand(), playbookCommand(), helmCommand(), collectionCommand(), versionCommand())
}

// Execute runs the hawser command with the given subcommands, and returns the exit code.
func Execute(commands ...*cobra.Command) int {
	klog.SetLogger(klog.Logger{})
	root := &cobra.Command{
		Use:           "hawser",
		Short:         "Preview and apply Kubernetes manifests, and install the hawser.k8s Ansible collection",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, command.CommandPath())
	})
	root.AddCommand(commands...)
	refuseUnknownSubcommands(root)
	err := root.ExecuteContext(interrupt.Context())
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrChanges):
		return exitChanges
	case errors.Is(err, errStageEnded):
		return exitStage
	}
	fmt.Fprintln(os.Stderr, "Error:", forTerminal(err.Error()))
	return exitError
}

// enginesDir returns the folder that holds the hawser and hawser-helm binaries.
func enginesDir() (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	return filepath.Dir(self), err
}

// warned holds the warnings so far, for the report.
var warned struct {
	sync.Mutex
	messages []string
}

// Warn prints a warning on standard error.
func Warn(message string) {
	warned.Lock()
	defer warned.Unlock()
	message = forTerminal(message)
	warned.messages = append(warned.messages, message)
	fmt.Fprintln(os.Stderr, "Warning:", message)
}

// forTerminal makes a message safe to print, and names flags where the engine names options.
func forTerminal(message string) string {
	message = Redactor.Message(message)
	message = strings.NewReplacer(
		"set recreate: true", "pass --recreate",
		"set take_ownership: true", "pass --take-ownership",
		"set force_conflicts: true", "pass --force-conflicts",
		"set take_over_set: true", "pass --take-over-set",
		"set dependency_update: true", "pass --dependency-update",
		"set drift: correct to put that back", "pass --drift=correct to see how",
		"set upgrade_crds: true", "pass --upgrade-crds",
		"drift_ignore", "--drift-ignore",
		"prune_kinds", "--prune-kinds",
		", or set the kind option", "",
	).Replace(message)
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		lines[i] = change.Printable(line)
	}
	return strings.Join(lines, "\n")
}
