package recording

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hawser-k8s/hawser/internal/engine/lease"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
)

// Recorder stores the writes of one module call, or of one undo, before they are sent. Concurrent writes share a batch. It is
// safe for concurrent use.
type Recorder struct {
	Session *Session
	// Call identifies the call; see [history.Source.Call].
	Call string
	// SourceOf says which task a write belongs to, and how it may be shown.
	SourceOf func(journal.Entry) history.Source
	// FindSecrets returns the secret values in entries; see [history.Batch.Secrets].
	FindSecrets func([]history.Entry) []string

	mu      sync.Mutex
	entries int        // the number of entries so far
	next    *nextBatch // what waits to be stored

	storing sync.Mutex // held while a batch is stored, and for the fields below and the Session
	batches int        // the number of batches that were stored
	lost    error
}

type nextBatch struct {
	history.Batch
	isTaken bool
	err     error
}

// Record stores the entry of a write, and returns the function that takes the write's result. It is a [store.RecordFunc].
// The Session must have the lock.
func (r *Recorder) Record(ctx context.Context, m mutation.Mutation, e journal.Entry) (func(journal.Entry), error) {
	source := r.SourceOf(e)
	source.Call = r.Call
	entry := history.NewEntry(source, m, e)
	err := r.Session.CheckDoesNotTouchHistory(e)
	if err != nil {
		return nil, err
	}
	if entry.Dependants, err = r.Session.readDependants(ctx, entry); err == nil {
		entry.Orphaned, err = r.Session.findOrphans(ctx, entry)
	}
	if err != nil {
		return nil, r.notStored(err)
	}
	batch := r.add(func(b *history.Batch) {
		entry.Number = r.entries
		entry.Stored = time.Now().Add(r.Session.ClockOffset).UTC().Truncate(time.Second)
		r.entries++
		b.Entries = append(b.Entries, entry)
	})
	complete := func(done journal.Entry) {
		r.add(func(b *history.Batch) { b.Results = append(b.Results, entry.ResultOf(done)) })
	}
	if err := r.store(context.WithoutCancel(ctx), batch); err != nil {
		complete(journal.Entry{Result: journal.Result{Outcome: journal.Rejected}}) // The batch may have been stored after all.
		return nil, r.notStored(err)
	}
	return complete, nil
}

// ConfirmLock proves that the run still has its lock. An outage that makes a write wait can also make the lock expire.
func (r *Recorder) ConfirmLock(ctx context.Context) error {
	if err := r.Session.Lock().Renew(ctx); err != nil {
		_, isLost := errors.AsType[*lease.LostError](err)
		return &Error{r.Session.Name, err, isLost}
	}
	return nil
}

func (r *Recorder) notStored(cause error) error {
	if _, isLost := errors.AsType[*lease.LostError](cause); isLost {
		return &Error{r.Session.Name, cause, true}
	}
	return &Error{History: r.Session.Name, Err: fmt.Errorf("the write cannot be recorded, so it was not made: %w",
		r.Session.explainAccess(cause))}
}

// Close stores the remaining results, also without the lock, so that a write that was not made is not undone.
// If that fails, their writes stay in doubt, and can still be undone.
func (r *Recorder) Close(ctx context.Context) error {
	batch := r.add(func(*history.Batch) {})
	if len(batch.Results) == 0 || r.Session.Number == 0 {
		return nil
	}
	return r.store(context.WithoutCancel(ctx), batch)
}

// add changes the batch that is stored next, and returns it.
func (r *Recorder) add(change func(*history.Batch)) *nextBatch {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.next = cmp.Or(r.next, &nextBatch{})
	change(&r.next.Batch)
	return r.next
}

// store returns once a batch has been stored. The first caller to get its turn stores the batch for all that have added to it.
func (r *Recorder) store(ctx context.Context, batch *nextBatch) error {
	r.storing.Lock()
	defer r.storing.Unlock()
	if batch.isTaken {
		return batch.err
	}
	r.mu.Lock()
	r.next = nil
	r.mu.Unlock()
	batch.isTaken = true
	if batch.err = r.lost; batch.err == nil || len(batch.Entries) == 0 {
		batch.err = r.send(ctx, batch.Batch)
	}
	if _, isLost := errors.AsType[*lease.LostError](batch.err); isLost {
		r.lost = batch.err
	}
	if batch.err != nil {
		r.add(func(b *history.Batch) { b.Results = append(b.Results, batch.Results...) })
	}
	return batch.err
}

// send stores a batch. If writes are waiting for the batch, it also renews the lock, which proves that they may be made. The
// two requests go out together, so that a write is delayed by one round trip.
func (r *Recorder) send(ctx context.Context, b history.Batch) error {
	if err := r.Session.storeRun(ctx); err != nil {
		return err
	}
	began := time.Now()
	var renewal sync.WaitGroup
	var unrenewed error
	if len(b.Entries) > 0 {
		renewal.Go(func() { unrenewed = r.Session.Lock().Renew(ctx) })
	}
	b.Call, b.Number = r.Call, r.batches
	b.Secrets = r.FindSecrets(b.Entries)
	_, err := r.Session.storeBatch(ctx, r.Session.Run, b)
	if renewal.Wait(); err == nil {
		r.batches++
	}
	if len(b.Entries) > 0 && cmp.Or(unrenewed, err) == nil && time.Since(began) > lease.RenewInterval {
		unrenewed = r.Session.Lock().Renew(ctx) // The batch took so long that the renewal proves nothing any more.
	}
	return cmp.Or(unrenewed, err)
}
