// Package redact is the one redactor. Everything that Hawser prints unasked passes through it at
// the output: diffs, warnings, errors, progress, reports and failed results.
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

// Masked stands for a secret.
const Masked = secret.Masked

// Redactor hides what its Set has learnt. The zero Redactor is ready, and safe for concurrent use.
type Redactor struct {
	Secrets secret.Set

	mu       sync.Mutex
	noLog    []string
	known    *secret.Known // what replacer was made from
	replacer *strings.Replacer
}

// Message hides every secret in a sentence, also where it is quoted or escaped. A value that could
// be an ordinary word goes only where it stands alone, and one under four bytes only in quotes.
func (r *Redactor) Message(message string) string { return r.withoutPlain(r.Text(message)) }

// Log is Message for what a container has printed, in which credentials are also recognised by their form.
// given are the [secret.Parts] of the Secrets that the container has been given.
func (r *Redactor) Log(log string, given []string) string {
	return r.withoutPlain(secret.Mask(log, slices.Concat(r.find(log), secret.FindInFile(log), secret.FindCopies(log, given))))
}

func (r *Redactor) withoutPlain(message string) string {
	const shortest = 4
	plain := r.Secrets.Known().Plain
	plain = slices.DeleteFunc(slices.Clone(plain), func(value string) bool { return len(value) > len(message) })
	for _, spelling := range spellings(plain) {
		if len(spelling) >= shortest {
			message = replaceWord(message, spelling)
		} else {
			message = strings.NewReplacer(`\"`+spelling+`\"`, Masked, `"`+spelling+`"`, Masked).Replace(message)
		}
	}
	return message
}

// Text hides the secrets that cannot be anything else. It is for what is mostly not secret, such as
// a Job's arguments: hiding "admin" there would hide too much.
func (r *Redactor) Text(text string) string { return secret.Mask(text, r.find(text)) }

// find returns where a text holds what Text hides.
func (r *Redactor) find(text string) []secret.Span {
	spans := append(secret.FindURLPasswordsAndPrivateKeys(text), secret.FindWebTokens(text)...)
	inverted := r.distinct().Replace(text)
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

func masked(string) string { return Masked }

// distinct inverts each byte of the learnt secrets in a text. A strings.Replacer searches for thousands of
// them at once, but does not say where it found them; the bytes that differ do.
func (r *Redactor) distinct() *strings.Replacer {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.Secrets.Known(); known != r.known {
		var pairs []string
		for _, spelling := range spellings(known.Distinct) {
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

// spellings returns values as they are and as Go and JSON escape them, the longest first.
func spellings(values []string) []string {
	unquoted := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	needsEscape := func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\<>&`, r) }
	forHTML := strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`)
	var all []string
	for _, value := range values {
		all = append(all, value)
		if strings.ContainsFunc(value, needsEscape) {
			inJSON := unquoted(string(object.Canonical(value)))
			all = append(all, unquoted(strconv.Quote(value)), inJSON, forHTML.Replace(inJSON), unquoted(strconv.Quote(inJSON)))
		}
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(all)
}

// replaceWord hides a value wherever it is not a part of a longer word or name.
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
			out.WriteString(Masked)
		}
		message = after
	}
}
