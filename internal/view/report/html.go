package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

var (
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// mostOpen is how many changes a page can show open at first and still be quick.
const mostOpen = 300

type htmlPage struct{ strings.Builder }

// f escapes each argument that is text.
func (p *htmlPage) f(format string, args ...any) {
	for i, arg := range args {
		if _, isNumber := arg.(int); !isNumber {
			args[i] = escape(fmt.Sprint(arg))
		}
	}
	fmt.Fprintf(&p.Builder, format, args...)
}

// HTML returns one page with everything, which loads nothing and needs no script.
func (r Run) HTML() string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return base64.StdEncoding.EncodeToString(sum[:])
	}
	p := &htmlPage{}
	entries := r.entries()
	p.f(`<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-%s'; script-src 'sha256-%s'">
<title>Kubernetes changes: %s</title>
`, hash(pageStyle), hash(pageScript), r.headline())
	p.WriteString("<style>" + pageStyle + "</style></head>\n<body><main>\n")
	p.verdict(r)
	repeats, rest := gatherRepeats(entries)
	p.repeats(repeats)
	if len(r.acting()) > 0 {
		p.filters(entries)
		p.tree(r, rest)
	}
	p.WriteString("</main><script>" + pageScript + "</script></body></html>\n")
	return p.String()
}

func openIf(open bool) string { return map[bool]string{true: " open"}[open] }

func (p *htmlPage) repeats(repeats []Repeat) {
	if len(repeats) > 0 {
		p.WriteString("<h2>Repeated changes</h2>\n")
	}
	for _, repeat := range repeats {
		p.WriteString(`<div class="repeat"><div class="diff">`)
		for _, excerpt := range repeat.excerpts {
			p.f(`<pre class="gap">%s</pre>`, excerpt.Path)
			p.sideBySide(excerpt.Lines)
		}
		p.f("</div><details><summary>The same in %d objects</summary><p>", len(repeat.Objects))
		for _, ref := range repeat.Objects {
			p.f("%s\n", ref)
		}
		p.WriteString("</p></details></div>\n")
	}
}

func (p *htmlPage) filters(entries []change.Entry) {
	p.WriteString("<h2>Changes</h2>\n<form id=\"filters\" role=\"search\" hidden>\n")
	for _, name := range []string{"Action", "Kind", "Namespace"} {
		values := map[string]bool{}
		for _, e := range entries {
			values[map[string]string{"Action": string(e.Action), "Kind": e.Kind, "Namespace": namespaceOf(e)}[name]] = true
		}
		p.f(`<label>%s <select name="%s"><option value="">all</option>`, name, strings.ToLower(name))
		for _, value := range slices.Sorted(maps.Keys(values)) {
			p.f(`<option value="%s">%[1]s</option>`, value)
		}
		p.WriteString("</select></label>\n")
	}
	p.WriteString(`<label>Search <input name="search" type="search" placeholder="press /"></label>
<button type="button" name="expand">Expand all</button> <button type="button" name="collapse">Collapse all</button>
<output name="count" aria-live="polite"></output></form>
`)
}

func namespaceOf(e change.Entry) string { return cmp.Or(e.Namespace, "(cluster)") }

// tree leaves closed the changes that the repeats have said all of.
func (p *htmlPage) tree(r Run, rest []change.Entry) {
	index := 0
	sections := r.acting()
	for i, s := range sections {
		if !r.isCommand && (i == 0 || sections[i-1].Play != s.Play) {
			p.f("<details class=\"group\" open><summary>Play: %s</summary>\n", s.Play)
		}
		if !r.isCommand {
			p.f("<details class=\"group\" open><summary>%s <small>%s</small></summary>\n", s.title(), s.outcome())
		}
		for _, e := range s.Changes {
			p.entry(index+1, e, len(rest) <= mostOpen && rest[index].Action != mutation.None)
			index++
		}
		if !r.isCommand {
			p.WriteString("</details>\n")
		}
		if !r.isCommand && (i+1 == len(sections) || sections[i+1].Play != s.Play) {
			p.WriteString("</details>\n")
		}
	}
}

func (p *htmlPage) entry(number int, e change.Entry, open bool) {
	p.f(`<details class="change" id="change-%d" data-action="%s" data-kind="%s" data-namespace="%s"%s>`,
		number, e.Action, e.Kind, namespaceOf(e), openIf(open))
	p.f(`<summary><b>%s</b> %s <a href="#change-%d" aria-label="Link to change %[3]d">#</a></summary>`, e.Action, e.Ref, number)
	for _, note := range e.Notes {
		p.f("<p>%s</p>", note)
	}
	p.diff(e)
	p.WriteString("</details>\n")
}
