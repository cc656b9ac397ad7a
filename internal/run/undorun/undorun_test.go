package undorun

import (
	"context"
	"errors"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/engine/recording"
	"github.com/hawser-k8s/hawser/internal/engine/undo"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

func TestTheOutcomeOfAnUndo(t *testing.T) {
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	one, failure := []string{"a line"}, errors.New("it goes wrong")
	for name, c := range map[string]struct {
		findings      undo.Findings
		undone        history.FinalStatus
		everyCluster  bool
		isInterrupted bool
		failure       error
		want          history.Outcome
	}{
		"all is undone":                     {want: history.Succeeded},
		"a conflict is overwritten":         {findings: undo.Findings{Conflicts: one}, want: history.Succeeded},
		"something cannot come back":        {findings: undo.Findings{Losses: one}, want: history.Partial},
		"something is spared":               {findings: undo.Findings{Spared: one}, want: history.Partial},
		"the run had an unguarded task":     {undone: history.FinalStatus{Unguarded: one}, want: history.Partial},
		"the run wrote to another cluster":  {undone: history.FinalStatus{OtherClusters: one}, want: history.Partial},
		"that cluster is undone too":        {undone: history.FinalStatus{OtherClusters: one}, everyCluster: true, want: history.Succeeded},
		"a write fails":                     {failure: failure, want: history.Failed},
		"a signal stops it":                 {failure: failure, isInterrupted: true, want: history.Interrupted},
		"a signal comes after it has ended": {isInterrupted: true, want: history.Succeeded},
	} {
		r := Run{Session: &recording.Session{}, Redactor: &redact.Redactor{}, UndoesOtherClusters: c.everyCluster}
		r.runs = []history.Run{{FinalStatus: c.undone}}
		ctx := map[bool]context.Context{false: t.Context(), true: interrupted}[c.isInterrupted]
		Equal(t, name, outcomeOf(ctx, r.verdict(c.findings), c.failure), c.want)
	}
}
