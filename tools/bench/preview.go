package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const smallTask = "kubernetes.core.k8s: {kind: ConfigMap, name: small-NUMBER, namespace: '{{ ns }}', " +
	"definition: {data: {number: 'NUMBER'}}}"

// ratioRow compares two measurements. The second may take at most target times as long as the first.
type ratioRow struct {
	name   string
	target float64
	sides  [2]func() time.Duration
}

// previews measures the overhead of remembering previewed writes, of keeping the journal, and of enforcing a plan.
func (l *fixture) previews(selected *regexp.Regexp) {
	p := runTarget{l.direct, l.namespace()}
	preview := func(mode string, tasks ...string) sample {
		c := l.playbook(false, "failed=0", tasks...)
		c.args = append(c.args, "--check")
		c.env = append(c.env, "HAWSER_PREVIEW="+mode)
		l.waitUntilIdle()
		return l.run(c, p)
	}
	many := func(count int) string {
		return "kubernetes.core.k8s: {src: " + l.writeFile(configMaps(count)) + ", namespace: '{{ ns }}'}"
	}
	// smallAfter returns the mean time of twenty small tasks that run after the given tasks.
	smallAfter := func(before ...string) time.Duration {
		first, last := l.writeFile(""), l.writeFile("")
		preview("writes", append(append(append(before, touch(first)), repeated(20, smallTask)...), touch(last))...)
		return must(os.Stat(last)).ModTime().Sub(must(os.Stat(first)).ModTime()) / 20
	}
	// whole returns a function that times a playbook of 50 tasks, each of which creates an object.
	whole := func(prepare func(*command)) func() time.Duration {
		return func() time.Duration {
			c, fresh := l.playbook(false, "changed=50", repeated(50, smallTask)...), runTarget{l.direct, l.namespace()}
			prepare(&c)
			l.waitUntilIdle()
			return l.run(c, fresh).Wall
		}
	}
	plain := whole(func(*command) {})
	through := func(code int, words ...string) func() time.Duration {
		return whole(func(c *command) {
			*c = underHawser(*c, code, words...)
		})
	}
	rows := []ratioRow{
		{"50 tasks, without memory and with it", 1.2, [2]func() time.Duration{
			func() time.Duration { return preview("off", repeated(50, smallTask)...).Wall },
			func() time.Duration { return preview("writes", repeated(50, smallTask)...).Wall },
		}},
		{"1,000 remembered objects, and 10,000", 12, [2]func() time.Duration{
			func() time.Duration { return preview("writes", many(1000)).Wall },
			func() time.Duration { return preview("writes", many(10000)).Wall },
		}},
		{"A small task alone, and after 10,000 objects", 2, [2]func() time.Duration{
			func() time.Duration { return smallAfter() },
			func() time.Duration { return smallAfter(many(10000)) },
		}},
		{"50 tasks, a plain run and `playbook diff`", 1.3, [2]func() time.Duration{plain, through(1, "diff")}},
		{"50 tasks, a plain run and `playbook apply --yes`", 2.4, [2]func() time.Duration{plain, through(0, "apply", "--yes")}},
		{"50 tasks, `playbook diff` with dry runs and `--read-only`", 1, [2]func() time.Duration{
			through(1, "diff"), through(1, "diff", "--read-only"),
		}},
		{"700 objects, `hawser diff --server-side` with dry runs and `--read-only`", 1, l.changedApplications()},
		{"50 tasks under an empty plan, and under one of 5,000 writes", 1.3, [2]func() time.Duration{l.underPlan(0), l.underPlan(5000)}},
		{"50 `kubectl` tasks, a plain run and `playbook diff`", 1.5, l.kubectlTasks()},
		{"100 `template` tasks, a plain `--check` and `playbook diff`", 1.3, l.templateTasks()},
	}
	l.printRatios("Preview", rows, selected)
}

// printRatios measures the selected rows, and prints them as a table. A row is selected by a name such as "preview: NAME".
func (l *fixture) printRatios(subject string, rows []ratioRow, selected *regexp.Regexp) {
	rows = slices.DeleteFunc(rows, func(row ratioRow) bool { return !selected.MatchString(strings.ToLower(subject) + ": " + row.name) })
	if len(rows) == 0 {
		return
	}
	fmt.Println("| " + subject + " | First | Second | Ratio | At most |\n|---|--:|--:|--:|--:|")
	for _, row := range rows {
		var times [2][]time.Duration
		for range *runs {
			for i, side := range row.sides {
				times[i] = append(times[i], side())
			}
		}
		first, second := median(times[0]).Seconds(), median(times[1]).Seconds()
		fmt.Printf("| %s | %.2f s | %.2f s | %.2f× | %g× |\n", row.name, first, second, second/first, row.target)
	}
	fmt.Println()
}

func underHawser(c command, code int, words ...string) command {
	c.args = slices.Concat([]string{hawserPath(), "playbook"}, words, c.args[1:])
	c.code = code
	return c
}

// kubectlTasks times 50 kubectl commands, run for real without Hawser and previewed with it. They are ten rounds of
// five commands that create, label and read objects.
func (l *fixture) kubectlTasks() [2]func() time.Duration {
	program := tool("newest", "kubectl") + " -n {{ ns }} "
	var tasks []string
	for i := range 10 {
		name := fmt.Sprint("map-", i)
		for _, words := range []string{
			"apply -f " + l.writeFile("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "+name+"}"), "get configmap " + name + " -o json",
			"label configmap " + name + " a=b", "get configmaps", "create secret generic " + name + " --from-literal a=b",
		} {
			tasks = append(tasks, "ansible.builtin.command: "+program+words)
		}
	}
	plain := l.playbook(true, "changed=50", tasks...)
	previewed := underHawser(l.playbook(false, "20 to create, 10 to update", tasks...), 1, "diff")
	return [2]func() time.Duration{l.timer(plain), l.timer(previewed)}
}

// changedApplications times the normal and the read-only preview of 100 applications, in each of which two objects
// change.
func (l *fixture) changedApplications() [2]func() time.Duration {
	edition := func(number string) string {
		return l.writeFile(strings.ReplaceAll(strings.Join(repeated(100, application), ""), "EDITION", number))
	}
	prepare := sync.OnceValues(func() (runTarget, string) {
		p := runTarget{l.direct, l.namespace()}
		l.run(hawser(p, "apply", "--server-side", "--yes", "-f", edition("1")), p)
		return p, edition("2")
	})
	diff := func(flags ...string) func() time.Duration {
		return func() time.Duration {
			p, manifests := prepare()
			c := hawser(p, append([]string{"diff", "--server-side", "-f", manifests}, flags...)...)
			c.code, c.mustPrint = 1, "200 to update"
			l.waitUntilIdle()
			return l.run(c, p).Wall
		}
	}
	return [2]func() time.Duration{diff(), diff("--read-only")}
}

// templateTasks times 100 template tasks that write new files, in Ansible's own check mode and in Hawser's preview.
func (l *fixture) templateTasks() [2]func() time.Duration {
	source := l.writeFile("namespace: {{ ns }}\n")
	plain := l.playbook(false, "changed=100", repeated(100, "ansible.builtin.template: {src: "+source+", dest: "+source+".NUMBER}")...)
	previewed := underHawser(plain, 1, "diff")
	previewed.mustNotPrint = "incomplete"
	plain.args = append(plain.args, "--check")
	return [2]func() time.Duration{l.timer(plain), l.timer(previewed)}
}

// timer returns a function that times a command in a new namespace.
func (l *fixture) timer(c command) func() time.Duration {
	return func() time.Duration {
		fresh := runTarget{l.direct, l.namespace()}
		l.waitUntilIdle()
		return l.run(c, fresh).Wall
	}
}

// underPlan times a real run of 50 unchanged tasks under a plan that holds the given number of other writes. The task
// that makes those writes runs only in the preview.
func (l *fixture) underPlan(writes int) func() time.Duration {
	prepare := sync.OnceValues(func() (command, runTarget) {
		p, plan := runTarget{l.direct, l.namespace()}, l.writeFile("")
		tasks := repeated(50, smallTask)
		l.run(l.playbook(false, "changed=50", tasks...), p)
		if writes > 0 {
			many := "{kubernetes.core.k8s: {src: " + l.writeFile(configMaps(writes)) + ", namespace: '{{ ns }}'}, when: ansible_check_mode}"
			tasks = append(tasks, many)
		}
		c := l.playbook(false, "ok=5", tasks...)
		c.env = append(c.env, "ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.plan")
		l.run(command{args: append(slices.Clip(c.args), "--check"), env: append(slices.Clip(c.env), "HAWSER_PLAN_OUT="+plan)}, p)
		c.env = append(c.env, "HAWSER_PLAN="+plan)
		return c, p
	})
	return func() time.Duration {
		c, p := prepare()
		l.waitUntilIdle()
		return l.run(c, p).Wall
	}
}

// touch returns a task that updates a file's modification time, to mark a moment in a playbook.
func touch(path string) string {
	return "ansible.builtin.set_fact: {a: " + strconv.Quote("{{ lookup('pipe', 'touch ' ~ ('"+path+"' | quote)) }}") + "}"
}
