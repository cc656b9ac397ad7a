package recording

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/engine/lease"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Error means that a write was not made because it could not be recorded. It has no Unwrap method on purpose: a caller must
// not take a 404 for the history's namespace to mean that its own object is gone.
type Error struct {
	History history.Name
	Err     error
	// StopsRun is set if no later write of the run can be recorded either, because it has no lock.
	StopsRun bool
}

func (e *Error) Error() string { return fmt.Sprintf("the history %s: %v", e.History, e.Err) }

// IsLockHeld reports whether the cause is that another run holds the lock.
func (e *Error) IsLockHeld() bool {
	_, isHeld := errors.AsType[*lease.HeldError](e.Err)
	return isHeld
}

// SessionState is how far a run has got with its history in one cluster. The run's processes pass it on to each other, so that
// each step is taken once.
type SessionState struct {
	HasLock     bool          `json:"hasLock"`
	ClockOffset time.Duration `json:"clockOffset"`
	// Number is the run's number, or 0 until the run has been stored.
	Number int `json:"number"`
}

// Session is one run's use of a history in one cluster. It is not safe for concurrent use.
type Session struct {
	History
	Run history.Run
	// Holder is the identity under which the lock is held.
	Holder string
	SessionState
}

// Lock returns the history's lock, with the run as its holder.
func (s *Session) Lock() lease.Lock {
	return lease.Lock{Store: s.Store, Namespace: s.Name.Namespace, Name: s.Name.Name, Holder: s.Holder, ClockOffset: s.ClockOffset}
}

// Acquire checks the user's rights and takes the lock, unless the run already has it. It waits for up to patience if another
// run holds the lock, and then returns an [*Error].
func (s *Session) Acquire(ctx context.Context, patience time.Duration, onWait func(*lease.HeldError)) (err error) {
	if s.HasLock {
		return nil
	}
	if s.ClockOffset, err = s.checkAccess(ctx); err == nil {
		err = s.acquire(ctx, patience, onWait)
	}
	if _, isHeld := errors.AsType[*lease.HeldError](err); isHeld {
		err = fmt.Errorf("%w; try again later, or wait for it with --lock-timeout or HAWSER_LOCK_TIMEOUT. "+
			"If that run was killed, its lock expires within a minute", err)
	}
	if s.HasLock = err == nil; err != nil {
		return &Error{s.Name, err, true}
	}
	return nil
}

func (s *Session) acquire(ctx context.Context, patience time.Duration, onWait func(*lease.HeldError)) error {
	// A run that has already written must not take the lock anew, because another run may have written in between.
	stored, err := s.list(ctx, true, idLabel+"="+s.Run.ID, "!"+batchLabel)
	switch {
	case err != nil:
	case len(stored) > 0:
		err = s.Lock().Renew(ctx)
	default:
		err = s.Lock().Acquire(ctx, patience, onWait)
	}
	return err
}

// Release releases the lock, if the run still holds it.
func (s *Session) Release(ctx context.Context) error {
	if err := s.Lock().Release(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("cannot release the lock %s, which expires within a minute: %w", s.Name, err)
	}
	return nil
}

// storeRun stores the run under the next number, unless another of its processes already has.
func (s *Session) storeRun(ctx context.Context) error {
	if s.Number == 0 {
		if err := s.Lock().Renew(ctx); err != nil {
			return err
		}
	}
	for s.Number == 0 {
		found, err := s.runSecrets(ctx)
		if err != nil {
			return err
		}
		if own := s.ownSecret(found); own != nil {
			s.Number = runNumberOf(own)
			break
		}
		run := s.Run
		if run.Number = 1; len(found) > 0 {
			run.Number = runNumberOf(found[len(found)-1]) + 1
		}
		secret := s.newSecret(s.secretName(run), run, map[string][]byte{"run": run.Encode()})
		switch err = s.write(ctx, mutation.NewCreate(secrets, secret, mutation.Options{})); {
		case err == nil:
			s.Number = run.Number
		case !apierrors.IsAlreadyExists(err):
			return err
		default:
			if rival, unread := s.Store.Get(ctx, secrets, s.Name.Namespace, secret.Name()); unread != nil ||
				rival.Label(idLabel) != run.ID {
				return errors.Join(err, unread)
			}
		}
	}
	s.Run.Number = s.Number
	return nil
}

func (s *Session) ownSecret(runSecrets []object.Object) object.Object {
	if i := slices.IndexFunc(runSecrets, func(secret object.Object) bool { return secret.Label(idLabel) == s.Run.ID }); i >= 0 {
		return runSecrets[i]
	}
	return nil
}
