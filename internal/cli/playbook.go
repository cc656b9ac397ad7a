package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/ansible/install"
	"github.com/hawser-k8s/hawser/internal/engine/undo"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/run/planfile"
)

// PlaybookCommand returns the "playbook" command with its subcommands. An undo needs Helm, so if revertRelease is nil, a
// command that may undo hands over to hawser-helm.
func PlaybookCommand(console *Console, revertRelease undo.ReleaseFunc) *cobra.Command {
	command := &cobra.Command{Use: "playbook", Short: "Preview a whole playbook, apply exactly that, and undo it"}
	command.AddCommand(playbookDiffCommand(), playbookApplyCommand(console, revertRelease), playbookHistoryCommand(console),
		playbookUndoCommand(console, revertRelease))
	return command
}

// playbookArgs accepts exactly one playbook, followed by any arguments for Ansible after "--".
func playbookArgs(command *cobra.Command, args []string) error {
	if dash := command.ArgsLenAtDash(); dash != 1 && (dash != -1 || len(args) != 1) {
		return fmt.Errorf("give one playbook, and Ansible's own arguments after --; see '%s --help'", command.CommandPath())
	}
	return nil
}

// playbook holds the arguments for ansible-playbook, and the flags for its preview.
type playbook struct {
	args      []string
	callbacks []string
	previewFlags
	history *run.LockKeeper // nil unless the run is recorded
}

// previewFlags holds the flags that control how a playbook is previewed.
type previewFlags struct{ readOnly, staged bool }

func (f *previewFlags) addFlags(command *cobra.Command) {
	command.Flags().BoolVar(&f.staged, "staged", false, "end the plan at a task that needs what only an operator or a skipped task gives")
	command.Flags().BoolVar(&f.readOnly, "read-only", false, "preview with reads alone, and predict each change")
}

func newPlaybook(ctx context.Context, args []string, flags previewFlags) playbook {
	return playbook{args: args, callbacks: install.EnabledCallbacks(ctx), previewFlags: flags}
}

// ansible returns the ansible-playbook process to start. It shares the terminal, so that Ansible's prompts work.
func (p playbook) ansible() run.AnsibleProcess {
	return run.AnsibleProcess{
		Command: append([]string{"ansible-playbook"}, p.args...), Callbacks: p.callbacks, History: p.history,
		Variables: []string{"HAWSER_STAGED=" + strconv.FormatBool(p.staged)}, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}
}

// preview runs the playbook in check mode and returns its journal, even if the playbook failed partway. The journal is
// nil if no task started.
func (p playbook) preview(ctx context.Context, approved *planfile.PlaybookPlan) (*journal.Journal, error) {
	ansible := p.ansible()
	ansible.Command = slices.Insert(ansible.Command, 1, "--check")
	ansible.Check = true
	ansible.Stdout = os.Stderr
	if p.readOnly {
		ansible.Variables = append(ansible.Variables, "HAWSER_READ_ONLY=true")
	}
	done, err := ansible.Run(ctx, approved)
	switch {
	case err != nil:
		return nil, err
	case run.HistoryError(done.Journal) != nil:
		return done.Journal, run.HistoryError(done.Journal)
	case len(done.Journal.Steps) == 0 && done.Failure != nil:
		return nil, fmt.Errorf("the preview did not reach its end: %w", done.Failure)
	case len(done.Journal.Steps) == 0:
		return nil, errors.New("Ansible ran no task under the callback hawser.k8s.plan; " +
			"run 'hawser collection install', and see 'hawser collection status'")
	case done.Failure != nil || !done.Journal.IsComplete():
		// Ansible failed, so the report must not say that the preview finished.
		done.Journal.Damaged = done.Journal.Damaged || done.Journal.IsComplete()
		if done.Journal.NeedsStages() {
			done.Failure = errors.New(run.AdviceToUseStages("pass --staged"))
		}
		return done.Journal, errors.Join(errors.New("the preview did not reach its end"), done.Failure)
	}
	return done.Journal, nil
}
