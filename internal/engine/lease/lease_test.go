package lease_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/engine/lease"
)

func TestMain(m *testing.M) { Main(m) }

// locks returns a function that gives each holder's view of one new Lease.
func locks(t *testing.T) (Cluster, func(holder string) lease.Lock) {
	t.Parallel()
	c := APIServer(t)
	namespace := c.NewNamespace(t)
	return c, func(holder string) lease.Lock {
		return lease.Lock{Store: c.Client, Namespace: namespace, Name: "site", Holder: holder}
	}
}

func TestWhoGetsTheLock(t *testing.T) {
	for name, c := range map[string]struct {
		holder   string
		later    time.Duration
		released bool
		want     string
	}{
		"another run while it is held":       {"second", 0, false, "is held by first since"},
		"another run just before it expires": {"second", lease.Duration / 2, false, "is held by first since"},
		"another run within a minute":        {"second", time.Minute, false, "<nil>"},
		"another run once it is released":    {"second", 0, true, "<nil>"},
		"another process of the same run":    {"first", 0, false, "<nil>"},
	} {
		t.Run(name, func(t *testing.T) {
			_, as := locks(t)
			Must(t, as("first").Acquire(t.Context(), 0, nil))
			if c.released {
				Must(t, as("first").Release(t.Context()))
			}
			next := as(c.holder)
			next.ClockOffset = c.later
			Contains(t, fmt.Sprint(next.Acquire(t.Context(), 0, nil)), c.want)
		})
	}
}

func TestAHolderThatHasLostTheLockCanNeitherRenewNorReleaseIt(t *testing.T) {
	c, as := locks(t)
	first, second := as("first"), as("second")
	Must(t, first.Acquire(t.Context(), 0, nil))
	second.ClockOffset = time.Minute
	Must(t, second.Acquire(t.Context(), 0, nil))
	Contains(t, first.Renew(t.Context()), "has lost the lock "+first.String()+" to second")
	Must(t, first.Release(t.Context()))
	Must(t, second.Renew(t.Context()))
	c.Delete(t, "Lease", first.Namespace, first.Name)
	Contains(t, second.Renew(t.Context()), "has lost the lock")
}

func TestOneOfManyRivalsGetsTheLock(t *testing.T) {
	_, as := locks(t)
	for _, round := range []string{"a new Lease", "a released Lease"} {
		var rivals sync.WaitGroup
		winners := make(chan lease.Lock, 8)
		for i := range cap(winners) {
			rivals.Go(func() {
				lock := as(fmt.Sprint(round, i))
				err := lock.Acquire(t.Context(), 0, nil)
				if _, isHeld := errors.AsType[*lease.HeldError](err); err == nil {
					winners <- lock
				} else if !isHeld {
					t.Error(err)
				}
			})
		}
		rivals.Wait()
		Equal(t, "the holders of "+round, len(winners), 1)
		Must(t, (<-winners).Release(t.Context()))
	}
}
