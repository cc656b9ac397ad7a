package run

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/hawser-k8s/hawser/internal/engine/lease"
	"github.com/hawser-k8s/hawser/internal/engine/recording"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
	"github.com/hawser-k8s/hawser/internal/store"
	"github.com/hawser-k8s/hawser/internal/view/redact"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

// callHistory is one module call's use of the run's history, in one cluster and as one user.
type callHistory struct {
	call     *PluginCall
	key      string // the key of the session's SessionState in the host's state
	lock     HeldLock
	recorder *recording.Recorder

	mu           sync.Mutex
	stopRenewing func() // set once the run has the lock
}

// usesHistory reports whether the call takes the history's lock.
func (c *PluginCall) usesHistory() bool {
	return c.History != nil && c.Access == WritesObjects &&
		(!c.Check || c.History.OnlyLocks || c.History.LocksInPreview && !c.AlwaysCheck)
}

// joinHistory takes the history's lock before the task reads anything, and makes the Store record the task's writes.
// A cluster in which the history cannot be kept is an error only once the task writes to it.
func (c *PluginCall) joinHistory(ctx context.Context, connection *store.Connection, options *store.Options) error {
	lock := NewHeldLock(connection, options.Cluster)
	encoded, _ := json.Marshal(lock) // Plain data cannot fail to encode.
	key := fmt.Sprintf("history/%x", sha256.Sum256(encoded))
	state, err := c.hostState(ctx)
	if err != nil {
		return err
	}
	c.historyMu.Lock()
	h := c.histories[key]
	if h == nil {
		state.Get(key, &lock.SessionState)
		h = c.newCallHistory(ctx, connection, key, lock)
	}
	c.historyMu.Unlock()
	if failure, isOurs := errors.AsType[*recording.Error](h.acquire(ctx)); isOurs && failure.IsLockHeld() {
		return c.noteHistoryError(failure)
	}
	if c.History.OnlyLocks {
		return errors.New("the call was only to take the history's lock")
	}
	options.Record = h.record
	options.BeforeResend = func(ctx context.Context) error { return c.noteHistoryError(h.recorder.ConfirmLock(ctx)) }
	return nil
}

func (c *PluginCall) newCallHistory(ctx context.Context, connection *store.Connection, key string, lock HeldLock) *callHistory {
	source := sync.OnceValue(func() history.Source {
		call := c.description()
		return history.Source{Task: call.Task.Name, Host: call.Task.Host, NoLog: call.NoLog, HiddenFields: call.HiddenFields}
	})
	// The task has read its manifests by its first write. Searching for the secrets that it meets later would make each batch
	// cost as much as the whole task, and they are searched for at the end of the run.
	redactor := sync.OnceValue(func() *redact.Redactor {
		known := &redact.Redactor{}
		known.Secrets.Import(c.Secrets.Export())
		earlier, _ := c.earlierSecrets(ctx) // The state was already read, so this cannot fail.
		known.Secrets.Import(earlier)
		return known
	})
	h := &callHistory{call: c, key: key, lock: lock, recorder: &recording.Recorder{
		Session: c.History.NewSession(connection, lock.SessionState), Call: fmt.Sprintf("%s-%d", c.History.Call, len(c.histories)),
		SourceOf:    func(journal.Entry) history.Source { return source() },
		FindSecrets: func(entries []history.Entry) []string { return report.SecretsInEntries(redactor(), entries) },
	}}
	if c.histories == nil {
		c.histories = map[string]*callHistory{}
	}
	c.histories[key] = h
	return h
}

// acquire makes sure that the run has the lock. A process that lasts as long as the run then renews it, and this process does
// too while it runs, because on a managed host that other process starts only after this task.
func (h *callHistory) acquire(ctx context.Context) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stopRenewing != nil {
		return nil
	}
	c, session := h.call, h.recorder.Session
	isNew := !session.HasLock
	onWait := func(held *lease.HeldError) { wait.ReportWaiting(ctx, held.Error()) }
	if err := session.Acquire(ctx, c.History.LockTimeout, onWait); err != nil {
		return err
	}
	h.stopRenewing = session.Lock().KeepRenewed(ctx)
	if h.lock.SessionState = session.SessionState; !isNew || !c.hasState() {
		return nil
	}
	if c.Folder.Path != "" {
		return c.Folder.UpdateSharedValues(context.WithoutCancel(ctx), locksState, func(locks *runfolder.SharedValues) error {
			locks.Put(lockKey+h.lock.Cluster, h.lock)
			return nil
		})
	}
	state, err := c.hostState(ctx)
	state.Put(lockKey+h.lock.Cluster, h.lock)
	c.historyMu.Lock()
	defer c.historyMu.Unlock()
	c.remoteLocks = append(c.remoteLocks, RemoteLock{h.lock.Cluster, h.lock.Server})
	return err
}

// record is the Store's [store.RecordFunc]. In a preview it stores nothing, and fails where the real run would.
func (h *callHistory) record(ctx context.Context, m mutation.Mutation, e journal.Entry) (complete func(journal.Entry), err error) {
	switch err = h.acquire(ctx); {
	case err != nil:
	case h.call.Check:
		complete, err = func(journal.Entry) {}, h.recorder.Session.CheckDoesNotTouchHistory(e)
	default:
		complete, err = h.recorder.Record(ctx, m, e)
	}
	return complete, h.call.noteHistoryError(err)
}

// noteHistoryError makes an error of the history fail the task and the run, whatever the playbook ignores. It returns err.
func (c *PluginCall) noteHistoryError(err error) error {
	if failure, isOurs := errors.AsType[*recording.Error](err); isOurs {
		c.Log.RecordSaveError(failure)
		if earlier := c.historyError.Load(); earlier == nil || !earlier.StopsRun {
			c.historyError.Store(failure)
		}
	}
	return err
}

// leaveHistory stores the results of the call's last writes, and passes its progress on to the host's later tasks.
func (c *PluginCall) leaveHistory(ctx context.Context) {
	for key, h := range c.histories {
		if h.stopRenewing == nil {
			continue
		}
		state, _ := c.hostState(context.WithoutCancel(ctx)) // The state was already read, so this cannot fail.
		h.stopRenewing()
		if err := h.recorder.Close(ctx); err != nil {
			c.Warn(fmt.Sprintf("the history %s has this task's last writes as in doubt, and they can still be undone: %v", c.History.Name,
				err))
		}
		var known recording.SessionState
		if progress := h.recorder.Session.SessionState; !state.Get(key, &known) || known.Number != progress.Number {
			state.Put(key, progress)
		}
	}
}
