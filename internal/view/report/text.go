package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// ANSI styles.
const (
	bold  = "1"
	red   = "31"
	green = "32"
	cyan  = "36"
)

type textPage struct {
	strings.Builder
	colour bool
}

func (p *textPage) line(style, text string) {
	text = change.Printable(text)
	if p.colour && style != "" {
		text = "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	p.WriteString(text + "\n")
}

func (p *textPage) diff(diff string) {
	for line := range strings.Lines(diff) {
		p.line(map[byte]string{'+': green, '-': red, '@': cyan}[line[0]], strings.TrimSuffix(line, "\n"))
	}
	p.line("", "")
}

// Text returns the view for a terminal or a log. It ends with the headline, since a terminal shows the end.
func (r Run) Text(colour bool) string {
	p := &textPage{colour: colour}
	findings := r.findings()
	if len(findings) > 0 || r.HasChanges() && r.standing() != "" {
		p.line(bold, strings.TrimSpace(r.headline()+" "+r.standing()))
		p.line("", "")
	}
	for _, f := range findings {
		p.line(bold, fmt.Sprintf("%s (%d):", f.heading, len(f.lines)))
		for _, line := range f.lines {
			p.line("", "  "+line.text)
		}
		p.line("", "")
	}
	repeats, rest := gatherRepeats(r.entries())
	for _, repeat := range repeats {
		p.line(bold, fmt.Sprintf("# The same in %d objects", len(repeat.Objects)))
		for _, ref := range repeat.Objects {
			p.line(bold, "update "+ref.String())
		}
		p.diff(repeat.Diff)
	}
	for _, section := range r.Tasks {
		var own []change.Entry
		own = rest[:len(section.Changes)]
		rest = rest[len(section.Changes):]
		own = slices.DeleteFunc(own, func(e change.Entry) bool { return e.Action == mutation.None })
		if !r.isCommand && len(own) > 0 {
			p.line(bold, "# "+section.title())
		}
		if section.Hidden {
			p.WriteString("(the contents of its changes are hidden by no_log)\n\n")
		}
		for _, e := range own {
			p.line(bold, fmt.Sprintf("%s %s", e.Action, e.Ref))
			for _, note := range e.Notes {
				p.line("", "  ("+note+")")
			}
			p.diff(e.Diff)
		}
	}
	p.line(bold, r.headline())
	return p.String()
}
