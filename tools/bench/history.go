package main

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// histories measures what a history adds to a run, and how long an undo takes, 20 ms away.
func (l *fixture) histories(selected *regexp.Regexp) {
	tasks, objects := l.playbook(false, "changed=50", repeated(50, smallTask)...), l.manyObjects(1000, "fast")
	apply := func(c command, isRecorded bool) func() time.Duration {
		return func() time.Duration { return l.applyFarAway(c, l.namespace(), isRecorded).Wall }
	}
	var rows []ratioRow
	for _, row := range []struct {
		name   string
		target float64
		c      command
	}{{"50 changing tasks", 1.25, tasks}, {"One task of 1,000 objects", 1.5, objects}} {
		sides := [2]func() time.Duration{apply(row.c, false), apply(row.c, true)}
		rows = append(rows, ratioRow{row.name + ", without a history and with it", row.target, sides})
	}
	for _, edits := range []bool{false, true} {
		var undone sample
		rows = append(rows, ratioRow{
			fmt.Sprintf("1,000 %s objects, their apply with a history and their undo",
				map[bool]string{false: "new", true: "edited"}[edits]), 2,
			[2]func() time.Duration{
				func() time.Duration {
					var applied sample
					applied, undone = l.applyAndUndo(1000, edits)
					return applied.Wall
				},
				func() time.Duration { return undone.Wall },
			},
		})
	}
	l.printRatios("History", rows, selected)
	if selected.MatchString("history: growth") {
		l.historyGrowth()
	}
}

func (l *fixture) manyObjects(count int, mode string) command {
	manifests := l.writeFile(strings.ReplaceAll(configMaps(count), "fast", mode))
	return l.playbook(false, "changed=1", "kubernetes.core.k8s: {src: "+manifests+", namespace: '{{ ns }}'}")
}

// applyFarAway runs a playbook with hawser playbook apply, through the relay. Its history is named after its namespace.
func (l *fixture) applyFarAway(c command, namespace string, isRecorded bool) sample {
	words := []string{"apply", "--yes"}
	if isRecorded {
		words, c.mustPrint = append(words, "--history", "default/"+namespace), "This is run"
	}
	l.waitUntilIdle()
	return l.run(underHawser(c, 0, words...), runTarget{l.relayed, namespace})
}

// applyAndUndo creates or edits some objects in a recorded run, and undoes that run.
func (l *fixture) applyAndUndo(count int, edits bool) (applied, undone sample) {
	namespace, effect := l.namespace(), "deleted"
	if edits {
		p := runTarget{l.direct, namespace}
		l.run(hawser(p, "apply", "--yes", "-f", l.writeFile(configMaps(count))), p)
		effect = "updated"
	}
	applied = l.applyFarAway(l.manyObjects(count, "slow"), namespace, true)
	l.waitUntilIdle()
	undo := command{args: []string{hawserPath(), "playbook", "undo", "default/" + namespace, "--yes"}}
	undo.mustPrint = fmt.Sprintf("is done. %d %s.", count, effect)
	return applied, l.run(undo, runTarget{l.relayed, namespace})
}

// historyGrowth measures how the cost of a recorded run and of its undo grows from 1,000 objects to 10,000.
func (l *fixture) historyGrowth() {
	fmt.Println("| Command | 1,000 ConfigMaps | 10,000 | Growth (target 12×) |\n|---|--:|--:|--:|")
	var applied, undone [2][]sample
	for range *runs {
		for size, count := range []int{1000, 10000} {
			one, other := l.applyAndUndo(count, false)
			applied[size], undone[size] = append(applied[size], one), append(undone[size], other)
		}
	}
	printGrowth("`playbook apply --history`", applied)
	printGrowth("`playbook undo`", undone)
	fmt.Println()
}
