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

// RunSecondPreview previews the playbook a second time, and records in the first preview's journal which fields differ
// between the two. Those fields are known only when the plan is applied. again must start the same command as the first
// preview.
func RunSecondPreview(ctx context.Context, folder *runfolder.Folder, again AnsibleProcess) error {
	first, err := ReadJournal(folder)
	if err != nil {
		return err
	}
	// Wait for the next second, so that the helm command, whose clock cannot be shifted, also sees another time.
	cluster.Sleep(ctx, time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	var found plan.PreviewComparison
	for attempt, shift := range clockShifts(first) {
		if attempt > 0 && len(found.MissedSteps) == 0 && !found.AddsTasks {
			break
		}
		again.Variables = []string{"ANSIBLE_STDOUT_CALLBACK=" + PlanCallback, fmt.Sprintf("HAWSER_SECOND_PREVIEW=%.0f", shift.Seconds())}
		second, err := again.Run(ctx, nil)
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return fmt.Errorf("cannot make the second preview: %w", err)
		}
		before := found.MissedSteps
		if found = plan.ComparePreviews(first, second.Journal); attempt > 0 {
			found.MissedSteps = slices.DeleteFunc(found.MissedSteps, func(s *journal.Step) bool {
				return !slices.ContainsFunc(before, func(missed *journal.Step) bool { return missed.Key == s.Key })
			})
		}
		if first, err = appendToJournal(folder, found.Records); err != nil {
			return err
		}
	}
	if len(found.MissedSteps) > 0 {
		_, err = appendToJournal(folder, []journal.Record{warningOf(found.MissedSteps[0])})
	}
	return err
}

// clockShifts returns how far to move the clock forward in each attempt at a second preview. The first attempt normally
// jumps about a year, so that every part of a date differs. The second attempt is for a playbook that stops then, for
// example because a token has expired. The clock moves only slightly if any task really runs, because that task could
// be a clean-up of everything older than a month.
func clockShifts(first *journal.Journal) []time.Duration {
	const slight = time.Minute + time.Second
	if !first.UsesClock() || len(first.UnguardedTasksRun()) > 0 {
		return []time.Duration{slight, 2 * slight}
	}
	return []time.Duration{unknown.SecondPreviewClockOffset, slight}
}

func warningOf(missed *journal.Step) journal.Record {
	warning := fmt.Sprintf("the second preview did not carry out the task %q, "+
		"so if that writes a random value or the time, the plan will be refused", missed.Name)
	fields, _ := json.Marshal(map[string]any{"warnings": map[string]bool{warning: true}}) // Encoding a string cannot fail.
	return journal.Record{Fields: fields}
}

// appendToJournal appends records to a run's journal, and returns the journal with them.
func appendToJournal(folder *runfolder.Folder, records []journal.Record) (*journal.Journal, error) {
	writer, err := folder.OpenJournal("second")
	if err != nil {
		return nil, unwritable(err)
	}
	for _, record := range records {
		encoded, _ := json.Marshal(record) // The fields are already JSON, so this cannot fail.
		err = cmp.Or(err, writer.Append(encoded))
	}
	if _, unclosed := writer.Close(); cmp.Or(err, unclosed) != nil {
		return nil, unwritable(cmp.Or(err, unclosed))
	}
	return ReadJournal(folder)
}
