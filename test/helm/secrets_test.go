package helm

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

const chartWithSecrets = `apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: {{ .Values.word | quote }}}
immutable: {{ .Values.immutable | default false }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hook
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
  labels: {word: {{ ternary .Values.word "fine" (hasKey .Values "badHook") | quote }}}
data: {command: "login --with {{ .Values.word }}"}
`

func TestShowSecrets(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(chartWithSecrets, "templates/NOTES.txt", "Log in with {{ .Values.word }}")
	result := l.helm(chart, "values: {word: open-sesame}, show_secrets: true")
	testenv.Contains(t, result["diff"], "--with open-sesame", base64.StdEncoding.EncodeToString([]byte("open-sesame")))
	testenv.Contains(t, result["stdout"], "Log in with open-sesame")
}

// watchArguments collects the command lines of this test's descendants until stop is called.
func watchArguments() (stop func() string) {
	ctx, cancel := context.WithCancel(context.Background())
	lines, seen := map[string]bool{}, make(chan string)
	var visit func(pid string)
	visit = func(pid string) {
		lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
		for _, list := range lists {
			children, _ := os.ReadFile(list) // A process may end at any moment.
			for child := range strings.FieldsSeq(string(children)) {
				line, _ := os.ReadFile("/proc/" + child + "/cmdline")
				lines[string(line)] = true
				visit(child)
			}
		}
	}
	go func() {
		for cluster.Sleep(ctx, 20*time.Millisecond) {
			visit(strconv.Itoa(os.Getpid()))
		}
		seen <- testenv.JSON(lines)
	}()
	return func() string { cancel(); return <-seen }
}

func TestNothingLeaks(t *testing.T) {
	l := newFixture(t)
	dir, host, temporary := l.publish(t.TempDir(), "1.0.0"), l.registry(), t.TempDir()
	url, chart := l.repository(dir), l.chart(chartWithSecrets, "templates/NOTES.txt", "Log in with {{ .Values.word }}")
	plugin := filepath.Dir(testenv.WriteFile(t, t.TempDir(), "plugin.yaml", "name: hello\nversion: 0.1.0\ncommand: echo\n"))
	noisy := testenv.WriteFile(t, t.TempDir(), "noisy.sh", "#!/bin/sh\ncat >&2; exit 1\n")
	release := fmt.Sprintf("name: app, namespace: %s, host: %q, ca_cert: %q, api_key: %s", l.ns, l.Server, l.CAFile, l.Token)
	deploy := func(options string) string {
		return fmt.Sprintf("helm: {%s, chart_ref: %q, %s}", release, chart, options)
	}
	kubeconfig := func(token string) string {
		return testenv.JSON(testenv.YAML(t, l.read(l.KubeconfigFor(t, "", "{token: "+token+"}", ""))))
	}
	passing := []string{
		deploy("values: {word: HIDDEN-zero}") + "\n  check_mode: true",
		deploy("values: {word: HIDDEN-one}"),
		deploy("set_values: [{value: 'word=HIDDEN-two,immutable=true'}]"),
		fmt.Sprintf("helm_info: {name: app, namespace: %s, kubeconfig: %s}", l.ns, kubeconfig(l.Token)),
		fmt.Sprintf("helm_repository: {name: ours, url: %q, %s}", url, login),
		fmt.Sprintf("helm_repository: {name: inline, url: %q}", withPassword(url)),
		fmt.Sprintf("helm_registry_auth: {host: %q, %s}", host, login),
		fmt.Sprintf("helm_pull: {chart_ref: demo, repo_url: %q, %s, destination: %q}", url, login, temporary),
		fmt.Sprintf("helm_template: {chart_ref: demo, chart_repo_url: %q, update_repo_cache: true}", withPassword(url)),
		fmt.Sprintf("helm_plugin: {plugin_path: %q, api_key: MARKED-token}", plugin),
		"helm_plugin_info: {api_key: MARKED-token}",
	}
	failing := []string{
		deploy("values: {word: HIDDEN-three}"),
		deploy("values: {word: 'HIDDEN four', badHook: true}"),
		deploy("values: {word: HIDDEN-five}, post_renderer: " + noisy),
		fmt.Sprintf("helm: {%s, chart_ref: %q, values: {password: HIDDEN-six}}", release, l.chart("{{ fail .Values.password }}")),
		fmt.Sprintf("helm: {name: app, namespace: %s, state: absent, api_key: MARKED-token}", l.ns),
		fmt.Sprintf("helm_info: {name: app, namespace: %s, kubeconfig: %s}", l.ns, kubeconfig("MARKED-token")),
		fmt.Sprintf("helm_repository: {name: bad, url: '%s/none'}", withPassword(url)),
		fmt.Sprintf("helm_registry_auth: {host: %q, username: deploy, password: MARKED-wrong}", host),
		fmt.Sprintf("helm_pull: {chart_ref: '%s/none.tgz?signature=MARKED', destination: %q}", withPassword(url), temporary),
		"helm_template: {chart_ref: inline/none}",
		fmt.Sprintf("helm_plugin: {plugin_path: '%s/none.tgz'}", withPassword(url)),
		"helm_plugin_info: {api_key: MARKED-token, bogus: 1}",
	}
	tasks := "- " + strings.Join(slices.Concat(passing, failing, []string{deploy("state: absent")}), "\n- ")
	env := []string{
		"HELM_CONFIG_HOME=" + l.home + "/config", "HELM_CACHE_HOME=" + l.home + "/cache",
		"HELM_DATA_HOME=" + l.home + "/data", "TMPDIR=" + temporary, "SSL_CERT_FILE=" + l.CAFile,
	}
	stop := watchArguments()
	results, output := testenv.Ansible{Tools: testenv.Newest, Kubeconfig: l.Kubeconfig,
		Env: env, Args: []string{"-vvvv", "--diff"}}.RunTasks(t, tasks)
	arguments := stop()

	credentials := []string{"MARKED", l.Token, base64.StdEncoding.EncodeToString([]byte("deploy:" + password))}
	values := []string{"HIDDEN", base64.StdEncoding.EncodeToString([]byte("HIDDEN"))}
	testenv.Lacks(t, withoutExcerpts(output), credentials...)
	testenv.Lacks(t, arguments, append(credentials, values...)...)
	if runtime.GOOS == "linux" {
		testenv.Contains(t, arguments, "hawser-helm")
	}
	for i, result := range results {
		testenv.Equal(t, fmt.Sprintf("task %d failed (%s)", i, result["msg"]),
			result.Bool("failed"), i >= len(passing) && i < len(passing)+len(failing))
		if !result.Bool("failed") {
			delete(result, "status") // It returns the user's values, as kubernetes.core does.
		}
		testenv.Lacks(t, result, append(credentials, values...)...)
	}
	testenv.Contains(t, results[2], "*** (after)", "--with ***", "Log in with ***", "word=********")
	testenv.Equal(t, "leftover files", filesUnder(t, temporary), []string{"demo-1.0.0.tgz"})
	for _, file := range filesUnder(t, l.home) {
		if file != "config/repositories.yaml" && file != "config/registry/config.json" {
			testenv.Lacks(t, l.read(l.home, file), append(credentials, values...)...)
		} else if info, err := os.Stat(filepath.Join(l.home, file)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s is not private", file)
		}
	}
}

// withoutExcerpts drops the lines of the playbook itself, which Ansible quotes around a failed task.
func withoutExcerpts(output string) string {
	return regexp.MustCompile(`(?m)^ *\d+ .*$`).ReplaceAllString(output, "")
}

func TestAFailedTaskMasksTheValues(t *testing.T) {
	l := newFixture(t)
	l.helm(l.chart(greeter), "values: {db: {word: HIDDEN-live}}")
	masked := map[string]any{"db": map[string]any{"word": "***"}}

	preview := l.check().fails(l.chart(greeter+"{{ if }}"), "values: {db: {word: HIDDEN-new}}")
	run := l.fails(l.chart(greeter+neverReady), "wait: true, timeout: 1s, values: {db: {word: HIDDEN-new}}")
	for _, result := range []object.Object{preview, run} {
		testenv.Lacks(t, result, "HIDDEN")
		testenv.Equal(t, "values", result.Get("status", "values"), masked)
		testenv.Equal(t, "release_values", result.Get("status", "release_values"), masked)
	}
	testenv.Equal(t, "status", run.Get("status", "status"), "failed")
}
