package shellwords

import (
	"slices"
	"testing"
)

// The expectations are those of Python's shlex.split.
func TestSplit(t *testing.T) {
	for name, c := range map[string]struct {
		line string
		want []string
	}{
		"any run of spaces separates words":    {" a \t b\n", []string{"a", "b"}},
		"a no-break space is part of a word":   {"a\u00a0b", []string{"a\u00a0b"}},
		"a hash starts no comment":             {`echo a #b`, []string{"echo", "a", "#b"}},
		"double quotes keep most backslashes":  {`sh -c "echo \$A \"b\" \\ \n"`, []string{"sh", "-c", `echo \$A "b" \ \n`}},
		"single quotes keep every backslash":   {`'a\'b a\ b\'`, []string{`a\b`, "a b'"}},
		"an empty quoted word is still a word": {`a '' "" b`, []string{"a", "", "", "b"}},
	} {
		if got, err := Split(c.line); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: Split(%q) = %q, %v; want %q", name, c.line, got, err, c.want)
		}
	}
	for _, line := range []string{`a "b`, `a 'b`, `a\`, "a\x00b"} {
		if got, err := Split(line); err == nil {
			t.Errorf("Split(%q) = %q; want an error", line, got)
		}
	}
}
