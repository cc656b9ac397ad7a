package manifest

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// This file has all of the package's matching on the messages of the YAML and JSON libraries and of kustomize, whose
// errors have no types.

// quotations match the error messages in which the YAML library, the JSON library and kustomize quote their input, and
// give replacements without the quote. If the end of a quote cannot be recognised, the rest of the message is dropped.
var quotations = []struct{ pattern, replacement string }{
	{`unknown anchor '[^']*' referenced`, "unknown anchor referenced: an alias has no anchor; put a value that starts with * in quotes"},
	{`anchor '[^']*' value contains itself`, "an anchor's value contains itself"},
	{"(?s)cannot decode (!!\\w+) `.*` as a", "cannot decode a $1 as a"},
	{"(?s)cannot unmarshal \\S+ `.*` into", "cannot unmarshal a value into"},
	{`cannot unmarshal number [-\d]\S* into`, "cannot unmarshal a number into"},
	{`invalid character '.{1,6}?' (after|in|looking)`, "invalid character $1"},
	{`(?s)(invalid map key|unsupported map key).*`, "$1: a key must be a single value that is not null"},
	{`(?is)(invalid (?:yaml )?document separator).*`, "$1: only a comment may follow ---"},
	{`(?s)(invalid utf8 bytes).*`, "$1; save the file as UTF-8"},
	{`(?s)(literal source).*expected key=value`, "$1: expected key=value"},
	{`(?s)(empty item at \S+|missing \S+) in object.*`, "$1 in an object"},
	{`(?s)(is missing) in '.*'`, "$1"},
	{"(?s) with config: `.*`:", ":"},
	{`(?s)\[patch: .*`, "an inline patch"},
	{`(?s)(must specify a target for patch|one of patch and path|patch and path can't be set at the same time).*`, "$1"},
}

// WithoutQuotedContent removes quoted file content, which may be secret, from the error of a YAML, JSON or kustomize
// library. An error that quotes nothing is returned unchanged.
func WithoutQuotedContent(err error) error {
	if message := withoutQuotedContent(err.Error()); message != err.Error() {
		return errors.New(message)
	}
	return err
}

func withoutQuotedContent(message string) string {
	for _, quotation := range quotations {
		message = regexp.MustCompile(quotation.pattern).ReplaceAllString(message, quotation.replacement)
	}
	return message
}

// parseYAMLError splits an error of the YAML parser into its line number, or 0, and a description that quotes no values.
// isClear is true if the description needs no guess at its cause.
func parseYAMLError(err error) (line int, problem string, isClear bool) {
	problem = err.Error()
	if m := regexp.MustCompile(`(?s)yaml: (?:line (\d+): )?(.*)`).FindStringSubmatch(problem); m != nil {
		line, _ = strconv.Atoi(m[1])
		problem = m[2]
	}
	problem = withoutQuotedContent(problem)
	if strings.Contains(problem, "exceeded max depth") {
		return line, errTooDeep.Error(), true
	}
	return line, problem, strings.HasPrefix(problem, "unknown anchor")
}
