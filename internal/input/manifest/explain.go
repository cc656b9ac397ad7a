package manifest

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// ExplainParseError converts a YAML parser's error into a message with the file, the line and the likely cause. The message
// quotes nothing from the file, which may contain secrets.
func ExplainParseError(name, content string, err error) error {
	line, problem, isClear := parseYAMLError(err)
	if located, isOurs := errors.AsType[*lineError](err); isOurs {
		line, problem = located.line, located.err.Error()
		isClear = !errors.Is(err, errComplexKey) // An unrendered {{ }} parses as a mapping that is used as a key.
	}
	if !isClear {
		if at, cause := likelyCause(content, line); cause != "" {
			line = at
			problem = cause
		}
	}
	return fmt.Errorf("%s: %s", SourceLocation{Name: name, Line: line}, problem)
}

// likelyCause searches for a common mistake, such as a tab or an unrendered template, and returns its line and a
// description. It starts at the line in the parser's error, which is often only the start of the enclosing block, and
// stops at the end of that document.
func likelyCause(content string, from int) (line int, cause string) {
	unrendered := regexp.MustCompile(`^\s*(-\s+)?([^#'"{]*:\s+)?\{[{%]`)
	literalIndent := -1 // set while inside a block scalar, whose content is not checked
	for raw := range strings.Lines(content) {
		line++
		trimmed := strings.TrimSpace(raw)
		indent := len(raw) - len(strings.TrimLeft(raw, " "))
		if trimmed == "" || trimmed[0] == '#' || literalIndent >= 0 && indent > literalIndent {
			continue
		}
		literalIndent = -1
		if end := strings.TrimRight(trimmed, "+-"); strings.HasSuffix(end, " |") || strings.HasSuffix(end, " >") {
			literalIndent = indent
		}
		switch {
		// The search starts one line early, because a key without a space after its colon is reported on the next line.
		case line < from-1:
		case line > from+1 && strings.HasPrefix(raw, "---"):
			return 0, ""
		case raw[indent] == '\t':
			return line, "this line is indented with a tab, which YAML forbids; indent with spaces"
		case strings.HasPrefix(raw, "```"):
			return line, "this line is a Markdown fence; remove it and its partner"
		case strings.HasPrefix(trimmed, "//"):
			return line, "this line is a // comment, which neither JSON nor YAML has; remove it"
		case strings.Contains(raw, ":\u00a0"), strings.HasPrefix(raw[indent:], "\u00a0"):
			return line, "this line has a no-break space, as text copied from a web page does; replace it with a plain space"
		case unrendered.MatchString(raw):
			return line, "this line holds a {{ }} or {% %} that was never rendered; " +
				"render the file first, as the template option does, or put the value in quotes"
		}
	}
	return 0, ""
}

type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }
func (e *lineError) Unwrap() error { return e.err }
