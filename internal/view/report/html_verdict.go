package report

import (
	"slices"
	"strconv"
	"strings"
)

func (p *htmlPage) verdict(r Run) {
	p.printf("<h1>Kubernetes changes</h1>\n<p class=\"headline ended-%s\"><b>%s</b> %s</p>\n",
		strconv.FormatBool(r.Ended), r.headline(), r.headlineDetails())
	if where := r.Header.lines(); len(where) > 0 {
		p.WriteString(`<dl class="where">`)
		for _, line := range where {
			p.printf("<div><dt>%s</dt><dd>%s</dd></div>", line[0], line[1])
		}
		p.WriteString("</dl>\n")
	}
	for _, f := range r.findings() {
		p.finding(f)
	}
}

// finding writes one heading of the report's summary with its lines, and collapses the end of a long list.
func (p *htmlPage) finding(f finding) {
	const mostLines, linesBeforeAFold = 50, 10
	shown := len(f.lines)
	first := slices.IndexFunc(f.lines, func(line findingLine) bool { return line.weight != neverFolded })
	if shown > mostLines && first >= 0 {
		shown = max(first, linesBeforeAFold)
	}
	class := strings.ToLower(strings.Fields(f.heading)[0])
	p.printf(`<details class="finding %s" open><summary>%s (%d)</summary>`, class, f.heading, len(f.lines))
	p.findingLines(f.lines[:shown])
	if rest := f.lines[shown:]; len(rest) > 0 {
		p.printf(`<details class="more"><summary>and %d more</summary>`, len(rest))
		p.findingLines(rest)
		p.WriteString("</details>")
	}
	p.WriteString("</details>\n")
}

func (p *htmlPage) findingLines(lines []findingLine) {
	p.WriteString("<ul>\n")
	for _, line := range lines {
		if line.entry < 0 {
			p.printf("<li>%s", line.text)
		} else {
			p.printf(`<li><a href="#change-%d">%s</a>`, line.entry+1, line.text)
		}
		if line.full != "" {
			p.printf(`<details class="full"><summary>In full</summary>%s</details>`, line.full)
		}
		p.WriteString("</li>\n")
	}
	p.WriteString("</ul>")
}
