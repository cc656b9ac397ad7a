package run

import (
	"errors"
	"slices"
	"sync"

	"github.com/hawser-k8s/hawser/internal/engine/recording"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

// Conclude returns the function that says, for each cluster, how a real run has ended. failed is set if the run is known to have
// failed, although its journal may not show that.
func (h *HistorySettings) Conclude(j *journal.Journal, failed bool) func(journal.Server) recording.Conclusion {
	ending := history.FinalStatus{Outcome: history.Succeeded}
	switch {
	case !j.Ended:
		ending.Outcome = history.Interrupted
	case failed || !j.IsComplete() || len(j.RefusedTasks()) > 0 || HistoryError(j) != nil:
		ending.Outcome = history.Failed
	}
	redactor := report.RedactorForRun(j)
	for _, name := range j.UnrecordedTasks(h.UnguardedTaskIDs, h.TempfileTaskIDs) {
		ending.Unguarded = append(ending.Unguarded, redactor.MaskDistinctiveSecrets(name))
	}
	if j.Damaged {
		ending.Unguarded = append(ending.Unguarded, "any task of another collection, because the run's journal is damaged")
	}
	summary := sync.OnceValue(func() []byte { return report.SummaryForHistory(j) })
	return func(server journal.Server) recording.Conclusion {
		c := recording.Conclusion{FinalStatus: ending}
		var own []history.Entry
		for _, call := range j.Calls {
			for _, e := range call.Entries {
				switch name := redactor.MaskDistinctiveSecrets(e.Server.URL); {
				case call.Check || !e.MayHaveHappened():
				case e.Server.IsSameCluster(server):
					own = append(own, history.Entry{Source: history.Source{Task: call.Task.Name}, Before: e.Before,
						Result: history.Result{After: e.ObjectAfter()}})
				case e.ChangesObject() && !slices.Contains(c.OtherClusters, name):
					c.OtherClusters = append(c.OtherClusters, name)
				}
			}
		}
		if len(own) > 0 {
			c.Secrets, c.Report = report.SecretsInEntries(redactor, own), summary()
		}
		return c
	}
}

// HistoryError returns the first error that kept a task from taking the history's lock or from recording a write, or nil.
func HistoryError(j *journal.Journal) error {
	if j == nil {
		return nil
	}
	for _, call := range j.Calls {
		if call.HistoryError != "" {
			return errors.New(report.RedactorForRun(j).MaskMessage(call.HistoryError))
		}
	}
	return nil
}
