package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/view/change"
)

// These are ANSI codes for text styles and colours.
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
	text = change.EscapeControlCharacters(text)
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

// Text returns the report for a terminal or a log. It repeats the headline at the end, because a terminal shows the
// last lines.
func (r Run) Text(colour bool) string {
	p := &textPage{colour: colour}
	p.verdict(r)
	repeats, rest := gatherRepeats(r.entries())
	for _, repeat := range repeats {
		p.line(bold, fmt.Sprintf("# The same in %d objects", len(repeat.Objects)))
		for _, ref := range repeat.Objects {
			p.line(bold, "update "+ref.String())
		}
		p.diff(repeat.Diff)
	}
	for _, group := range r.diffGroups(rest) {
		if group.title != "" {
			p.line(bold, "# "+group.title)
		}
		if group.isHidden {
			p.WriteString("(the contents of its changes are hidden by no_log)\n\n")
		}
		for _, e := range group.entries {
			p.entry(e)
		}
	}
	p.line(bold, r.headline())
	return p.String()
}

func (p *textPage) entry(e change.Entry) {
	p.line(bold, fmt.Sprintf("%s %s", e.Action, e))
	for _, note := range e.Notes {
		p.line("", "  ("+note+")")
	}
	summary, diff := summaryOrDiff(e)
	for _, line := range summary {
		p.line("", "  "+line)
	}
	p.diff(diff)
}

// firstScreen is the number of lines at the top of a text report in which all the risks should fit.
const firstScreen = 80

// verdict writes the summary. It shortens the lists of risks to fit the first screen, and then writes the lines that it
// omitted.
func (p *textPage) verdict(r Run) {
	risks, others := r.risks(), r.otherFindings()
	where := r.Header.lines()
	switch {
	case len(risks)+len(others) > 0 || r.HasChanges():
		p.line(bold, strings.TrimSpace(r.headline()+" "+r.headlineDetails()))
	case len(where) > 0:
		p.line(bold, r.headline())
	default:
		return
	}
	p.line("", "")
	for _, line := range where {
		p.line("", line[0]+": "+line[1])
	}
	if len(where) > 0 {
		p.line("", "")
	}
	var partial []finding
	for i, shown := range linesWithin(risks, firstScreen-strings.Count(p.String(), "\n")) {
		f := risks[i]
		p.finding(f, shown)
		partial = append(partial, f.continued(shown))
	}
	for _, f := range append(others, nonEmptySorted(partial)...) {
		p.finding(f, len(f.lines))
	}
}

func (p *textPage) finding(f finding, shown int) {
	p.line(bold, fmt.Sprintf("%s (%d):", f.heading, len(f.lines)))
	for _, line := range f.lines[:shown] {
		p.line("", "  "+line.text)
	}
	if shown < len(f.lines) {
		p.line("", fmt.Sprintf("  and %d more, which are listed below", len(f.lines)-shown))
	}
	p.line("", "")
}

// continued returns the rest of a shortened list: the lines that were not shown, and the full text of those that were
// abbreviated.
func (f finding) continued(shown int) finding {
	rest := finding{heading: f.heading + ", continued"}
	for i, line := range f.lines {
		if i >= shown || line.full != "" {
			rest.lines = append(rest.lines, findingLine{text: cmp.Or(line.full, line.text)})
		}
	}
	return rest
}

// linesWithin returns how many lines of each finding to show so that all fit in room lines, giving the findings one
// line each in turn. Even if there is no room, each finding shows at least three lines, and all lines that must never
// be folded.
func linesWithin(findings []finding, room int) []int {
	const fewest = 3
	shown := make([]int, len(findings))
	height := func() (lines int) {
		for i, f := range findings {
			// A finding also needs a heading, a blank line, and a line that counts the rest.
			lines += 2 + min(shown[i]+1, len(f.lines))
		}
		return lines
	}
	for _, heaviest := range []weight{neverFolded, usual, foldedFirst} {
		for grew := true; grew; {
			grew = false
			for i, f := range findings {
				if shown[i] == len(f.lines) || f.lines[shown[i]].weight > heaviest && shown[i] >= fewest {
					continue
				}
				if heaviest == neverFolded || height() < room || shown[i]+1 == len(f.lines) {
					shown[i], grew = shown[i]+1, true
				}
			}
		}
	}
	return shown
}
