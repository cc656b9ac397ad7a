// Package run manages what the tasks of one playbook run share: the preview mode, the journal, the plan and the
// secrets. It also builds the plan and the summary from a finished run, for both the callbacks and the hawser command.
package run

import (
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/input/shadow"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
	"github.com/hawser-k8s/hawser/internal/store"
)

// PluginAccessMode says whether a plugin reads or writes Kubernetes objects, which decides the mode of its Store in a preview.
type PluginAccessMode int

// The values of PluginAccessMode. A plugin with the zero value, such as k8s_log, always uses the real cluster.
const (
	ReadsObjects PluginAccessMode = iota + 1
	WritesObjects
)

// The values of HAWSER_PREVIEW.
const (
	previewOff    = "off"
	previewWrites = "writes"
	previewAll    = "all"
)

// Settings is what the collection's Python code tells the engine about the playbook run and the current task.
type Settings struct {
	Folder    *runfolder.Folder `json:"folder"`
	HostState string            `json:"host_state"` // the name of the shared state for the host that runs the engine
	Directory string            `json:"directory"`  // the playbook's directory

	// Label identifies this call in the run's journal. It is empty if the run keeps no journal.
	Label string       `json:"label"`
	Step  string       `json:"step"`
	Item  int          `json:"item"`
	Task  journal.Task `json:"task"`

	// Preview is the value of HAWSER_PREVIEW. It is set only for a task that is previewed in a --check run.
	Preview string `json:"preview"`
	// ReadOnly is the value of HAWSER_READ_ONLY. It is set for every task of a --check run.
	ReadOnly string `json:"read_only"`
	// AlwaysCheck is set for a task with check_mode: true, which the real run only checks too. Later tasks do not see
	// its writes.
	AlwaysCheck      bool `json:"always_check"`
	NoLog            bool `json:"no_log"`
	ChangedWhenFalse bool `json:"changed_when_false"`
	// IsAsync is set for an async task, whose result reaches the user without passing through the action plugin.
	IsAsync bool `json:"is_async"`

	// Planning is set if the run is a preview that makes a plan.
	Planning bool `json:"planning"`
	// Shadow is the private folder to which a plan's preview redirects this user's file writes on this host.
	Shadow *shadow.Shadow `json:"shadow"`
	// AfterSkipped is set if the preview has skipped an earlier task, so that something this task needs may be missing.
	AfterSkipped bool `json:"after_skipped"`
	// Approved is set if the run's folder holds an approved plan, against which a real run checks its writes.
	Approved bool `json:"approved"`
	// History is set if the run is recorded in a named history.
	History *HistorySettings `json:"history"`
	// NotPreviewedOnHost is set if the plan's preview did not run this task on this host.
	NotPreviewedOnHost bool `json:"unreached"`
}

// sharesPreview reports whether the task is in a preview in which tasks see each other's writes.
func (s Settings) sharesPreview() bool { return s.Preview != "" && s.Preview != previewOff }

// mode chooses the mode of a task's Store. hasWrites is set if earlier tasks of the preview have written something.
func (s Settings) mode(access PluginAccessMode, check, hasWrites bool) (store.Mode, error) {
	switch {
	case access != 0 && s.sharesPreview() && s.Preview != previewWrites && s.Preview != previewAll:
		return store.Live, fmt.Errorf("HAWSER_PREVIEW is %q; set it to off, writes or all", s.Preview)
	case access != ReadsObjects && check:
		return store.Preview, nil
	case access != ReadsObjects || !hasWrites:
		return store.Live, nil
	case s.Preview == previewAll:
		return store.PreviewReader, nil
	}
	return store.WarningReader, nil
}

// isReadOnly reports whether HAWSER_READ_ONLY restricts the task to reads.
func (s Settings) isReadOnly() (bool, error) { return ParseReadOnlyVariable(s.ReadOnly) }

// SendsOnlyReads reports whether the task is in a read-only preview. An invalid HAWSER_READ_ONLY counts as true, to be
// safe.
func (s Settings) SendsOnlyReads() bool {
	isSet, err := s.isReadOnly()
	return isSet || err != nil
}

// ParseReadOnlyVariable parses a value of HAWSER_READ_ONLY.
func ParseReadOnlyVariable(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "", "0", "false", "no", "off":
		return false, nil
	case "1", "true", "yes", "on":
		return true, nil
	}
	return false, fmt.Errorf("HAWSER_READ_ONLY is %q; set it to true or false", value)
}
