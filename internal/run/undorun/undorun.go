// Package undorun carries out an undo as a run of its own: under the history's lock, previewed, reported, guarded by the
// preview's plan, and recorded.
package undorun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hawser-k8s/hawser/internal/engine/recording"
	"github.com/hawser-k8s/hawser/internal/engine/undo"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/model/secret"
	"github.com/hawser-k8s/hawser/internal/store"
	"github.com/hawser-k8s/hawser/internal/view/redact"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

// Run is one undo in one cluster.
type Run struct {
	// Session must have the history's lock, and its Store's secrets must be those of Redactor.
	Session  *recording.Session
	Redactor *redact.Redactor
	Options  undo.Options
	// UndoesOtherClusters is set if the caller also undoes the runs in their other clusters.
	UndoesOtherClusters bool

	runs    []history.Run // the runs that are undone
	secrets secret.SerialisedSet
	undo    *undo.Undo
	plan    *plan.Plan
	shown   report.Run
}

// Load reads the runs from the given number on. Without a number, which is 0, it reads the latest run, or the runs that an
// unfinished undo had begun to take back.
func (r *Run) Load(ctx context.Context, from int) ([]history.Run, error) {
	s := r.Session
	runs, unreadable, err := s.Runs(ctx)
	if err != nil {
		return nil, err
	}
	if s.Run.Undoes, err = history.RangeToUndo(runs, from); err != nil {
		return nil, fmt.Errorf("the history %s: %w", s.Name, err)
	}
	r.runs = slices.DeleteFunc(runs, func(run history.Run) bool { return run.Number < s.Run.Undoes.From })
	var contents []history.Batch
	var entries []history.Entry
	for _, run := range r.runs {
		if err := unreadable[run.Number]; err != nil {
			return nil, err
		}
		content, err := s.Entries(ctx, run)
		if err != nil {
			return nil, err
		}
		contents, entries = append(contents, content), append(entries, content.Entries...)
	}
	s.Run.Max = r.runs[len(r.runs)-1].Max
	r.secrets = report.SecretsOfHistory(contents...)
	r.Redactor.Secrets.Import(r.secrets)
	r.undo = undo.New(entries, r.Options)
	return r.runs, nil
}

// Preview previews the undo, and returns its report.
func (r *Run) Preview(ctx context.Context) (report.Run, error) {
	var mu sync.Mutex
	sources := map[int]history.Source{}
	log := &journal.Log{}
	findings, err := r.undo.Run(ctx, r.Session.Store.NewStore(store.Options{
		Mode: store.Preview, Journal: log, FindsCascades: true, ListedRBAC: &plan.InMemoryStore{},
		// An owner that is made again gets its UID only in the real pass.
		UnknownTracker: plan.NewUnknownValueTracker(&plan.InMemoryStore{}, []object.Path{{"metadata", "ownerReferences"}}),
		Record: func(_ context.Context, _ mutation.Mutation, e journal.Entry) (func(journal.Entry), error) {
			source := r.undo.SourceOf(e.Ref)
			return func(done journal.Entry) {
				mu.Lock()
				defer mu.Unlock()
				sources[done.Number] = source
			}, r.Session.CheckDoesNotTouchHistory(e)
		},
	}))
	if err != nil {
		return report.Run{}, fmt.Errorf("the undo of %s does not pass its preview: %w", r.Session.Run.Undoes, err)
	}
	r.plan = plan.New(journal.FromEntries(log.Entries()))
	var entries []report.EntryWithSource
	for _, e := range log.Entries() {
		e.Unknown = nil // The report does not list an owner's new UID as a value that is known only when applied.
		entries = append(entries, report.EntryWithSource{Source: sources[e.Number], Entry: e})
	}
	j := report.JournalFromEntries(entries, r.Redactor.Secrets.Export(), true)
	j.Started = time.Now().UTC().Truncate(time.Second)
	j.Calls[0].Servers = log.Servers()
	r.shown = report.FromJournal(j, true).WithReleases(findings.Releases)
	r.shown.Header.Run = r.describeRuns()
	r.shown.Undo = r.verdict(findings)
	return r.shown, nil
}

func (r *Run) describeRuns() string {
	first := r.runs[0]
	text := fmt.Sprintf("undoes %s of the history %s", r.Session.Run.Undoes, r.Session.Name)
	return fmt.Sprintf("%s, back to before %s (%s, by %s)", text, first.Started.UTC().Format("2006-01-02 15:04:05 MST"), first.Subject(),
		first.User)
}

func (r *Run) verdict(findings undo.Findings) *report.UndoVerdict {
	losses := findings.Losses
	for _, run := range r.runs {
		for _, task := range run.Unguarded {
			losses = append(losses, "what no guard saw: "+task)
		}
		for _, server := range run.OtherClusters {
			if !r.UndoesOtherClusters {
				losses = append(losses, fmt.Sprintf("what run %d wrote to %s, until it is undone there too", run.Number, server))
			}
		}
	}
	masked := func(lines []string) (shown []string) {
		seen := map[string]bool{}
		for _, line := range lines {
			if line = r.Redactor.MaskMessage(line); !seen[line] {
				seen[line], shown = true, append(shown, line)
			}
		}
		return shown
	}
	return &report.UndoVerdict{
		Runs: r.Session.Run.Undoes.String(), IsForced: r.Options.Force,
		CannotComeBack: masked(losses), LeftInPlace: masked(findings.Spared), Conflicts: masked(findings.Conflicts),
		StillBeingDeleted: masked(findings.StillBeingDeleted),
	}
}

// Result is what the real pass of an undo has done.
type Result struct {
	// Number is the undo's own number in the history, or 0 if it wrote nothing.
	Number  int
	Written []journal.Entry
	// Verdict also has what only the real pass has found.
	Verdict *report.UndoVerdict
}

// Apply makes the writes that Preview has shown, and records them as a new run.
func (r *Run) Apply(ctx context.Context) (Result, error) {
	s, state, log := r.Session, &plan.InMemoryStore{}, &journal.Log{}
	if err := r.plan.StoreIn(state); err != nil {
		return Result{}, err
	}
	known := &redact.Redactor{} // The console's redactor meets new secrets with each write, and would be rebuilt for each batch.
	known.Secrets.Import(r.Redactor.Secrets.Export())
	recorder := &recording.Recorder{
		Session: s, Call: s.Run.ID,
		SourceOf:    func(e journal.Entry) history.Source { return r.undo.SourceOf(e.Ref) },
		FindSecrets: func(entries []history.Entry) []string { return report.SecretsInEntries(known, entries) },
	}
	guard := plan.NewGuard(state, journal.ClusterIdentity{}, plan.GuardedTask{})
	options := store.Options{Journal: log, Guard: guard, Record: recorder.Record, BeforeResend: recorder.ConfirmLock}
	findings, err := r.undo.Run(ctx, s.Store.NewStore(options))
	if _, isRefusal := errors.AsType[*plan.RefusalError](err); isRefusal {
		err = fmt.Errorf("the cluster has changed since the undo's preview: %w", err)
	}
	err = cmp.Or(err, log.Err())
	_ = recorder.Close(ctx) // The last writes then stay in doubt, and can still be undone.
	result := Result{Written: log.Entries(), Verdict: r.withLaterFindings(findings)}
	c := recording.Conclusion{FinalStatus: history.FinalStatus{Outcome: outcomeOf(ctx, result.Verdict, err)}}
	r.shown.Undo = result.Verdict
	c.Report = r.shown.Summary()
	var unfinished error
	result.Number, unfinished = s.Finish(ctx, c)
	if latest := r.runs[len(r.runs)-1]; result.Number == 0 && cmp.Or(err, unfinished) == nil && latest.IsUnfinishedUndo() &&
		latest.Undoes.From == s.Run.Undoes.From {
		unfinished = s.SetOutcome(ctx, latest, c.Outcome)
	}
	return result, errors.Join(err, unfinished)
}

// withLaterFindings returns the preview's verdict with the lines that the real pass has added.
func (r *Run) withLaterFindings(findings undo.Findings) *report.UndoVerdict {
	findings.Losses = append(slices.Clone(r.shown.Undo.CannotComeBack), findings.Losses...)
	findings.Spared = append(slices.Clone(r.shown.Undo.LeftInPlace), findings.Spared...)
	findings.Conflicts = append(slices.Clone(r.shown.Undo.Conflicts), findings.Conflicts...)
	return r.verdict(findings)
}

func outcomeOf(ctx context.Context, verdict *report.UndoVerdict, failure error) history.Outcome {
	switch {
	case failure != nil && ctx.Err() != nil:
		return history.Interrupted
	case failure != nil:
		return history.Failed
	case verdict.IsComplete():
		return history.Succeeded
	}
	return history.Partial
}
