package report

import (
	"strconv"
	"strings"
)

func (p *htmlPage) verdict(r Run) {
	const mostLines = 50
	p.f("<h1>Kubernetes changes</h1>\n<p class=\"headline ended-%s\"><b>%s</b> %s</p>\n",
		strconv.FormatBool(r.Ended), r.headline(), r.standing())
	for _, f := range r.findings() {
		p.f("<details class=\"finding %s\"%s><summary>%s (%d)</summary><ul>\n",
			strings.ToLower(strings.Fields(f.heading)[0]), openIf(len(f.lines) <= mostLines), f.heading, len(f.lines))
		for _, line := range f.lines {
			if line.entry < 0 {
				p.f("<li>%s</li>\n", line.text)
			} else {
				p.f("<li><a href=\"#change-%d\">%s</a></li>\n", line.entry+1, line.text)
			}
		}
		p.WriteString("</ul></details>\n")
	}
}
