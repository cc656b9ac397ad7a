package recording

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Conclusion is what a history gets to know of a run at its end.
type Conclusion struct {
	history.FinalStatus
	// Secrets and Report go into the run's final [history.Batch].
	Secrets []string        `json:"secrets,omitempty"`
	Report  json.RawMessage `json:"report,omitempty"`
}

// Finish completes the run's record, and deletes the runs that are no longer kept. It returns the run's number, or 0 if the run
// changed nothing and so has no record. If it fails, the run can still be undone.
func (s *Session) Finish(ctx context.Context, c Conclusion) (number int, err error) {
	ctx = context.WithoutCancel(ctx)
	defer s.Lock().KeepRenewed(ctx)()
	if number, err = s.finish(ctx, c); err != nil {
		err = fmt.Errorf("cannot complete the history %s: %w", s.Name, err)
	}
	return number, err
}

func (s *Session) finish(ctx context.Context, c Conclusion) (number int, _ error) {
	found, err := s.runSecrets(ctx)
	own := s.ownSecret(found)
	if own == nil {
		return 0, err
	}
	run, err := decodeRun(own)
	if err != nil || run.Outcome != history.Unfinished { // Another host of the run has already completed it.
		return run.Number, err
	}
	if err := s.Lock().Renew(ctx); err != nil {
		return run.Number, err
	}
	final, replaced, err := s.load(ctx, run)
	if err != nil {
		return run.Number, err
	}
	if run.FinalStatus = c.FinalStatus; run.ChangesNothing(final.Entries) {
		return 0, cmp.Or(s.deleteAll(ctx, []object.Object{own}), s.deleteAll(ctx, replaced))
	}
	final.Secrets = append(final.Secrets, c.Secrets...)
	final.Report = c.Report
	run.Counts = history.CountChanges(final.Entries)
	if run.FinalBatch, err = s.storeBatch(ctx, run, final); err != nil {
		return run.Number, err
	}
	if err := s.update(ctx, own, run); err != nil {
		return run.Number, err
	}
	return run.Number, s.deleteUnneeded(ctx, run, found, replaced)
}

func (h History) update(ctx context.Context, secret object.Object, run history.Run) error {
	wanted := secret.Copy()
	setData(wanted, "run", run.Encode())
	return h.write(ctx, mutation.NewPatchFromDiff(secrets, secret, wanted, "", mutation.Options{}))
}

// deleteUnneeded deletes the replaced batches of a run that has just ended, the oldest runs beyond its Max, and any batch whose
// run is gone. An undo that has left something undone keeps its runs, so that they can be undone again.
func (h History) deleteUnneeded(ctx context.Context, ended history.Run, runSecrets, replaced []object.Object) error {
	extra := len(runSecrets) - ended.Max
	if ended.Undoes != (history.Range{}) && ended.Outcome != history.Succeeded {
		extra = min(extra, slices.IndexFunc(runSecrets,
			func(secret object.Object) bool { return runNumberOf(secret) >= ended.Undoes.From }))
	}
	if ended.Max > 0 && extra > 0 {
		// The runs' own Secrets go first, so that no run is listed without its entries.
		if err := h.deleteAll(ctx, runSecrets[:extra]); err != nil {
			return err
		}
		runSecrets = runSecrets[extra:]
	}
	kept := []string{}
	for _, secret := range runSecrets {
		kept = append(kept, secret.Label(idLabel))
	}
	parts, err := h.list(ctx, true, batchLabel, idLabel+"!="+ended.ID)
	if err != nil {
		return err
	}
	orphans := slices.DeleteFunc(parts, func(part object.Object) bool { return slices.Contains(kept, part.Label(idLabel)) })
	return h.deleteAll(ctx, append(orphans, replaced...))
}

// SetOutcome changes the outcome of a stored run. It is for an interrupted undo that turns out to have made all its writes.
func (h History) SetOutcome(ctx context.Context, run history.Run, outcome history.Outcome) error {
	secret, err := h.Store.GetExisting(ctx, secrets, h.Name.Namespace, h.secretName(run))
	if err != nil {
		return err
	}
	run.Outcome = outcome
	return h.update(ctx, secret, run)
}
