package report_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/dev/sample"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

var update = flag.Bool("update", false, "write the golden files")

func TestGoldenFiles(t *testing.T) {
	stopped := report.Run{HostStops: []report.Step{{Task: "Fetch the keys", Host: "db1", Action: "ansible.builtin.uri",
		Reason: "unreachable"}}}
	whole := sample.Upgrade(3)
	for name, run := range map[string]report.Run{
		"upgrade": whole, "risks": sample.RiskyUpgrade(),
		"stopped": stopped, "command": report.FromChanges(whole.Tasks[2].Changes, whole.Tasks[1].Notices),
	} {
		t.Run(name, func(t *testing.T) {
			forms := map[string]string{".txt": run.Text(false), ".md": run.Markdown(0), ".json": run.JSON()}
			_, forms[".html"], _ = strings.Cut(run.HTML(), "<body>")
			forms[".html"], _, _ = strings.Cut(forms[".html"], "<script>")
			for extension, got := range forms {
				path := filepath.Join("testdata", name+extension)
				if *update {
					Must(t, os.WriteFile(path, []byte(got), 0o644))
				}
				want, err := os.ReadFile(path)
				Must(t, err)
				Equal(t, path, got, string(want))
			}
		})
	}
}

func TestTextFromManifestsStaysText(t *testing.T) {
	run := sample.WithMarkupEverywhere()
	Lacks(t, run.Text(false), "\x1b", "\n# c", "\u202e")
	Lacks(t, run.HTML(), "\x1b", "\u202e", "<img", "<script>document", "b</code>")
	outsideFences := regexp.MustCompile("(?ms)^``````diff$.*?^``````$").ReplaceAllString(run.Markdown(0), "")
	Lacks(t, outsideFences, "\x1b", "\n# c", "\u202e", "b</code>", "| a|b", "<img", "\n```")

	entry := change.Entry{Ref: object.Ref{Kind: "A"}, Action: mutation.Create, Diff: "@@\n ```\n ``````\n+\r```\x1b[2J\n"}
	page := report.FromChanges([]change.Entry{entry}, journal.Notices{}).Markdown(0)
	Lacks(t, page, "\r", "\x1b")
	Equal(t, "fences", strings.Count(page, "\n"+strings.Repeat("`", 12)), 2)
}

func TestMarkdownFitsAComment(t *testing.T) {
	entries := func(action mutation.Action, count, size int) (all []change.Entry) {
		for i := range count {
			all = append(all, change.Entry{Ref: object.Ref{Kind: "A", Name: fmt.Sprint("n", i)}, Action: action,
				Diff: "+" + strings.Repeat("😀", size) + "\n"})
		}
		return all
	}
	var manyTasks []report.TaskReport
	for range 3000 {
		manyTasks = append(manyTasks, report.TaskReport{Task: "task", Host: "host", Changes: entries(mutation.Create, 1, 1)})
	}
	for cut, noise := range map[string][]report.TaskReport{
		"(diffs: 1)":           {{Changes: append(entries(mutation.Create, 1, 40_000), entries(mutation.Create, 5, 10)...)}},
		"whole changes: ":      {{Changes: entries(mutation.Update, 5000, 10)}},
		"rows of the table":    manyTasks,
		"lines of the verdict": {{Changes: entries(mutation.Delete, 5000, 10)}},
		"lists of objects":     sample.Upgrade(5000).Tasks[:1],
	} {
		run := sample.Upgrade(0)
		run.Tasks = append(noise, run.Tasks...)
		page := run.Markdown(report.GitHubCommentLimit)
		Contains(t, page[len(page)-400:], cut)
		Contains(t, page, "example.com/web:1.4.2 → example.com/web:1.5.0", "shop-1.4.2 → shop-1.5.0")
		if cut != "lines of the verdict" {
			Contains(t, page, "legacy/orders", "+        image: example.com/worker:1.5.0")
		}
		if size := len(utf16.Encode([]rune(page))); size > report.GitHubCommentLimit {
			t.Errorf("%s: %d characters", cut, size)
		}
	}
}

func TestARepeatedEditIsShownOnce(t *testing.T) {
	run := sample.Upgrade(112)
	for _, form := range []string{run.Text(false), run.Markdown(0)} {
		// The count includes the hook's edit.
		Equal(t, "the new label", strings.Count(form, "+    app.kubernetes.io/version: 1.5.0"), 2)
		Contains(t, form, "114 objects", "shop/part-111")
	}
}

func TestTheVerdictSaysWhatItCounts(t *testing.T) {
	ref := object.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: "gadgets.example.com"}
	crd, newCRD := change.Entry{Ref: ref, Action: mutation.Update}, change.Entry{Ref: ref, Action: mutation.Create}
	hook := change.Entry{Action: mutation.Create, Impact: change.Impact{HookEvents: "pre-upgrade"}}
	for want, entries := range map[string][]change.Entry{
		"The count includes 2 hooks.":                 {hook, hook, newCRD},
		"The count includes 2 CRD updates.":           {crd, crd},
		"The count includes 1 hook and 1 CRD update.": {hook, crd},
	} {
		run := report.FromChanges(entries, journal.Notices{})
		for _, form := range []string{run.Text(false), run.Markdown(0), run.HTML()} {
			Contains(t, form, want)
		}
		Lacks(t, run.JSON(), "includes")
	}
}

func TestTheDiffsOfHooksAreCutFirst(t *testing.T) {
	diff := func(word string) string { return "+" + strings.Repeat(word, 1000) + "\n" }
	hook := change.Entry{Ref: object.Ref{APIVersion: "batch/v1", Kind: "Job"}, Action: mutation.Create, Diff: diff("hook"),
		Impact: change.Impact{HookEvents: "pre-upgrade"}}
	lasting := change.Entry{Ref: object.Ref{Kind: "ConfigMap"}, Action: mutation.Create, Diff: diff("stays")}
	page := report.FromChanges([]change.Entry{hook, lasting}, journal.Notices{}).Markdown(7000)
	Contains(t, page, lasting.Diff, "(diffs: 1)")
}
