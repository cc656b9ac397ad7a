package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// cloudComparisons imitate a cloud cluster, which has network latency and needs a credential plugin.
func (l *fixture) cloudComparisons() []comparison {
	tasks := func(prints string, tasks ...string) func(bool, runTarget) command {
		return func(peer bool, _ runTarget) command { return l.playbook(peer, prints, tasks...) }
	}
	existing := func(_ bool, p runTarget) { l.run(hawser(p, "apply", "--yes", "-f", l.writeFile(configMaps(50))), p) }
	looped := strings.ReplaceAll(plainTask, "name: c-NUMBER", "name: 'c-NUMBER'")
	looped = strings.ReplaceAll(looped, "NUMBER", "{{ item }}") + "\n      loop: \"{{ range(50) | map('string') | list }}\""
	indexed := tasks("changed=0",
		repeated(10, "kubernetes.core.helm: {name: r-NUMBER, namespace: '{{ ns }}', chart_ref: large/greeter}")...)
	edition := 0
	upgrade := func(peer bool, _ runTarget) command {
		edition++
		return l.playbook(peer, "changed=1", fmt.Sprintf("kubernetes.core.helm: {name: wide, namespace: '{{ ns }}', chart_ref: %s, "+
			"values: {edition: %d}}", l.wideChart(), edition))
	}
	installed := func(peer bool, p runTarget) { l.run(upgrade(peer, p), p) }
	unchanged := func(name, chart string) comparison {
		same := repeated(10, "kubernetes.core.helm: {name: wide, namespace: '{{ ns }}', chart_ref: "+chart+", values: {edition: 0}}")
		install := func(peer bool, p runTarget) { l.run(l.playbook(peer, "changed=1", same[0]), p) }
		return comparison{
			name: name, peer: kubernetesCore, target: 3, kubeconfig: l.relayed, command: tasks("changed=0", same...), seed: install,
		}
	}
	comparisons := []comparison{
		{
			name:       "Cloud: 50 `k8s` tasks",
			peer:       kubernetesCore,
			target:     10,
			kubeconfig: l.cloud,
			seed:       existing,
			command:    tasks("changed=0", repeated(50, plainTask)...),
		},
		{
			name:       "Cloud: one task that loops over 50 items",
			peer:       kubernetesCore,
			target:     20,
			kubeconfig: l.cloud,
			seed:       existing,
			command:    tasks("changed=0", looped),
		},
		{
			name:    "10 unchanged `helm` tasks, from an index of 10 MB",
			peer:    kubernetesCore,
			target:  8,
			command: indexed,
			seed: func(_ bool, p runTarget) {
				l.addLargeRepository()
				c := indexed(false, p) // Hawser installs the releases for both sides, since each tool accepts the other's releases.
				c.mustPrint = ""
				l.run(c, p)
			},
		},
		{
			name:       "Upgrade of a chart of 200 objects, 20 ms away",
			peer:       kubernetesCore,
			target:     7,
			kubeconfig: l.relayed,
			command:    upgrade,
			seed:       installed,
		},
		unchanged("10 unchanged `helm` tasks of those 200 objects, 20 ms away", l.wideChart()),
		unchanged("10 unchanged `helm` tasks of 200 objects of seven kinds, 20 ms away", l.mixedChart()),
		{
			name:   "Ansible's floor: 50 `k8s` tasks",
			peer:   "50 `set_fact` tasks",
			target: 0.7,
			seed:   existing,
			command: func(peer bool, p runTarget) command {
				if peer {
					return l.playbook(false, "ok=50", repeated(50, "ansible.builtin.set_fact: {a: NUMBER}")...)
				}
				return l.playbook(false, "ok=50",
					// The namespace is written out, because the set_fact tasks render no template either.
					repeated(50, strings.ReplaceAll(plainTask, "{{ ns }}", p.namespace))...)
			},
		},
	}
	if *helmPlugins == "" {
		return comparisons
	}
	preview := func(peer bool, p runTarget) command {
		c := upgrade(peer, p)
		c.args = append(c.args, "--check", "--diff")
		c.env = append(c.env, "HELM_PLUGINS="+*helmPlugins)
		c.mustPrint = "/c-199"
		if peer {
			c.mustPrint = "c-199, ConfigMap (v1) has changed"
		}
		return c
	}
	return append(comparisons, comparison{
		name:       "Preview of a chart of 200 changed objects, 20 ms away",
		peer:       kubernetesCore + " with helm-diff",
		target:     1,
		kubeconfig: l.relayed,
		command:    preview,
		seed:       installed,
	})
}

// cloudKubeconfig returns a kubeconfig whose credential plugin takes half a second, like those of cloud providers.
func (l *fixture) cloudKubeconfig(server string) string {
	answer := fmt.Sprintf(`{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", `+
		`"status": {"token": %q, "expirationTimestamp": %q}}`,
		l.serviceAccountToken(), time.Now().Add(12*time.Hour).UTC().Format(time.RFC3339))
	plugin := l.writeFile("#!/bin/sh\nsleep 0.5\necho '" + answer + "'\n")
	check(os.Chmod(plugin, 0o700))
	return l.kubeconfigAs(server, fmt.Sprintf("{exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: %q}}",
		plugin))
}

func (l *fixture) serviceAccountToken() string {
	create := exec.CommandContext(l.ctx, tool("newest", "kubectl"), "--kubeconfig", l.plane.Kubeconfig,
		"create", "token", "default", "--duration=12h")
	create.Env = []string{"HOME=" + l.plane.Dir}
	return strings.TrimSpace(string(must(create.Output())))
}

func (l *fixture) wideChart() string {
	return l.chartOf("wide", strings.ReplaceAll(configMaps(200), "mode: fast", "edition: '{{ .Values.edition }}'"))
}

// mixedChart writes a chart of 200 objects: 28 applications of seven kinds each, and four ConfigMaps.
func (l *fixture) mixedChart() string {
	applications := strings.ReplaceAll(strings.Join(repeated(28, application), ""), "EDITION", "{{ .Values.edition }}")
	return l.chartOf("mixed", applications+configMaps(4))
}

func (l *fixture) chartOf(name, template string) string {
	dir := filepath.Join(l.plane.Dir, name)
	check(os.MkdirAll(filepath.Join(dir, "templates"), 0o700))
	check(os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte("{apiVersion: v2, name: "+name+", version: 1.0.0}"), 0o600))
	check(os.WriteFile(filepath.Join(dir, "templates", "all.yaml"), []byte(template), 0o600))
	return dir
}

const indexEntry = `  - apiVersion: v2
    appVersion: 1.%[2]d.0
    created: "2026-01-01T00:00:00Z"
    description: A chart, described at the length that public repositories use for theirs.
    digest: a%063[2]d
    home: https://example.com/%[1]s
    keywords:
    - example
    maintainers:
    - name: The Hawser authors
    name: %[1]s
    urls:
    - %[1]s-0.%[2]d.0.tgz
    version: 0.%[2]d.0
`

// addLargeRepository serves and adds a Helm repository of 130 charts with 200 versions each, including the example
// chart.
func (l *fixture) addLargeRepository() {
	helm := tool("incumbent", "helm")
	dir := filepath.Join(l.plane.Dir, "served")
	if _, err := os.Stat(dir); err == nil {
		return
	}
	l.run(command{args: []string{helm, "package", chart(), "--version", "0.199.0", "-d", dir}}, runTarget{l.direct, ""})
	index := bytes.NewBufferString("apiVersion: v1\nentries:\n")
	for _, name := range append(repeated(129, "chart-NUMBER"), "greeter") {
		index.WriteString("  " + name + ":\n")
		for version := range 200 {
			fmt.Fprintf(index, indexEntry, name, version)
		}
	}
	check(os.WriteFile(filepath.Join(dir, "index.yaml"), index.Bytes(), 0o600))
	server := httptest.NewServer(http.FileServer(http.Dir(dir))) // The server runs until the benchmark exits.
	l.run(command{args: []string{helm, "repo", "add", "large", server.URL}}, runTarget{l.direct, ""})
}
