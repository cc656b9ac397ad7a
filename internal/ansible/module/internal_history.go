package module

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/engine/recording"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/run"
)

// HistoryPlugin keeps the locks of a run's history and completes its record, where no hawser command does: for a run that the
// plan callback records by itself, and on managed hosts.
var HistoryPlugin = task.Plugin{Kind: task.Internal, Name: "history", New: func() task.Runner { return &historyRequest{} }}

type historyRequest struct {
	Action string `json:"action"`
	// Lock is set if the request is about a lock that was taken on a managed host.
	Lock *run.RemoteLock `json:"lock"`
	// Conclusion is the JSON that the action "conclude" has returned. It is text, so that Python passes it on unchanged.
	Conclusion []byte   `json:"conclusion"`
	Secrets    []string `json:"secrets"`
}

func (*historyRequest) Declare(*option.Set) {}

func (q *historyRequest) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	if err := json.Unmarshal(t.Call, q); err != nil {
		return nil, err
	}
	keeper := &run.LockKeeper{Settings: t.Run.History, Secrets: t.Secrets()}
	switch q.Action {
	case "remember secrets":
		return nil, t.Run.RememberSecrets(ctx, q.Secrets)
	case "keep":
		keeper.Watch(t.Run.Folder)
		keeper.RenewUntilDone(ctx)
		return nil, nil
	case "finish":
		keeper.Watch(t.Run.Folder)
		return finishHistory(ctx, t, keeper)
	case "conclude":
		j, err := run.ReadJournal(t.Run.Folder)
		conclusion, _ := json.Marshal(t.Run.History.Conclude(j, false)(q.Lock.Server)) // Plain data cannot fail to encode.
		return task.Result{"conclusion": conclusion}, err
	}
	return q.onManagedHost(ctx, t, keeper)
}

func finishHistory(ctx context.Context, t *task.Task, keeper *run.LockKeeper) (task.Result, error) {
	const patience = 5 * time.Second // the time that the engines of an interrupted run get to finish
	if !t.Run.Folder.AwaitJournalWriters(patience) {
		return nil, errors.New("a task is still writing, so the history's lock is left to expire")
	}
	j, err := run.ReadJournal(t.Run.Folder)
	if err != nil {
		return nil, err
	}
	conclude := t.Run.History.Conclude(j, false)
	result, err := finishWith(ctx, keeper, conclude)
	if err == nil && !j.HasRealWrites() && conclude(journal.Server{}).IsFailedOrUnguarded() {
		result["unrecorded"] = keeper.DescribeUnrecordedRun()
	}
	return result, err
}

func finishWith(ctx context.Context, keeper *run.LockKeeper, conclude func(journal.Server) recording.Conclusion) (task.Result, error) {
	recorded, err := keeper.Finish(ctx, conclude)
	return task.Result{"recorded": keeper.Describe(recorded)}, errors.Join(err, keeper.Release(ctx))
}

func (q *historyRequest) onManagedHost(ctx context.Context, t *task.Task, keeper *run.LockKeeper) (task.Result, error) {
	if err := keeper.AddFromHostState(ctx, t.Run, q.Lock.Cluster); err != nil {
		return nil, err
	}
	switch q.Action {
	case "renew on host":
		return task.Result{"lost": keeper.Renew(ctx)}, nil
	case "finish on host":
		var conclusion recording.Conclusion
		if err := json.Unmarshal(q.Conclusion, &conclusion); err != nil {
			return nil, err
		}
		return finishWith(ctx, keeper, func(journal.Server) recording.Conclusion { return conclusion })
	}
	return nil, fmt.Errorf("there is no action %q", q.Action)
}
