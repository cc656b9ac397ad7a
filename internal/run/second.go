package run

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
)

// PreviewAgain makes a second preview of the run in a folder, and adds to its journal what differs between the two.
// again starts the same command as the first.
func PreviewAgain(ctx context.Context, folder *runfolder.Folder, again Ansible) error {
	first, err := ReadJournal(folder)
	if err != nil {
		return err
	}
	cluster.Sleep(ctx, time.Until(time.Now().Truncate(time.Second).Add(time.Second))) // The helm command has the real clock.
	var found plan.Comparison
	for attempt, shift := range clockShifts(first) {
		if attempt > 0 && len(found.Missed) == 0 && !found.AddsTasks {
			break
		}
		again.Variables = []string{"ANSIBLE_STDOUT_CALLBACK=" + PlanCallback, fmt.Sprintf("HAWSER_SECOND_PREVIEW=%.0f", shift.Seconds())}
		second, err := again.Run(ctx, nil)
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return fmt.Errorf("cannot make the second preview: %w", err)
		}
		before := found.Missed
		if found = plan.ComparePreviews(first, second.Journal); attempt > 0 {
			found.Missed = slices.DeleteFunc(found.Missed, func(s *journal.Step) bool {
				return !slices.ContainsFunc(before, func(missed *journal.Step) bool { return missed.Key == s.Key })
			})
		}
		if first, err = amend(folder, found.Records); err != nil {
			return err
		}
	}
	if len(found.Missed) > 0 {
		_, err = amend(folder, []journal.Record{warningOf(found.Missed[0])})
	}
	return err
}

// clockShifts returns how far ahead the clock is to be in each attempt at a second preview. The last is only for what the
// one before has left open. A playbook may stop a year from now, as when a token has expired by then.
// And a task that really runs must never be told a wrong date: it may
// be a clean-up of all that is older than a month.
func clockShifts(first *journal.Journal) []time.Duration {
	const slight = time.Minute + time.Second
	if !first.UsesClock() || len(first.UnguardedStarted()) > 0 {
		return []time.Duration{slight, 2 * slight}
	}
	return []time.Duration{unknown.ClockShift, slight}
}

func warningOf(missed *journal.Step) journal.Record {
	warning := fmt.Sprintf("the second preview did not carry out the task %q, "+
		"so if that writes a random value or the time, the plan will be refused", missed.Name)
	fields, _ := json.Marshal(map[string]any{"warnings": map[string]bool{warning: true}}) // A text can be encoded.
	return journal.Record{Fields: fields}
}

// amend appends records to a journal, and returns it as it then is.
func amend(folder *runfolder.Folder, records []journal.Record) (*journal.Journal, error) {
	writer, err := folder.OpenJournal("second")
	if err != nil {
		return nil, unwritable(err)
	}
	for _, record := range records {
		encoded, _ := json.Marshal(record) // Its fields are JSON.
		err = cmp.Or(err, writer.Append(encoded))
	}
	if _, unclosed := writer.Close(); cmp.Or(err, unclosed) != nil {
		return nil, unwritable(cmp.Or(err, unclosed))
	}
	return ReadJournal(folder)
}
