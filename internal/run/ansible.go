package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
	"github.com/hawser-k8s/hawser/internal/run/planfile"
)

// PlanCallback is the name of the Ansible callback plugin that makes and applies plans.
const PlanCallback = "hawser.k8s.plan"

// historyFile is the file in the run's folder from which the plan callback reads the HistorySettings. They hold no secret.
const historyFile = "history.json"

// engineExitTimeout is how long the engine processes of an interrupted run get to finish the writes that they have already
// sent.
const engineExitTimeout = 20 * time.Second

// AnsibleProcess describes an ansible-playbook process to start. The calling process owns the run's folder and its key,
// so it can read the journal however Ansible exits.
type AnsibleProcess struct {
	Command   []string
	Check     bool // the command has --check
	Callbacks []string
	// Variables are added to the process's environment.
	Variables []string
	// CallbackInput is data for the plan callback, which reads it from file descriptor 3 so that it is never on disk or in
	// the environment.
	CallbackInput []byte
	// History is set if the process records its run or, in a preview, takes the history's lock.
	History        *LockKeeper
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// PlaybookResult is the result of an ansible-playbook process that has exited.
type PlaybookResult struct {
	Journal      *journal.Journal
	Failure      error
	StillRunning bool // some engine processes did not exit in time
}

// Run runs the playbook, and returns once Ansible and the engine processes that it started have exited. approved is the
// plan to apply, and may be nil in a preview.
func (a AnsibleProcess) Run(ctx context.Context, approved *planfile.PlaybookPlan) (done PlaybookResult, err error) {
	folder, release, err := runfolder.Create()
	if err != nil {
		return done, fmt.Errorf("cannot make a folder for the run: %w", err)
	}
	defer func() { _ = errors.Join(release(), os.RemoveAll(folder.Path)) }()
	command, err := a.command(ctx, folder, approved)
	if err != nil {
		return done, err
	}
	if a.History != nil {
		defer a.History.Watch(folder)()
		settings := *a.History.Settings
		settings.LocksInPreview = a.Check
		encoded, _ := json.Marshal(settings) // Plain data cannot fail to encode.
		if err := os.WriteFile(filepath.Join(folder.Path, historyFile), encoded, 0o600); err != nil {
			return done, fmt.Errorf("cannot make a folder for the run: %w", err)
		}
	}
	if a.CallbackInput != nil {
		reader, err := pipeOf(a.CallbackInput)
		if err != nil {
			return done, err
		}
		defer func() { _ = reader.Close() }() // Closing a pipe's read end cannot lose data.
		command.ExtraFiles = []*os.File{reader}
	}
	if err := command.Run(); err != nil {
		done.Failure = fmt.Errorf("ansible-playbook: %w", err)
		if ctx.Err() != nil {
			done.Failure = errors.New("ansible-playbook was interrupted")
		}
	}
	// The marker cannot be written if the disk is full. Releasing the folder also stops the engines from starting more
	// writes.
	if folder.MarkAnsibleExited() != nil {
		_ = release()
	}
	done.StillRunning = !awaitEngines(folder)
	done.Journal, err = ReadJournal(folder)
	return done, err
}

// interruptAnsible sends SIGINT to Ansible. A preview that keeps running gets SIGTERM two seconds later, because Python
// drops an interrupt that arrives while it forks. A second SIGINT would kill Ansible at once, whereas after SIGTERM the
// callback still removes the shadow files.
func interruptAnsible(process *os.Process, isPreview bool) error {
	const patience = 2 * time.Second
	if isPreview {
		// This fails harmlessly if the process has exited.
		time.AfterFunc(patience, func() { _ = process.Signal(syscall.SIGTERM) })
	}
	return process.Signal(os.Interrupt)
}

func pipeOf(content []byte) (*os.File, error) {
	reader, writer, err := os.Pipe()
	if err == nil {
		go func() {
			_, _ = writer.Write(content) // Ansible may exit without reading.
			_ = writer.Close()
		}()
	}
	return reader, err
}

// awaitEngines waits for the engine processes, and reports whether all have exited. An engine that is rolling a Helm
// release back is waited for without a limit, since its task has its own timeouts.
func awaitEngines(folder *runfolder.Folder) bool {
	const betweenLooks, forever = 2 * time.Second, 365 * 24 * time.Hour
	for range engineExitTimeout / betweenLooks {
		if folder.AwaitJournalWriters(betweenLooks) {
			return true
		}
		if j, err := ReadJournal(folder); err == nil && j.IsRollingBack() {
			fmt.Fprintln(os.Stderr, "Waiting for a release to be rolled back. Another signal ends the wait.")
			return folder.AwaitJournalWriters(forever)
		}
	}
	return false
}

func (a AnsibleProcess) command(ctx context.Context, folder *runfolder.Folder, approved *planfile.PlaybookPlan) (*exec.Cmd, error) {
	command := exec.CommandContext(ctx, a.Command[0], a.Command[1:]...)
	command.Stdin = a.Stdin
	command.Stdout = a.Stdout
	command.Stderr = a.Stderr
	command.Cancel = func() error { return interruptAnsible(command.Process, a.Check) }
	command.Env = append(os.Environ(), "HAWSER_PLAN=", "HAWSER_PLAN_OUT=", "HAWSER_RUN_FOLDER="+folder.Path,
		"ANSIBLE_CALLBACKS_ENABLED="+strings.Join(append(a.Callbacks, PlanCallback), ","))
	if a.Check {
		command.Env = append(command.Env, "HAWSER_PLAN_OUT="+filepath.Join(folder.Path, "preview.plan"), "ANSIBLE_CHECK_MODE_MARKERS=1")
	}
	if approved != nil { // The run gets its own copy of the plan, so that changing the user's file has no effect on it.
		path := filepath.Join(folder.Path, "approved.plan")
		if err := (&planfile.PlaybookPlan{Complete: true, Plan: approved.Plan}).Save(path); err != nil {
			return nil, err
		}
		command.Env = append(command.Env, "HAWSER_PLAN="+path)
	}
	command.Env = append(command.Env, a.Variables...)
	return command, nil
}
