package module

import (
	"maps"

	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// result converts the engine's report into the result that kubernetes.core returns. A single entry's keys are at the
// top level, and any other number of entries is listed under result.results.
func (m *k8s) result(t *task.Task, entries []entry, report reconcile.Report, failure error) task.Result {
	if len(report.Outcomes) == 0 && failure != nil {
		return nil
	}
	results := make([]task.Result, len(entries))
	for i, e := range entries {
		results[i] = m.entryResult(t, e, report.Outcomes[e.first:e.first+e.count])
	}
	result := task.Result{"result": map[string]any{"results": results}}
	if len(entries) == 1 {
		result = maps.Clone(results[0])
	}
	result["changed"] = report.MayChange()
	if len(entries) == 1 && entries[0].count == 1 && !entries[0].bySelector && !m.prune {
		t.AddSingleDiff(result)
	} else {
		t.AddDiffList(result)
	}
	if failure != nil {
		delete(result, "error")
		addFailedWait(result, report, t.DisplaySettings)
	}
	if report.Set != nil {
		pruned := []object.Ref{}
		for _, outcome := range report.Pruned {
			if outcome.Change != nil {
				pruned = append(pruned, outcome.Ref)
			}
		}
		result["pruned"] = pruned
		result["hawser_claim"] = map[string]string{report.Set.Key: report.Set.Digest}
	}
	return result
}

// addFailedWait puts the object whose wait failed at the top level of the result, as kubernetes.core does even for a
// task with several objects.
func addFailedWait(result task.Result, report reconcile.Report, display change.DisplaySettings) {
	for _, outcome := range report.Outcomes {
		if several, ok := result["result"].(map[string]any); ok && outcome.Err != nil && outcome.Waited != nil {
			maps.Copy(several, display.WithoutHiddenFields(outcome.Object))
			result["method"] = outcome.Method
			result["duration"] = int(outcome.Waited.Seconds())
			return
		}
	}
}

func (m *k8s) entryResult(t *task.Task, e entry, outcomes []reconcile.ObjectOutcome) task.Result {
	if e.filtered != "" {
		return task.Result{"changed": false, "result": object.Object{}, "msg": e.filtered}
	}
	if !e.bySelector {
		return outcomeResult(t, outcomes[0])
	}
	result := task.Result{"changed": false, "method": "delete", "result": object.Object{}}
	var answers []any
	seconds := 0
	for _, outcome := range outcomes {
		one := outcomeResult(t, outcome)
		answers = append(answers, one["result"])
		result["result"] = answers
		if outcome.Change != nil {
			result["changed"] = true
		}
		if outcome.Waited != nil {
			seconds += int(outcome.Waited.Seconds())
			result["duration"] = seconds
		}
		if outcome.Err != nil {
			result["error"] = one["error"]
		}
	}
	return result
}

// outcomeResult returns the result keys for one object.
func outcomeResult(t *task.Task, outcome reconcile.ObjectOutcome) task.Result {
	result := task.Result{"changed": outcome.MayChange(), "result": object.Object{}}
	if outcome.Object != nil {
		result["result"] = t.DisplaySettings.WithoutHiddenFields(outcome.Object)
	}
	if outcome.Method != "" && (outcome.Err == nil || outcome.Object != nil) {
		result["method"] = outcome.Method
	}
	if outcome.Waited != nil {
		result["duration"] = int(outcome.Waited.Seconds())
	}
	if t.Diff && outcome.Started {
		result["diff"] = t.FieldDiff(outcome.Change)
	}
	if outcome.LeftoverFields != nil {
		result["leftover_fields"] = outcome.LeftoverFields
	}
	if outcome.Warnings != nil {
		result["warnings"] = outcome.Warnings
	}
	if outcome.Err != nil {
		result["error"] = t.FailureResult(outcome.Err)
	}
	if !outcome.Started {
		result["msg"] = "not started, because the task stopped early"
	}
	return result
}
