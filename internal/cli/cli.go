// Package cli is the hawser command, with one file for each subcommand.
package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/hawser-k8s/hawser/internal/process/interrupt"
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

// Main runs the hawser command and returns its exit code.
func Main() int {
	if isForHelm(os.Args[1:]) {
		fmt.Fprintln(os.Stderr, "Error:", execHelmBinary())
		return exitError
	}
	console := NewConsole(os.Stderr)
	return Execute(console, diffCommand(console), applyCommand(console), deleteCommand(console), PlaybookCommand(console, nil),
		helmCommand(), collectionCommand(console), versionCommand())
}

// Execute runs the hawser command with the given subcommands, and returns the exit code.
func Execute(console *Console, commands ...*cobra.Command) int {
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
	return console.exitCode(root.ExecuteContext(interrupt.SignalContext()))
}

// exitCode returns the exit code for a command's result, and prints the error if it is one that the user must see.
func (c *Console) exitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrChanges):
		return exitChanges
	case errors.Is(err, errStageEnded):
		return exitStage
	}
	_, _ = fmt.Fprintln(c.stderr, "Error:", c.printable(err.Error())) // There is nowhere else to report a failure to print.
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
