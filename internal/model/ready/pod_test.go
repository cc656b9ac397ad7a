package ready_test

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/ready"
)

func TestWhatKeepsAPodFromRunning(t *testing.T) {
	for name, c := range map[string]struct{ status, sentences, reasons string }{
		"a ready pod has no problem": {"containerStatuses: [{name: a, ready: true, lastState: {terminated: {exitCode: 1}}}]", "", ""},
		"the scheduler's reason is given": {
			"conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: no nodes}]",
			"it is not scheduled: Unschedulable: no nodes", "Unschedulable",
		},
		"a waiting init container is named": {
			"initContainerStatuses: [{name: a, state: {waiting: {reason: ErrImagePull}}}]", "container a is waiting: ErrImagePull",
			"ErrImagePull",
		},
		"a termination message is left out": {
			"containerStatuses: [{name: a, state: {terminated: {exitCode: 2, reason: Error, message: a log}}}]",
			"container a ended with exit code 2 (Error)", "exit code 2",
		},
		"a failing probe has only a short reason": {"containerStatuses: [{name: a, state: {running: {}}}]", "", "running but not ready"},
	} {
		t.Run(name, func(t *testing.T) {
			pod := YAML(t, "{status: {%s}}", c.status)
			Equal(t, "the sentences", strings.Join(ready.PodProblems(pod), "; "), c.sentences)
			Equal(t, "the reasons", strings.Join(ready.PodProblemReasons(pod), "; "), c.reasons)
		})
	}
}

func TestTheSelectorOfAnObjectsPods(t *testing.T) {
	for name, c := range map[string]struct{ selector, want string }{
		"a workload's labels and expressions are joined": {
			"{matchLabels: {a: b}, matchExpressions: [{key: c, operator: Exists}]}", "a=b,c",
		},
		"a Service has a plain map":      {"{a: b}", "a=b"},
		"no selector gives none":         {"null", ""},
		"an invalid selector gives none": {"{matchExpressions: [{key: c, operator: Near}]}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, "the selector", ready.LabelSelectorOf(YAML(t, "{spec: {selector: %s}}", c.selector)), c.want)
		})
	}
}
