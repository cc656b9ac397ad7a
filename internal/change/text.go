package change

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Summary counts the entries by action.
type Summary struct {
	Create   int `json:"create"`
	Update   int `json:"update"`
	Recreate int `json:"recreate"`
	Delete   int `json:"delete"`
}

// Summarise counts entries.
func Summarise(entries []Entry) Summary {
	var s Summary
	counts := map[Action]*int{Create: &s.Create, Update: &s.Update, Recreate: &s.Recreate, Delete: &s.Delete}
	for _, entry := range entries {
		if count := counts[entry.Action]; count != nil {
			*count++
		}
	}
	return s
}

// Planned returns a line such as "2 to create, 1 to delete."
func (s Summary) Planned() string {
	return s.line(func(action Action) string { return "to " + string(action) })
}

// Done returns a line such as "2 created, 1 deleted."
func (s Summary) Done() string { return s.line(Action.Past) }

// Past returns "created" for Create, and so on.
func (a Action) Past() string { return string(a) + "d" }

func (s Summary) line(word func(Action) string) string {
	var parts []string
	for i, count := range []int{s.Create, s.Update, s.Recreate, s.Delete} {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, word([]Action{Create, Update, Recreate, Delete}[i])))
		}
	}
	if len(parts) == 0 {
		return "No changes."
	}
	return strings.Join(parts, ", ") + "."
}

// ANSI styles.
const (
	bold  = "1"
	red   = "31"
	green = "32"
	cyan  = "36"
)

// Text returns the view for a terminal or a log. It ends with a one-line summary.
func Text(entries []Entry, colour bool) string {
	var out strings.Builder
	write := func(style, line string) {
		if line = Printable(line); colour && style != "" {
			line = "\x1b[" + style + "m" + line + "\x1b[0m"
		}
		out.WriteString(line + "\n")
	}
	for _, entry := range entries {
		write(bold, fmt.Sprintf("%s %s", entry.Action, entry.Ref))
		for _, note := range entry.Notes {
			write("", "  ("+note+")")
		}
		for line := range strings.Lines(entry.Diff) {
			write(map[byte]string{'+': green, '-': red, '@': cyan}[line[0]], strings.TrimSuffix(line, "\n"))
		}
		write("", "")
	}
	write(bold, Summarise(entries).Planned())
	return out.String()
}

// Printable spells out the characters with which text from a manifest could move the cursor, end a
// line or reverse what follows.
func Printable(line string) string {
	dangerous := func(r rune) bool {
		return r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
	}
	if !strings.ContainsFunc(line, dangerous) {
		return line
	}
	var out strings.Builder
	for _, r := range line {
		if dangerous(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
