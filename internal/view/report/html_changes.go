package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// maxExpandedChanges is the largest number of changes for which the HTML page starts with the diffs expanded. More
// would make it slow to open.
const maxExpandedChanges = 300

// pageFilter is a drop-down list in the HTML report's filter bar. Each change has its value in a data attribute named
// after the label.
type pageFilter struct {
	label   string
	valueOf func(change.Entry) string
}

// filtersFor returns the filters of the HTML report. It includes a cluster filter only if the changes are in several
// clusters.
func filtersFor(entries []change.Entry) []pageFilter {
	filters := []pageFilter{
		{"Action", func(e change.Entry) string { return string(e.Action) }},
		{"Kind", func(e change.Entry) string { return e.Kind }},
		{"Namespace", func(e change.Entry) string { return cmp.Or(e.Namespace, "(cluster)") }},
	}
	if slices.ContainsFunc(entries, func(e change.Entry) bool { return e.Cluster != entries[0].Cluster }) {
		filters = append(filters, pageFilter{"Cluster", func(e change.Entry) string { return cmp.Or(e.Cluster, "(unknown)") }})
	}
	return filters
}

// changes writes the filter bar and every change. CRDs start collapsed, as do changes that are fully shown under
// "Repeated changes".
func (p *htmlPage) changes(r Run, rest []change.Entry) {
	entries := r.entries()
	filters := filtersFor(entries)
	p.filterBar(filters, entries)
	list := func(task taskChanges) {
		if !r.isCommand {
			p.printf("<details class=\"group\" open><summary>%s <small>%s</small></summary>\n", task.title(), task.outcome())
			defer p.WriteString("</details>\n")
		}
		for _, i := range task.indexes {
			p.entry(i+1, entries[i], filters, len(entries) <= maxExpandedChanges && rest[i].Action != mutation.None && !isCRD(entries[i]))
		}
	}
	others, crds := r.splitOffCRDs()
	for i, task := range others {
		if !r.isCommand && (i == 0 || others[i-1].Play != task.Play) {
			p.printf("<details class=\"group\" open><summary>Play: %s</summary>\n", task.Play)
		}
		list(task)
		if !r.isCommand && (i+1 == len(others) || others[i+1].Play != task.Play) {
			p.WriteString("</details>\n")
		}
	}
	if len(crds) > 0 {
		p.WriteString("<details class=\"group\" open><summary>CRDs</summary>\n")
		for _, task := range crds {
			list(task)
		}
		p.WriteString("</details>\n")
	}
}

func (p *htmlPage) filterBar(filters []pageFilter, entries []change.Entry) {
	p.WriteString("<h2>Changes</h2>\n<form id=\"filters\" role=\"search\" autocomplete=\"off\" hidden>\n")
	for _, filter := range filters {
		values := map[string]bool{}
		for _, e := range entries {
			values[filter.valueOf(e)] = true
		}
		p.printf(`<label>%s <select name="%s"><option value="">all</option>`, filter.label, strings.ToLower(filter.label))
		for _, value := range slices.Sorted(maps.Keys(values)) {
			p.printf(`<option value="%s">%[1]s</option>`, value)
		}
		p.WriteString("</select></label>\n")
	}
	p.WriteString(`<label>Search <input name="search" type="search" placeholder="press /"></label>
<button type="button" name="expand">Expand all</button> <button type="button" name="collapse">Collapse all</button>
<output name="count" aria-live="polite"></output></form>
`)
}

func (p *htmlPage) entry(number int, e change.Entry, filters []pageFilter, open bool) {
	p.printf(`<details class="change" id="change-%d"`, number)
	for _, filter := range filters {
		p.printf(` data-%s="%s"`, strings.ToLower(filter.label), filter.valueOf(e))
	}
	p.printf(`%s><summary><b>%s</b> %s `, openIf(open), e.Action, e)
	p.printf(`<a href="#change-%d" aria-label="Link to change %[1]d">#</a></summary>`, number)
	for _, note := range e.Notes {
		p.printf("<p>%s</p>", note)
	}
	summary, _ := summaryOrDiff(e)
	for _, line := range summary {
		p.printf("<p>%s</p>", line)
	}
	p.diff(e)
	p.WriteString("</details>\n")
}
