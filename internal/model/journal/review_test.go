package journal

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

// These constants are the fields of common preview steps, as YAML.
const (
	command  = "action: command, reached: true, skipped: true"
	probe    = command + ", changedWhenFalse: true"
	template = "action: template, reached: true, wouldChange: true"
	release  = "action: helm, ours: true, guarded: true, reached: true"
	unmet    = "action: command, passedOver: true"
)

// previewOf returns the journal of a preview with the given steps, which it names 1, 2 and so on.
func previewOf(t *testing.T, steps []string) *Journal {
	j := &Journal{RunStatus: RunStatus{Check: true}}
	for i, fields := range steps {
		s := &Step{Key: fmt.Sprint(i + 1), Task: Task{ID: fmt.Sprint(i + 1), Name: fmt.Sprint(i + 1), Host: "h"}, Check: true}
		Must(t, json.Unmarshal([]byte(JSON(YAML(t, "{"+fields+"}"))), s))
		j.Steps = append(j.Steps, s)
	}
	return j
}

func described(findings []StepWithReason) string {
	var lines []string
	for _, finding := range findings {
		lines = append(lines, finding.Name+": "+finding.Reason)
	}
	return strings.Join(lines, "; ")
}

func TestWhichTasksLeaveAPreviewIncomplete(t *testing.T) {
	const writes, result, file = "1: it may write", "1: a later task uses its result", "1: a later task may use its file"
	const branches = ": it depends on ansible_check_mode, so a real run may do otherwise"
	const forReal = "action: command, reached: true, check: false, wouldChange: true, args: {cmd: [script]}"
	const quietTemplate = template + ", changedWhenFalse: true, args: {dest: [/tmp/values.yml]}"
	for name, c := range map[string]struct {
		steps []string
		want  string
	}{
		"a skipped command": {[]string{command}, writes},
		"a skipped command that says it changes nothing":   {[]string{probe + ", sets: [r]", release}, ""},
		"a skipped command whose result a later task uses": {[]string{probe + ", sets: [r]", release + ", uses: [r]"}, result},
		"a skipped command whose variable is set again first": {
			[]string{probe + ", sets: [r]", release + ", sets: [r]", release + ", uses: [r]"}, "",
		},
		"a skipped command whose result another host uses": {
			[]string{probe + ", sets: [r]", release + ", host: other, uses: [r]"}, result,
		},
		"a command that ran for real": {
			[]string{forReal + ", changed: true"}, "1: it ran for real, and may have written",
		},
		"a command that ran for real and only read": {[]string{forReal + ", changedWhenFalse: true"}, ""},
		"a file that was written for real":          {[]string{template + ", check: false, changed: true", release}, ""},
		"an end of the play in check mode":          {[]string{"action: meta, uses: [ansible_check_mode]"}, "1" + branches},
		"a write that depends on check mode":        {[]string{release + ", uses: [ansible_check_mode]"}, "1" + branches},
		"an include that depends on check mode": {
			[]string{"action: include_tasks, uses: [ansible_check_mode]"}, "1" + branches,
		},
		"a fact that only a real run sets": {
			[]string{"action: set_fact, passedOver: true, sets: [f], uses: [ansible_check_mode]", release + ", uses: [f]"}, "2" + branches,
		},
		"a command whose condition is false": {[]string{unmet}, ""},
		"a condition on check mode":          {[]string{unmet + ", uses: [ansible_check_mode]"}, writes},
		"a condition through a fact": {
			[]string{"action: set_fact, reached: true, sets: [dry], uses: [ansible_check_mode]", unmet + ", uses: [dry]"},
			"2: it may write",
		},
		"a guarded task with a condition on check mode": {
			[]string{"action: k8s, guarded: true, passedOver: true, changedWhenFalse: true, uses: [ansible_check_mode]"}, writes,
		},
		"a debug with a condition on check mode": {
			[]string{"action: debug, passedOver: true, uses: [ansible_check_mode]"}, "",
		},
		"a file that would change":               {[]string{template}, writes},
		"a file that is as it should be":         {[]string{"action: template, reached: true"}, ""},
		"a task that a real run only checks too": {[]string{template + ", alwaysCheck: true"}, ""},
		"a quiet file that nothing reads":        {[]string{quietTemplate, "action: k8s, guarded: true, reached: true"}, ""},
		"a quiet file and a later chart": {
			[]string{quietTemplate, release + ", args: {chart_ref: [charts/web]}"}, file,
		},
		"a redirection and a later lookup": {
			[]string{probe + ", args: {_raw_params: ['make-values > out']}", release + ", args: {lookup: [out]}"}, file,
		},
		"a command that names a later file": {
			[]string{probe + ", args: {cmd: ['fetch a/v.yml']}", release + ", args: {values_files: [/b/v.yml]}"}, file,
		},
		"a command that names no later file": {
			[]string{probe + ", args: {cmd: ['kubectl get deploy/a 2>/dev/null']}", release + ", args: {chart_ref: [c/web]}"}, "",
		},
		"a repository that is remembered": {
			[]string{"action: helm_repository, ours: true, reached: true, wouldChange: true"}, "",
		},
		"a render without a folder": {
			[]string{"action: helm_template, ours: true, reached: true, wouldChange: true", release + ", args: {src: [a]}"}, "",
		},
		"a writer whose failure is ignored": {[]string{release + ", failed: true"}, "1: it failed"},
		"a failed reader whose result is used": {
			[]string{"action: k8s_info, ours: true, reached: true, failed: true, sets: [r]", unmet + ", uses: [r]"},
			"1: it failed, and a later task uses its result",
		},
		"a probe whose rescue writes": {
			[]string{probe + ", rescue: ['2']", release + ", standby: rescue"}, "1: its failure would start a rescue that may write",
		},
		"a probe whose rescue only prints":  {[]string{probe + ", rescue: ['2']", "action: debug, standby: rescue"}, ""},
		"a reader whose failure is ignored": {[]string{"action: k8s_info, ours: true, reached: true, failed: true"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, name, described(previewOf(t, c.steps).FindUnpreviewedTasks().Incomplete), c.want)
		})
	}
}

func TestAWriterThatWentOnAfterAFailureLeavesAPreviewIncomplete(t *testing.T) {
	for name, c := range map[string]struct {
		step  string
		calls []PluginCall
		want  string
	}{
		"under continue_on_error":  {release, []PluginCall{{Ended: true, Failed: true}}, "1: it failed"},
		"in one item of a loop":    {release, []PluginCall{{Ended: true, Failed: true}, {Ended: true}}, "1: it failed"},
		"with an engine that died": {release, []PluginCall{{}}, "1: it failed"},
		"until it succeeded":       {release + ", until: true", []PluginCall{{Ended: true, Failed: true}, {Ended: true}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			j := previewOf(t, []string{c.step})
			for _, call := range c.calls {
				j.Steps[0].add(&call)
			}
			Equal(t, name, described(j.FindUnpreviewedTasks().Incomplete), c.want)
		})
	}
}

func TestWhichTasksMayRunThoughThePreviewPassedOverThem(t *testing.T) {
	const depends = ": it depends on a task that the preview did not run"
	for name, c := range map[string]struct {
		steps []string
		want  string
	}{
		"a condition on a skipped result": {[]string{probe + ", sets: [r]", unmet + ", uses: [r]"}, "2" + depends},
		"a condition through a fact": {
			[]string{probe + ", sets: [r]", "action: set_fact, reached: true, uses: [r], sets: [f]", unmet + ", uses: [f]"}, "3" + depends,
		},
		"a condition on a file that was not made": {
			[]string{
				template + ", args: {dest: [a.yml]}", "action: stat, reached: true, sets: [s], args: {path: [a.yml]}",
				unmet + ", uses: [s]",
			},
			"3" + depends,
		},
		"a condition on a result that is known": {[]string{release + ", sets: [r]", unmet + ", uses: [r]"}, ""},
		"an include of a file by its name":      {[]string{probe + ", sets: [r]", "action: include_tasks, uses: [r]"}, "2" + depends},
		"a handler":                             {[]string{"action: service, standby: handler"}, "1: it is a handler"},
		"a handler that the preview ran":        {[]string{command + ", id: same", "action: command, id: same, standby: handler"}, ""},
		"a rescue":                              {[]string{"action: command, standby: rescue"}, "1: it is in a rescue block"},
		"a rescue that the guard sees":          {[]string{"action: helm_rollback, guarded: true, standby: rescue"}, ""},
		"a rescue that can change nothing": {
			[]string{"action: ansible.builtin.debug, standby: rescue", "action: k8s_log, standby: rescue"}, "",
		},
		"another collection's debug module": {[]string{"action: other.tools.debug, standby: rescue"}, "1: it is in a rescue block"},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, name, described(previewOf(t, c.steps).FindUnpreviewedTasks().MayRun), c.want)
		})
	}
}
