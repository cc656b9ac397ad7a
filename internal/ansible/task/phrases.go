package task

import (
	"net/http"
	"regexp"
	"strings"
)

const (
	failedRead  = `Failed to retrieve requested object: (?P<kind>\w+) (?:(?P<namespace>\S+)/)?(?P<name>\S+): `
	failedPatch = `Failed to patch existing object: `
	// answered ends a pattern that holds only for a refusal.
	answered = `(?s:.*)\n\((?P<code>\d+)\) Reason: (?P<reason>[^{]*) \{`
)

// invalid is how the server refuses a mistake that Hawser finds before it sends anything.
var invalid = httpError{code: http.StatusUnprocessableEntity, reason: "Invalid"}

// phrases holds the words of kubernetes.core that until and failed_when match, where our sentence
// has others. The patterns are matched against the sentence and, on a line after it, the refusal.
var phrases = []struct{ plugins, ours, theirs string }{
	{`module .*`, `^Could not find or access '.*' on the host`, "on the Ansible Controller"},
	{`module k8s_json_patch`, failedRead, "$kind $name: Failed to retrieve requested object"},
	{`module k8s_json_patch`, `operation \d+ of the patch` + answered, "the server rejected our request due to an error in our request"},
	{`module k8s_(info|rollback)`, `^Failed to retrieve requested object` + answered, "Exception '$code"},
	{`module k8s_scale`, failedPatch + answered, "Scale request failed"},
	{`module k8s_(taint|drain)`, `^` + failedRead + answered, "Failed to retrieve node '$name' due to: $reason"},
	{`module k8s_(taint|drain)`, failedPatch + answered, "Failed to patch node due to"},
	{`module k8s_taint`, `^the taint \S+ for node \S+ has no effect`,
		`Failed to patch node due to: effect: Required value: ` + invalid.String()},
	{`module k8s_drain`, `^cannot list the pods of node (\S+):` + answered, "Failed to list pod from node $1 due to: $reason"},
	{`module k8s_drain`, `these pods are left: (?P<pod>\S+) ` + answered, "Failed to delete pod $pod due to"},
	{`module k8s_cp`, failedRead, "Namespace=$namespace Kind=$kind Name=$name: Failed requested object"},
	{`module k8s_cp`, `cannot run a command in container \S+ of Pod (\S+):`, "Error while running/parsing from pod $1"},
	{`module k8s_(exec|cp)`, `^(Failed to execute|cannot run a command)` + answered, "Handshake status $code $reason"},
	{`lookup k8s`, `^Could not find or access ('.*') on the host`, "[Errno 2] No such file or directory: $1"},
	{`lookup k8s`, `^Failed to find exact match`, "No matches found for"},
	{`lookup k8s`, `^no Kind specified`, "Error: no Kind specified."},
	{`lookup kustomize`, `^cannot build the kustomization|exit status \d+`, "kustomize command failed"},
}

// withPhrases ends a message with the words of kubernetes.core. plugin is a kind and a name.
func withPhrases(message, plugin string, refused httpError) string {
	subject := message
	if refused.code != 0 {
		subject += "\n" + refused.String()
	}
	var found []string
	for _, row := range phrases {
		if regexp.MustCompile(`^(` + row.plugins + `)$`).MatchString(plugin) {
			found = appendPhrase(found, subject, row.ours, row.theirs)
		}
	}
	for _, row := range connectionPhrases {
		found = appendPhrase(found, message, row.ours, row.k8s)
	}
	if refused.code != 0 {
		found = append(found, refused.String())
	}
	if len(found) == 0 {
		return message
	}
	return message + "\n" + phraseLine(found)
}

// appendPhrase adds theirs, with its variables filled in, if the pattern ours matches a message.
func appendPhrase(found []string, message, ours, theirs string) []string {
	pattern := regexp.MustCompile(ours)
	match := pattern.FindStringSubmatchIndex(message)
	if match == nil || theirs == "" {
		return found
	}
	return append(found, string(pattern.ExpandString(nil, theirs, message, match)))
}

func phraseLine(found []string) string {
	return "(In kubernetes.core's words: " + strings.Join(found, ": ") + ")"
}
