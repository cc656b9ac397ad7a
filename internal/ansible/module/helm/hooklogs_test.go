package helm

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestTail(t *testing.T) {
	for name, c := range map[string]struct{ log, want string }{
		"a short log":     {"a\nb\n", "a\nb\n"},
		"no end of line":  {"a", "a\n"},
		"too many lines":  {"first\n" + strings.Repeat("a\n", 20), strings.Repeat("a\n", 20)},
		"too long a line": {strings.Repeat("é", 1001), strings.Repeat("é", 1000) + "...\n"},
	} {
		Equal(t, name, tail(c.log), c.want)
	}
}
