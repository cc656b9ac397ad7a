package helm

import (
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/helm/hooklog"
	"github.com/hawser-k8s/hawser/internal/helm/sdk"
)

// These limit how much of a failed hook's log is appended to the error.
const tailLines, longestLine = 20, 1000

// maskedLog returns the output of a hook's pods, with secrets masked. If some of the pods' secrets are unknown, the
// output is withheld.
func maskedLog(t *task.Task, log hooklog.Log, pods []string) string {
	text := strings.ToValidUTF8(strings.Join(pods, ""), "\uFFFD")
	switch {
	case log.ReadError != nil:
		return t.DisplaySettings.Redactor.MaskMessage(fmt.Sprintf("(It cannot be read: %v)\n", log.ReadError))
	case t.DisplaySettings.ShowSecrets:
		return text
	case log.UnreadableSecret != "":
		return fmt.Sprintf("(It is not shown, because the Secret %s cannot be read, and so cannot be masked. "+
			"Set show_secrets: true to see it.)\n", log.UnreadableSecret)
	}
	return t.DisplaySettings.Redactor.MaskLog(text, log.Secrets)
}

// showHookLogs puts the logs that hooks ask to show at the start of stderr, as Helm does. For a failed hook, it also
// appends the last lines of its newest pod's log to the error.
func showHookLogs(t *task.Task, result task.Result, runs []sdk.HookRunResult) {
	var asked string
	for _, run := range runs {
		if run.ShowsLog {
			asked += maskedLog(t, run.Log, run.Log.Pods)
		}
		if newest := run.Log.Pods[max(len(run.Log.Pods)-1, 0):]; run.Failed && (len(newest) > 0 || run.Log.ReadError != nil) {
			t.FailureSuffix += fmt.Sprintf("The log of %s ends:\n%s", run.Ref, tail(maskedLog(t, run.Log, newest)))
		}
	}
	stderr, _ := result["stderr"].(string)
	result["stderr"] = asked + stderr
}

// tail returns the last lines of a log, shortened. The log must already be masked, because a secret that is cut in half
// could not be recognised.
func tail(log string) (end string) {
	lines := strings.Split(strings.TrimSuffix(log, "\n"), "\n")
	for _, line := range lines[max(len(lines)-tailLines, 0):] {
		if runes := []rune(line); len(runes) > longestLine {
			line = string(runes[:longestLine]) + "..."
		}
		end += line + "\n"
	}
	return end
}
