package module

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/input/text"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

var reportCallbackPlugin = task.Plugin{
	Kind: task.Callback, Name: "report",
	Summary: "Write one Markdown, JSON or HTML report of a playbook's Kubernetes changes",
	Description: "Collects the changes of every Hawser task on every host, with or without `--check` and `--diff`, " +
		"and writes them to one file when the playbook ends or is interrupted.\n\n" +
		"The Markdown form fits a pull-request comment and says what it cut. " +
		"Secrets are masked unless a task sets `show_secrets`, " +
		"and a `no_log` task's changes are counted, with only its deletions named.\n\n" +
		"Its options can also be set under `[hawser_report]` in `ansible.cfg`.",
	Examples: `# ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.report HAWSER_REPORT_PATH=changes.md ansible-playbook site.yml --check
`,
	New: func() task.Runner { return &reportCallback{} },
}

type reportCallback struct {
	path, format string
	limit        int64
}

func (c *reportCallback) Declare(s *option.Set) {
	s.PathVar(&c.path, "path", "The file to write.").Default("hawser-report.md").EnvFallback("HAWSER_REPORT_PATH")
	s.StringVar(&c.format, "format", "`auto` goes by a path that ends in `.json` or `.html`, and is Markdown otherwise.").
		Default("auto").Choices("auto", "markdown", "json", "html").EnvFallback("HAWSER_REPORT_FORMAT")
	s.IntVar(&c.limit, "limit", "The most characters of Markdown, at least 1000; 0 is no limit.").
		Default(report.GitHubCommentLimit).EnvFallback("HAWSER_REPORT_LIMIT")
}

func (c *reportCallback) Run(_ context.Context, t *task.Task) (task.Result, error) {
	j, err := run.ReadJournal(t.Run.Folder)
	if err != nil {
		return nil, err
	}
	shown := report.FromJournal(j, t.Run.Planning)
	format := c.format
	if format == "auto" {
		format = strings.TrimPrefix(filepath.Ext(c.path), ".")
	}
	var content string
	switch {
	case format == "json":
		content = shown.JSON()
	case format == "html":
		content = shown.HTML()
	case c.limit != 0 && c.limit < 1000:
		return nil, fmt.Errorf("limit must be 0 or at least 1000, got: %d", c.limit)
	default:
		content = shown.Markdown(int(c.limit))
	}
	if err := os.MkdirAll(filepath.Dir(c.path), 0o755); err != nil {
		return nil, err
	}
	return nil, text.WriteFile(c.path, []byte(content), 0o600)
}
