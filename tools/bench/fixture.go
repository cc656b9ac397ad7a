package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/dev/sandbox"
	"github.com/hawser-k8s/hawser/internal/model/secret"
	"github.com/hawser-k8s/hawser/internal/store"
)

// fixture is the benchmark's environment: a control plane, an optional SSH server, and their kubeconfigs.
type fixture struct {
	ctx   context.Context
	plane *sandbox.ControlPlane
	sshd  *sandbox.SSHD
	admin *store.Store

	direct, relayed, cloud string // paths of kubeconfigs: without latency, with latency, and with a credential plugin too
	files, namespaces      int
}

// runTarget is the kubeconfig and the namespace that a run uses.
type runTarget struct{ kubeconfig, namespace string }

// command is a program to run, with the exit code and the output that prove that it has done the work.
type command struct {
	args         []string
	env          []string
	stdin        string
	code         int
	mustPrint    string
	mustNotPrint string
}

func tool(environment, name string) string {
	return must(filepath.Abs(filepath.Join(".tools", environment, "bin", name)))
}

func hawserPath() string { return must(filepath.Abs("bin/hawser")) }

func (l *fixture) open() {
	l.plane = must(sandbox.Start(l.ctx, sandbox.Options{Bin: tool("newest", "")}))
	l.admin = must(store.Open(&credentials.Config{REST: l.plane.RESTConfig()}, &secret.Set{}, func(string) {}))
	setup := runTarget{l.plane.Kubeconfig, "default"}
	l.run(hawser(setup, "apply", "--yes", "-f", l.writeFile(benchUser)), setup)
	relay := l.startRelay()
	l.direct = l.kubeconfigFor(l.plane.Server)
	l.relayed = l.kubeconfigFor(relay)
	l.cloud = l.cloudKubeconfig(relay)
	dropIn := filepath.Join(l.plane.Dir, "drop-in")
	l.run(command{args: []string{hawserPath(), "collection", "install", "--drop-in", "--path", dropIn}}, runTarget{})

	// Warm Python's bytecode cache and each tool's discovery cache, as they would be on a user's machine.
	for _, kubeconfig := range []string{l.direct, l.relayed} {
		p := runTarget{kubeconfig, l.namespace()}
		warm := []string{
			"kubernetes.core.k8s: {kind: ConfigMap, name: a, namespace: '{{ ns }}'}",
			"kubernetes.core.helm: {name: a, namespace: '{{ ns }}', chart_ref: " + chart() + "}",
			"ansible.builtin.set_fact: {a: \"{{ query('kubernetes.core.k8s', kind='Namespace') }}\"}",
		}
		l.run(l.playbook(false, "", warm...), p)
		if *peers {
			l.run(l.playbook(true, "", warm...), p)
		}
		l.run(kubectl(p, "apply", "--server-side", "-f", l.writeFile(configMaps(1))), p)
	}
}

func (l *fixture) close() {
	if l.sshd != nil {
		l.sshd.Stop()
	}
	if l.plane != nil {
		l.plane.Stop()
	}
}

func (l *fixture) writeFile(content string) string {
	l.files++
	path := filepath.Join(l.plane.Dir, fmt.Sprintf("file%d.yaml", l.files))
	check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (l *fixture) namespace() string {
	l.namespaces++
	p := runTarget{l.direct, fmt.Sprintf("bench-%d", l.namespaces)}
	l.run(kubectl(p, "create", "namespace", p.namespace), p)
	return p.namespace
}

func kubectl(p runTarget, args ...string) command {
	return command{args: append([]string{tool("newest", "kubectl"), "--namespace", p.namespace}, args...)}
}

func hawser(p runTarget, args ...string) command {
	return command{args: append(append([]string{hawserPath()}, args...), "--namespace", p.namespace)}
}

// playbook returns the command that runs tasks on kubernetes.core or on Hawser, with the same ansible-core for both.
func (l *fixture) playbook(incumbent bool, prints string, tasks ...string) command {
	collections := filepath.Join(l.plane.Dir, "drop-in")
	if incumbent {
		collections = filepath.Join(l.plane.Dir, "none")
	}
	play := "- hosts: \"{{ target | default('localhost') }}\"\n  gather_facts: false\n" +
		"  vars: {ns: \"{{ lookup('env', 'BENCH_NAMESPACE') }}\"}\n  tasks:\n"
	return command{
		args:      []string{tool("incumbent", "ansible-playbook"), l.writeFile(play + "    - " + strings.Join(tasks, "\n    - ") + "\n")},
		env:       []string{"ANSIBLE_COLLECTIONS_PATH=" + collections, "ANSIBLE_PIPELINING=1"},
		mustPrint: prints,
	}
}

func (l *fixture) run(c command, p runTarget) sample { return l.start(c, p)() }

// start starts a command, and returns a function that waits for it and returns its measurements.
func (l *fixture) start(c command, p runTarget) func() sample {
	result := l.writeFile("")
	log := must(os.Create(l.writeFile("")))
	process := exec.CommandContext(l.ctx, must(os.Executable()), append([]string{measureArgument, result}, c.args...)...)
	process.Env = slices.Concat(sandbox.IsolatedEnviron(), sandbox.EnvForHomeFolder(l.plane.Dir), []string{
		"PATH=" + tool("incumbent", "") + ":/usr/bin:/bin", "TMPDIR=" + l.plane.Dir,
		"KUBECONFIG=" + p.kubeconfig, "BENCH_NAMESPACE=" + p.namespace,
	}, c.env)
	process.Stdin = strings.NewReader(c.stdin)
	process.Stdout = log
	process.Stderr = log
	check(process.Start())
	return func() (s sample) {
		err := process.Wait()
		check(log.Close())
		check(context.Cause(l.ctx))
		output := string(must(os.ReadFile(log.Name())))
		if err != nil || json.Unmarshal(must(os.ReadFile(result)), &s) != nil || s.Code != c.code ||
			!strings.Contains(output, c.mustPrint) || c.mustNotPrint != "" && strings.Contains(output, c.mustNotPrint) {
			check(fmt.Errorf("%s should exit with %d and print %q but not %q, and exited with %d:\n%s",
				c.args, c.code, c.mustPrint, c.mustNotPrint, s.Code, output[max(0, len(output)-3000):]))
		}
		check(os.Remove(log.Name()))
		return s
	}
}

// waitUntilIdle waits until the machine is idle, because the control plane stays busy for seconds after a run with
// large CRDs. On a system without /proc/stat, it returns after one interval.
func (l *fixture) waitUntilIdle() {
	const interval, quiet, patience = 200 * time.Millisecond, 6, 150 // quiet is CPU time in hundredths of a second
	busy := func() (ticks int) {
		var user, nice, system int
		stat, _ := os.ReadFile("/proc/stat")
		_, _ = fmt.Sscanf(string(stat), "cpu %d %d %d", &user, &nice, &system)
		return user + nice + system
	}
	for range patience {
		before := busy()
		time.Sleep(interval)
		if busy()-before <= quiet {
			return
		}
	}
}
