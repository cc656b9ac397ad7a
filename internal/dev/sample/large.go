package sample

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

// LargeDiffs is an upgrade in two clusters, in which the changes that the verdict links to lie below diffs of 6,000 lines:
// those of a CRD and of a ConfigMap. Panel 2500 in that ConfigMap's file is the only line with "Needle".
func LargeDiffs(relabelled int) report.Run {
	const changedLines = 3000 // Each shows as a removed line and an added one.
	dashboards := func(name, version string) object.Object {
		var file strings.Builder
		for i := range map[string]int{"dashboards": changedLines, "alerts": 10}[name] {
			fmt.Fprintf(&file, "panel %d of the %s shows release %s\n", i, name, version)
		}
		o := configMap(name, "")
		o.Set(strings.Replace(file.String(), "2500 of the dashboards", "2500, the Needle,", 1), "data", "panels.txt")
		return o
	}
	schema := func(prefix string) object.Object {
		fields := make([]string, changedLines/2)
		for i := range fields {
			fields[i] = fmt.Sprint(prefix, i)
		}
		return definition(fields...)
	}
	changes := []mutation.Change{mutation.Between(schema("old"), schema("new"))}
	for _, name := range []string{"dashboards", "alerts"} {
		changes = append(changes,
			mutation.Between(dashboards(name, "1.4.2"), dashboards(name, "1.5.0")),
			mutation.Between(workload("Deployment", name, "1.4.2"), workload("Deployment", name, "1.5.0")),
			mutation.Between(configMap("old-"+name, "1.4.2"), nil))
	}
	run := Upgrade(relabelled)
	monitoring := report.Section{Play: "Monitoring", Task: "Upgrade the monitoring", Host: "localhost", Check: true}
	monitoring.Changes = entries(changes...)
	run.Tasks = slices.Insert(run.Tasks, 0, monitoring)
	for i, task := range run.Tasks {
		for j := range task.Changes {
			task.Changes[j].Cluster = map[bool]string{true: "monitoring", false: "production"}[i == 0]
		}
	}
	return run
}
