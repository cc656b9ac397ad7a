// Package shellwords splits a command line into words as Python's shlex.split does. kubernetes.core uses that for
// k8s_exec's command and for Helm's set_values, so playbooks are quoted for it.
package shellwords

import (
	"errors"
	"strings"

	"github.com/anmitsu/go-shlex"
)

// asciiSpaces separates words only at the four characters that Python does. A no-break space is part of a word.
type asciiSpaces struct{ shlex.DefaultTokenizer }

func (*asciiSpaces) IsWhitespace(r rune) bool { return strings.ContainsRune(" \t\r\n", r) }

// Split returns the words of a command line, with one level of quoting removed. Nothing is expanded.
func Split(line string) ([]string, error) {
	if strings.Contains(line, "\x00") {
		return nil, errors.New("it contains a NUL character, which no argument can hold")
	}
	// The library drops an empty word, such as "". A NUL after each quote keeps it.
	lexer := shlex.NewLexerString(strings.NewReplacer(`"`, "\"\x00", "'", "'\x00").Replace(line), true, true)
	lexer.SetTokenizer(&asciiSpaces{})
	words, err := lexer.Split()
	switch {
	case errors.Is(err, shlex.ErrNoClosing):
		return nil, errors.New("a quotation mark is not closed")
	case err != nil:
		return nil, errors.New("it ends in a backslash")
	}
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "\x00", "")
	}
	return words, nil
}
