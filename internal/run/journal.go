package run

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
)

// ErrHawserExited refuses a write because the hawser command that started the playbook has exited.
var ErrHawserExited = errors.New("the hawser command that started this playbook has ended, so no more writes are started")

// begin appends an entry to the run's journal before its write is sent.
func (c *PluginCall) begin(e journal.Entry) error {
	if e.Outcome == journal.Refused {
		if err := c.Folder.MarkGuardRefusal(); err != nil {
			return unwritable(err)
		}
	}
	if c.writer == nil {
		// The call's settings are recorded first, so that if the task is killed, its entries are still shown with its
		// secrets masked.
		if err := c.record(nil, c.description()); err != nil {
			return err
		}
	}
	// This check comes after the journal is opened, so that a hawser command that is about to read the journal waits
	// for this call. A Helm rollback under atomic may go on after Ansible has exited, as long as the command is still
	// there to wait for it.
	if (c.Folder.HasHawserExited() || c.Folder.HasAnsibleExited() && !e.IsRollback) && !finishesEarlierWrite(e) {
		return ErrHawserExited
	}
	return c.record(&e.Number, e)
}

// finishesEarlierWrite reports whether a write must be made even though the run is stopping. That applies to a Helm
// release's final status, without which the release stays pending, and to the create that follows the delete of a
// recreate.
func finishesEarlierWrite(e journal.Entry) bool {
	return e.IsBookkeeping && e.Action == mutation.Update || e.Action == mutation.Recreate && !e.IsDeletion
}

func (c *PluginCall) complete(e journal.Entry) error { return c.record(&e.Number, e.Result) }

func (c *PluginCall) description() journal.PluginCall {
	call := journal.PluginCall{Check: c.Check, AlwaysCheck: c.AlwaysCheck, NoLog: c.NoLog, AssumedWait: c.assumed,
		Secrets: c.Secrets.Export()}
	call.Step = c.Step
	call.Servers = c.Log.Servers()
	call.AssumedObjects = c.assumedObjects.sorted()
	if failure := c.historyError.Load(); failure != nil {
		call.HistoryError = failure.Error()
	}
	if !c.IsLookup {
		call.Item = c.Item
		call.Task = c.Task
		c.Describe(&call)
	}
	return call
}

// record appends fields to the journal. They belong to the entry with the given number, or to the call itself if entry
// is nil.
func (c *PluginCall) record(entry *int, fields any) (err error) {
	if c.writer == nil {
		if c.writer, err = c.Folder.OpenJournal(c.Label); err != nil {
			c.writer = nil
			return unwritable(err)
		}
	}
	record := journal.Record{Call: c.Label, Entry: entry}
	if record.Fields, err = json.Marshal(fields); err != nil {
		return err
	}
	encoded, _ := json.Marshal(record) // The fields have just been encoded, so this cannot fail.
	return unwritable(c.writer.Append(encoded))
}

func unwritable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write the run's journal, without which no write is sent: %w", err)
}

// endJournal records the end of the call and closes the journal. On a managed host it returns the lines that the
// controller must append.
func (c *PluginCall) endJournal(failed bool) (lines []byte, err error) {
	call := c.description()
	call.Ended = true
	call.Failed = call.Failed && c.missing == "" || failed
	if err = c.record(nil, call); c.writer == nil {
		return nil, err
	}
	lines, unclosed := c.writer.Close()
	return lines, cmp.Or(err, unclosed)
}

// ReadJournal returns everything that a run has recorded so far.
func ReadJournal(folder *runfolder.Folder) (*journal.Journal, error) {
	records, damaged, err := folder.ReadJournal()
	j := journal.Decode(records)
	j.Damaged = j.Damaged || damaged > 0
	return j, err
}
