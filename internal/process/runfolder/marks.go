package runfolder

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Two files of the folder say something by themselves. The collection uses them too.
const (
	ownerName   = "owner"   // locked for as long as the hawser command that started the playbook lives
	refusedName = "refused" // it exists once the guard has refused a write or a task
)

// Own makes a folder for a playbook that this process starts. After abandon, its tasks start no more
// writes. The caller removes the folder.
func Own() (f *Folder, abandon func() error, err error) {
	f = &Folder{Key: []byte(rand.Text()), Owned: true}
	if f.Path, err = os.MkdirTemp("", "hawser-run-"); err != nil {
		return nil, nil, err
	}
	lock := flock.New(filepath.Join(f.Path, ownerName))
	return f, lock.Close, lock.Lock()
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

// MarkRefusal tells every task of the run that the guard has refused something. On a managed host, the
// controller does that once it has the task's result.
func (f *Folder) MarkRefusal() error {
	if f.Path == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(f.Path, refusedName), nil, 0o600)
}

// HasRefusal reports whether the guard has refused something in this run.
func (f *Folder) HasRefusal() bool {
	if f.Path == "" {
		return f.Refused
	}
	_, err := os.Stat(filepath.Join(f.Path, refusedName))
	return !errors.Is(err, os.ErrNotExist)
}
