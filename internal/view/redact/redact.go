// Package redact masks secrets in Hawser's output. Everything that is printed without the user asking for it passes
// through this package: diffs, warnings, errors, progress, reports and the results of failed tasks.
package redact

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
)

// MaskText is the text shown in place of a secret.
const MaskText = secret.MaskText

// Redactor masks the secrets that its Set has recorded. The zero Redactor is ready to use, and it is safe for
// concurrent use.
type Redactor struct {
	Secrets secret.Set

	mu       sync.Mutex
	noLog    []string
	known    *secret.Snapshot // the snapshot of secrets from which replacer was built
	replacer *strings.Replacer
}

// MaskMessage masks every known secret in an error or a warning, including quoted and escaped forms. A secret that could be
// an ordinary word is masked only as a whole word, and one shorter than four bytes only inside quotes.
func (r *Redactor) MaskMessage(message string) string {
	return r.maskWordLikeSecrets(r.MaskDistinctiveSecrets(message))
}

// MaskLog masks secrets in a container's or a program's output. Unlike MaskMessage, it also masks whatever looks like a
// credential. given are the [secret.ValuesAndTheirFragments] of the Secrets that the program could read.
func (r *Redactor) MaskLog(log string, given []string) string {
	spans := slices.Concat(r.find(log), secret.FindCredentialsInText(log), secret.FindOccurrences(log, given))
	return r.maskWordLikeSecrets(secret.MaskSpans(log, spans))
}

func (r *Redactor) maskWordLikeSecrets(message string) string {
	const shortest = 4
	plain := r.Secrets.Snapshot().WordLike
	plain = slices.DeleteFunc(slices.Clone(plain), func(value string) bool { return len(value) > len(message) })
	for _, spelling := range escapedForms(plain) {
		if len(spelling) >= shortest {
			message = replaceWord(message, spelling)
		} else {
			message = strings.NewReplacer(`\"`+spelling+`\"`, MaskText, `"`+spelling+`"`, MaskText).Replace(message)
		}
	}
	return message
}

// MaskDistinctiveSecrets masks only the secrets that are too distinctive to be ordinary words. It is for mostly public
// text such as a Job's arguments, where masking a password like "admin" would hide too much.
func (r *Redactor) MaskDistinctiveSecrets(text string) string {
	return secret.MaskSpans(text, r.find(text))
}

// find returns the ranges of a string that MaskDistinctiveSecrets masks.
func (r *Redactor) find(text string) []secret.Span {
	return slices.Concat(secret.FindURLPasswordsAndPrivateKeys(text), secret.FindWebTokens(text), r.findKnown(text))
}

// SecretsIn returns the parts of a string that are distinctive secrets which the Set has recorded.
func (r *Redactor) SecretsIn(text string) (found []string) {
	for _, span := range r.findKnown(text) {
		found = append(found, text[span.Start:span.End])
	}
	return found
}

func (r *Redactor) findKnown(text string) (spans []secret.Span) {
	inverted := r.invertingReplacer().Replace(text)
	for i := 0; i < len(text); i++ {
		start := i
		for i < len(text) && inverted[i] != text[i] {
			i++
		}
		if i > start {
			spans = append(spans, secret.Span{Start: start, End: i})
		}
	}
	return spans
}

func masked(string) string { return MaskText }

// invertingReplacer returns a replacer that inverts every byte of each known secret. A strings.Replacer can search for
// thousands of strings at once, but does not report positions, so the caller finds them by comparing its output with
// the input.
func (r *Redactor) invertingReplacer() *strings.Replacer {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.Secrets.Snapshot(); known != r.known {
		var pairs []string
		for _, spelling := range escapedForms(known.Distinctive) {
			inverted := []byte(spelling)
			for i := range inverted {
				inverted[i] = ^inverted[i]
			}
			pairs = append(pairs, spelling, string(inverted))
		}
		r.known = known
		r.replacer = strings.NewReplacer(pairs...)
	}
	return r.replacer
}

// escapedForms returns each value as it is and in its Go and JSON escaped forms, sorted longest first.
func escapedForms(values []string) []string {
	unquoted := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	needsEscape := func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\<>&`, r) }
	forHTML := strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`)
	var all []string
	for _, value := range values {
		all = append(all, value)
		if strings.ContainsFunc(value, needsEscape) {
			inJSON := unquoted(string(object.CanonicalJSON(value)))
			all = append(all, unquoted(strconv.Quote(value)), inJSON, forHTML.Replace(inJSON), unquoted(strconv.Quote(inJSON)))
		}
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(all)
}

// replaceWord masks each occurrence of a value that is not part of a longer word or name.
func replaceWord(message, value string) string {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_' }
	var out strings.Builder
	for {
		before, after, found := strings.Cut(message, value)
		if !found {
			return out.String() + message
		}
		previous, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(before, `\n`))
		next, _ := utf8.DecodeRuneInString(after)
		out.WriteString(before)
		if inWord(previous) && !strings.HasSuffix(before, `\n`) || inWord(next) {
			out.WriteString(value)
		} else {
			out.WriteString(MaskText)
		}
		message = after
	}
}
