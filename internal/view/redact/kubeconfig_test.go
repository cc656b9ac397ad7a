package redact_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

func TestWhatIsMaskedInAKubeconfig(t *testing.T) {
	for name, c := range map[string]struct{ user, other, want string }{
		"a token is masked":                    {"token: hush", "token: hush", "token: '***'"},
		"a changed token is marked":            {"token: hush", "token: quiet", "token: '*** (after)'"},
		"a user name and a key's path are not": {"username: a, client-key: /key", "", "username: a, client-key: /key"},
		"an unknown setting is masked":         {"future: hush", "", "future: '***'"},
		"a plugin's arguments and variables are masked": {
			"exec: {command: login, args: [hush], env: [{name: A, value: hush}]}", "",
			"exec: {command: login, args: ['***'], env: [{name: A, value: '***'}]}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			const config = "{users: [{name: a, user: {%s}}]}"
			original := YAML(t, config, c.user)
			Equal(t, "the masked config", redact.MaskKubeconfig(original, YAML(t, config, c.other), " (after)"), YAML(t, config, c.want))
			Equal(t, "the original", original, YAML(t, config, c.user))
		})
	}
}

func TestCredentialsInAClustersURLsAreMasked(t *testing.T) {
	const config = "{clusters: [{cluster: {server: '%s', proxy-url: '%s'}}]}"
	Equal(t, "the masked config", redact.MaskKubeconfig(YAML(t, config, "https://a:hush@host", "a:hush@proxy"), nil, ""),
		YAML(t, config, "https://***@host", "***@proxy"))
}

func TestWhatIsMaskedInALog(t *testing.T) {
	for name, c := range map[string]struct{ log, want string }{
		"a known secret is masked":              {"got made-up-secret", "got ***"},
		"a value after a credential's name is":  {"DB_PASSWORD=unknown-value", "DB_PASSWORD=***"},
		"a given value is masked inside a word": {"login -pGiven123", "login -p***"},
		"other output is not":                   {"listening on 8080", "listening on 8080"},
	} {
		t.Run(name, func(t *testing.T) {
			r := &redact.Redactor{}
			r.Secrets.Add("made-up-secret")
			Equal(t, "the log", r.MaskLog(c.log, []string{"Given123"}), c.want)
		})
	}
}

func TestAMessageForTheReportLacksTheNoLogCredentials(t *testing.T) {
	r := &redact.Redactor{}
	r.AddNoLogCredentials("abc")
	Equal(t, "the message", r.MaskMessageAndCredentials("the key abc is wrong"), "the key ******** is wrong")
}
