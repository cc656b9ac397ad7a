package report

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

func TestTheOrderOfChangesOnThePage(t *testing.T) {
	crd := change.Entry{Ref: object.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}, Action: mutation.Create}
	other := change.Entry{Ref: object.Ref{Kind: "Widget"}, Action: mutation.Create}
	task := func(name string, changes ...change.Entry) TaskReport {
		return TaskReport{Play: "P", Task: name, Host: "h", Changes: changes}
	}
	failed := task("A")
	failed.Failed = true
	for name, c := range map[string]struct {
		run  Run
		want string
	}{
		"CRDs follow all tasks, closed and with their numbers": {
			Run{Tasks: []TaskReport{task("A", crd, other), task("B", other)}}, "Play A 2 open B 3 open CRDs A 1"},
		"a task with only CRDs is listed once":    {Run{Tasks: []TaskReport{task("A", crd), task("B", other)}}, "Play B 2 open CRDs A 1"},
		"a failed task with no changes is listed": {Run{Tasks: []TaskReport{failed, task("B", other)}}, "Play A B 1 open"},
		"a command has no tasks":                  {FromChanges([]change.Entry{crd, other}, journal.Notices{}), "2 open CRDs 1"},
	} {
		t.Run(name, func(t *testing.T) {
			var found []string
			landmarks := regexp.MustCompile(`"group" open><summary>(\w+)|id="change-(\d+)"[^>]*?( open)?>`)
			for _, match := range landmarks.FindAllStringSubmatch(c.run.HTML(), -1) {
				found = append(found, strings.Join(match[1:], ""))
			}
			Equal(t, "order", strings.Join(found, " "), c.want)
		})
	}
}

func TestWhenThePageHasAClusterFilter(t *testing.T) {
	for name, c := range map[string]struct {
		clusters []string
		want     bool
	}{
		"a run in one cluster has none":               {[]string{"", ""}, false},
		"changes in one of several clusters get none": {[]string{"staging", "staging"}, false},
		"changes in two clusters get one":             {[]string{"staging", "production"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			page := FromChanges([]change.Entry{{Cluster: c.clusters[0]}, {Cluster: c.clusters[1]}}, journal.Notices{}).HTML()
			Equal(t, "the filter", strings.Contains(page, `<select name="cluster">`), c.want)
		})
	}
}
