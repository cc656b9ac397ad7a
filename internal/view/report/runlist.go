package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// RunList is the list of the runs in a history.
type RunList struct {
	History string      `json:"history"`
	Runs    []ListedRun `json:"runs"`
}

// ListedRun is one run in a RunList.
type ListedRun struct {
	Number   int           `json:"number"`
	Time     time.Time     `json:"time,omitzero"`
	User     string        `json:"user"`
	Playbook string        `json:"playbook"`
	Commit   string        `json:"commit"`
	Undoes   history.Range `json:"undoes,omitzero"`
	Outcome  string        `json:"outcome"`
	Summary  ActionCounts  `json:"summary"`

	subject string
}

// Add adds a run to the list. A run without an outcome is either still running or was killed.
func (l *RunList) Add(run history.Run, isRunning, isUnreadable bool) {
	outcome := string(run.Outcome)
	switch {
	case isUnreadable:
		outcome = "unreadable"
	case run.Outcome == history.Unfinished && isRunning:
		outcome = "running"
	case run.Outcome == history.Unfinished:
		outcome = "unfinished"
	}
	l.Runs = append(l.Runs, ListedRun{
		Number: run.Number, Time: run.Started, User: run.User, Playbook: run.Playbook, Commit: run.Commit, Undoes: run.Undoes,
		Outcome: outcome, Summary: ActionCounts(run.Counts), subject: run.Subject(),
	})
}

// rows returns the list as a table, with its heading first.
func (l RunList) rows() [][]string {
	const commitDigits = 12
	rows := [][]string{{"RUN", "TIME", "USER", "PLAYBOOK", "COMMIT", "OUTCOME", "CHANGES"}}
	for _, run := range l.Runs {
		digits, dirty, _ := strings.Cut(run.Commit, "-")
		commit := strings.TrimSuffix(digits[:min(len(digits), commitDigits)]+"-"+dirty, "-")
		started, counts := run.Time.UTC().Format("2006-01-02 15:04:05 MST"), strings.TrimSuffix(run.Summary.DoneLine(), ".")
		if run.Time.IsZero() {
			started = ""
		}
		if run.Summary == (ActionCounts{}) {
			counts = ""
		}
		row := []string{strconv.Itoa(run.Number), started, run.User, run.subject, commit, run.Outcome, counts}
		for i, cell := range row {
			row[i] = cmp.Or(cell, "-")
		}
		rows = append(rows, row)
	}
	return rows
}

// Text returns the list as aligned columns. It uses no colour.
func (l RunList) Text(bool) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range l.rows() {
		for i, cell := range row {
			row[i] = strings.ReplaceAll(change.EscapeControlCharacters(cell), "\t", " ")
		}
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t")) // Writing to a strings.Builder never fails.
	}
	_ = table.Flush()
	return out.String()
}

// Markdown returns the list as a table. A list is short, so the limit on its size is ignored.
func (l RunList) Markdown(int) string {
	var out strings.Builder
	for i, row := range l.rows() {
		for _, cell := range row {
			out.WriteString("| " + escapeMarkdown(cell) + " ")
		}
		if out.WriteString("|\n"); i == 0 {
			out.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return out.String()
}

// JSON returns the list for programs to read.
func (l RunList) JSON() string {
	return indentedJSON(struct {
		Version int `json:"version"`
		RunList
	}{JSONFormatVersion, l})
}

// HTML returns the list as a page with one table.
func (l RunList) HTML() string {
	p := &htmlPage{}
	p.printf("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><title>The history %s</title></head>\n<body><table>\n",
		l.History)
	for i, row := range l.rows() {
		p.WriteString("<tr>")
		for _, cell := range row {
			if i == 0 {
				p.printf("<th>%s</th>", cell)
			} else {
				p.printf("<td>%s</td>", cell)
			}
		}
		p.WriteString("</tr>\n")
	}
	p.WriteString("</table></body></html>\n")
	return p.String()
}
