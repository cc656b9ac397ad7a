// Package run is what the tasks of one playbook share: its mode, journal, plan and secrets. It also
// draws the conclusions from a finished run, for the callbacks and for the hawser command alike.
package run

import (
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/input/shadow"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Use is what a plugin does with a cluster, which decides the mode of its Store.
type Use int

// The uses. A plugin with none, such as k8s_log, always meets the live cluster.
const (
	Reads Use = iota + 1
	Writes
)

// The values of HAWSER_PREVIEW.
const (
	previewOff    = "off"
	previewWrites = "writes"
	previewAll    = "all"
)

// Settings are what the collection tells an engine of the playbook that it is part of.
type Settings struct {
	Folder    *runfolder.Folder `json:"folder"`
	HostState string            `json:"host_state"` // the name of the state of the host that runs the engine
	Directory string            `json:"directory"`  // the playbook's

	// Label is set if the run keeps a journal, and names this call in it.
	Label string       `json:"label"`
	Step  string       `json:"step"`
	Item  int          `json:"item"`
	Task  journal.Task `json:"task"`

	// Preview is the value of HAWSER_PREVIEW, for a task that a --check run previews.
	Preview string `json:"preview"`
	// ReadOnly is the value of HAWSER_READ_ONLY, for each task of a --check run.
	ReadOnly string `json:"read_only"`
	// AlwaysCheck marks a task that a real run would only check too, so that its writes are not remembered.
	AlwaysCheck      bool `json:"always_check"`
	NoLog            bool `json:"no_log"`
	ChangedWhenFalse bool `json:"changed_when_false"`

	// Planning says that the run is a preview under the plan callback.
	Planning bool `json:"planning"`
	// Shadow is where a plan's preview writes this user's files on this host.
	Shadow *shadow.Shadow `json:"shadow"`
	// AfterSkipped says that the preview has left an earlier task undone, so what this one looks for may be missing.
	AfterSkipped bool `json:"after_skipped"`
	// Approved says that the folder holds a plan. In a real run, it guards the writes.
	Approved bool `json:"approved"`
	// Unreached says that the plan's preview did not run this task on this host.
	Unreached bool `json:"unreached"`
}

// remembers reports whether the task is part of a preview whose tasks share their writes.
func (s Settings) remembers() bool { return s.Preview != "" && s.Preview != previewOff }

// mode picks a Store's mode. hasWrites says that earlier tasks of the preview have written something.
func (s Settings) mode(use Use, check, hasWrites bool) (store.Mode, error) {
	switch {
	case use != 0 && s.remembers() && s.Preview != previewWrites && s.Preview != previewAll:
		return store.Live, fmt.Errorf("HAWSER_PREVIEW is %q; set it to off, writes or all", s.Preview)
	case use != Reads && check:
		return store.Preview, nil
	case use != Reads || !hasWrites:
		return store.Live, nil
	case s.Preview == previewAll:
		return store.PreviewReader, nil
	}
	return store.HintingReader, nil
}

// isReadOnly reports whether the task may send nothing but reads.
func (s Settings) isReadOnly() (bool, error) { return ParseReadOnly(s.ReadOnly) }

// SendsOnlyReads reports whether the task is part of a read-only preview. A value that is not valid counts as true.
func (s Settings) SendsOnlyReads() bool {
	isSet, err := s.isReadOnly()
	return isSet || err != nil
}

// ParseReadOnly reads a value of HAWSER_READ_ONLY.
func ParseReadOnly(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "", "0", "false", "no", "off":
		return false, nil
	case "1", "true", "yes", "on":
		return true, nil
	}
	return false, fmt.Errorf("HAWSER_READ_ONLY is %q; set it to true or false", value)
}
