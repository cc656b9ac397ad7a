package expect

import (
	"errors"
	"io"
	"testing"
)

func TestWhatIsEqual(t *testing.T) {
	type private struct{ count int }
	for name, c := range map[string]struct {
		got, want any
		equal     bool
	}{
		"two errors with different messages differ":     {errors.New("a"), errors.New("b"), false},
		"an error equals itself":                        {io.EOF, io.EOF, true},
		"an error differs from nil":                     {io.EOF, nil, false},
		"errors inside lists of different types differ": {[]error{io.EOF}, []any{io.ErrClosedPipe}, false},
		"an error differs from an empty map":            {io.EOF, map[string]any{}, false},
		"unexported fields are compared":                {private{1}, private{2}, false},
		"a decoded number equals a literal":             {map[string]any{"a": int64(3)}, map[string]int{"a": 3}, true},
		"a number differs from its text":                {3, "3", false},
		"a decoded list equals a list of strings":       {[]any{"a"}, []string{"a"}, true},
		"a nil list equals nil":                         {[]string(nil), nil, true},
		"an empty list differs from nil":                {[]string{}, nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			if difference := diff(c.got, c.want); (difference == "") != c.equal {
				t.Errorf("equal should be %v, and the difference is %q", c.equal, difference)
			}
		})
	}
}
