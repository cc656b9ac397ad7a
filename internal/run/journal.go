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

// ErrAbandoned stops the writes of a playbook whose hawser command has ended.
var ErrAbandoned = errors.New("the hawser command that started this playbook has ended, so no more writes are started")

// begin stores an entry before its write is sent.
func (c *Call) begin(e journal.Entry) error {
	if e.Outcome == journal.Refused {
		if err := c.Folder.MarkRefusal(); err != nil {
			return unwritable(err)
		}
	}
	if c.writer == nil {
		// If the task is killed, its entries must still be shown as the user asked, with its secrets masked.
		if err := c.record(nil, c.description()); err != nil {
			return err
		}
	}
	// The journal is open by now, so a hawser command that is about to read it waits for this call.
	// A rollback under atomic may outlast Ansible, as long as the command is there to wait for it.
	if (c.Folder.Abandoned() || c.Folder.HasEnded() && !e.Undoes) && !finishesEarlierWrite(e) {
		return ErrAbandoned
	}
	return c.record(&e.Number, e)
}

// finishesEarlierWrite is true of the writes without which a stop would do harm: the status of a
// release, which would stay pending, and the creation of an object that was deleted to be recreated.
func finishesEarlierWrite(e journal.Entry) bool {
	return e.Record && e.Action == mutation.Update || e.Action == mutation.Recreate && !e.Removes
}

func (c *Call) complete(e journal.Entry) error { return c.record(&e.Number, e.Result) }

func (c *Call) description() journal.Call {
	call := journal.Call{Check: c.Check, AlwaysCheck: c.AlwaysCheck, NoLog: c.NoLog, Assumed: c.assumed, Secrets: c.Secrets.Export()}
	call.Step = c.Step
	call.Servers = c.Log.Servers()
	call.AssumedObjects = c.madeUp.sorted()
	if !c.IsLookup {
		call.Item = c.Item
		call.Task = c.Task
		c.Describe(&call)
	}
	return call
}

// record sets fields of the call or, with a number, of one of its entries.
func (c *Call) record(entry *int, fields any) (err error) {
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
	encoded, _ := json.Marshal(record) // Its fields have just been encoded.
	return unwritable(c.writer.Append(encoded))
}

func unwritable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write the run's journal, without which no write is sent: %w", err)
}

// endJournal returns, on a managed host, the lines for the controller to append.
func (c *Call) endJournal(failed bool) (lines []byte, err error) {
	call := c.description()
	call.Ended = true
	call.Failed = call.Failed && c.missing == "" || failed
	if err = c.record(nil, call); c.writer == nil {
		return nil, err
	}
	lines, unclosed := c.writer.Close()
	return lines, cmp.Or(err, unclosed)
}

// ReadJournal returns all that a run has recorded so far.
func ReadJournal(folder *runfolder.Folder) (*journal.Journal, error) {
	records, damaged, err := folder.ReadJournal()
	j := journal.Decode(records)
	j.Damaged = j.Damaged || damaged > 0
	return j, err
}
