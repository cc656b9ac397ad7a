package recording

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hawser-k8s/hawser/internal/engine/lease"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Runs returns the history's runs, sorted by number. A run whose Secret cannot be decoded has only its number, and an error
// under that number in unreadable.
func (h History) Runs(ctx context.Context) (runs []history.Run, unreadable map[int]error, _ error) {
	found, err := h.runSecrets(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the history %s: %w", h.Name, err)
	}
	unreadable = map[int]error{}
	for _, secret := range found {
		run, err := decodeRun(secret)
		if err != nil {
			run.Number = runNumberOf(secret)
			unreadable[run.Number] = h.recordError(run, secret.Name(), err)
		}
		runs = append(runs, run)
	}
	return runs, unreadable, nil
}

func decodeRun(secret object.Object) (history.Run, error) {
	if err := checkVersion(secret); err != nil {
		return history.Run{}, err
	}
	run, err := history.DecodeRun(dataOf(secret, "run"))
	if err == nil && (run.Number != runNumberOf(secret) || run.ID != secret.Label(idLabel)) {
		return history.Run{}, history.ErrDamaged
	}
	return run, err
}

func (h History) recordError(run history.Run, secretName string, cause error) error {
	return fmt.Errorf("cannot read run %d of the history %s from the Secret %s/%s: %w", run.Number, h.Name, h.Name.Namespace, secretName,
		cause)
}

// Entries returns all that a run has stored, as one final Batch.
func (h History) Entries(ctx context.Context, run history.Run) (history.Batch, error) {
	content, _, err := h.load(ctx, run)
	return content, err
}

// load returns a run's combined batches, and the Secrets that they were read from.
func (h History) load(ctx context.Context, run history.Run) (history.Batch, []object.Object, error) {
	found, err := h.list(ctx, false, idLabel+"="+run.ID, batchLabel)
	if err != nil {
		return history.Batch{}, nil, fmt.Errorf("cannot read run %d of the history %s: %w", run.Number, h.Name, err)
	}
	parts := map[string][]object.Object{}
	if run.FinalBatch != "" {
		parts[run.FinalBatch] = nil
	}
	for _, secret := range found {
		parts[secret.Label(batchLabel)] = append(parts[secret.Label(batchLabel)], secret)
	}
	var batches []history.Batch
	for id, own := range parts {
		first := h.secretName(run, id, "1")
		if id != run.FinalBatch && !slices.ContainsFunc(own, func(part object.Object) bool { return part.Name() == first }) {
			continue
		}
		b, err := decodeBatch(own)
		// A run that was killed while it deleted its replaced batches leaves some parts of them.
		if err != nil && (run.FinalBatch == "" || id == run.FinalBatch) {
			return history.Batch{}, nil, h.recordError(run, first, err)
		} else if err == nil {
			batches = append(batches, b)
		}
	}
	content, err := history.CombineBatches(batches)
	if err != nil {
		err = h.recordError(run, h.secretName(run, "*"), err)
	}
	return content, found, err
}

func decodeBatch(parts []object.Object) (history.Batch, error) {
	slices.SortFunc(parts, func(a, b object.Object) int { return numberIn(a, "part") - numberIn(b, "part") })
	var encoded []byte
	for _, part := range parts {
		if err := checkVersion(part); err != nil {
			return history.Batch{}, err
		}
		if numberIn(part, "parts") != len(parts) {
			return history.Batch{}, history.ErrDamaged
		}
		encoded = append(encoded, dataOf(part, "content")...)
	}
	return history.DecodeBatch(encoded)
}

// LockHolder returns who holds the history's lock now, or "" if nobody does or the Lease cannot be read.
func (h History) LockHolder(ctx context.Context) string {
	live, _ := h.Store.Get(ctx, lease.Resource, h.Name.Namespace, h.Name.Name)
	return lease.HolderAt(live, time.Now())
}
