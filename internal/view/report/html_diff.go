package report

import (
	"slices"
	"strings"
	"unicode"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

func (p *htmlPage) diff(e change.Entry) {
	if e.Action == mutation.Create || e.Action == mutation.Delete {
		class := map[mutation.Action]string{mutation.Create: "new", mutation.Delete: "old"}[e.Action]
		p.WriteString(`<pre class="` + class + `">` + cell(change.ParseHunks(e.Diff), nil) + "</pre>")
		return
	}
	p.WriteString(`<div class="diff">`)
	for _, hunk := range e.Hunks(e.Edits) {
		p.printf(`<pre class="gap">%s <small>line %d</small></pre>`, hunk.Path, hunk.Lines[0].Old+1)
		p.sideBySide(hunk.Lines)
	}
	if len(e.Edits) == 0 { // A recreation with only one known state has diff lines, but no edits.
		p.sideBySide(change.ParseHunks(e.Diff))
	}
	p.WriteString("</div>")
}

// sideBySide writes diff lines in two columns. It uses one pair of elements for each run of lines, not for each line,
// so that a large page stays fast.
func (p *htmlPage) sideBySide(lines change.Lines) {
	for _, run := range lines.SplitByChanged() {
		if run.IsEdit() {
			p.edit(run)
		} else {
			text := cell(run, nil)
			p.WriteString("<pre>" + text + `</pre><pre class="copy" aria-hidden="true">` + text + "</pre>")
		}
	}
}

func (p *htmlPage) edit(run change.Lines) {
	old := slices.DeleteFunc(slices.Clone(run), func(line change.Line) bool { return line.Sign == '+' })
	current := slices.DeleteFunc(slices.Clone(run), func(line change.Line) bool { return line.Sign == '-' })
	marksOld, marksNew := map[int]string{}, map[int]string{}
	for i := range min(len(old), len(current)) {
		a, b := words(old[i].Text), words(current[i].Text)
		inA, inB := change.LongestCommonSubsequence(a, b)
		marksOld[i] = marked(a, inA, "del")
		marksNew[i] = marked(b, inB, "ins")
	}
	p.WriteString(`<pre class="old">` + cell(old, marksOld) + `</pre><pre class="new">` + cell(current, marksNew) + "</pre>")
}

// cell returns diff lines as escaped HTML. It keeps the leading + or -, for readers who cannot distinguish the colours.
func cell(lines change.Lines, marks map[int]string) string {
	var out strings.Builder
	for i, line := range lines {
		text, isMarked := marks[i]
		if !isMarked {
			text = escape(line.Text)
		}
		out.WriteString(escape(string(line.Sign)) + text + "\n")
	}
	return out.String()
}

// words splits a line into runs of letters and digits, and single other characters.
func words(line string) (found []string) {
	start := 0
	inWord := false
	for i, r := range line {
		isLetter := unicode.IsLetter(r) || unicode.IsDigit(r)
		if i > 0 && (!isLetter || !inWord) {
			found = append(found, line[start:i])
			start = i
		}
		inWord = isLetter
	}
	return append(found, line[start:])
}

func marked(words []string, common []bool, tag string) string {
	var out strings.Builder
	for i, word := range words {
		if !common[i] && (i == 0 || common[i-1]) {
			out.WriteString("<" + tag + ">")
		}
		out.WriteString(escape(word))
		if !common[i] && (i+1 == len(words) || common[i+1]) {
			out.WriteString("</" + tag + ">")
		}
	}
	return out.String()
}
