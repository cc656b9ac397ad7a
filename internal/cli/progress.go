package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

const maxLiveLines = 10

// progress prints a line for each object that is written or becomes ready. On a terminal, the objects that are still
// awaited are redrawn below those lines. Elsewhere, each new reason for waiting is printed as a plain line.
type progress struct {
	console *Console
	mu      sync.Mutex
	live    bool
	waiting map[string]string
	drawn   int
	warned  map[string]bool
}

func newProgress(console *Console) *progress {
	return &progress{console: console, live: isTerminal(os.Stdout), waiting: map[string]string{}, warned: map[string]bool{}}
}

func (p *progress) event(e reconcile.ProgressEvent) {
	p.update(func() {
		name := change.EscapeControlCharacters(e.Ref.String())
		_, waitedFor := p.waiting[name]
		switch {
		case e.Written != nil:
			fmt.Println(e.Written.Action.PastTense(), name)
		case e.Waiting != "":
			p.waiting[name] = change.EscapeControlCharacters(p.console.Redactor.MaskMessage(e.Waiting))
			if !p.live {
				fmt.Printf("waiting for %s: %s\n", name, p.waiting[name])
			}
		case waitedFor:
			delete(p.waiting, name)
			fmt.Println("done waiting for", name)
		}
	})
}

// warn prints each warning once, although both the preview and the real run produce it.
func (p *progress) warn(message string) {
	p.update(func() {
		if !p.warned[message] {
			p.warned[message] = true
			p.console.Warn(message)
		}
	})
}

func (p *progress) stop() { p.update(func() { clear(p.waiting) }) }

func (p *progress) update(print func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drawn > 0 {
		fmt.Printf("\x1b[%dA\x1b[J", p.drawn)
	}
	print()
	if !p.live {
		return
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(p.waiting)) {
		lines = append(lines, fmt.Sprintf("waiting for %s: %s", name, p.waiting[name]))
	}
	if len(lines) > maxLiveLines {
		lines = append(lines[:maxLiveLines-1], fmt.Sprintf("and %d more", len(lines)-maxLiveLines+1))
	}
	width, _, _ := term.GetSize(int(os.Stdout.Fd()))
	for _, line := range lines {
		// Long lines are cut, because a line that wraps could not be erased.
		if runes := []rune(strings.ReplaceAll(line, "\t", " ")); width > 1 && len(runes) >= width {
			line = string(runes[:width-2]) + "…"
		}
		fmt.Println(line)
	}
	p.drawn = len(lines)
}
