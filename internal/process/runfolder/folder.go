// Package runfolder stores the state that the tasks of one playbook run share, in a temporary folder. The files are
// encrypted with a key that exists only in memory, so whatever a killed run leaves behind is unreadable.
package runfolder

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// Folder is a task's handle to the temporary folder that all tasks of a run share. On the Ansible controller it has a
// Path and a Key. On a managed host it has neither, and the files that the task needs are sent with its request.
type Folder struct {
	Path             string                    `json:"path"`
	Key              []byte                    `json:"key"`
	SentFiles        map[string]FileSentToHost `json:"carried"` // on a managed host, the files that came with the request, by name
	IsOwnedByCommand bool                      `json:"owned"`   // a hawser command created the folder; see [Create]
	Refused          bool                      `json:"refused"` // on a managed host, the result for HasGuardRefusal

	mu   sync.Mutex
	open []*SharedValues
}

// FileSentToHost is one file of the run's folder as it is sent to a managed host: its encrypted content, and a key that
// opens only that file.
type FileSentToHost struct {
	Key     []byte `json:"key"`
	Content []byte `json:"content"`
}

// MissingFileError means that a task on a managed host needs a file of the run's folder that its request did not include.
// The controller then sends the request again with that file.
type MissingFileError struct{ Name string }

func (e *MissingFileError) Error() string { return "the request lacks the run's state " + e.Name }

// ReadSharedValues returns the current content of a shared state file, without keeping it locked. Values that are Put
// are saved when the Folder is closed.
func (f *Folder) ReadSharedValues(ctx context.Context, name string) (*SharedValues, error) {
	return f.state(ctx, name, false)
}

// ReadAndLock is like ReadSharedValues, but keeps the file locked until the Folder is closed, so that other tasks wait
// for it.
func (f *Folder) ReadAndLock(ctx context.Context, name string) (*SharedValues, error) {
	return f.state(ctx, name, true)
}

// UpdateSharedValues locks a shared state file, calls update with its current content, and saves the changes
// immediately. A nil Folder passes a nil SharedValues.
func (f *Folder) UpdateSharedValues(ctx context.Context, name string, update func(*SharedValues) error) error {
	if f == nil {
		return update(nil)
	}
	own := f
	if f.Path != "" {
		own = &Folder{Path: f.Path, Key: f.Key}
	}
	state, err := own.ReadAndLock(ctx, name)
	if err != nil {
		return err
	}
	err = update(state)
	if own != f {
		_, unsaved := own.Close()
		err = errors.Join(err, unsaved)
	}
	return err
}

func (f *Folder) state(ctx context.Context, name string, keep bool) (*SharedValues, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.IndexFunc(f.open, func(s *SharedValues) bool { return s.name == name }); i >= 0 {
		return f.open[i], nil
	}
	sent, isCarried := f.SentFiles[name]
	if f.Path == "" && !isCarried {
		return nil, &MissingFileError{name}
	}
	var lock *flock.Flock
	if f.Path != "" {
		var err error
		if lock, sent, err = f.load(ctx, name); err != nil {
			return nil, fmt.Errorf("cannot read the run's folder: %w", err)
		}
		if !keep {
			_ = lock.Close() // The file was only read, so an error in unlocking it loses nothing.
		}
	}
	state, err := decryptState(name, sent)
	if err != nil {
		return nil, err
	}
	state.lock = lock
	state.holdsLock = keep
	f.open = append(f.open, state)
	return state, nil
}

func (f *Folder) load(ctx context.Context, name string) (*flock.Flock, FileSentToHost, error) {
	lock := flock.New(filepath.Join(f.Path, name))
	if err := acquire(ctx, lock); err != nil {
		return nil, FileSentToHost{}, err
	}
	content, err := os.ReadFile(lock.Path())
	return lock, FileSentToHost{Key: f.keyOf(name), Content: content}, err
}

// keyOf derives the encryption key of one file. The collection's Python code derives it in the same way.
func (f *Folder) keyOf(name string) []byte {
	derived := hmac.New(sha256.New, f.Key)
	derived.Write([]byte(name))
	return derived.Sum(nil)
}

func acquire(ctx context.Context, lock *flock.Flock) error {
	_, err := lock.TryLockContext(ctx, 2*time.Millisecond)
	return cmp.Or(context.Cause(ctx), err)
}

// Close saves all open states and releases their locks. On a managed host it returns the new data by file name, for the
// controller to append.
func (f *Folder) Close() (additions map[string][]byte, err error) {
	additions = map[string][]byte{}
	for _, state := range f.open {
		err = errors.Join(err, state.Save())
		if len(state.unsent) > 0 {
			additions[state.name] = state.unsent
		}
		if state.lock != nil {
			err = errors.Join(err, state.lock.Close())
		}
	}
	f.open = nil
	return additions, err
}
