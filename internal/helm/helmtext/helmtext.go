// Package helmtext is the only place that matches the text of Helm's messages, most of which have no error type.
// It also words errors as Helm 3 did, because playbooks match the stderr of the helm command.
package helmtext

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// SchemaErrorHeading starts Helm's error about values that do not match values.schema.json.
const SchemaErrorHeading = "values don't meet the specifications of the schema(s) in the following chart(s):"

// IsSchemaError reports whether an error lists values that do not match a chart's schema.
func IsSchemaError(err error) bool { return strings.Contains(err.Error(), SchemaErrorHeading) }

// ParseSchemaErrorLine parses one line of a schema error, such as "- at '/image/tag': got number, want string". It returns
// the JSON pointer, and the line with any quoted value replaced by mask. ok is false for other lines.
func ParseSchemaErrorLine(line, mask string) (pointer, masked string, ok bool) {
	start := regexp.MustCompile(`^\s*- at '([^']*)': `).FindStringSubmatch(line)
	if start == nil {
		return "", line, false
	}
	quotesValue := regexp.MustCompile(`: '.*' (does not match pattern|is not valid [\w-]+).*?( '.*'$|$)`)
	if quoted := quotesValue.FindStringSubmatch(line); quoted != nil {
		line = start[0] + mask + " " + quoted[1]
		if quoted[1] == "does not match pattern" {
			line += quoted[2]
		}
	}
	return start[1], line, true
}

// MayQuoteValues reports whether an error comes from a parser or a template function, which may quote its input.
func MayQuoteValues(err error) bool {
	return regexp.MustCompile(`YAML parse error|error converting YAML|error unmarshaling|error parsing|unable to decode|error calling `).
		MatchString(err.Error())
}

// IsNotOwnedByRelease reports whether Helm refused to install because this existing object does not belong to the release.
func IsNotOwnedByRelease(err error, ref object.Ref) bool {
	return strings.Contains(err.Error(), "exists and cannot be imported") &&
		strings.Contains(err.Error(), fmt.Sprintf("%s %q in namespace %q", ref.Kind, ref.Name, ref.Namespace))
}

// ErrorNamesObject reports whether an error from Helm names an object.
func ErrorNamesObject(err error, ref object.Ref) bool { return strings.Contains(err.Error(), ref.Name) }

// ErrorQuotesCause reports whether an error from Helm includes the message of a cause. Helm often keeps only a cause's
// text, so errors.Is cannot tell.
func ErrorQuotesCause(err, cause error) bool { return strings.Contains(err.Error(), cause.Error()) }

// IsUnverifiablePlugin reports whether a plugin was not installed because its source, such as Git, has no signatures.
func IsUnverifiablePlugin(err error) bool {
	return err != nil && strings.Contains(err.Error(), "does not support verification")
}

// IsPluginAlreadyInstalled reports whether a plugin was not installed because it already is.
func IsPluginAlreadyInstalled(err error) bool {
	return err != nil && strings.Contains(err.Error(), "plugin already exists")
}

// WithRepoUpdateAdvice returns the message of a failed download, with the module's option added to Helm's own advice.
func WithRepoUpdateAdvice(err error) string {
	return strings.ReplaceAll(err.Error(), "try 'helm repo update'", "try update_repo_cache: true, or 'helm repo update'")
}

// DescribesFailure reports whether a revision's description says that it failed.
func DescribesFailure(description string) bool {
	return strings.Contains(strings.ToLower(description), "failed")
}

// DescribesUpgrade reports whether a revision's description is that of a successful upgrade.
func DescribesUpgrade(description string) bool { return description == "Upgrade complete" }

// DescribesRollback reports whether a revision's description is that of a rollback.
func DescribesRollback(description string) bool { return strings.HasPrefix(description, "Rollback") }

// RollbackTargetRevision returns the revision that a rollback went back to, or 0. Helm 3 records it only in the
// description.
func RollbackTargetRevision(description string) (revision int) {
	_, _ = fmt.Sscanf(description, "Rollback to %d", &revision) // Any other description leaves it 0.
	return revision
}

// SingleErrorPrefix is how Helm 3 starts the list of errors from a hook or from creating objects.
const SingleErrorPrefix = "1 error occurred:\n\t* "

// helm4To3 lists the messages of Helm 4 that Helm 3 words differently, as patterns and their replacements.
var helm4To3 = []struct{ helm4, helm3 string }{
	{`^query: failed to query with labels: `, "list: failed to list: "},
	{`(?m)^(\S+:\d+:\d+)\n  (executing .*:)\n    `, "template: $1: $2 "},
	{`^unable to continue with`, "Unable to continue with"},
	{`(failed to install CRD \S+): resources are empty`, "$1: no objects visited"},
	{`unable to decode "": Object 'Kind' is missing`, `error validating "": error validating data: kind not set`},
	{`due to rollback-on-failure`, "due to atomic"},
	{
		`(^|being set: |Hook \S+ \S+ failed: )(\S+ ("[^"]*" )?is (invalid|forbidden)|admission webhook|Internal error)`,
		"${1}" + SingleErrorPrefix + "$2",
	},
}

func inHelm3Words(message string) string {
	for _, rule := range helm4To3 {
		message = regexp.MustCompile(rule.helm4).ReplaceAllString(message, rule.helm3)
	}
	return message
}
