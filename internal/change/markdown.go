package change

import (
	"fmt"
	"html"
	"slices"
	"sort"
	"strings"
	"unicode/utf16"
)

// CommentLimit is the most characters that a pull-request comment holds.
const CommentLimit = 65536

// Markdown returns the view for a pull-request comment: a summary table, then each section's
// changes with collapsible diffs. To stay within limit characters (0 is no limit) it leaves out the
// largest diffs, and then whole changes, deletions last; it says what it left out.
func Markdown(sections []Section, limit int) string {
	page := markdownPage{sections: sections, entries: allEntries(sections)}
	count := len(page.entries)
	fits := func(text string) bool { return limit == 0 || len(utf16.Encode([]rune(text))) <= limit }
	if whole := page.render(count, count, len(sections)); fits(whole) {
		return whole
	}
	// Each search finds the most that fits, with none of what the later ones add.
	most := func(upTo int, render func(int) string) int {
		return max(sort.Search(upTo+1, func(n int) bool { return !fits(render(n)) })-1, 0)
	}
	rows := most(len(sections), func(n int) string { return page.render(0, 0, n) })
	if rows < len(sections) {
		rows /= 2 // Leave room to name some objects.
	}
	named := most(count, func(n int) string { return page.render(n, 0, rows) })
	return page.render(named, most(named, func(n int) string { return page.render(named, n, rows) }), rows)
}

type markdownPage struct {
	sections []Section
	entries  []Entry
}

// choose returns, by index in entries, the named most important and, of those, the diffs smallest.
func (p markdownPage) choose(named, diffs int) (isNamed, hasDiff map[int]bool) {
	order := make([]int, len(p.entries))
	for i := range order {
		order[i] = i
	}
	importance := []Action{Delete, Recreate, Update, Create}
	slices.SortStableFunc(order, func(a, b int) int {
		return slices.Index(importance, p.entries[a].Action) - slices.Index(importance, p.entries[b].Action)
	})
	order = order[:named]
	slices.SortStableFunc(order, func(a, b int) int { return len(p.entries[a].Diff) - len(p.entries[b].Diff) })
	isNamed, hasDiff = map[int]bool{}, map[int]bool{}
	for rank, i := range order {
		isNamed[i], hasDiff[i] = true, rank < diffs
	}
	return isNamed, hasDiff
}

func (p markdownPage) render(named, diffs, rows int) string {
	var out strings.Builder
	fmt.Fprintf(&out, "## Kubernetes changes\n\n**%s**\n", p.headline())
	p.writeTable(&out, rows)
	isNamed, hasDiff := p.choose(named, diffs)
	index := 0
	for _, section := range p.sections {
		titled := section.Task == ""
		for _, entry := range section.Changes {
			if isNamed[index] && !titled {
				fmt.Fprintf(&out, "\n### %s on %s\n", inline(section.Task), inline(section.Host))
				titled = true
			}
			if isNamed[index] {
				writeEntry(&out, entry, hasDiff[index])
			}
			index++
		}
	}
	var cuts []string
	for what, count := range map[string]int{"diffs": named - diffs, "whole changes": len(p.entries) - named, "rows of the table": len(p.sections) - rows} {
		if count > 0 {
			cuts = append(cuts, fmt.Sprintf("%s: %d", what, count))
		}
	}
	if slices.Sort(cuts); len(cuts) > 0 {
		fmt.Fprintf(&out, "\n**Left out to fit a comment** (%s). The JSON form has everything.\n", strings.Join(cuts, "; "))
	}
	return out.String()
}

func (p markdownPage) headline() string {
	summary := Summarise(p.entries)
	line := summary.Planned()
	if !slices.ContainsFunc(p.sections, func(s Section) bool { return s.Check }) {
		line = summary.Done()
	}
	if slices.ContainsFunc(p.sections, func(s Section) bool { return s.Hidden }) {
		line = strings.TrimPrefix(line+" ", "No changes. ") + "Some changes are hidden by no_log."
	}
	if slices.ContainsFunc(p.sections, func(s Section) bool { return s.Failed }) {
		line += " Some tasks failed, so this may not be all."
	}
	return line
}

func (p markdownPage) writeTable(out *strings.Builder, rows int) {
	if len(p.sections) == 1 && p.sections[0].Task == "" {
		if s := Summarise(p.entries); len(p.entries) > 0 {
			fmt.Fprintf(out, "\n| Create | Update | Recreate | Delete |\n|--:|--:|--:|--:|\n| %d | %d | %d | %d |\n", s.Create, s.Update, s.Recreate, s.Delete)
		}
		return
	}
	if rows > 0 {
		out.WriteString("\n| Task | Host | Outcome | Create | Update | Recreate | Delete |\n|---|---|---|--:|--:|--:|--:|\n")
	}
	for _, section := range p.sections[:rows] {
		outcome := "changed"
		if section.Failed {
			outcome = "failed"
		} else if section.Check {
			outcome = "would change"
		}
		s := Summarise(section.Changes)
		counts := fmt.Sprintf("%d | %d | %d | %d", s.Create, s.Update, s.Recreate, s.Delete)
		if section.Hidden {
			outcome, counts = outcome+" (no_log)", "? | ? | ? | ?"
		}
		fmt.Fprintf(out, "| %s | %s | %s | %s |\n", inline(section.Task), inline(section.Host), outcome, counts)
	}
}

func writeEntry(out *strings.Builder, entry Entry, withDiff bool) {
	title := fmt.Sprintf("<b>%s</b> <code>%s</code>", html.EscapeString(string(entry.Action)), html.EscapeString(Printable(entry.String())))
	for _, note := range entry.Notes {
		title += " (" + html.EscapeString(Printable(note)) + ")"
	}
	if entry.Diff == "" || !withDiff {
		if entry.Diff != "" {
			title += " (diff left out)"
		}
		fmt.Fprintf(out, "\n<p>%s</p>\n", title)
		return
	}
	fence := "```"
	for strings.Contains(entry.Diff, fence) {
		fence += fence
	}
	fmt.Fprintf(out, "\n<details><summary>%s</summary>\n\n%sdiff\n", title, fence)
	for line := range strings.Lines(entry.Diff) {
		out.WriteString(Printable(strings.TrimSuffix(line, "\n")) + "\n")
	}
	fmt.Fprintf(out, "%s\n\n</details>\n", fence)
}

// inline makes text safe in a table cell or a heading. Character references, unlike backslashes,
// mean the same to every Markdown.
func inline(text string) string {
	var out strings.Builder
	for _, r := range Printable(text) {
		if strings.ContainsRune("\\`*_[]<>|&#~!$@", r) {
			fmt.Fprintf(&out, "&#%d;", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
