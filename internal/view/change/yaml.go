package change

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// longLine is the length above which a one-line JSON string is split over several lines in a diff.
const longLine = 200

// YAML formats an object for a diff, with each line of a multi-line string on a line of its own. The YAML encoder alone
// would put the whole string on one line if it contained a trailing space or an emoji.
func YAML(o object.Object) string {
	var files []string
	marker := "file" + rand.Text()
	o = o.Copy()
	object.ReplaceScalars(o, func(scalar any) any {
		if text, isText := scalar.(string); isText && isFile(text) {
			files = append(files, text)
			return marker + strconv.Itoa(len(files)-1)
		}
		return scalar
	})
	var out strings.Builder
	for line := range strings.Lines(object.YAML(o)) {
		head, number, isMarked := strings.Cut(line, marker)
		out.WriteString(head)
		if !isMarked {
			continue
		}
		indent := indentation(head)
		if indent < len(head) { // The string is the value of a key, so its block is indented one level further.
			indent += 2
		}
		i, _ := strconv.Atoi(strings.TrimSpace(number))
		out.WriteString(block(files[i], strings.Repeat(" ", indent)))
	}
	return out.String()
}

func isFile(text string) bool {
	return utf8.ValidString(text) && (strings.Contains(text, "\n") || isLongJSON(text))
}

func isLongJSON(line string) bool { return len(line) > longLine && json.Valid([]byte(line)) }

// indentation returns the width of the spaces and the YAML markers ("- " and ": ") at the start of a line.
func indentation(line string) int {
	n := 0
	for {
		switch rest := line[n:]; {
		case strings.HasPrefix(rest, " "):
			n++
		case strings.HasPrefix(rest, "- "), strings.HasPrefix(rest, ": "):
			n += 2
		default:
			return n
		}
	}
}

// block formats a multi-line string as a YAML literal block. If a literal block cannot represent it, it uses a quoted
// string with escaped line breaks.
func block(text, indent string) string {
	lines := slices.Collect(strings.Lines(text))
	special := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) }
	if strings.ContainsFunc(text, special) || strings.ContainsAny(text[:1], " \t\n") || slices.ContainsFunc(lines, isLongJSON) {
		return quotedBlock(lines, indent)
	}
	var out strings.Builder
	switch {
	case !strings.HasSuffix(text, "\n"):
		out.WriteString("|-\n")
	case strings.HasSuffix(text, "\n\n"):
		out.WriteString("|+\n")
	default:
		out.WriteString("|\n")
	}
	for _, line := range lines {
		if line != "\n" {
			out.WriteString(indent)
		}
		out.WriteString(strings.TrimSuffix(line, "\n") + "\n")
	}
	return out.String()
}

func quotedBlock(lines []string, indent string) string {
	var out strings.Builder
	out.WriteString("\"\\\n")
	for _, line := range lines {
		parts := []string{line}
		if isLongJSON(line) {
			parts = strings.SplitAfter(line, ",")
		}
		for _, part := range parts {
			quoted := strconv.QuoteToGraphic(part)
			out.WriteString(indent)
			if strings.HasPrefix(part, " ") {
				out.WriteString(`\`)
			}
			out.WriteString(quoted[1:len(quoted)-1] + "\\\n")
		}
	}
	return out.String() + indent + "\"\n"
}
