package secret

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"sigs.k8s.io/yaml"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// maxParsedLength is the maximum size of a string that is parsed as YAML or JSON in the search for credentials.
const maxParsedLength = 256 << 10

// credentialFormat is a regular expression whose groups capture credentials. It runs only on strings that contain the
// substring requiredText, which makes most searches cheap.
type credentialFormat struct {
	requiredText string
	pattern      func() *regexp.Regexp
}

// namedFormat matches a credential that follows its name, as in password=VALUE. The name and the value have separate
// patterns, so that the search for names also covers the values, which may contain further assignments.
type namedFormat struct {
	requiredText string
	name, value  func() *regexp.Regexp
}

func newNamedFormat(sign, name, value string) namedFormat {
	return namedFormat{sign, lazy.Regexp(name), lazy.Regexp(`^(?:` + value + `)`)}
}

const (
	anyName  = `([\w.-]*(?i:pass|pw|token|secret|credential|key|cookie|salt)[\w.-]*)`
	quoted   = `"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'`
	anyValue = quoted + `|([^\s"';&,{}\[\]<]+)`
)

var (
	// urlAndKeyFormats match passwords in URLs, and private keys. They cannot match ordinary prose, so they are applied
	// to messages too.
	urlAndKeyFormats = []credentialFormat{
		// The ending excludes image references such as oci://host:5000/app@sha256:...
		{"@", lazy.Regexp(`://[^\s:/@]*:([^\s/"]+|[^\s@"]*[^\s@"/])@(?:[^s]|s[^h]|sh[^a]|sha[^25])`)},
		{"@", lazy.Regexp(`(?:^|[\s="'])[^\s:/@]+:(\S+)@(?:tcp|unix)\(`)},
		{"PRIVATE KEY", lazy.Regexp(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*(.+?)\s*(?:-----END|$)`)},
	}
	formatsInObjects = append([]credentialFormat{
		{"Bearer ", bearerOrWebhook}, {"hooks", bearerOrWebhook},
		{"uthorization", lazy.Regexp(`[Aa]uthorization["']?: *["']?(?i:Basic|Token|ApiKey) +([\w.~+/=-]+)`)},
		{"curl", lazy.Regexp(`\bcurl\b.*?\s(?:-[a-zA-Z]*u\s*|--user[\s=])["']?[^\s:"']*:([^\s"']+)`)},
		{" -p", lazy.Regexp(`\b(?:mysql|mariadb)[\w-]*\s(?:.*?\s)?-p(?:` + quoted + `|([^\s"']+))`)},
	}, urlAndKeyFormats...)
	namedFormats = []namedFormat{
		newNamedFormat("", `^[ \t]*(?:export |- )?["']?`+anyName+`["']?[ \t]*(?:=|:[ \t])[ \t]*`, quoted+`|([^\s"'{\[>].*)`),
		newNamedFormat("", `^[ \t]*`+anyName+`[ \t]+`, `(?:`+quoted+`|([^\s"'=:]\S*?));?[ \t\r]*(?m:$)`),
		newNamedFormat("=", anyName+`[ \t]*=[ \t]*`, quoted+`|([^\s"';&>][^\s"';&]*)`),
		newNamedFormat(":", anyName+`(?::[ \t]|["'][ \t]*:)[ \t]*`, anyValue),
		newNamedFormat("=>", anyName+`["']?[ \t]*=>[ \t]*`, anyValue),
		newNamedFormat("(", `\(["']`+anyName+`["'],[ \t]*`, `(?:`+quoted+`)\)`),
		newNamedFormat("--", `--`+anyName+`[ \t]+`, quoted+`|([^\s"'-]\S*)`),
		newNamedFormat("<", `<`+anyName+`>`, `([^<]+)</`),
	}
)

// capturedValue returns the range of the first group that matched, and whether it could be a real credential. offset is the
// position in text at which the search began.
func capturedValue(text string, offset int, match []int) (Span, bool) {
	for i := 2; i < len(match); i += 2 {
		if match[i] >= 0 {
			value := Span{offset + match[i], offset + match[i+1]}
			return value, mayBeRealValue(value.in(text))
		}
	}
	return Span{}, false
}

func spansOf(text string, forms []credentialFormat) (spans []Span) {
	for _, f := range forms {
		if !strings.Contains(text, f.requiredText) {
			continue
		}
		for _, match := range f.pattern().FindAllStringSubmatchIndex(text, -1) {
			if value, found := capturedValue(text, 0, match); found {
				spans = append(spans, value)
			}
		}
	}
	return spans
}

// FindURLPasswordsAndPrivateKeys returns the ranges of URL passwords and private keys. These are masked in any output,
// even in messages.
func FindURLPasswordsAndPrivateKeys(text string) []Span { return spansOf(text, urlAndKeyFormats) }

// FindCredentialsInText returns the ranges of everything that looks like a credential in a configuration file, a script
// or a program's output.
func FindCredentialsInText(text string) []Span {
	spans := sortedSpans(append(spansOf(text, formatsInObjects), spansAfterNames(text)...))
	return append(spans, spansInDocuments(text, spans)...)
}

// spansAfterNames finds the values that follow a credential's name, as in password=VALUE. The patterns are slow, so
// they run only on lines that contain such a name.
func spansAfterNames(text string) (spans []Span) {
	if !hasCredentialWord(text) && !strings.Contains(strings.ToLower(text), "pw") {
		return nil
	}
	cache := map[string]bool{} // This caches IsCredentialName, which is slow, because a file repeats the same names.
	isName := func(word string) bool {
		if !mayBeCredentialName(word) {
			return false
		}
		if _, known := cache[word]; !known {
			cache[word] = IsCredentialName(word)
		}
		return cache[word]
	}
	start := 0
	for line := range strings.Lines(text) {
		if slices.ContainsFunc(strings.FieldsFunc(line, isNameSeparator), isName) {
			for _, f := range namedFormats {
				spans = append(spans, f.spans(text, Span{start, start + len(line)}, isName)...)
			}
		}
		start += len(line)
	}
	return spans
}

// spans returns the ranges of the credentials whose names are in one line of a string. A value may continue on later
// lines.
func (f namedFormat) spans(text string, at Span, isName func(string) bool) (spans []Span) {
	line := at.in(text)
	if !strings.Contains(line, f.requiredText) {
		return nil
	}
	done := 0
	for _, match := range f.name().FindAllStringSubmatchIndex(line, -1) {
		start := at.Start + match[1]
		if start < done || !isName(line[match[2]:match[3]]) {
			continue
		}
		if value, found := capturedValue(text, start, f.value().FindStringSubmatchIndex(text[start:])); found {
			spans, done = append(spans, value), value.End
		}
	}
	return spans
}

// isNameSeparator reports whether a character cannot be part of a credential's name. It must agree with the pattern
// anyName.
func isNameSeparator(c rune) bool {
	return c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_' && c != '.' && c != '-'
}

// spansInDocuments parses a string as YAML or JSON to find credentials that are not on the same line as their name, as
// in a block scalar or a list of environment variables. Parsing loses positions, so every occurrence of such a value is
// returned, unless the ranges in known already account for it.
func spansInDocuments(text string, known []Span) (spans []Span) {
	if !hasCredentialWord(text) || len(text) > maxParsedLength || !strings.Contains(text, "\n") && !json.Valid([]byte(text)) {
		return nil
	}
	missing := map[string]int{}
	for document := range strings.SplitSeq(text, "\n---") {
		var parsed any
		_ = yaml.Unmarshal([]byte(document), &parsed) // Text that is not YAML has already been searched line by line.
		if _, isText := parsed.(string); isText {
			continue
		}
		for _, credential := range CredentialsIn(object.Object{"file": parsed}) {
			for line := range strings.Lines(credential) {
				missing[strings.TrimSpace(line)]++
			}
		}
	}
	for _, s := range known {
		missing[s.in(text)]--
	}
	for value, count := range missing {
		if count > 0 {
			spans = append(spans, occurrencesOf(text, value)...)
		}
	}
	return spans
}

// occurrencesOf returns the range of each occurrence of a value, even if YAML has folded the value over several lines.
func occurrencesOf(text, value string) (spans []Span) {
	const shortest = 3 // A shorter value would match parts of ordinary words.
	if len(value) < shortest || !mayBeRealValue(value) {
		return nil
	}
	pattern, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(value), " ", `\s+`))
	if err != nil {
		return nil
	}
	for _, match := range pattern.FindAllStringIndex(text, -1) {
		spans = append(spans, Span{match[0], match[1]})
	}
	return spans
}
