package cli

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestExitCode(t *testing.T) {
	for name, c := range map[string]struct {
		err     error
		code    int
		printed string
	}{
		"success is 0":                       {nil, 0, ""},
		"changes are 1, without a message":   {fmt.Errorf("diff: %w", ErrChanges), 1, ""},
		"the end of a stage is 3":            {errStageEnded, 3, ""},
		"an error is 2":                      {errors.New("it broke"), 2, "Error: it broke\n"},
		"text that only sounds like changes": {errors.New("there are changes"), 2, "Error: there are changes\n"},
	} {
		var stderr strings.Builder
		Equal(t, name, []any{NewConsole(&stderr).exitCode(c.err), stderr.String()}, []any{c.code, c.printed})
	}
}

func TestTheConsoleMasksSecretsAndEscapesControlCharacters(t *testing.T) {
	const message = "the value correct-horse is \x1b[2Jinvalid"
	var stderr strings.Builder
	console := NewConsole(&stderr)
	console.Redactor.Secrets.Add("correct-horse")
	console.Warn(message)
	console.exitCode(errors.New(message))
	for _, text := range []string{stderr.String(), console.Warnings()[0]} {
		Contains(t, text, "the value ", "invalid")
		Lacks(t, text, "correct-horse", "\x1b")
	}
}
