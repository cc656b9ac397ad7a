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

// longestParsed bounds the texts that are read as YAML or JSON.
const longestParsed = 256 << 10

// form is a pattern whose groups are credentials, with a sign that spares most texts the search.
type form struct {
	sign    string
	pattern func() *regexp.Regexp
}

// namedForm is a credential that follows its name. The name and the value have a pattern each, so that
// the search for names also passes through the values, which may hold more of them.
type namedForm struct {
	sign        string
	name, value func() *regexp.Regexp
}

func named(sign, name, value string) namedForm {
	return namedForm{sign, lazy.Regexp(name), lazy.Regexp(`^(?:` + value + `)`)}
}

const (
	anyName  = `([\w.-]*(?i:pass|pw|token|secret|credential|key|cookie|salt)[\w.-]*)`
	quoted   = `"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'`
	anyValue = quoted + `|([^\s"';&,{}\[\]<]+)`
)

var (
	// urlAndKeyForms cannot be ordinary words, so they are masked in messages too.
	urlAndKeyForms = []form{
		{"@", lazy.Regexp(`://[^\s:/@]*:([^\s/"]+|[^\s@"]*[^\s@"/])@(?:[^s]|s[^h]|sh[^a]|sha[^25])`)}, // An image's digest follows @sha256.
		{"@", lazy.Regexp(`(?:^|[\s="'])[^\s:/@]+:(\S+)@(?:tcp|unix)\(`)},
		{"PRIVATE KEY", lazy.Regexp(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*(.+?)\s*(?:-----END|$)`)},
	}
	formsInObjects = append([]form{
		{"Bearer ", bearerOrWebhook}, {"hooks", bearerOrWebhook},
		{"uthorization", lazy.Regexp(`[Aa]uthorization["']?: *["']?(?i:Basic|Token|ApiKey) +([\w.~+/=-]+)`)},
		{"curl", lazy.Regexp(`\bcurl\b.*?\s(?:-[a-zA-Z]*u\s*|--user[\s=])["']?[^\s:"']*:([^\s"']+)`)},
		{" -p", lazy.Regexp(`\b(?:mysql|mariadb)[\w-]*\s(?:.*?\s)?-p(?:` + quoted + `|([^\s"']+))`)},
	}, urlAndKeyForms...)
	namedForms = []namedForm{
		named("", `^[ \t]*(?:export |- )?["']?`+anyName+`["']?[ \t]*(?:=|:[ \t])[ \t]*`, quoted+`|([^\s"'{\[>].*)`),
		named("", `^[ \t]*`+anyName+`[ \t]+`, `(?:`+quoted+`|([^\s"'=:]\S*?));?[ \t\r]*(?m:$)`),
		named("=", anyName+`[ \t]*=[ \t]*`, quoted+`|([^\s"';&>][^\s"';&]*)`),
		named(":", anyName+`(?::[ \t]|["'][ \t]*:)[ \t]*`, anyValue),
		named("=>", anyName+`["']?[ \t]*=>[ \t]*`, anyValue),
		named("(", `\(["']`+anyName+`["'],[ \t]*`, `(?:`+quoted+`)\)`),
		named("--", `--`+anyName+`[ \t]+`, quoted+`|([^\s"'-]\S*)`),
		named("<", `<`+anyName+`>`, `([^<]+)</`),
	}
)

// valueOf returns the group that matched, in a search that began at an offset of the text.
func valueOf(text string, offset int, match []int) (Span, bool) {
	for i := 2; i < len(match); i += 2 {
		if match[i] >= 0 {
			value := Span{offset + match[i], offset + match[i+1]}
			return value, isValue(value.in(text))
		}
	}
	return Span{}, false
}

func spansOf(text string, forms []form) (spans []Span) {
	for _, f := range forms {
		if !strings.Contains(text, f.sign) {
			continue
		}
		for _, match := range f.pattern().FindAllStringSubmatchIndex(text, -1) {
			if value, found := valueOf(text, 0, match); found {
				spans = append(spans, value)
			}
		}
	}
	return spans
}

// FindURLPasswordsAndPrivateKeys is a Finder for the forms that are masked in any text.
func FindURLPasswordsAndPrivateKeys(text string) []Span { return spansOf(text, urlAndKeyForms) }

// FindInFile is a Finder for the credentials in any text that an object holds, or that a program prints.
func FindInFile(text string) []Span {
	spans := inOrder(append(spansOf(text, formsInObjects), spansAfterNames(text)...))
	return append(spans, spansInDocuments(text, spans)...)
}

// spansAfterNames searches only the lines that hold a credential's name, since the patterns are slow.
func spansAfterNames(text string) (spans []Span) {
	if !hasCredentialWord(text) && !strings.Contains(strings.ToLower(text), "pw") {
		return nil
	}
	judged := map[string]bool{} // A file repeats its names, and judging one takes several patterns.
	isName := func(word string) bool {
		if !mayBeCredentialName(word) {
			return false
		}
		if _, known := judged[word]; !known {
			judged[word] = IsCredentialName(word)
		}
		return judged[word]
	}
	start := 0
	for line := range strings.Lines(text) {
		if slices.ContainsFunc(strings.FieldsFunc(line, endsName), isName) {
			for _, f := range namedForms {
				spans = append(spans, f.spans(text, Span{start, start + len(line)}, isName)...)
			}
		}
		start += len(line)
	}
	return spans
}

// spans finds the values whose names stand in one line of a text. A value may end in a later line.
func (f namedForm) spans(text string, at Span, isName func(string) bool) (spans []Span) {
	line := at.in(text)
	if !strings.Contains(line, f.sign) {
		return nil
	}
	done := 0
	for _, match := range f.name().FindAllStringSubmatchIndex(line, -1) {
		start := at.Start + match[1]
		if start < done || !isName(line[match[2]:match[3]]) {
			continue
		}
		if value, found := valueOf(text, start, f.value().FindStringSubmatchIndex(text[start:])); found {
			spans, done = append(spans, value), value.End
		}
	}
	return spans
}

// endsName is true of the characters that anyName does not match.
func endsName(c rune) bool {
	return c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_' && c != '.' && c != '-'
}

// spansInDocuments finds the credentials of YAML or JSON that stand apart from their names, as in a block scalar
// or in a list of variables. Their places are not known, so every copy counts, unless known has found them all.
func spansInDocuments(text string, known []Span) (spans []Span) {
	if !hasCredentialWord(text) || len(text) > longestParsed || !strings.Contains(text, "\n") && !json.Valid([]byte(text)) {
		return nil
	}
	missing := map[string]int{}
	for document := range strings.SplitSeq(text, "\n---") {
		var parsed any
		_ = yaml.Unmarshal([]byte(document), &parsed) // Any other text has been searched line by line.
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
			spans = append(spans, copiesOf(text, value)...)
		}
	}
	return spans
}

// copiesOf also finds a value that YAML has folded over several lines.
func copiesOf(text, value string) (spans []Span) {
	const shortest = 3 // A shorter one could be a part of any word.
	if len(value) < shortest || !isValue(value) {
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
