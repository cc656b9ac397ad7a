package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// stops returns the task at which each failed host stopped, and the other failures, after which the run continued.
func (r reporter) stops() (stops, others []Step) {
	final := map[*journal.Step]bool{}
	for _, host := range r.StoppedHosts {
		if s := r.last(func(s *journal.Step) bool { return s.Host == host && s.StopReason != "" }); s != nil {
			stop := r.failed(s, s.StopReason)
			if wanting := r.MissingValueReason(s); r.Check && s.StopReason == "failed" && wanting != "" {
				stop.Reason += "; " + r.redactor.MaskDistinctiveSecrets(wanting)
			}
			stops, final[s] = append(stops, stop), true
		}
	}
	if s := r.last(func(s *journal.Step) bool { return s.StandbyRole == "" }); s != nil && !r.Ended {
		stop := r.failed(s, "interrupted or aborted")
		stop.Host = "" // The whole run stopped, not just one host.
		stops, final[s] = append(stops, stop), true
	}
	for _, s := range sortedSteps(r.Steps) {
		if final[s] || !s.Failed && !s.CallFailed {
			continue
		}
		if other := r.failed(s, r.failureHandling(s)); s.Failed || other.Message != "" {
			others = append(others, other)
		}
	}
	return stops, others
}

func (r reporter) last(matches func(*journal.Step) bool) *journal.Step {
	for _, s := range slices.Backward(r.Steps) {
		if matches(s) {
			return s
		}
	}
	return nil
}

// failureHandling returns how Ansible handled a failed task that did not end its host's run, such as "ignored" or
// "rescued".
func (r reporter) failureHandling(s *journal.Step) string {
	switch {
	case s.StopReason == "":
		return "ignored"
	case s.StopReason == "failed" && (len(s.RescueTaskIDs) > 0 || r.Ended && !slices.Contains(r.StoppedHosts, s.Host)):
		return "rescued"
	}
	return s.StopReason
}

func (r reporter) failed(s *journal.Step, reason string) Step {
	step := r.step(s)
	step.Reason, step.Message = reason, r.failureMessage(s)
	return step
}

// failureMessage returns a task's error for the report, masked and shortened. It prefers the message that Hawser's
// engine recorded, because the one from Ansible also has the kubernetes.core phrases that playbooks match on.
func (r reporter) failureMessage(s *journal.Step) string {
	calls := r.calls[s.Key]
	if s.HasUntil && len(calls) > 0 {
		calls = calls[len(calls)-1:]
	}
	var messages []string
	isHidden, hidesValues := s.FailureHidden, false
	for _, call := range calls {
		isHidden = isHidden || call.NoLog && (s.Failed || call.Failed)
		hidesValues = hidesValues || slices.ContainsFunc(call.HiddenFields, mayHideSecret)
		for _, message := range call.Failures {
			if call.Failed && !slices.Contains(messages, message) {
				messages = append(messages, message)
			}
		}
	}
	if isHidden {
		return "the reason is hidden by no_log"
	}
	// The message may quote a program's output. It is masked before it is shortened, because shortening could leave
	// half of a secret.
	message := r.redactor.MaskLog(cmp.Or(strings.Join(messages, "\n"), s.Failure), slices.Collect(maps.Keys(r.NoLogValues)))
	// The server's error quotes the rejected value, which may come from a hidden field, so all quoted text is masked.
	if hidesValues {
		message = quotedText().ReplaceAllString(message, redact.MaskText)
	}
	return toShortLine(message)
}

var quotedText = lazy.Regexp(`"(\\.|[^"\\])*"`)

// mayHideSecret reports whether a path in hidden_fields could hide a user's secret. Playbooks hide status and
// managedFields only to shorten the output.
func mayHideSecret(path object.Path) bool {
	return path[0] != "status" && !slices.Equal(path, object.Path{"metadata", "managedFields"})
}

// toShortLine joins a message into one line. It removes the middle of a long message and keeps both ends, because
// programs print their error last.
func toShortLine(message string) string {
	const kept = 300
	var line strings.Builder
	separator := ""
	for text := range strings.Lines(message) {
		if text = strings.Join(strings.Fields(text), " "); text != "" {
			line.WriteString(separator + text)
			if separator = "; "; strings.ContainsAny(text[len(text)-1:], ".:;,") {
				separator = " "
			}
		}
	}
	runes := []rune(line.String())
	if len(runes) <= 2*kept {
		return string(runes)
	}
	return string(runes[:kept]) + " … " + string(runes[len(runes)-kept:])
}
