package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/engine/lease"
	"github.com/hawser-k8s/hawser/internal/engine/recording"
	"github.com/hawser-k8s/hawser/internal/model/advice"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/model/secret"
	"github.com/hawser-k8s/hawser/internal/process/interrupt"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
	"github.com/hawser-k8s/hawser/internal/store"
)

const (
	// locksState is the shared state with the locks that tasks on the controller have taken. A lock that was taken on a managed
	// host is in that host's state, because its credentials are not for the controller.
	locksState = "locks"
	lockKey    = "lock/"
)

// HeldLock is a history's lock that a task has taken in one cluster, with what another process needs to keep it.
type HeldLock struct {
	Cluster      string // see [plan.ClusterID]
	Server       journal.Server
	Credentials  credentials.SerialisedConfig
	SessionState recording.SessionState
}

// RemoteLock tells the collection's Python code of a lock that it must keep through a task's connection to its host.
type RemoteLock struct {
	Cluster string         `json:"cluster"`
	Server  journal.Server `json:"server"`
}

// NewHeldLock describes a lock that is taken through a connection.
func NewHeldLock(connection *store.Connection, cluster journal.ClusterIdentity) HeldLock {
	lock := HeldLock{Cluster: plan.ClusterID(cluster), Server: connection.ServerForReport(), Credentials: connection.Config().Serialise()}
	lock.Server.UID = cluster.UID
	return lock
}

// Connect connects to the lock's cluster as the task that took it.
func (l HeldLock) Connect(secrets *secret.Set, warn func(string)) (*store.Connection, error) {
	config := l.Credentials.Restore()
	config.ExecPlugin.AddSecrets = secrets.Add
	connection, err := store.Connect(config, secrets, warn)
	if err == nil {
		connection.Advice = advice.CommandFlags
	}
	return connection, err
}

// LockKeeper renews the locks that a run's tasks have taken, in between the tasks, and completes the history at the end. It is
// safe for concurrent use.
type LockKeeper struct {
	Settings *HistorySettings
	// Secrets collects the credentials, so that the caller can mask them in errors.
	Secrets *secret.Set

	mu       sync.Mutex
	folder   *runfolder.Folder
	locks    map[string]HeldLock
	sessions map[string]*recording.Session
	takenIn  map[string]*runfolder.Folder
}

// Watch makes the keeper take on the locks that tasks note in a run's folder, until stop is called.
func (k *LockKeeper) Watch(folder *runfolder.Folder) (stop func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.folder = folder
	return func() {
		k.Locks()
		k.Watch(nil)
	}
}

// Add makes the keeper take on a lock.
func (k *LockKeeper) Add(lock HeldLock) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.add(lock)
}

func (k *LockKeeper) add(lock HeldLock) {
	if k.locks == nil {
		k.locks, k.sessions = map[string]HeldLock{}, map[string]*recording.Session{}
		k.takenIn = map[string]*runfolder.Folder{}
	}
	if !reflect.DeepEqual(k.locks[lock.Cluster].Credentials, lock.Credentials) {
		delete(k.sessions, lock.Cluster)
	}
	k.locks[lock.Cluster] = lock
}

// AddFromHostState makes the keeper take on a lock that an earlier task on this managed host has taken.
func (k *LockKeeper) AddFromHostState(ctx context.Context, settings Settings, clusterID string) error {
	state, err := settings.Folder.ReadSharedValues(ctx, settings.HostState)
	var lock HeldLock
	if err == nil && !state.Get(lockKey+clusterID, &lock) {
		err = errors.New("this host has not taken the history's lock in that cluster")
	}
	if err == nil {
		k.Add(lock)
	}
	return err
}

// Locks returns the locks that the keeper has taken on, in a fixed order.
func (k *LockKeeper) Locks() (locks []HeldLock) {
	k.mu.Lock()
	defer k.mu.Unlock()
	// If the folder cannot be read, the tasks fail too, and the locks expire.
	_ = k.folder.UpdateSharedValues(context.Background(), locksState, func(state *runfolder.SharedValues) error {
		for _, key := range state.Keys(lockKey) {
			if lock := (HeldLock{}); state.Get(key, &lock) {
				k.add(lock)
				k.takenIn[lock.Cluster] = k.folder
			}
		}
		return nil
	})
	for _, id := range slices.Sorted(maps.Keys(k.locks)) {
		locks = append(locks, k.locks[id])
	}
	return locks
}

// withSession calls use with the session for a lock. After a failure it connects anew, because a task may have refreshed the
// kubeconfig's OIDC token meanwhile.
func (k *LockKeeper) withSession(lock HeldLock, use func(*recording.Session) error) error {
	k.mu.Lock()
	session := k.sessions[lock.Cluster]
	k.mu.Unlock()
	if session == nil {
		connection, err := lock.Connect(k.Secrets, func(string) {})
		if err != nil {
			return err
		}
		session = k.Settings.NewSession(connection, lock.SessionState)
	}
	err := use(session)
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.sessions[lock.Cluster] = session; err != nil {
		delete(k.sessions, lock.Cluster)
	}
	return err
}

// Renew renews every lock once, and reports whether one is lost. It ignores other failures, because each write proves for itself
// that the run still has its lock.
func (k *LockKeeper) Renew(ctx context.Context) (isLost bool) {
	ctx, cancel := context.WithTimeout(ctx, lease.RenewInterval) // One cluster that is down must not cost the others their locks.
	defer cancel()
	var renewals sync.WaitGroup
	var lost atomic.Bool
	for _, lock := range k.Locks() {
		folder := k.folderThatTook(lock)
		renewals.Go(func() {
			err := k.withSession(lock, func(s *recording.Session) error { return s.Lock().Renew(ctx) })
			if _, isLost := errors.AsType[*lease.LostError](err); isLost {
				if lost.Store(true); folder != nil {
					_ = folder.MarkLockMissing() // The folder is gone once the run has ended.
				}
			}
		})
	}
	_, _ = interrupt.AwaitOrCancel(ctx, func() (struct{}, error) { renewals.Wait(); return struct{}{}, nil })
	return lost.Load()
}

// folderThatTook returns the folder of the latest run whose tasks have taken a lock. A real run may take a lock anew that its
// preview has lost.
func (k *LockKeeper) folderThatTook(lock HeldLock) *runfolder.Folder {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.takenIn[lock.Cluster]
}

// RenewUntilDone renews the locks at intervals until ctx ends.
func (k *LockKeeper) RenewUntilDone(ctx context.Context) {
	for cluster.Sleep(ctx, lease.RenewInterval) {
		k.Renew(ctx)
	}
}

// RecordedRun is a run as one cluster's history has it.
type RecordedRun struct {
	HeldLock
	Number int
}

// Finish completes the run's record in each cluster, and returns the records of the clusters that the run has changed.
func (k *LockKeeper) Finish(ctx context.Context, conclude func(journal.Server) recording.Conclusion) (recorded []RecordedRun, _ error) {
	const atOnce = 8
	recorded, err := parallel.Map(k.Locks(), atOnce, func(lock HeldLock) (RecordedRun, error) {
		one := RecordedRun{HeldLock: lock}
		err := k.withSession(lock, func(s *recording.Session) (err error) {
			one.Number, err = s.Finish(ctx, conclude(lock.Server))
			return err
		})
		return one, err
	})
	return slices.DeleteFunc(recorded, func(one RecordedRun) bool { return one.Number == 0 }), err
}

// Describe returns a sentence for each cluster in which the run is recorded.
func (k *LockKeeper) Describe(recorded []RecordedRun) (lines []string) {
	for _, one := range recorded {
		lines = append(lines, fmt.Sprintf("This is run %d of the history %s at %s.", one.Number, k.Settings.Name, one.Server.URL))
	}
	return lines
}

// DescribeUnrecordedRun returns the sentence for a run that has failed or run unguarded tasks, and that has no record.
func (k *LockKeeper) DescribeUnrecordedRun() string {
	return fmt.Sprintf("The history %s has no record of this run, which wrote nothing that can be undone. "+
		"An undo would take back the run before it.", k.Settings.Name)
}

// Release releases every lock that the run still holds.
func (k *LockKeeper) Release(ctx context.Context) error {
	const atOnce = 8
	_, err := parallel.Map(k.Locks(), atOnce, func(lock HeldLock) (struct{}, error) {
		return struct{}{}, k.withSession(lock, func(s *recording.Session) error { return s.Release(ctx) })
	})
	return err
}
