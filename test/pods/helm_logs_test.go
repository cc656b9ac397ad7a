package pods

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// loggingContainer is a container that prints a Secret from outside the release, a text that looks like a password, and 30
// more lines. The chart's values say how it then ends.
const loggingContainer = `containers: [{name: main, image: "` + testenv.Image + `",
  env: [{name: OUTER, valueFrom: {secretKeyRef: {name: outer, key: k} } }],
  command: [sh, -c, 'echo first line; seq 30; echo using $OUTER -p${OUTER#* }; echo DB_PASSWORD=$((1000+234))-HIDDEN;
    echo column $((40+2)); {{ .Values.end }}']}]`

func hookJob(annotations, spec, restartPolicy string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {%s} },
  spec: {%s template: {spec: {restartPolicy: %s, terminationGracePeriodSeconds: 3, %s} } } }`,
		annotations, spec, restartPolicy, loggingContainer)
}

func (l fixture) outerSecret(t *testing.T) {
	l.Apply(t, l.ns, "{kind: Secret, metadata: {name: outer}, stringData: {k: 'outer-HIDDEN-word 4829HIDDEN'}}")
}

func TestAFailedHookEndsWithItsLog(t *testing.T) {
	t.Parallel()
	const deleted = "helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-failed"
	for name, c := range map[string]struct{ hook, options string }{
		"a Job that its policy deletes":   {hookJob(deleted, "backoffLimit: 0,", "Never"), "values: {end: exit 3}"},
		"a Job whose pod is deleted":      {hookJob(deleted, "backoffLimit: 1,", "OnFailure"), "values: {end: exit 3}"},
		"a Job that atomic uninstalls":    {hookJob(deleted, "backoffLimit: 0,", "Never"), "values: {end: exit 3}, atomic: true"},
		"a Job that outlasts its timeout": {hookJob(deleted, "", "Never"), "values: {end: sleep 999}, timeout: 25s"},
		"a Pod": {"{apiVersion: v1, kind: Pod, metadata: {name: migrate, annotations: {" +
			deleted + "} }, spec: {restartPolicy: Never, " + loggingContainer + "} }",
			"values: {end: exit 3}"},
	} {
		t.Run(name, func(t *testing.T) {
			l, release := helmFixture(t, c.hook)
			l.outerSecret(t)
			failed := l.engine.RunExpectingFailure(t, "helm", "{%s, name: app, %s}", release, c.options)
			for _, key := range []string{"msg", "stderr"} {
				text := strings.TrimSpace(failed.String(key))
				testenv.Contains(t, text, "/migrate ends:\n14\n")
				testenv.Equal(t, "the end of "+key, text[strings.LastIndex(text, "\n30\n"):],
					"\n30\nusing *** -p***\nDB_PASSWORD=***\ncolumn 42")
			}
			testenv.Lacks(t, failed, "outer-HIDDEN", "1234-HIDDEN", "first line\\n")
			testenv.Lacks(t, l.engine.Run(t, "helm_info", "{name: app, namespace: %s, history: true}", l.ns)["history"], "column 42")
		})
	}
}

func TestAHookShowsItsLogByPolicy(t *testing.T) {
	l, release := helmFixture(t, hookJob(`helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-output-log-policy: "{{ .Values.policy }}",
  helm.sh/hook-delete-policy: "hook-succeeded,hook-failed"`, "backoffLimit: 0,", "Never"))
	l.outerSecret(t)
	for _, c := range []struct {
		policy, end string
		shown       bool
	}{{"hook-succeeded", "exit 0", true}, {"hook-failed", "exit 0", false}, {"hook-failed", "exit 3", true}} {
		result := l.engine.RunAllowingFailure(t, "helm", "{%s, name: app, values: {policy: %s, end: %s}}", release, c.policy, c.end)
		testenv.Equal(t, fmt.Sprint(c), []bool{result.Bool("failed"), strings.HasPrefix(result.String("stderr"), "first line\n1\n")},
			[]bool{c.end == "exit 3", c.shown})
		testenv.Lacks(t, result, "outer-HIDDEN", "1234-HIDDEN")
	}
}

func TestALogThatCannotBeMaskedIsWithheld(t *testing.T) {
	l, release := helmFixture(t, hookJob("helm.sh/hook: 'pre-install,pre-upgrade'", "backoffLimit: 0,", "Never"))
	l.outerSecret(t)
	l.engine.Kubeconfig = l.KubeconfigFor(t, "",
		l.NewUserWithRules(t, l.ns, `[{apiGroups: ["", batch], resources: [jobs, pods, pods/log], verbs: ["*"]},
  {apiGroups: [""], resources: [secrets], verbs: [list, create, update]}]`), l.ns)
	failed := l.engine.RunExpectingFailure(t, "helm", "{%s, name: app, values: {end: exit 3}}", release)
	testenv.Contains(t, failed["msg"], "the Secret outer cannot be read")
	testenv.Lacks(t, failed, "outer-HIDDEN")
	testenv.Contains(t, l.engine.RunExpectingFailure(t, "helm",
		"{%s, name: app, values: {end: exit 3}, show_secrets: true}", release)["msg"],
		"using outer-HIDDEN-word")
}

func TestHelmTest(t *testing.T) {
	test := func(name, script string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, "+
			"annotations: {helm.sh/hook: test, helm.sh/hook-delete-policy: 'before-hook-creation,hook-succeeded'} },\n"+
			"  spec: {restartPolicy: Never, containers: [{name: main, image: %q, command: [sh, -c, %q]}]} }\n", name, testenv.Image, script)
	}
	l, release := helmFixture(t, test("a", "echo fine; echo release-HIDDEN-word")+test("b", "echo broken; exit 1")+test("c", "echo late")+
		"---\n{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: release-HIDDEN-word} }")
	named := "name: app, namespace: " + l.ns
	outcomes := func(result object.Object) (lines []string) {
		for _, test := range result.MapsAt("tests") {
			lines = append(lines, fmt.Sprintf("%s %s %s", test["name"], test["outcome"], test["log"]))
		}
		return lines
	}
	testenv.Contains(t, l.engine.RunExpectingFailure(t, "helm_test", "{%s}", named)["msg"], "it is not installed")
	l.engine.Run(t, "helm", "{%s, name: app}", release)

	check := l.engine
	check.Check = true
	preview := check.Run(t, "helm_test", "{%s}", named)
	testenv.Equal(t, "check mode", []any{preview["changed"], outcomes(preview), l.ObjectNames(t, "Pod", l.ns)},
		[]any{true, []string{"a skipped ", "b skipped ", "c skipped "}, []string{}})

	passed := l.engine.Run(t, "helm_test", "{%s, exclude: [b]}", named)
	testenv.Equal(t, "without b", []any{outcomes(passed), l.ObjectNames(t, "Pod", l.ns)},
		[]any{[]string{"a succeeded fine\n***\n", "c succeeded late\n"}, []string{}})
	failed := l.engine.RunExpectingFailure(t, "helm_test", "{%s}", named)
	testenv.Equal(t, "all", outcomes(failed), []string{"a succeeded fine\n***\n", "b failed broken\n", "c skipped "})
	testenv.Contains(t, failed["msg"], "Pod "+l.ns+"/b", "ends:\nbroken")
	testenv.Equal(t, "only c", outcomes(l.engine.Run(t, "helm_test", "{%s, include: [c]}", named)), []string{"c succeeded late\n"})
	testenv.Contains(t, l.engine.RunExpectingFailure(t, "helm_test", "{%s, include: [d]}", named)["msg"],
		"it has no test d; its tests are: a, b, c")

	testenv.Equal(t, "the release afterwards", l.engine.Run(t, "helm", "{%s, name: app}", release)["changed"], false)
	status := exec.Command(testenv.PinnedToolPath(t, testenv.Incumbent, "helm"), "status", "app", "-n", l.ns, "--kubeconfig", l.Kubeconfig)
	status.Env = []string{"HOME=" + t.TempDir()}
	printed, err := status.Output()
	testenv.Must(t, err)
	testenv.Contains(t, string(printed), "STATUS: deployed", "Phase:          Succeeded", "Phase:          Failed")
}

func TestNoLogKeepsAHooksLogOffTheConsole(t *testing.T) {
	l, release := helmFixture(t, hookJob("helm.sh/hook: pre-install", "backoffLimit: 0,", "Never"))
	l.outerSecret(t)
	l.engine.NoLog = true
	failed := l.engine.RunExpectingFailure(t, "helm", "{%s, name: app, values: {end: exit 3}}", release)
	testenv.Lacks(t, failed["msg"], "column 42")
	testenv.Contains(t, failed["stderr"], "column 42")
}
