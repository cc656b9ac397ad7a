package runfolder

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
)

// These files of the folder hold no sealed records. The collection uses the first four too.
const (
	ownerName   = "owner"   // locked for as long as the hawser command that started the playbook lives
	keyName     = "key"     // a named pipe, from which the callback reads the key. In the environment, every task could print that.
	refusedName = "refused" // it exists once the guard has refused a write or a task
	chanceName  = "chance"  // it exists once a preview has met something that is otherwise in each run
	endedName   = "ended"   // it exists once Ansible has ended, while the hawser command waits for the engines
)

// Own makes a folder for a playbook that this process starts. After release, or the end of this process,
// the folder is Abandoned. The caller removes it.
func Own() (f *Folder, release func() error, err error) {
	f = &Folder{Key: []byte(rand.Text()), Owned: true}
	if f.Path, err = os.MkdirTemp("", "hawser-run-"); err != nil {
		return nil, nil, err
	}
	pipe, err := offer(filepath.Join(f.Path, keyName), f.Key)
	if err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(f.Path))
	}
	lock := flock.New(filepath.Join(f.Path, ownerName))
	return f, func() error { return errors.Join(lock.Close(), pipe.Close()) }, lock.Lock()
}

// offer puts a key in a named pipe. It stays there, in memory alone, until it is read or the pipe is closed.
func offer(path string, key []byte) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err == nil {
		_, err = pipe.Write(key)
	}
	return pipe, err
}

// Abandoned reports whether the process that owns the folder has ended, as when it was killed.
func (f *Folder) Abandoned() bool {
	if !f.Owned || f.Path == "" {
		return false
	}
	lock := flock.New(filepath.Join(f.Path, ownerName))
	defer func() { _ = lock.Close() }()
	free, err := lock.TryRLock()
	return free || err != nil
}

// MarkEnd tells the engines that are still at work that Ansible has ended.
func (f *Folder) MarkEnd() error { return os.WriteFile(filepath.Join(f.Path, endedName), nil, 0o600) }

// HasEnded reports whether MarkEnd has been called.
func (f *Folder) HasEnded() bool {
	if !f.Owned || f.Path == "" {
		return false
	}
	_, err := os.Stat(filepath.Join(f.Path, endedName))
	return !errors.Is(err, os.ErrNotExist)
}

// MarkRefusal tells every task of the run that the guard has refused something. On a managed host, the
// controller does that once it has the task's result.
func (f *Folder) MarkRefusal() error { return f.mark(refusedName) }

// MarkChance tells the callback to ask whether the run needs a second preview. On a managed host it is as with MarkRefusal.
func (f *Folder) MarkChance() error { return f.mark(chanceName) }

func (f *Folder) mark(name string) error {
	if f.Path == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(f.Path, name), nil, 0o600)
}

// HasRefusal reports whether the guard has refused something in this run.
func (f *Folder) HasRefusal() bool {
	if f.Path == "" {
		return f.Refused
	}
	_, err := os.Stat(filepath.Join(f.Path, refusedName))
	return !errors.Is(err, os.ErrNotExist)
}
