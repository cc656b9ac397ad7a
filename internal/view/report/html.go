package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"strings"
)

var (
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

type htmlPage struct{ strings.Builder }

// printf writes formatted HTML, and escapes every argument that is not an int.
func (p *htmlPage) printf(format string, args ...any) {
	for i, arg := range args {
		if _, isNumber := arg.(int); !isNumber {
			args[i] = escape(fmt.Sprint(arg))
		}
	}
	fmt.Fprintf(&p.Builder, format, args...)
}

// HTML returns the complete report as one self-contained page, which loads no other resources and is readable without
// JavaScript.
func (r Run) HTML() string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return base64.StdEncoding.EncodeToString(sum[:])
	}
	p := &htmlPage{}
	entries := r.entries()
	p.printf(`<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-%s'; script-src 'sha256-%s'">
<title>Kubernetes changes: %s</title>
`, hash(pageStyle), hash(pageScript), r.headline())
	p.WriteString("<style>" + pageStyle + "</style></head>\n<body>")
	if len(entries) > maxExpandedChanges {
		p.WriteString("<main class=\"many\">\n")
	} else {
		p.WriteString("<main>\n")
	}
	p.verdict(r)
	repeats, rest := gatherRepeats(entries)
	p.repeats(repeats)
	if len(r.tasksWithChangesOrFailures()) > 0 {
		p.changes(r, rest)
	}
	p.WriteString("</main><script>" + pageScript + "</script></body></html>\n")
	return p.String()
}

func openIf(open bool) string {
	if open {
		return " open"
	}
	return ""
}

func (p *htmlPage) repeats(repeats []RepeatedEdit) {
	if len(repeats) > 0 {
		p.WriteString("<h2>Repeated changes</h2>\n")
	}
	for _, repeat := range repeats {
		p.WriteString(`<div class="repeat"><div class="diff">`)
		for _, excerpt := range repeat.excerpts {
			p.printf(`<pre class="gap">%s</pre>`, excerpt.Path)
			p.sideBySide(excerpt.Lines)
		}
		p.printf("</div><details><summary>The same in %d objects</summary><p>", len(repeat.Objects))
		for _, o := range repeat.Objects {
			p.printf("<a href=\"#change-%d\">%s</a>\n", o.entry+1, o)
		}
		p.WriteString("</p></details></div>\n")
	}
}
