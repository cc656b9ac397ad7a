package helm

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestUnquoted(t *testing.T) {
	for name, c := range map[string]struct{ item, want string }{
		"one level of quoting is removed":            {`a="b c"`, "a=b c"},
		"an item of several words is kept":           {"a=b c", "a=b c"},
		"an item with an open quote is kept":         {`a="b`, `a="b`},
		"a template that renders to blanks is empty": {" \n", ""},
		"a NUL is not dropped":                       {"a=\x00", "a=\x00"},
	} {
		Equal(t, name, unquoted(c.item), c.want)
	}
}
