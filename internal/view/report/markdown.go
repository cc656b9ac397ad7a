package report

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/rbac"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// GitHubCommentLimit is the maximum number of characters in a GitHub pull-request comment.
const GitHubCommentLimit = 65536

// Markdown returns the report for a pull-request comment. To stay within limit characters (0 means no limit), it omits
// the least important parts and says what it omitted.
func (r Run) Markdown(limit int) string {
	var page pieces
	opening := fmt.Sprintf("## Kubernetes changes\n\n**%s** %s", r.headline(), r.headlineDetails())
	page.add(&piece{text: strings.TrimSuffix(opening, " ") + "\n"})
	r.addVerdict(&page)
	r.addTable(&page)
	repeats, rest := gatherRepeats(r.entries())
	heading := page.add(&piece{text: "\n### Repeated changes\n", rank: onDemand})
	for _, repeat := range repeats {
		title := fmt.Sprintf("The same in <b>%d objects</b>", len(repeat.Objects))
		diff := page.add(&piece{
			text:   "\n<p>" + title + ":</p>\n\n" + fenced(repeat.Diff),
			parent: heading,
			rank:   rankRepeats,
			noun:   "repeated changes",
		})
		names := make([]string, len(repeat.Objects))
		for i, ref := range repeat.Objects {
			names[i] = code(ref.String())
		}
		list := "\n<details><summary>The objects</summary>\n" + strings.Join(names, ", ") + "\n</details>\n"
		page.add(&piece{text: list, parent: diff, rank: rankOtherNames, turn: 1, noun: "lists of objects"})
	}
	for _, group := range r.diffGroups(rest) {
		var heading *piece
		if group.title != "" {
			heading = page.add(&piece{text: "\n### " + escapeMarkdown(group.title) + "\n", rank: onDemand})
		}
		for _, e := range group.entries {
			addEntry(&page, heading, e)
		}
	}
	return page.within(limit)
}

func (r Run) addVerdict(page *pieces) {
	const noun, mostHeadings = "lines of the verdict", 100
	gap := page.add(&piece{text: "\n", rank: onDemand})
	for i, line := range r.Header.lines() {
		text := "- " + escapeMarkdown(line[0]) + ": <code>" + escapeMarkdown(line[1]) + "</code>\n"
		page.add(&piece{text: text, parent: gap, rank: rankVerdict, turn: i*mostHeadings - 1, noun: noun})
	}
	for order, f := range r.findings() {
		heading := page.add(&piece{text: fmt.Sprintf("\n**%s** (%d)\n\n", f.heading, len(f.lines)), rank: onDemand})
		for i, line := range f.lines {
			// Space goes to the headings in turn, line by line, so that a thousand deletions cannot crowd out the image
			// changes.
			item := page.add(&piece{
				text: "- " + escapeMarkdown(line.text) + "\n", parent: heading, rank: rankVerdict, turn: i*mostHeadings + order, noun: noun,
			})
			if line.weight == neverFolded {
				item.rank = rankDataLosses
			}
			if line.full != "" {
				full := "  <details><summary>In full</summary>" + escape(line.full) + "</details>\n"
				page.add(&piece{text: full, parent: item, rank: rankImportantDiffs, turn: len(full), noun: "full lists of rights"})
			}
		}
	}
}

func (r Run) addTable(page *pieces) {
	counts := func(s TaskReport) string {
		n := CountActions(s.Changes)
		return fmt.Sprintf("%d | %d | %d | %d", n.Create, n.Update, n.Recreate, n.Delete)
	}
	if r.isCommand {
		if r.HasChanges() {
			page.add(&piece{text: "\n| Create | Update | Recreate | Delete |\n|--:|--:|--:|--:|\n| " + counts(r.Tasks[0]) + " |\n"})
		}
		return
	}
	head := page.add(&piece{
		text: "\n| Task | Host | Outcome | Create | Update | Recreate | Delete |\n|---|---|---|--:|--:|--:|--:|\n",
		rank: onDemand,
	})
	for _, s := range r.tasksWithChangesOrFailures() {
		row := fmt.Sprintf("| %s | %s | %s | %s |\n", escapeMarkdown(s.Task), escapeMarkdown(s.Host), s.outcome(), counts(s))
		page.add(&piece{text: row, parent: head, rank: rankTable, noun: "rows of the table"})
	}
}

func (s TaskReport) outcome() string {
	outcome := "changed"
	if s.Failed {
		outcome = "failed"
	} else if s.Check {
		outcome = "would change"
	}
	if s.Hidden {
		outcome += " (no_log)"
	}
	return outcome
}

func addEntry(page *pieces, heading *piece, e change.Entry) {
	title := fmt.Sprintf("<b>%s</b> %s", escape(string(e.Action)), code(e.String()))
	for _, note := range e.Notes {
		title += " (" + escape(note) + ")"
	}
	name := page.add(&piece{text: "\n<p>" + title + "</p>\n", parent: heading, rank: rankOtherNames, noun: "whole changes"})
	if isImportant(e) && e.HookEvents == "" {
		name.rank = rankImportantNames
	}
	summary, lines := summaryOrDiff(e)
	if len(summary) > 0 {
		addSummary(page, name, e, summary)
	}
	if lines == "" {
		return
	}
	name.text = "\n<p>" + title + " (diff left out)</p>\n"
	diff := page.add(&piece{
		text:     "\n<details><summary>" + title + "</summary>\n\n" + fenced(lines) + "\n</details>\n",
		parent:   name,
		replaces: true,
		noun:     "diffs",
	})
	switch diff.turn = len(diff.text); {
	case e.HookEvents != "": // A hook's diff comes last, because the summary already shows its name and images.
		diff.rank = rankHookDiffs
	case len(e.Images) > 0 && e.Action != mutation.Create:
		diff.rank = rankImageDiffs
	case isImportant(e):
		diff.rank = rankImportantDiffs
	case e.Action == mutation.Update:
		diff.rank = rankUpdates
	default:
		diff.rank = rankCreations
	}
}

func addSummary(page *pieces, name *piece, e change.Entry, summary []string) {
	list := &piece{text: "\n", parent: name, rank: rankUpdates, noun: "summaries of CRDs"}
	for _, line := range summary {
		list.text += "- " + escapeMarkdown(line) + "\n"
	}
	if list.turn = len(list.text); e.Schema.IsBreaking() {
		list.rank = rankImportantDiffs
	}
	page.add(list)
}

// isImportant reports whether a change gets priority for space in a Markdown report: a deletion, an image change, an RBAC
// object or a workload.
func isImportant(e change.Entry) bool {
	groups := []string{rbac.APIGroup, "apps", "batch"}
	return destroys(e) || e.RestartsPods || len(e.Images) > 0 || slices.Contains(groups, e.Group()) || e.GroupKind() == "Pod"
}

func escape(text string) string { return html.EscapeString(change.EscapeControlCharacters(text)) }

func code(text string) string { return "<code>" + escape(text) + "</code>" }

func fenced(diff string) string {
	fence := "```"
	for strings.Contains(diff, fence) {
		fence += fence
	}
	var out strings.Builder
	for line := range strings.Lines(diff) {
		out.WriteString(change.EscapeControlCharacters(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return fence + "diff\n" + out.String() + fence + "\n"
}

// escapeMarkdown escapes text for a Markdown table cell or heading. It uses HTML character references, because Markdown
// dialects differ on backslash escapes.
func escapeMarkdown(text string) string {
	var out strings.Builder
	for _, r := range change.EscapeControlCharacters(text) {
		if strings.ContainsRune("\\`*_[]<>|&#~!$@", r) {
			fmt.Fprintf(&out, "&#%d;", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
