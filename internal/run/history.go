package run

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hawser-k8s/hawser/internal/engine/recording"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/store"
)

// HistorySettings is what every process of a run needs in order to record the run in a named history.
type HistorySettings struct {
	Name        history.Name  `json:"name"`
	Run         history.Run   `json:"run"`
	LockTimeout time.Duration `json:"lock_timeout"`
	// LocksInPreview is set for the preview of hawser playbook apply, so that no other run writes between that preview and the
	// real run.
	LocksInPreview bool `json:"locks_in_preview"`
	// OnlyLocks is set for a call that ends as soon as it has the lock. It precedes an async job, which cannot pass a lock on.
	OnlyLocks bool `json:"only_locks,omitempty"`
	// UnguardedTaskIDs has the tasks that the plan's report lists as not guarded, and TempfileTaskIDs those that only change
	// temporary files.
	UnguardedTaskIDs []string `json:"unguarded_task_ids"`
	TempfileTaskIDs  []string `json:"tempfile_task_ids"`
	// Call is set for each module call; see [history.Source.Call].
	Call string `json:"call,omitempty"`
}

// NewHistorySettings returns the settings for a new run of a playbook, or for an undo if playbook is "".
func NewHistorySettings(ctx context.Context, name, playbook string, maxRuns int, lockTimeout time.Duration) (*HistorySettings, error) {
	parsed, err := history.ParseName(name)
	if err != nil {
		return nil, err
	}
	run := history.Run{ID: recording.NewID(), Started: time.Now().UTC().Truncate(time.Second), User: localUser(), Max: maxRuns}
	if playbook != "" {
		run.Playbook, run.Commit = playbook, commitOf(ctx, filepath.Dir(playbook))
		run.Unguarded = []string{"any task of another collection, because the run had no plan and did not reach its end"}
	}
	return &HistorySettings{Name: parsed, Run: run, LockTimeout: lockTimeout}, nil
}

// ParseLockTimeout parses a value of HAWSER_LOCK_TIMEOUT. A bare number means seconds.
func ParseLockTimeout(value string) (time.Duration, error) {
	text := cmp.Or(value, "0")
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout < 0 {
		return 0, fmt.Errorf("HAWSER_LOCK_TIMEOUT is %q; write it like 90s or 10m", value)
	}
	return timeout, nil
}

// localUser returns USER@HOST for this process.
func localUser() string {
	name := strconv.Itoa(os.Getuid()) // A container's user often has no name.
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname()
	return name + "@" + cmp.Or(host, "localhost")
}

// commitOf returns the git commit that a folder has checked out, with "-dirty" if tracked files differ from it, or "".
func commitOf(ctx context.Context, folder string) string {
	git := func(args ...string) string {
		output, err := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-C", folder}, args...)...).Output()
		if err != nil {
			return ""
		}
		return strings.TrimSpace(string(output))
	}
	commit := git("rev-parse", "--verify", "HEAD")
	if commit != "" && git("status", "--porcelain", "--untracked-files=no") != "" {
		return commit + "-dirty"
	}
	return commit
}

// NoteUnguardedTasksOfPlan notes what a plan allows the run to do without an entry in one cluster's history. If the run is killed, that is
// all that an undo can say about it.
func (h *HistorySettings) NoteUnguardedTasksOfPlan(approved *plan.Plan, isStaged bool) {
	h.Run.Unguarded, h.Run.OtherClusters = nil, nil
	changesMore := map[string]bool{}
	for _, task := range approved.Tasks {
		changesMore[task.ID] = changesMore[task.ID] || !task.OnlyChangesTempfiles || task.ShownAsUnguarded
	}
	for _, task := range approved.Tasks {
		if !changesMore[task.ID] && !slices.Contains(h.TempfileTaskIDs, task.ID) {
			h.TempfileTaskIDs = append(h.TempfileTaskIDs, task.ID)
		}
		if task.ShownAsUnguarded && !slices.Contains(h.UnguardedTaskIDs, task.ID) {
			h.UnguardedTaskIDs = append(h.UnguardedTaskIDs, task.ID)
			h.Run.Unguarded = append(h.Run.Unguarded, task.Name+", if the run got that far")
		}
	}
	const mostNamed = 50 // The names travel with every task's request.
	if more := len(h.Run.Unguarded) - mostNamed; more > 0 {
		h.Run.Unguarded = append(h.Run.Unguarded[:mostNamed], fmt.Sprintf("and %d more", more))
	}
	if isStaged && approved.End != nil {
		h.Run.Unguarded = append(h.Run.Unguarded, "any task of another collection beyond the plan of the stage")
	}
	if slices.ContainsFunc(approved.Writes, func(w plan.PlannedWrite) bool { return w.Cluster != approved.Writes[0].Cluster }) {
		h.Run.OtherClusters = []string{"the other clusters of its plan"}
	}
}

// NewSession returns the run's session with its history in one cluster.
func (h *HistorySettings) NewSession(connection *store.Connection, progress recording.SessionState) *recording.Session {
	return &recording.Session{
		History: recording.History{Store: connection.NewStore(store.Options{}), Name: h.Name},
		Run:     h.Run, Holder: h.Run.LockHolder(), SessionState: progress,
	}
}
