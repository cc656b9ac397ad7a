package run

import (
	"context"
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

// PlanCallback is the name of the callback that Ansible must have on.
const PlanCallback = "hawser.k8s.plan"

// enginePatience is how long the engines of an interrupted run get to finish the writes that they have sent.
const enginePatience = 20 * time.Second

// Ansible starts ansible-playbook. This process owns the run's folder and its key, so it can read the journal however Ansible ends.
type Ansible struct {
	Command   []string
	Check     bool // the command has --check
	Callbacks []string
	// Variables are added to the environment.
	Variables []string
	// Handover is for the callback alone, which reads it from the descriptor 3.
	Handover       []byte
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Finished is a run of Ansible that has ended.
type Finished struct {
	Journal      *journal.Journal
	Failure      error
	StillRunning bool // some engines did not end in time
}

// Run returns once Ansible and its engines have ended. approved may be nil in a preview.
func (a Ansible) Run(ctx context.Context, approved *planfile.Playbook) (done Finished, err error) {
	folder, release, err := runfolder.Own()
	if err != nil {
		return done, fmt.Errorf("cannot make a folder for the run: %w", err)
	}
	defer func() { _ = errors.Join(release(), os.RemoveAll(folder.Path)) }()
	command, err := a.command(ctx, folder, approved)
	if err != nil {
		return done, err
	}
	if a.Handover != nil {
		reader, err := pipeOf(a.Handover)
		if err != nil {
			return done, err
		}
		defer func() { _ = reader.Close() }() // It is only read.
		command.ExtraFiles = []*os.File{reader}
	}
	if err := command.Run(); err != nil {
		done.Failure = fmt.Errorf("ansible-playbook: %w", err)
		if ctx.Err() != nil {
			done.Failure = errors.New("ansible-playbook was interrupted")
		}
	}
	if folder.MarkEnd() != nil { // The disk may be full. Without an owner, the engines start no more writes either.
		_ = release()
	}
	done.StillRunning = !awaitEngines(folder)
	done.Journal, err = ReadJournal(folder)
	return done, err
}

// interruptAnsible signals a preview once more if it goes on, since Python drops an interrupt that comes while it forks.
// A second SIGINT would end Ansible at once, while after SIGTERM the callback still removes the shadows.
func interruptAnsible(process *os.Process, isPreview bool) error {
	const patience = 2 * time.Second
	if isPreview {
		time.AfterFunc(patience, func() { _ = process.Signal(syscall.SIGTERM) }) // It fails if the process has ended.
	}
	return process.Signal(os.Interrupt)
}

func pipeOf(content []byte) (*os.File, error) {
	reader, writer, err := os.Pipe()
	if err == nil {
		go func() {
			_, _ = writer.Write(content) // Ansible may end before it reads.
			_ = writer.Close()
		}()
	}
	return reader, err
}

// awaitEngines reports whether all engines have ended. One that is rolling a release back has its task's own timeouts.
func awaitEngines(folder *runfolder.Folder) bool {
	const betweenLooks, forever = 2 * time.Second, 365 * 24 * time.Hour
	for range enginePatience / betweenLooks {
		if folder.AwaitWriters(betweenLooks) {
			return true
		}
		if j, err := ReadJournal(folder); err == nil && j.Undoing() {
			fmt.Fprintln(os.Stderr, "Waiting for a release to be rolled back. Another signal ends the wait.")
			return folder.AwaitWriters(forever)
		}
	}
	return false
}

func (a Ansible) command(ctx context.Context, folder *runfolder.Folder, approved *planfile.Playbook) (*exec.Cmd, error) {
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
	if approved != nil { // The run gets a copy, so that nothing can change the plan under it.
		path := filepath.Join(folder.Path, "approved.plan")
		if err := (&planfile.Playbook{Complete: true, Plan: approved.Plan}).Save(path); err != nil {
			return nil, err
		}
		command.Env = append(command.Env, "HAWSER_PLAN="+path)
	}
	command.Env = append(command.Env, a.Variables...)
	return command, nil
}
