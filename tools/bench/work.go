package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hawser-k8s/hawser/internal/dev/sandbox"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

const kubernetesCore, kubectlApply = "kubernetes.core", "kubectl"

const plainTask = "kubernetes.core.k8s: {kind: ConfigMap, name: c-NUMBER, namespace: '{{ ns }}', " +
	"definition: {data: {number: 'NUMBER', mode: fast}}}"

func repeated(count int, task string) []string {
	tasks := make([]string, count)
	for i := range tasks {
		tasks[i] = strings.ReplaceAll(task, "NUMBER", strconv.Itoa(i))
	}
	return tasks
}

func (l *fixture) comparisons() []comparison {
	tasks := func(prints string, tasks ...string) func(bool, runTarget) command {
		return func(peer bool, _ runTarget) command { return l.playbook(peer, prints, tasks...) }
	}
	// again returns a seed function that runs the side's own command once and ignores its output.
	again := func(do func(bool, runTarget) command) func(bool, runTarget) {
		return func(peer bool, p runTarget) {
			c := do(peer, p)
			c.mustPrint = ""
			l.run(c, p)
		}
	}
	existing := func(count int) func(bool, runTarget) {
		return func(_ bool, p runTarget) { l.run(hawser(p, "apply", "--yes", "-f", l.writeFile(configMaps(count))), p) }
	}
	thousand := l.writeFile(configMaps(1000))
	bulkTask := "kubernetes.core.k8s: {src: " + thousand + ", namespace: '{{ ns }}', apply: true}"
	helmTasks := tasks("changed=0",
		repeated(20, "kubernetes.core.helm: {name: r-NUMBER, namespace: '{{ ns }}', chart_ref: "+chart()+", values: {greeting: hi}}")...)
	bulk := func(prints string) func(bool, runTarget) command {
		return func(peer bool, p runTarget) command { return apply(peer, p, thousand, prints) }
	}
	comparisons := []comparison{
		{
			name:    "50 `k8s` tasks, nothing to change",
			peer:    kubernetesCore,
			target:  15,
			command: tasks("changed=0", repeated(50, plainTask)...),
			seed:    existing(50),
		},
		{name: "50 `k8s` lookups", peer: kubernetesCore, target: 8, seed: existing(50), command: tasks("ok=50",
			repeated(50, `ansible.builtin.set_fact: `+
				`{found: "{{ lookup('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='c-NUMBER').data }}"}`)...)},
		{name: "20 `helm` tasks, nothing to change", peer: kubernetesCore, target: 5, command: helmTasks, seed: again(helmTasks)},
		{
			name:    "10 `k8s` tasks over SSH, engine cached",
			peer:    kubernetesCore,
			target:  3,
			command: l.overSSH(repeated(10, plainTask)),
			seed: func(peer bool, p runTarget) {
				existing(10)(peer, p)
				again(l.overSSH(repeated(1, plainTask)))(peer, p)
			},
		},
		{name: "One task, 1,000 ConfigMaps, new", peer: kubernetesCore, target: 4, command: tasks("changed=1", bulkTask)},
		{
			name:    "One task, 1,000 ConfigMaps, again",
			peer:    kubernetesCore,
			target:  4,
			command: tasks("changed=0", bulkTask),
			seed:    existing(1000),
		},
		{name: "`apply`, 1,000 ConfigMaps, new", peer: kubectlApply, target: 2, command: bulk("1000 created.")},
		{name: "`apply`, 1,000 ConfigMaps, again", peer: kubectlApply, target: 15, command: bulk("No changes."), seed: again(bulk(""))},
		{
			name:       "`apply`, 1,000 ConfigMaps, 20 ms away, new",
			peer:       kubectlApply,
			target:     10,
			kubeconfig: l.relayed,
			command:    bulk("1000 created."),
		},
		{
			name:       "`apply`, 1,000 ConfigMaps, 20 ms away, again",
			peer:       kubectlApply,
			target:     80,
			kubeconfig: l.relayed,
			command:    bulk("No changes."),
			seed:       again(bulk("")),
		},
	}
	comparisons = slices.Concat(l.cloudComparisons(), comparisons, l.mixComparisons(again))
	shared := ""
	return append(comparisons, comparison{name: "`k8s_info`, 20,000 ConfigMaps", peer: kubernetesCore, target: 2,
		seed: func(peer bool, p runTarget) {
			if shared == "" { // Both sides read the same objects.
				shared = p.namespace
				existing(20000)(peer, p)
			}
		},
		command: func(peer bool, _ runTarget) command {
			return l.playbook(peer, "ok=1", "kubernetes.core.k8s_info: {kind: ConfigMap, namespace: "+shared+"}\n      register: found")
		},
	})
}

func apply(peer bool, p runTarget, file, prints string) command {
	if peer {
		return kubectl(p, "apply", "--server-side", "-f", file)
	}
	c := hawser(p, "apply", "--yes", "-f", file)
	c.mustPrint = prints
	return c
}

// mixComparisons time manifests of mixed kinds with large CRDs. kubernetes.core uses server-side apply, because its
// client-side apply fails on CRDs of that size.
func (l *fixture) mixComparisons(again func(func(bool, runTarget) command) func(bool, runTarget)) []comparison {
	task := func(edition int, prints string, args ...string) func(bool, runTarget) command {
		return func(peer bool, p runTarget) command {
			options := ""
			if peer {
				options = ", server_side_apply: {field_manager: bench}"
			}
			manifests := l.writeFile(mixedManifests(p.namespace, edition))
			c := l.playbook(peer, prints,
				"kubernetes.core.k8s: {src: "+manifests+", namespace: '{{ ns }}', apply: true"+options+"}")
			c.args = append(c.args, args...)
			return c
		}
	}
	cli := func(prints string) func(bool, runTarget) command {
		return func(peer bool, p runTarget) command {
			return apply(peer, p, l.writeFile(mixedManifests(p.namespace, 1)), prints)
		}
	}
	diff := func(peer bool, p runTarget) command {
		c := hawser(p, "diff", "-f", l.writeFile(mixedManifests(p.namespace, 2)))
		if peer {
			c = kubectl(p, "diff", "--server-side", "-f", l.writeFile(mixedManifests(p.namespace, 2)))
		}
		c.code = 1
		c.mustPrint = "edition 2"
		return c
	}
	cleanUp := func(p runTarget) {
		l.run(hawser(p, "delete", "--yes", "--wait", "-f", l.writeFile(mixedManifests(p.namespace, 1))), p)
	}
	return []comparison{
		{name: "Mix, one task, new", peer: kubernetesCore, target: 1, cleanUp: cleanUp, command: task(1, "changed=1")},
		{
			name:    "Mix, one task, again",
			peer:    kubernetesCore,
			target:  1,
			cleanUp: cleanUp,
			command: task(1, "changed=0"),
			seed:    again(task(1, "")),
		},
		{
			name:    "Mix, one task, `--check --diff`",
			peer:    kubernetesCore,
			target:  1,
			cleanUp: cleanUp,
			command: task(2, "changed=1", "--check", "--diff"),
			seed:    again(task(1, "")),
		},
		{name: "Mix, `apply`, new", peer: kubectlApply, target: 1, cleanUp: cleanUp, command: cli("150 created.")},
		{name: "Mix, `apply`, again", peer: kubectlApply, target: 1, cleanUp: cleanUp, command: cli("No changes."), seed: again(cli(""))},
		{name: "Mix, `diff`", peer: kubectlApply, target: 1, cleanUp: cleanUp, command: diff, seed: again(cli(""))},
	}
}

func (l *fixture) overSSH(tasks []string) func(bool, runTarget) command {
	return func(peer bool, p runTarget) command {
		if l.sshd == nil {
			l.sshd = must(sandbox.StartSSHD(l.ctx, tool("peers", "")))
		}
		host := map[string]any{"ansible_python_interpreter": tool("incumbent", "python")}
		for name, value := range l.sshd.HostVars {
			host[name] = value
		}
		withKubeconfig := strings.NewReplacer("{kind:", fmt.Sprintf("{kubeconfig: %s, kind:", p.kubeconfig))
		c := l.playbook(peer, "changed=0", strings.Split(withKubeconfig.Replace(strings.Join(tasks, "\n")), "\n")...)
		c.args = append(c.args, "-vvv", "-e", "target=far", "-i",
			l.writeFile("all: {hosts: {far: "+string(object.CanonicalJSON(host))+"}}"))
		if len(tasks) > 1 {
			c.mustNotPrint = "> PUT " // The engine must already be cached on the host, so no file may be uploaded.
		}
		return c
	}
}
