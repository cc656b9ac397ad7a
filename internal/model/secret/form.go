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

// Names are matched in snake case.
var (
	camelHump = lazy.Regexp(`([a-z0-9])([A-Z])`)
	separator = lazy.Regexp(`[^a-z0-9]+`)

	credentialName = lazy.Regexp(`((^|_)(pass|pwd|pw|bindpw|requirepass|salt)|tokens?|secret|credentials?|erlang_?cookie|` +
		`(api|access|secret|private|licen[sc]e|encryption|master|signing|routing|integration)_?key)(_base|_hash|_\d+)?$`)
	passwordName = lazy.Regexp(`password|passwd|passphrase`)
	// These say where a credential is, or how it is used.
	referenceName = lazy.Regexp(`_(files?|path|dir|ref|key|env|length|policy|enabled|encryption|authentication|url|field)$`)
	publicName    = lazy.Regexp(`name$|(^|_)existing_|pull_secret$|tls_secret$|` +
		`(public|partition|sort|hash|range|primary|cache)_key$|checksum`)
	variableKey = lazy.Regexp(`^[A-Z0-9_]+_KEY$`)
)

// IsCredentialName reports whether a field, a variable or a flag is named like a credential, as DB_PASSWORD and apiToken are.
func IsCredentialName(name string) bool {
	if !mayBeCredentialName(name) {
		return false
	}
	snake := separator().ReplaceAllString(strings.ToLower(camelHump().ReplaceAllString(name, "${1}_$2")), "_")
	return !publicName().MatchString(snake) && (credentialName().MatchString(snake) || variableKey().MatchString(name) ||
		passwordName().MatchString(snake) && !referenceName().MatchString(snake))
}

// mayBeCredentialName spares most names the patterns.
func mayBeCredentialName(name string) bool {
	return hasCredentialWord(name) || strings.HasSuffix(strings.ToLower(name), "pw")
}

// The forms of a credential inside a text. A group called name must be a credential's name, and the other groups are its value.
const (
	anyName  = `(?P<name>[\w.-]*(?i:pass|pw|token|secret|credential|key|cookie|salt)[\w.-]*)`
	quoted   = `"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'`
	anyValue = `(?:` + quoted + `|([^\s"';&,{}\[\]<]+))`
)

var (
	// formsInSentences cannot be ordinary words, so they are masked in messages too.
	formsInSentences = []form{
		{"@", lazy.Regexp(`://[^\s:/@]*:([^\s/"]+|[^\s@"]*[^\s@"/])@(?:[^s]|s[^h]|sh[^a]|sha[^25])`)}, // An image's digest follows @sha256.
		{"@", lazy.Regexp(`(?:^|[\s="'])[^\s:/@]+:(\S+)@(?:tcp|unix)\(`)},
		{"PRIVATE KEY", lazy.Regexp(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*(.+?)\s*(?:-----END|$)`)},
	}
	// formsInLines have no sign, and are slow to look for. Only a line that holds a credential's name is searched.
	formsInLines = []form{
		{"", lazy.Regexp(`(?m)^[ \t]*(?:export |- )?["']?` + anyName + `["']?[ \t]*(?:=|:[ \t])[ \t]*(?:` + quoted + `|([^\s"'{\[>].*))`)},
		{"", lazy.Regexp(`(?m)^[ \t]*` + anyName + `[ \t]+(?:` + quoted + `|([^\s"'=:]\S*?));?[ \t]*$`)},
		{"", lazy.Regexp(anyName + `[ \t]*=[ \t]*(?:` + quoted + `|([^\s"';&>][^\s"';&]*))`)},
		{"", lazy.Regexp(anyName + `(?::[ \t]|["'][ \t]*:)[ \t]*` + anyValue)},
	}
	formsInObjects = append([]form{
		{"=>", lazy.Regexp(anyName + `["']?[ \t]*=>[ \t]*` + anyValue)},
		{"(", lazy.Regexp(`\(["']` + anyName + `["'],[ \t]*(?:` + quoted + `)\)`)},
		{"--", lazy.Regexp(`--` + anyName + `[ \t]+(?:` + quoted + `|([^\s"'-]\S*))`)},
		{"</", lazy.Regexp(`<` + anyName + `>([^<]+)</`)},
		{"Bearer ", bearerOrWebhook},
		{"hooks", bearerOrWebhook},
	}, formsInSentences...)
	placeholder = lazy.Regexp(`^(\$\(.*|\$\{.*|\$[A-Z_]+|\$|\{\{.*|[|>][+-]?|(?i:true|false|yes|no|on|off|null|none)|\*\*\*.*)$`)
)

// form is a pattern, with a sign that spares most texts the search.
type form struct {
	sign    string
	pattern func() *regexp.Regexp
}

// Replacer returns what to show in place of a credential.
type Replacer func(credential string) string

func (r Replacer) value(text string) string {
	if strings.TrimSpace(text) == "" || placeholder().MatchString(text) {
		return text
	}
	return r(text)
}

func (r Replacer) text(text string, forms []form) string {
	for _, f := range forms {
		if !strings.Contains(text, f.sign) {
			continue
		}
		pattern := f.pattern()
		named := pattern.SubexpIndex("name")
		for _, match := range slices.Backward(pattern.FindAllStringSubmatchIndex(text, -1)) {
			if named > 0 && !IsCredentialName(text[match[2*named]:match[2*named+1]]) {
				continue
			}
			for group := max(named, 0) + 1; group <= pattern.NumSubexp(); group++ {
				if start, end := match[2*group], match[2*group+1]; start >= 0 {
					text = text[:start] + r.value(text[start:end]) + text[end:]
				}
			}
		}
	}
	return text
}

// lines replaces the credentials that stand beside their names.
func (r Replacer) lines(text string) string {
	if !hasCredentialWord(text) && !strings.Contains(strings.ToLower(text), "pw") {
		return text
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
	var replaced strings.Builder
	for line := range strings.Lines(text) {
		if slices.ContainsFunc(strings.FieldsFunc(line, endsName), isName) {
			line = r.text(line, formsInLines)
		}
		replaced.WriteString(line)
	}
	return replaced.String()
}

// endsName is true of the characters that anyName does not match.
func endsName(c rune) bool {
	return c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_' && c != '.' && c != '-'
}

// InSentence replaces the passwords of URLs, and private keys.
func (r Replacer) InSentence(text string) string { return r.text(text, formsInSentences) }

// InObject replaces, in place, each credential that an object holds by its form. It writes to the
// object only where the Replacer returns another text.
func (r Replacer) InObject(o object.Object) {
	if o.GroupKind() != object.CRD { // Its descriptions speak of passwords, and hold none.
		r.walk("", map[string]any(o))
	}
}

// walk returns the replacement of a value that stands under a name, and whether there is one.
func (r Replacer) walk(name string, value any) (any, bool) {
	switch v := value.(type) {
	case map[string]any:
		for key, field := range v {
			under := key
			if variable, isVariable := v["name"].(string); isVariable && key == "value" {
				under = variable
			} else if key == "value" || holdsCredentials(name, key) {
				under = name
			}
			if replaced, differs := r.walk(under, field); differs {
				v[key] = replaced
			}
		}
	case []any:
		flag := ""
		for i, item := range v {
			text, _ := item.(string)
			under := name
			if strings.HasPrefix(flag, "--") && !strings.ContainsAny(flag, "= ") && !strings.HasPrefix(text, "--") {
				under = flag
			}
			flag = text
			if replaced, differs := r.walk(under, item); differs {
				v[i] = replaced
			}
		}
	case string:
		if IsCredentialName(name) {
			replaced := r.value(v)
			return replaced, replaced != v
		}
		replaced := r.file(v)
		return replaced, replaced != v
	case int64, float64:
		if text := string(object.Canonical(v)); IsCredentialName(name) {
			replaced := r(text)
			return replaced, replaced != text
		}
	}
	return nil, false
}

// holdsCredentials reports whether a key of a mapping is one of several credentials, as in passwords: {admin: ...}.
func holdsCredentials(mapping, key string) bool {
	isPlural := slices.Contains([]string{"passwords", "tokens", "credentials"}, strings.ToLower(mapping))
	return isPlural && !slices.Contains([]string{"source", "type", "namespace", "key"}, key) &&
		!publicName().MatchString(strings.ToLower(key))
}

// file replaces the credentials in a text. If that is YAML or JSON, they may also stand apart from their
// names, as in a block scalar or in a list of variables.
func (r Replacer) file(text string) string {
	var inLines []string
	noting := Replacer(func(credential string) string {
		inLines = append(inLines, credential)
		return r(credential)
	})
	replaced := noting.text(noting.lines(text), formsInObjects)
	if !hasCredentialWord(text) || len(text) > longestParsed || !strings.Contains(text, "\n") && !json.Valid([]byte(text)) {
		return replaced
	}
	for document := range strings.SplitSeq(text, "\n---") {
		var parsed any
		_ = yaml.Unmarshal([]byte(document), &parsed) // Any other text has been searched line by line.
		if _, isText := parsed.(string); isText {
			continue
		}
		for _, credential := range CredentialsIn(object.Object{"file": parsed}) {
			for line := range strings.Lines(credential) {
				if line = strings.TrimSpace(line); !slices.Contains(inLines, line) {
					replaced = replaceWords(replaced, line, r)
				}
			}
		}
	}
	return replaced
}

// replaceWords also finds a value that YAML has folded over several lines.
func replaceWords(text, value string, r Replacer) string {
	const shortest = 3 // A shorter one could be a part of any word.
	if len(value) < shortest {
		return text
	}
	pattern, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(value), " ", `\s+`))
	if err != nil {
		return text
	}
	return pattern.ReplaceAllStringFunc(text, r.value)
}

// CredentialsIn returns the values that an object holds in the form of a credential.
func CredentialsIn(o object.Object) (found []string) {
	Replacer(func(credential string) string {
		found = append(found, credential)
		return credential
	}).InObject(o)
	return found
}
