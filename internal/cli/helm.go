package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"
)

// helmCommand is a placeholder that lists "helm" in help and completion. The real command is in hawser-helm.
func helmCommand() *cobra.Command {
	return &cobra.Command{Use: "helm", Short: "Preview a Helm release", Run: func(*cobra.Command, []string) {}}
}

// isForHelm reports whether the arguments are for "hawser helm", including its help and shell completion.
func isForHelm(args []string) bool {
	if len(args) > 2 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd) ||
		len(args) > 1 && args[0] == "help" {
		args = args[1:]
	}
	return len(args) > 0 && args[0] == "helm"
}

// execHelmBinary replaces this process with hawser-helm. It returns only if that fails.
func execHelmBinary() error {
	dir, err := enginesDir()
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "hawser-helm")
	return fmt.Errorf("cannot run %s, which must be kept beside hawser: %w",
		path, syscall.Exec(path, append([]string{path}, os.Args[1:]...), os.Environ()))
}
