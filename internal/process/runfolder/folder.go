// Package runfolder holds what the tasks of one playbook share. It lies in a temporary folder
// of the run, and its files are sealed with a key that is only in the run's memory, so what
// a killed run leaves is unreadable.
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

// Folder is a task's access to the run folder, as the collection describes it. On the controller it
// has a Path and a Key. On a managed host it has neither, and the states come with the request.
type Folder struct {
	Path    string             `json:"path"`
	Key     []byte             `json:"key"`
	Carried map[string]Carried `json:"carried"` // by name
	Owned   bool               `json:"owned"`   // by a hawser command; see [Own]
	Refused bool               `json:"refused"` // on a managed host, the answer of HasRefusal

	mu   sync.Mutex
	open []*RunState
}

// Carried is a state's sealed content, with the key to that state alone.
type Carried struct {
	Key     []byte `json:"key"`
	Content []byte `json:"content"`
}

// MissingError asks the controller to send the request again, with one more state.
type MissingError struct{ Name string }

func (e *MissingError) Error() string { return "the request lacks the run's state " + e.Name }

// Read returns a state as it is now. What is put in it is added when the Folder is closed.
func (f *Folder) Read(ctx context.Context, name string) (*RunState, error) {
	return f.state(ctx, name, false)
}

// Take is Read, and makes other tasks wait for the state until the Folder is closed.
func (f *Folder) Take(ctx context.Context, name string) (*RunState, error) {
	return f.state(ctx, name, true)
}

// Update gives a function a state as it is now, and adds at once what it puts there. Other tasks wait
// for the state meanwhile. The nil Folder gives the nil RunState.
func (f *Folder) Update(ctx context.Context, name string, update func(*RunState) error) error {
	if f == nil {
		return update(nil)
	}
	own := f
	if f.Path != "" {
		own = &Folder{Path: f.Path, Key: f.Key}
	}
	state, err := own.Take(ctx, name)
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

func (f *Folder) state(ctx context.Context, name string, keep bool) (*RunState, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.IndexFunc(f.open, func(s *RunState) bool { return s.name == name }); i >= 0 {
		return f.open[i], nil
	}
	carried, isCarried := f.Carried[name]
	if f.Path == "" && !isCarried {
		return nil, &MissingError{name}
	}
	var turn *flock.Flock
	if f.Path != "" {
		var err error
		if turn, carried, err = f.load(ctx, name); err != nil {
			return nil, fmt.Errorf("cannot read the run's folder: %w", err)
		}
		if !keep {
			_ = turn.Close() // Nothing was written.
		}
	}
	state, err := unseal(name, carried)
	if err != nil {
		return nil, err
	}
	state.turn = turn
	state.kept = keep
	f.open = append(f.open, state)
	return state, nil
}

func (f *Folder) load(ctx context.Context, name string) (*flock.Flock, Carried, error) {
	turn := flock.New(filepath.Join(f.Path, name))
	if err := await(ctx, turn); err != nil {
		return nil, Carried{}, err
	}
	content, err := os.ReadFile(turn.Path())
	return turn, Carried{Key: f.keyOf(name), Content: content}, err
}

// keyOf derives the key of one file, in the same way as the collection does.
func (f *Folder) keyOf(name string) []byte {
	derived := hmac.New(sha256.New, f.Key)
	derived.Write([]byte(name))
	return derived.Sum(nil)
}

func await(ctx context.Context, turn *flock.Flock) error {
	_, err := turn.TryLockContext(ctx, 2*time.Millisecond)
	return cmp.Or(context.Cause(ctx), err)
}

// Close adds to each state what was put in it, and ends the task's turn. On a managed host it
// returns the additions by name, for the controller to append.
func (f *Folder) Close() (additions map[string][]byte, err error) {
	additions = map[string][]byte{}
	for _, state := range f.open {
		err = errors.Join(err, state.Save())
		if len(state.unsent) > 0 {
			additions[state.name] = state.unsent
		}
		if state.turn != nil {
			err = errors.Join(err, state.turn.Close())
		}
	}
	f.open = nil
	return additions, err
}
