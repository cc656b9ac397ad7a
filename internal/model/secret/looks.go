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
	shortestCredential = 6  // under a key that calls it one
	shortestSuspect    = 8  // of the values that a failure may quote
	shortestDistinct   = 16 // under any key of a Secret
	// A longer value, such as a release's record, is looked for whole and not searched for passwords.
	longestSearched = 64 << 10
)

const credentialWords = `(?:passwords?|passwd|passphrase|pass|pwd|bindpw|tokens?|secret|credentials?|erlang_?cookie|` +
	`(?:api|access|secret|private|license|encryption|master|signing|routing|integration)[_-]?key)(?:[_-]?(?:base|hash))?`

var (
	mayBeCredential = lazy.Regexp(`(?i)pass|pwd|token|secret|key|auth|credential|pw$|erlang_?cookie`)
	isCredential    = lazy.Regexp(`(?i)` + credentialWords + `(?:\.value)?$`)
	namesSomething  = lazy.Regexp(`(?i)(name|existing\w*|pull_?secret|tls\W?secret)$`)
	urlPassword     = lazy.Regexp(`(?:://|^)[^\s:/@]*:([^\s/]+)@`)
	assignment      = lazy.Regexp(`(?i)` + credentialWords + `["']?[ \t]*[=:][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"';&,{}\[\]]+))`)
	// These are credentials by their form, whatever they are called.
	bearerOrWebhook = lazy.Regexp(`(?:Bearer |hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)([\w.~+/=@-]{12,})`)
	privateKey      = lazy.Regexp(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(.*?)-----END`)
	webToken        = lazy.Regexp(`(eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+)`)
	keyLine         = lazy.Regexp(`[A-Za-z0-9+/=]{16,}`)
	registryLogin   = lazy.Regexp(`"auth"\s*:\s*"([A-Za-z0-9+/=]+)"`)
)

// IsSecret also knows a definition that names the kind loosely, or has no apiVersion yet.
func IsSecret(o object.Object) bool {
	kind := o.Kind()
	return (kind == object.Secret || kind == "secret" || kind == "secrets") && !strings.Contains(o.APIVersion(), "/")
}

// Fields returns the keys of a Secret that may hold its values: all but those that are known not
// to, since a misspelt stringData holds them too.
func Fields(secret object.Object) []string {
	var fields []string
	for key := range secret {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable"}, key) {
			fields = append(fields, key)
		}
	}
	return fields
}

// read passes on each secret that a lesson holds.
func (l lesson) read(keep func(value string, distinct bool)) {
	value := l.value
	if l.source == secretData {
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
			keep(value, false)
			value = string(decoded)
		}
	}
	if len(value) > longestSearched {
		keep(value, false)
		return
	}
	if secret, distinct := l.judge(value); secret {
		keep(value, distinct)
	}
	for _, password := range append(passwordsIn(value), credentialsByForm(value)...) {
		keep(password, len(password) >= shortestCredential)
	}
}

func (l lesson) judge(value string) (secret, distinct bool) {
	longEnough := len(value) >= shortestCredential
	switch l.source {
	case credential:
		return true, longEnough
	case suspect:
		return len(value) >= shortestSuspect, false
	case chartValue:
		secret = longEnough && mayBeCredential().MatchString(l.key) && !namesSomething().MatchString(l.key)
		return secret, secret && isCredential().MatchString(l.key)
	}
	return true, len(value) >= shortestDistinct || longEnough && mayBeCredential().MatchString(l.key)
}

// passwordsIn finds the credentials inside an address, a connection string or a file of settings.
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
			if value := match[1] + match[2] + match[3]; len(value) >= shortestCredential && !strings.HasPrefix(value, "$") {
				found = append(found, value)
			}
		}
	}
	return found
}

// credentialsByForm takes a private key line by line, since a copy may be indented anew.
func credentialsByForm(text string) (found []string) {
	for _, match := range matchesIn(text, bearerOrWebhook, "Bearer ", "hooks") {
		found = append(found, match[1])
	}
	for _, match := range matchesIn(text, privateKey, "PRIVATE KEY") {
		found = append(found, keyLine().FindAllString(match[1], -1)...)
	}
	for _, match := range matchesIn(text, registryLogin, `"auth"`) {
		login, _ := base64.StdEncoding.DecodeString(match[1]) // What is no login has no password.
		if _, password, isLogin := strings.Cut(string(login), ":"); isLogin {
			found = append(found, match[1], password)
		}
	}
	return found
}

// FindWebTokens finds JSON web tokens, such as a service account's. They need not be learnt, so a
// task also hides the one that an earlier task or run asked for.
func FindWebTokens(text string) []Span { return spansOf(text, []form{{".eyJ", webToken}}) }

// matchesIn searches only a text that has one of the signs.
func matchesIn(text string, pattern func() *regexp.Regexp, signs ...string) [][]string {
	if !slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) }) {
		return nil
	}
	return pattern().FindAllStringSubmatch(text, -1)
}

// hasCredentialWord spares most texts the slow search.
func hasCredentialWord(text string) bool {
	text = strings.ToLower(text)
	words := []string{"pass", "pwd", "token", "secret", "credential", "key", "bindpw", "cookie", "salt"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}
