package secret

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// These patterns recognise the names of credentials. A name is converted to snake_case before it is matched.
var (
	camelHump = lazy.Regexp(`([a-z0-9])([A-Z])`)
	separator = lazy.Regexp(`[^a-z0-9]+`)

	credentialName = lazy.Regexp(`((^|_)(pass|pwd|pw|bindpw|requirepass|salt)|tokens?|secret|credentials?|erlang_?cookie|` +
		`(api|access|secret|private|licen[sc]e|encryption|master|signing|routing|integration)_?key)(_base|_hash|_\d+)?$`)
	passwordName = lazy.Regexp(`password|passwd|passphrase`)
	// A name with one of these endings describes a credential without containing it, as password_file and
	// password_length do.
	referenceName = lazy.Regexp(`_(files?|path|dir|ref|key|env|length|policy|enabled|encryption|authentication|url|field)$`)
	publicName    = lazy.Regexp(`name$|(^|_)existing_|pull_secret$|tls_secret$|` +
		`(public|partition|sort|hash|range|primary|cache)_key$|checksum`)
	variableKey = lazy.Regexp(`^[A-Z0-9_]+_KEY$`)
)

// IsCredentialName reports whether a field, a variable or a flag is named like a credential, as DB_PASSWORD and
// apiToken are.
func IsCredentialName(name string) bool {
	if !mayBeCredentialName(name) {
		return false
	}
	snake := separator().ReplaceAllString(strings.ToLower(camelHump().ReplaceAllString(name, "${1}_$2")), "_")
	return !publicName().MatchString(snake) && (credentialName().MatchString(snake) || variableKey().MatchString(name) ||
		passwordName().MatchString(snake) && !referenceName().MatchString(snake))
}

// mayBeCredentialName is a cheap test that rules out most names before the slower regular expressions run.
func mayBeCredentialName(name string) bool {
	return hasCredentialWord(name) || strings.HasSuffix(strings.ToLower(name), "pw")
}

var placeholder = lazy.Regexp(`^(\$\(.*|\$\{.*|\$[A-Z_]+|\$|\{\{.*|[|>][+-]?|(?i:true|false|yes|no|on|off|null|none)|\*\*\*.*)$`)

// mayBeRealValue reports whether a string could be a real credential. It is false for a blank, a boolean, a variable
// reference such as ${PASSWORD}, and text that is already masked.
func mayBeRealValue(text string) bool {
	return strings.TrimSpace(text) != "" && !placeholder().MatchString(text)
}

// ReplacementFunc returns what to show in place of a credential.
type ReplacementFunc func(credential string) string

// ReplaceInObject replaces, in place, each value in an object that looks like a credential by its name or its format.
// In the same pass it masks the secrets that known finds. It modifies a map or a list only where a value changes.
func (r ReplacementFunc) ReplaceInObject(o object.Object, known FindFunc) {
	if o.GroupKind() == object.CRD { // A CRD's schema mentions passwords in its descriptions, but contains none.
		replaceStrings("", o, func(_, text string) string { return MaskSpans(text, known(text)) })
		return
	}
	replaceStrings("", o, func(name, text string) string { return r.replace(text, credentialSpans(name, text), known(text)) })
}

// credentialSpans returns the ranges of the credentials in a string value, given the name of the field or variable that has
// the value.
func credentialSpans(name, text string) []Span {
	switch {
	case !IsCredentialName(name):
		return FindCredentialsInText(text)
	case mayBeRealValue(text):
		return []Span{{0, len(text)}}
	}
	return nil
}

// replaceStrings calls replace on each string inside a value, with the name of the field, environment variable or flag
// that the string belongs to. It updates maps and lists in place. For a scalar it returns the replacement, and whether
// that differs.
func replaceStrings(name string, value any, replace func(name, text string) string) (any, bool) {
	switch v := value.(type) {
	case object.Object:
		return replaceStrings(name, map[string]any(v), replace)
	case map[string]any:
		variable, isVariable := v["name"].(string) // The name is read before the loop, because the loop may mask it.
		for key, field := range v {
			under := key
			if isVariable && key == "value" {
				under = variable
			} else if key == "value" || isInCredentialMap(name, key) {
				under = name
			}
			if replaced, differs := replaceStrings(under, field, replace); differs {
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
			if replaced, differs := replaceStrings(under, item, replace); differs {
				v[i] = replaced
			}
		}
	case string:
		replaced := replace(name, v)
		return replaced, replaced != v
	case int64, float64:
		if text := string(object.CanonicalJSON(v)); IsCredentialName(name) {
			replaced := replace(name, text)
			return replaced, replaced != text
		}
	}
	return nil, false
}

// isInCredentialMap reports whether a key's value is a credential because of the name of its parent mapping, as in
// passwords: {admin: ...}.
func isInCredentialMap(mapping, key string) bool {
	isPlural := slices.Contains([]string{"passwords", "tokens", "credentials"}, strings.ToLower(mapping))
	return isPlural && !slices.Contains([]string{"source", "type", "namespace", "key"}, key) &&
		!publicName().MatchString(strings.ToLower(key))
}

// CredentialsIn returns the values in an object that look like credentials by their name or their format.
func CredentialsIn(o object.Object) (found []string) {
	ReplacementFunc(func(credential string) string {
		found = append(found, credential)
		return credential
	}).ReplaceInObject(o, FindNothing)
	return found
}
