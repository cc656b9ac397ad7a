package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/ansible/install"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/run/planfile"
)

// enginePatience is how long the engines of an interrupted run get to finish the writes that they have sent.
const enginePatience = 20 * time.Second

func playbookCommand() *cobra.Command {
	command := &cobra.Command{Use: "playbook", Short: "Preview a whole playbook, and apply exactly that"}
	command.AddCommand(playbookDiffCommand(), playbookApplyCommand())
	return command
}

// playbookArgs takes one playbook, and after -- anything.
func playbookArgs(command *cobra.Command, args []string) error {
	if dash := command.ArgsLenAtDash(); dash != 1 && (dash != -1 || len(args) != 1) {
		return fmt.Errorf("give one playbook, and Ansible's own arguments after --; see '%s --help'", command.CommandPath())
	}
	return nil
}

// playbook starts ansible-playbook. This process owns the run's folder and its key, so it can read the
// journal however Ansible ends.
type playbook struct {
	args      []string
	callbacks []string
	previewFlags
}

// previewFlags say how a playbook is previewed.
type previewFlags struct{ readOnly bool }

func (f *previewFlags) addFlags(command *cobra.Command) {
	command.Flags().BoolVar(&f.readOnly, "read-only", false, "preview with reads alone, and predict each change instead of asking for a dry run")
}

func newPlaybook(ctx context.Context, args []string, flags previewFlags) playbook {
	return playbook{args, append(install.EnabledCallbacks(ctx), "hawser.k8s.plan"), flags}
}

// finished is a run of Ansible that has ended.
type finished struct {
	journal      *journal.Journal
	failure      error
	stillRunning bool // some engines did not end in time
}

// run lets Ansible have the terminal, for its prompts. approved may be nil in a preview.
func (p playbook) run(ctx context.Context, approved *planfile.Playbook, check bool) (done finished, err error) {
	folder, release, err := runfolder.Own()
	if err != nil {
		return done, fmt.Errorf("cannot make a folder for the run: %w", err)
	}
	defer func() { _ = errors.Join(release(), os.RemoveAll(folder.Path)) }()
	command, err := p.command(ctx, folder, approved, check)
	if err != nil {
		return done, err
	}
	if err := command.Run(); err != nil {
		done.failure = fmt.Errorf("ansible-playbook: %w", err)
		if ctx.Err() != nil {
			done.failure = errors.New("ansible-playbook was interrupted")
		}
	}
	if folder.MarkEnd() != nil { // The disk may be full. Without an owner, the engines start no more writes either.
		_ = release()
	}
	done.stillRunning = !awaitEngines(folder)
	done.journal, err = run.ReadJournal(folder)
	return done, err
}

// awaitEngines reports whether all engines have ended. One that is rolling a release back has its task's own timeouts.
func awaitEngines(folder *runfolder.Folder) bool {
	const betweenLooks, forever = 2 * time.Second, 365 * 24 * time.Hour
	for range enginePatience / betweenLooks {
		if folder.AwaitWriters(betweenLooks) {
			return true
		}
		if j, err := run.ReadJournal(folder); err == nil && j.Undoing() {
			fmt.Fprintln(os.Stderr, "Waiting for a release to be rolled back. Another signal ends the wait.")
			return folder.AwaitWriters(forever)
		}
	}
	return false
}

func (p playbook) command(ctx context.Context, folder *runfolder.Folder, approved *planfile.Playbook, check bool) (*exec.Cmd, error) {
	command := exec.CommandContext(ctx, "ansible-playbook", p.args...)
	command.Stdin = os.Stdin
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.Env = append(os.Environ(), "HAWSER_PLAN=", "HAWSER_PLAN_OUT=", "HAWSER_RUN_FOLDER="+folder.Path,
		"ANSIBLE_CALLBACKS_ENABLED="+strings.Join(p.callbacks, ","))
	if check {
		command.Args = slices.Insert(command.Args, 1, "--check")
		command.Stdout = os.Stderr
		command.Env = append(command.Env, "HAWSER_PLAN_OUT="+filepath.Join(folder.Path, "preview.plan"), "ANSIBLE_CHECK_MODE_MARKERS=1")
	}
	if check && p.readOnly {
		command.Env = append(command.Env, "HAWSER_READ_ONLY=true")
	}
	if approved != nil { // The run gets a copy, so that nothing can change the plan under it.
		path := filepath.Join(folder.Path, "approved.plan")
		if err := (&planfile.Playbook{Complete: true, Plan: approved.Plan}).Save(path); err != nil {
			return nil, err
		}
		command.Env = append(command.Env, "HAWSER_PLAN="+path)
	}
	return command, nil
}

// preview returns a journal also if the run failed, as far as it came. It is nil if no task was started.
func (p playbook) preview(ctx context.Context, approved *planfile.Playbook) (*journal.Journal, error) {
	done, err := p.run(ctx, approved, true)
	switch {
	case err != nil:
		return nil, err
	case len(done.journal.Steps) == 0 && done.failure != nil:
		return nil, fmt.Errorf("the preview did not reach its end: %w", done.failure)
	case len(done.journal.Steps) == 0:
		return nil, errors.New("Ansible ran no task under the callback hawser.k8s.plan; " +
			"run 'hawser collection install', and see 'hawser collection status'")
	case done.failure != nil || !done.journal.Complete():
		done.journal.Damaged = done.journal.Damaged || done.journal.Complete() // Its report must not say that it ended well.
		return done.journal, errors.Join(errors.New("the preview did not reach its end"), done.failure)
	}
	return done.journal, nil
}
