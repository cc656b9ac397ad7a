package unknown

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestWhatIsFixedInAText(t *testing.T) {
	var s Set
	s.AddRandomValues("s3cr3t#value")
	s.AddServerAssigned("10.0.0.1")
	for text, want := range map[string]string{
		"u:s3cr3t#value@10.0.0.1/db":      "u:*@*/db",
		"10.0.0.12 10.0.0.1/8 é 10.0.0.1": "10.0.0.12 10.0.0.1/8 é *",
		"s3cr3t#values3cr3t#value":        "*",
	} {
		Equal(t, text, strings.Join(s.SplitIntoFixedAndUnknown(text).Fixed, "*"), want)
	}
	const key = "-----BEGIN KEY-----\n%\n-----END KEY-----"
	for name, c := range map[string][3]string{
		"a word":           {"id = aaa\nauth = on\n", "id = bbb\nauth = on\n", "id = *\nauth = on\n"},
		"half of a UUID":   {"id: 0000000a-1111-4111-8111-00000000000a", "id: 0000000a-2222-4222-8222-00000000000a", "id: *"},
		"a copy, its hash": {"//10.0.0.1/a 1f", "//10.0.0.10/a 2e", "//*/a *"},
		"a longer key": {
			"k: " + strings.Replace(key, "%", "a", 1) + "\nx", "k: " + strings.Replace(key, "%", "b\nc", 1) + "\nx", "k: *\nx",
		},
		"a time":                   {"at 12:13", "at 01:12", "at *"},
		"a time of the same hour":  {`at: "2027-01-02 11:31:05Z"`, `at: "2027-01-02 11:31:09Z"`, `at: *`},
		"a password with commas":   {"u:ab,c:d@host/db\nx", "u:efghij@host/db\nx", "u:*@host/db\nx"},
		"two on one line":          {"a,b1 first c2 last", "d3 first e:f4 last", "* first * last"},
		"one more line":            {"a\nb", "c\nb\nd", ""},
		"two words swapped":        {"one two", "two one", ""},
		"a tag with the date":      {"app:v1.2.3-2027-01-02", "app:v1.2.3-2028-02-09", "app:v1.2.3-*"},
		"a path":                   {"https://db.prod/backups/17", "https://db.prod/backups/18", "https://db.prod/backups/*"},
		"this year and the next":   {"safe\nfrom 2027\nuntil 2028", "safe\nfrom 2028\nuntil 2029", "safe\nfrom *\nuntil *"},
		"two made-up addresses":    {"to 198.18.0.1 and aaa.invalid", "to 198.18.0.2 and bbb.invalid", "to * and *"},
		"passwords that end alike": {"u:.aaa,@host is .aaa,", "u:.bbb,@host is .bbb,", "u:*@host is *"},
		"another order":            {"one\ntwo\nsix\n", "six\ntwo\none\n", ""},
		"another shape":            {"a b", "a b c", ""},
	} {
		t.Run(name, func(t *testing.T) {
			first, copies := s.withAlteredCopies(c[0])
			Equal(t, name, strings.Join(templateFromSamples(first, c[1], copies).Fixed, "*"), c[2])
		})
	}
}
