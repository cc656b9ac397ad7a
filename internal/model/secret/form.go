package secret

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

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

var placeholder = lazy.Regexp(`^(\$\(.*|\$\{.*|\$[A-Z_]+|\$|\{\{.*|[|>][+-]?|(?i:true|false|yes|no|on|off|null|none)|\*\*\*.*)$`)

// isValue is false of a blank, a switch, a reference to a variable and what is masked already.
func isValue(text string) bool {
	return strings.TrimSpace(text) != "" && !placeholder().MatchString(text)
}

// Replacer returns what to show in place of a credential.
type Replacer func(credential string) string

// InObject replaces, in place, each credential that an object holds by its form, and in the same step
// masks what known finds. It writes to the object only where a value changes.
func (r Replacer) InObject(o object.Object, known Finder) {
	if o.GroupKind() == object.CRD { // Its descriptions speak of passwords, and hold none.
		walk("", o, func(_, text string) string { return Mask(text, known(text)) })
		return
	}
	walk("", o, func(name, text string) string { return r.replace(text, spansUnder(name, text), known(text)) })
}

// spansUnder finds the credentials in a text that stands under a name.
func spansUnder(name, text string) []Span {
	switch {
	case !IsCredentialName(name):
		return FindInFile(text)
	case isValue(text):
		return []Span{{0, len(text)}}
	}
	return nil
}

// walk returns the replacement of a value that stands under a name, and whether there is one.
func walk(name string, value any, replace func(name, text string) string) (any, bool) {
	switch v := value.(type) {
	case object.Object:
		return walk(name, map[string]any(v), replace)
	case map[string]any:
		variable, isVariable := v["name"].(string) // It is read first, since it may be masked itself.
		for key, field := range v {
			under := key
			if isVariable && key == "value" {
				under = variable
			} else if key == "value" || holdsCredentials(name, key) {
				under = name
			}
			if replaced, differs := walk(under, field, replace); differs {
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
			if replaced, differs := walk(under, item, replace); differs {
				v[i] = replaced
			}
		}
	case string:
		replaced := replace(name, v)
		return replaced, replaced != v
	case int64, float64:
		if text := string(object.Canonical(v)); IsCredentialName(name) {
			replaced := replace(name, text)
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

// CredentialsIn returns the values that an object holds in the form of a credential.
func CredentialsIn(o object.Object) (found []string) {
	Replacer(func(credential string) string {
		found = append(found, credential)
		return credential
	}).InObject(o, FindNothing)
	return found
}
