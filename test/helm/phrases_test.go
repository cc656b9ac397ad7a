package helm

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// failure is a task that fails, and what playbooks match in its stderr and in its msg.
type failure struct {
	module, args string
	stderr       []string // msg must have these too, after commandFailed
	msg          string
}

const (
	bareFailure   = "Failure when executing Helm command."
	commandFailed = bareFailure + " Exited 1."
)

func closedPort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	testenv.Must(t, listener.Close())
	return listener.Addr().String()
}

// checkFailures runs the tasks on each of [testenv.EnvironmentsForPhraseTests]. A task with no phrases must succeed.
func checkFailures(t *testing.T, tasks func(fixture) []failure) {
	t.Parallel()
	for _, tools := range testenv.EnvironmentsForPhraseTests() {
		t.Run(tools, func(t *testing.T) {
			l := newFixture(t)
			failures := tasks(l)
			var playbook string
			for _, f := range failures {
				playbook += fmt.Sprintf("- %s: {%s}\n", f.module, f.args)
			}
			results, _ := testenv.Ansible{Tools: tools, Kubeconfig: l.Kubeconfig}.RunTasks(t, playbook)
			for i, f := range failures {
				t.Run(fmt.Sprint(i, " ", f.module), func(t *testing.T) { f.check(t, results[i]) })
			}
		})
	}
}

func (f failure) check(t *testing.T, result object.Object) {
	if failed := result["failed"] == true; failed != (f.msg != "") {
		t.Fatalf("{%s}: failed is %v: %s", f.args, failed, result.String("msg"))
	}
	testenv.Contains(t, result.String("stderr"), f.stderr...)
	testenv.Contains(t, result.String("msg"), f.msg)
	if f.msg == commandFailed {
		testenv.Contains(t, result.String("msg"), f.stderr...)
	}
}

func (l fixture) release(name, chart, options string, phrases ...string) failure {
	f := failure{module: "helm", stderr: phrases}
	if f.args = fmt.Sprintf("name: %s, namespace: %s, chart_ref: %q, %s", name, l.ns, chart, options); len(phrases) > 0 {
		f.msg = commandFailed
	}
	return f
}

func TestPhrasesOfAFailedInstall(t *testing.T) {
	checkFailures(t, func(l fixture) []failure {
		good := l.chart(greeter)
		l.Apply(l.t, l.ns, "{kind: ConfigMap, metadata: {name: taken}}")
		user := l.NewUserWithRules(l.t, l.ns, "[{apiGroups: [''], resources: [pods], verbs: [get]}]")
		schema := l.chart(greeter, "values.schema.json", `{"properties": {"size": {"type": "integer"}}}`)
		elsewhere := fmt.Sprintf("name: a, namespace: never-made, chart_ref: %q", good)
		return []failure{
			l.release("a", good, "host: 'https://"+closedPort(l.t)+"'", "Error: Kubernetes cluster unreachable: ", "connection refused"),
			l.release("a", good, "context: missing", `Error: Kubernetes cluster unreachable: context "missing" does not exist`),
			l.release("a", good, "kubeconfig: "+l.KubeconfigFor(l.t, "", user, l.ns), "Error: list: failed to list: secrets is forbidden"),
			{"helm", elsewhere, []string{`Error: create: failed to create: namespaces "never-made" not found`}, commandFailed},
			l.release("Bad_Name", good, "", "Error: release name is invalid: Bad_Name"),
			l.release("b", l.chart(configMap("Bad_Name", "")), "", "Error: 1 error occurred:\n\t* ", `ConfigMap "Bad_Name" is invalid`),
			l.release("c", l.chart(configMap("taken", "")), "",
				`Error: Unable to continue with install: ConfigMap "taken"`, "invalid ownership metadata"),
			l.release("d", l.chart(neverReady), "wait: true, timeout: 1s", "Error: context deadline exceeded"),
			l.release("e", l.chart(strings.ReplaceAll(neverReady, "stuck", "e")), "atomic: true, timeout: 1s",
				"Error: release e failed, and has been uninstalled due to atomic being set: context deadline exceeded"),
			l.release("f", l.chart(endlessHook), "timeout: 1s",
				"Error: failed pre-install: 1 error occurred:\n\t* timed out waiting for the condition"),
			l.release("h", l.chart(strings.Replace(endlessHook, "spec: {", "spec: {activeDeadlineSeconds: 1, ", 1)), "",
				"Error: failed pre-install: 1 error occurred:\n\t* job migrate failed: DeadlineExceeded"),
			l.release("g", l.chart("{apiVersion: none.test/v1, kind: None, metadata: {name: a}}"), "",
				"Error: unable to build kubernetes objects from release manifest: resource mapping not found",
				`no matches for kind "None"`),
			l.release("g", l.chart(`{{ required "give a size" .Values.size }}`), "",
				"Error: execution error at (demo/templates/all.yaml:1:3): give a size"),
			l.release("g", l.chart("{{ .Values.a.b }}"), "",
				`Error: template: demo/templates/all.yaml:1:10: executing `+
					`"demo/templates/all.yaml" at <.Values.a.b>: nil pointer evaluating`),
			l.release("g", l.chart("{{ nonesuch }}"), "",
				`Error: parse error at (demo/templates/all.yaml:1): function "nonesuch" not defined`),
			l.release("g", l.chart("a: b: c"), "", "Error: YAML parse error on demo/templates/all.yaml: error converting YAML to JSON"),
			l.release("g", schema, "values: {size: big}",
				"Error: values don't meet the specifications of the schema(s)", "at '/size': got string, want integer"),
			l.release("g", l.chart(greeter, "Chart.yaml", "{apiVersion: v2, name: demo, version: 1.0.0, kubeVersion: <1.0.0}"), "",
				"Error: chart requires kubeVersion: <1.0.0 which is incompatible with Kubernetes"),
		}
	})
}

const endlessHook = `---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "lab.test/a:1"}]}}}
`

func TestPhrasesOfAFailedUpgrade(t *testing.T) {
	const failed = "Error: UPGRADE FAILED: "
	checkFailures(t, func(l fixture) []failure {
		l.Apply(l.t, l.ns, "{kind: ConfigMap, metadata: {name: taken}}")
		frozen := l.chart(greeter + "immutable: true\n")
		l.run(testenv.Incumbent, "helm", "install", "a", frozen)
		l.run(testenv.Incumbent, "helm", "install", "pending", l.chart(""))
		l.leavePending("pending")
		return []failure{
			l.release("a", frozen, "values: {greeting: other}",
				failed+`cannot patch "words" with kind ConfigMap: ConfigMap "words" is invalid`),
			l.release("a", l.chart(configMap("taken", "")), "values: {n: 1}", failed+`Unable to continue with update: ConfigMap "taken"`),
			l.release("a", l.chart("{{ fail `no` }}"), "values: {n: 2}", failed+"execution error at (demo/templates/all.yaml:1:3): no"),
			l.release("a", l.chart(configMap("Bad_Name", "")), "values: {n: 3}",
				failed+`failed to create resource: ConfigMap "Bad_Name" is invalid`),
			l.release("a", l.chart(endlessHook), "values: {n: 4}, timeout: 1s",
				failed+"pre-upgrade hooks failed: ", "timed out waiting for the condition"),
			l.release("a", l.chart(neverReady), "values: {n: 5}, atomic: true, timeout: 2s",
				failed+"release a failed, and has been rolled back due to atomic being set: context deadline exceeded"),
			l.release("a", l.chart(neverReady), "values: {n: 6}, wait: true, timeout: 1s", failed+"context deadline exceeded"),
			l.release("pending", frozen, "", failed+"another operation (install/upgrade/rollback) is in progress"),
			l.release("b", l.chart(configMap("taken", "")), "replace: true", "Error: INSTALLATION FAILED: Unable to continue with install"),
		}
	})
}

func TestPhrasesOfAMissingChart(t *testing.T) {
	checkFailures(t, func(l fixture) []failure {
		server := httptest.NewServer(http.FileServer(http.Dir(l.publish(l.t.TempDir(), "1.0.0"))))
		l.t.Cleanup(server.Close)
		registry := httptest.NewServer(newRegistry())
		l.t.Cleanup(registry.Close)
		url, good := server.URL, l.chart(greeter)
		needy := l.chart("", "Chart.yaml", "{apiVersion: v2, name: demo, version: 1.0.0, dependencies: [{name: db, version: 1.0.0}]}")
		command := func(module, args string, phrases ...string) failure {
			return failure{module, args, phrases, commandFailed}
		}
		return []failure{
			l.release("a", "/no/such/chart", "", `Error: path "/no/such/chart" not found`),
			l.release("a", l.t.TempDir(), "", "Error: Chart.yaml file is missing"),
			l.release("a", "nowhere/demo", "", "Error: repo nowhere not found"),
			l.release("a", "demo", "", "Error: non-absolute URLs should be in form of repo_name/path_to_chart, got: demo"),
			l.release("a", "other", "chart_repo_url: "+url, `Error: chart "other" not found in `+url+" repository"),
			l.release("a", "demo", "chart_version: 9.0.0, chart_repo_url: "+url, `Error: chart "demo" version "9.0.0" not found in `+url),
			l.release("a", url+"/none.tgz", "", "Error: failed to fetch "+url+"/none.tgz : 404 Not Found"),
			l.release("a", "oci://"+registry.Listener.Addr().String()+"/none",
				"chart_version: 1.0.0, plain_http: true", "none:1.0.0: not found"),
			l.release("a", needy, "", "Error: An error occurred while checking for chart dependencies.",
				"missing in charts/ directory: db"),
			l.release("a", good, "values_files: [/no/such.yaml]", "Error: open /no/such.yaml: no such file or directory"),
			l.release("a", good, "values_files: ["+testenv.WriteFile(l.t, l.home, "bad.yaml", "a: b: c")+"]",
				"Error: failed to parse "+l.home+"/bad.yaml"),
			l.release("a", good, "set_values: [{value: novalue}]", "Error: failed parsing --set data"),
			l.release("a", good, "post_renderer: "+testenv.WriteFile(l.t, l.home, "fail.sh", "#!/bin/sh\nexit 3"),
				"Error: error while running post render on files: ", "exit status 3"),
			command("helm_repository", "name: bad, url: "+url+"/none",
				`Error: looks like "`+url+`/none" is not a valid chart repository or cannot be reached`),
			{module: "helm_repository", args: "name: ours, url: " + url},
			{module: "helm_repository", args: "name: ours, url: " + url + "/b", msg: "Repository already have a repository named ours"},
			l.release("a", "ours/demo", "chart_version: 9.0.0",
				`Error: chart "demo" matching 9.0.0 not found in ours index`, "no chart version found for demo-9.0.0"),
			command("helm_template", "chart_ref: ours/other",
				`Error: chart "other" matching  not found in ours index. (try 'helm repo update')`),
			command("helm_template", "chart_ref: ours/demo, show_only: [templates/no.yaml]",
				"Error: could not find template templates/no.yaml in chart"),
			{"helm_pull", "chart_ref: nowhere/demo, destination: " + l.home, []string{"Error: repo nowhere not found"}, bareFailure},
			command("helm_info", "name: a, namespace: a, context: missing",
				`Error: Kubernetes cluster unreachable: context "missing" does not exist`),
			command("helm_registry_auth", "host: '"+l.registry()+"', username: deploy, password: wrong-one, insecure: true",
				"Error: authenticating to", "401"),
			{"helm_plugin", "plugin_path: /no/such/plugin", []string{"Cannot detect VCS"}, bareFailure},
		}
	})
}

func TestPhrasesOfOtherRefusals(t *testing.T) {
	checkFailures(t, func(l fixture) []failure {
		l.helm3("install", "a", l.chart(strings.Replace(endlessHook, "pre-install,pre-upgrade", "pre-delete", 1)))
		failing := strings.NewReplacer("pre-install,pre-upgrade", "pre-delete",
			"migrate", "late", "spec: {t", "spec: {activeDeadlineSeconds: 1, t")
		l.helm3("install", "d", l.chart(failing.Replace(endlessHook)))
		stranger := l.KubeconfigFor(l.t, "", "{token: not-a-token}", l.ns)
		library := l.chart("", "Chart.yaml", "{apiVersion: v2, name: demo, version: 1.0.0, type: library}")
		return []failure{
			l.release("a", "", "state: absent, wait: true, wait_timeout: 1s",
				"Error: 1 error occurred:\n\t* timed out waiting for the condition"),
			l.release("b", l.chart(greeter), "kubeconfig: "+stranger,
				"Error: Kubernetes cluster unreachable: the server has asked for the client to provide credentials"),
			l.release("d", "", "state: absent", "Error: 1 error occurred:\n\t* job late failed: DeadlineExceeded"),
			l.release("b", library, "", "Error: library charts are not installable"),
			l.release("c", l.chart(strings.Replace(endlessHook, "migrate", "Bad_Name", 1)), "",
				"Error: failed pre-install: warning: Hook pre-install demo/templates/all.yaml failed: 1 error occurred:",
				`"Bad_Name" is invalid`),
		}
	})
}
