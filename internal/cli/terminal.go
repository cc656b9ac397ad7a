package cli

import (
	"bufio"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/hawser-k8s/hawser/internal/process/interrupt"
)

// terminal is the terminal on which the user is asked for confirmation, even if the output is redirected.
type terminal struct{ keyboard, screen *os.File }

func findTerminal(stdinIsTaken bool) (*terminal, error) {
	isOne := func(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
	t := &terminal{keyboard: os.Stdin, screen: os.Stderr}
	if stdinIsTaken && isOne(os.Stdout) {
		t.keyboard, _ = os.OpenFile("/dev/tty", os.O_RDWR, 0)
	}
	if t.keyboard == nil || !isOne(t.keyboard) || stdinIsTaken && !isOne(os.Stdout) {
		return nil, errors.New("there is no terminal to ask on; pass --yes, or use 'hawser diff' to preview")
	}
	if !isOne(t.screen) {
		t.screen = t.keyboard
	}
	return t, nil
}

// confirm asks a yes-or-no question. If standard output is redirected, it first shows the changes on the terminal too.
func (t *terminal) confirm(ctx context.Context, changes, question string) bool {
	question += " [y/N] "
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		question = changes + question
	}
	if _, err := t.screen.WriteString(question); err != nil {
		return false
	}
	line, err := interrupt.AwaitOrCancel(ctx, func() (string, error) { return bufio.NewReader(t.keyboard).ReadString('\n') })
	if err != nil {
		_, _ = t.screen.WriteString("\n") // This only ends the prompt's line, so an error does not matter.
	}
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(line)))
}
