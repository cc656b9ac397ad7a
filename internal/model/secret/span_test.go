package secret_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/secret"
)

func TestHowSpansAreMasked(t *testing.T) {
	for name, c := range map[string]struct {
		spans []secret.Span
		want  string
	}{
		"no spans":            {nil, "abcdef"},
		"out of order":        {[]secret.Span{{4, 6}, {0, 1}}, "***bcd***"},
		"the same span twice": {[]secret.Span{{1, 3}, {1, 3}}, "a***def"},
		"two within another":  {[]secret.Span{{1, 2}, {0, 5}, {3, 4}}, "***f"},
		"two that overlap":    {[]secret.Span{{1, 3}, {2, 5}}, "a***f"},
		"two that touch":      {[]secret.Span{{1, 3}, {3, 5}}, "a******f"},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, name, secret.MaskSpans("abcdef", c.spans), c.want)
		})
	}
}

func TestAKnownSecretIsMaskedWithTheCredentialsOfAnObject(t *testing.T) {
	wholeIfLong := func(text string) []secret.Span {
		if len(text) > 30 {
			return []secret.Span{{0, len(text)}}
		}
		return nil
	}
	const crd = "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, "
	for name, c := range map[string]struct{ fields, want string }{
		"alone":                            {"text: a text that is known to be secret", "***"},
		"around a credential":              {"text: a known text with password=pw in it", "*** (after)"},
		"in a CRD":                         {crd + "text: a known text with password=pw in it", "***"},
		"no known secret, in a CRD":        {crd + "text: password=pw", "password=pw"},
		"a credential but no known secret": {"text: password=pw", "password=*** (after)"},
	} {
		t.Run(name, func(t *testing.T) {
			o := YAML(t, "{%s}", c.fields)
			secret.ReplacementFunc(func(string) string { return "*** (after)" }).ReplaceInObject(o, wholeIfLong)
			Equal(t, name, o.String("text"), c.want)
		})
	}
}
