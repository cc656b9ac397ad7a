package runfolder

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
)

// These files in the run's folder are locks and flags, and contain no encrypted records. The collection's Python code
// uses the first five too.
const (
	ownerName = "owner" // locked while the hawser command that started the playbook is running
	// keyName is a named pipe from which the callback reads the folder's key. An environment variable would let any
	// task print the key.
	keyName     = "key"
	refusedName = "refused"      // exists once a write or a task has been refused under the plan
	chanceName  = "chance"       // exists once the preview has used a value that differs in each run
	noLockName  = "lock-missing" // exists once the run cannot get its history's lock, or has lost it
	endedName   = "ended"        // exists once Ansible has exited, while the hawser command waits for the engines
)

// Create creates the shared folder for a playbook that this process is about to start. Once release is called or the
// process exits, [Folder.HasHawserExited] returns true. The caller must remove the folder.
func Create() (f *Folder, release func() error, err error) {
	f = &Folder{Key: []byte(rand.Text()), IsOwnedByCommand: true}
	if f.Path, err = os.MkdirTemp("", "hawser-run-"); err != nil {
		return nil, nil, err
	}
	pipe, err := writeKeyToPipe(filepath.Join(f.Path, keyName), f.Key)
	if err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(f.Path))
	}
	lock := flock.New(filepath.Join(f.Path, ownerName))
	return f, func() error { return errors.Join(lock.Close(), pipe.Close()) }, lock.Lock()
}

// writeKeyToPipe writes a key into a new named pipe. The key stays in kernel memory, never on disk, until it is read or
// the pipe is closed.
func writeKeyToPipe(path string, key []byte) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err == nil {
		_, err = pipe.Write(key)
	}
	return pipe, err
}

// HasHawserExited reports whether the hawser command that created the folder has exited, for example because it was killed.
func (f *Folder) HasHawserExited() bool {
	if !f.IsOwnedByCommand || f.Path == "" {
		return false
	}
	lock := flock.New(filepath.Join(f.Path, ownerName))
	defer func() { _ = lock.Close() }()
	free, err := lock.TryRLock()
	return free || err != nil
}

// MarkAnsibleExited signals to any engine processes that are still running that Ansible has exited.
func (f *Folder) MarkAnsibleExited() error {
	return os.WriteFile(filepath.Join(f.Path, endedName), nil, 0o600)
}

// HasAnsibleExited reports whether Ansible has exited, as signalled by MarkAnsibleExited.
func (f *Folder) HasAnsibleExited() bool {
	if !f.IsOwnedByCommand || f.Path == "" {
		return false
	}
	_, err := os.Stat(filepath.Join(f.Path, endedName))
	return !errors.Is(err, os.ErrNotExist)
}

// MarkGuardRefusal records for all tasks of the run that a write or a task was refused under the plan. On a managed host it
// does nothing, because the controller records the refusal when it gets the task's result.
func (f *Folder) MarkGuardRefusal() error { return f.mark(refusedName) }

// MarkNondeterminism records that the preview used a value that differs in each run, so that the callback checks whether a
// second preview is needed. On a managed host it does nothing, because the controller records this from the task's
// result.
func (f *Folder) MarkNondeterminism() error { return f.mark(chanceName) }

// MarkLockMissing records that the run has lost its history's lock, so that the callback starts no further task.
func (f *Folder) MarkLockMissing() error { return f.mark(noLockName) }

func (f *Folder) mark(name string) error {
	if f.Path == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(f.Path, name), nil, 0o600)
}

// HasGuardRefusal reports whether any write or task of this run has been refused under the plan.
func (f *Folder) HasGuardRefusal() bool {
	if f.Path == "" {
		return f.Refused
	}
	_, err := os.Stat(filepath.Join(f.Path, refusedName))
	return !errors.Is(err, os.ErrNotExist)
}
