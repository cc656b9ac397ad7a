package secret

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

const (
	minCredentialLength  = 6  // the minimum length of a value whose key names a credential
	minSuspectLength     = 8  // the minimum length of a chart value that is masked in an error message
	minDistinctiveLength = 16 // from this length, any value of a Secret is masked wherever it appears
	// maxSearchedLength is the maximum length of a value that is searched for embedded passwords. A longer value, such as
	// a Helm release record, is masked only where it appears whole.
	maxSearchedLength = 64 << 10
)

const credentialWords = `(?:passwords?|passwd|passphrase|pass|pwd|bindpw|tokens?|secret|credentials?|erlang_?cookie|` +
	`(?:api|access|secret|private|license|encryption|master|signing|routing|integration)[_-]?key)(?:[_-]?(?:base|hash))?`

var (
	mayBeCredential = lazy.Regexp(`(?i)pass|pwd|token|secret|key|auth|credential|pw$|erlang_?cookie`)
	isCredential    = lazy.Regexp(`(?i)` + credentialWords + `(?:\.value)?$`)
	referenceKey    = lazy.Regexp(`(?i)(name|existing\w*|pull_?secret|tls\W?secret)$`)
	urlPassword     = lazy.Regexp(`(?:://|^)[^\s:/@]*:([^\s/]+)@`)
	assignment      = lazy.Regexp(`(?i)` + credentialWords + `["']?[ \t]*[=:][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"';&,{}\[\]]+))`)
	// These patterns recognise credentials by their format alone, whatever the name of their field.
	bearerOrWebhook = lazy.Regexp(`(?:Bearer |hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)([\w.~+/=@-]{12,})`)
	privateKey      = lazy.Regexp(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(.*?)-----END`)
	webToken        = lazy.Regexp(`(eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+)`)
	keyLine         = lazy.Regexp(`[A-Za-z0-9+/=]{16,}`)
	registryLogin   = lazy.Regexp(`"auth"\s*:\s*"([A-Za-z0-9+/=]+)"`)
)

// IsSecret reports whether an object is a Secret. It also accepts a user's manifest that has no apiVersion yet, or that
// gives the kind as "secret" or "secrets".
func IsSecret(o object.Object) bool {
	kind := o.Kind()
	return (kind == object.Secret || kind == "secret" || kind == "secrets") && !strings.Contains(o.APIVersion(), "/")
}

// DataFields returns the top-level keys of a Secret that may contain secret values. It returns every key not known to be
// harmless, so that the values under a misspelt stringData are masked too.
func DataFields(secret object.Object) []string {
	var fields []string
	for key := range secret {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable"}, key) {
			fields = append(fields, key)
		}
	}
	return fields
}

// extractSecrets calls keep for each secret in a candidate: the value itself, its base64 decoding, and any passwords
// embedded in it. distinct is true for a secret that is unlikely to occur as ordinary text.
func (l candidate) extractSecrets(keep func(value string, distinct bool)) {
	value := l.value
	if l.source == secretData {
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
			keep(value, false)
			value = string(decoded)
		}
	}
	if len(value) > maxSearchedLength {
		keep(value, false)
		return
	}
	if secret, distinct := l.classify(value); secret {
		keep(value, distinct)
	}
	for _, password := range append(passwordsIn(value), credentialsByFormat(value)...) {
		keep(password, len(password) >= minCredentialLength)
	}
}

func (l candidate) classify(value string) (secret, distinct bool) {
	longEnough := len(value) >= minCredentialLength
	switch l.source {
	case credential:
		return true, longEnough
	case suspect:
		return len(value) >= minSuspectLength, false
	case chartValue:
		secret = longEnough && mayBeCredential().MatchString(l.key) && !referenceKey().MatchString(l.key)
		return secret, secret && isCredential().MatchString(l.key)
	}
	return true, len(value) >= minDistinctiveLength || longEnough && mayBeCredential().MatchString(l.key)
}

// passwordsIn returns the passwords inside a URL, a connection string or a configuration file.
func passwordsIn(text string) []string {
	var found []string
	if strings.Contains(text, "@") {
		for _, match := range urlPassword().FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
			if unescaped, err := url.PathUnescape(match[1]); err == nil && unescaped != match[1] {
				found = append(found, unescaped)
			}
		}
	}
	if strings.ContainsAny(text, "=:") && hasCredentialWord(text) {
		for _, match := range assignment().FindAllStringSubmatch(text, -1) {
			if value := match[1] + match[2] + match[3]; len(value) >= minCredentialLength && !strings.HasPrefix(value, "$") {
				found = append(found, value)
			}
		}
	}
	return found
}

// credentialsByFormat returns the bearer tokens, webhook URLs' tokens, private keys and registry logins in a string. Each
// line of a private key is returned separately, because a copy of the key may be indented differently.
func credentialsByFormat(text string) (found []string) {
	for _, match := range matchesIn(text, bearerOrWebhook, "Bearer ", "hooks") {
		found = append(found, match[1])
	}
	for _, match := range matchesIn(text, privateKey, "PRIVATE KEY") {
		found = append(found, keyLine().FindAllString(match[1], -1)...)
	}
	for _, match := range matchesIn(text, registryLogin, `"auth"`) {
		login, _ := base64.StdEncoding.DecodeString(match[1]) // Invalid base64 is not a login, so the error does not matter.
		if _, password, isLogin := strings.Cut(string(login), ":"); isLogin {
			found = append(found, match[1], password)
		}
	}
	return found
}

// FindWebTokens returns the ranges of the JSON web tokens in a string, such as service account tokens. They are
// recognised by their format, so a task also masks a token that an earlier task or run requested.
func FindWebTokens(text string) []Span { return spansOf(text, []credentialFormat{{".eyJ", webToken}}) }

// matchesIn returns all matches of a pattern. It skips the slow search unless the string contains one of the given
// substrings.
func matchesIn(text string, pattern func() *regexp.Regexp, signs ...string) [][]string {
	if !slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) }) {
		return nil
	}
	return pattern().FindAllStringSubmatch(text, -1)
}

// hasCredentialWord is a cheap test for words such as "pass" and "token", which rules out most strings before the slow
// search.
func hasCredentialWord(text string) bool {
	text = strings.ToLower(text)
	words := []string{"pass", "pwd", "token", "secret", "credential", "key", "bindpw", "cookie", "salt"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}
