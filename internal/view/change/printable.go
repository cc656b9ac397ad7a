package change

import (
	"strconv"
	"strings"
	"unicode"
)

// EscapeControlCharacters escapes control characters in a line, so that text from a manifest cannot move the terminal's
// cursor, start a new line or reverse the text direction.
func EscapeControlCharacters(line string) string {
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
