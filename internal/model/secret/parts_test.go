package secret

import (
	"encoding/base64"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestPartsOfASecretAreMasked(t *testing.T) {
	for name, c := range map[string]struct{ value, printed, want string }{
		"joined to a flag":             {"482913", "mysql -p482913 -h db", "mysql -p*** -h db"},
		"in base64, after a user name": {"hunter22", "Basic cm9vdDpodW50ZXIyMg==", "Basic cm9vdDp***g=="},
		"a line of a file":             {"[main]\nalpha beta 99X\n", "> alpha beta 99X", "> ***"},
		"a file, reflowed":             {"user  admin\nword  alphagamma99X\n", "user admin word alphagamma99X", "user admin word ***"},
		"a value inside JSON": {
			`{"blob": "Jx81kdlsP0aa", "mode": "standard"}`, "blob Jx81kdlsP0aa in standard mode", "blob *** in standard mode",
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := YAML(t, "data: {k: %q}", base64.StdEncoding.EncodeToString([]byte(c.value)))
			Equal(t, name, MaskSpans(c.printed, FindOccurrences(c.printed, ValuesAndTheirFragments(o))), c.want)
		})
	}
}
