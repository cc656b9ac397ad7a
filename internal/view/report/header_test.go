package report_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

func TestWhatEachChangeCallsItsCluster(t *testing.T) {
	type server = journal.Server
	for name, c := range map[string]struct {
		first, second server
		want          []string
	}{
		"one cluster needs no name": {
			server{URL: "a", Context: "x"}, server{URL: "a", Context: "x"}, []string{"", ""},
		},
		"one cluster under two contexts needs no name": {
			server{URL: "a", Context: "x"}, server{URL: "a", Context: "y"}, []string{"", ""},
		},
		"one cluster under two addresses needs no name":     {server{URL: "a", UID: "1"}, server{URL: "b", UID: "1"}, []string{"", ""}},
		"one cluster needs no name if a task lacks its UID": {server{URL: "a", UID: "1"}, server{URL: "a"}, []string{"", ""}},
		"the context":                     {server{URL: "a", Context: "x"}, server{URL: "b", Context: "y"}, []string{"x", "y"}},
		"the server without a context":    {server{URL: "a", Context: "x"}, server{URL: "b"}, []string{"x", "b"}},
		"the server if contexts coincide": {server{URL: "a", Context: "x"}, server{URL: "b", Context: "x"}, []string{"a", "b"}},
		"the host if servers coincide": {
			server{URL: "a", Authority: "1"}, server{URL: "a", Authority: "2"}, []string{"a from h0", "a from h1"},
		},
		"the host if only UIDs differ": {server{URL: "a", UID: "1"}, server{URL: "a", UID: "2"}, []string{"a from h0", "a from h1"}},
	} {
		t.Run(name, func(t *testing.T) {
			var calls []journal.PluginCall
			for _, server := range []server{c.first, c.second} {
				settings := YAML(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")
				entries := written(mutation.NewCreate(object.MustBuiltinResource("ConfigMap"), settings, mutation.Options{}))
				entries[0].Server = server
				calls = append(calls, journal.PluginCall{Entries: entries, Servers: []journal.Server{server}})
			}
			j := previewOf(calls...)
			j.Steps[0].Host, j.Steps[1].Host = "h0", "h1"
			run := report.FromJournal(j, true)
			Equal(t, "names", []string{run.Tasks[0].Changes[0].Cluster, run.Tasks[1].Changes[0].Cluster}, c.want)
		})
	}
}

func TestAReportWithNoChangesSaysWhereItLooked(t *testing.T) {
	servers := []journal.Server{{URL: "https://staging.test", Context: "staging"}, {URL: "https://staging.test"}}
	j := previewOf(journal.PluginCall{Servers: servers})
	j.Playbooks = []string{"site.yml"}
	run := report.FromJournal(j, true)
	Equal(t, "the text", run.Text(false),
		"No changes.\n\nPlaybook: site.yml\nCluster: https://staging.test, context staging\n\nNo changes.\n")
	for _, view := range []string{run.Markdown(0), run.JSON(), run.HTML()} {
		Contains(t, view, "site.yml", "https://staging.test")
	}
}
