package task

import (
	"slices"
	"strings"
)

// Playbooks match the error messages of kubernetes.core in until and failed_when. Hawser has its own messages, so it
// ends each with a line that has the phrases of kubernetes.core for the same failure.

func (t *Task) pluginPhrases(err error) []string {
	if t.plugin.Phrases == nil {
		return nil
	}
	return t.plugin.Phrases(err)
}

// withPhrases returns the message of a k8s module's or lookup's error, followed by the phrases of kubernetes.core.
func (t *Task) withPhrases(err error) string {
	phrases := slices.Concat(t.pluginPhrases(err), connectionPhrases(err))
	if status := HTTPErrorIn(err); status.Code != 0 {
		phrases = append(phrases, status.String())
	}
	if len(phrases) == 0 {
		return err.Error()
	}
	return err.Error() + "\n" + phraseLine(phrases)
}

// addHelmPhrases appends the phrases of kubernetes.core to the msg and stderr of a failed Helm module, except for
// those that msg already has as part of Helm 3's wording.
func (t *Task) addHelmPhrases(result Result, err error) {
	message, _ := result["msg"].(string)
	phrases := slices.DeleteFunc(t.pluginPhrases(err), func(phrase string) bool { return strings.Contains(message, phrase) })
	if len(phrases) == 0 {
		return
	}
	line := t.DisplaySettings.Redactor.MaskMessage(phraseLine(phrases))
	result["msg"] = message + "\n" + line
	if stderr, _ := result["stderr"].(string); stderr != "" {
		result["stderr"] = stderr + line + "\n"
	}
}

func phraseLine(phrases []string) string {
	return "(In kubernetes.core's words: " + strings.Join(phrases, ": ") + ")"
}
