package sample

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

// LargeDiffs returns the report of an upgrade in two clusters that starts with diffs of 6,000 lines, of a CRD and a
// ConfigMap. The changes that the report's summary links to come after those diffs, so that tests can check long jumps.
// The word "Needle" appears only in panel 2500 of the ConfigMap.
func LargeDiffs(relabelled int) report.Run {
	const changedLines = 3000 // Each changed line is shown as a removed line and an added line.
	dashboards := func(name, version string) object.Object {
		var file strings.Builder
		lines := 10
		if name == "dashboards" {
			lines = changedLines
		}
		for i := range lines {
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
		return crdWithFields(fields...)
	}
	changes := []mutation.Change{mutation.ChangeBetween(schema("old"), schema("new"))}
	for _, name := range []string{"dashboards", "alerts"} {
		changes = append(changes,
			mutation.ChangeBetween(dashboards(name, "1.4.2"), dashboards(name, "1.5.0")),
			mutation.ChangeBetween(workload("Deployment", name, "1.4.2"), workload("Deployment", name, "1.5.0")),
			mutation.ChangeBetween(configMap("old-"+name, "1.4.2"), nil))
	}
	run := Upgrade(relabelled)
	monitoring := report.TaskReport{Play: "Monitoring", Task: "Upgrade the monitoring", Host: "localhost", Check: true}
	monitoring.Changes = entries(changes...)
	run.Tasks = slices.Insert(run.Tasks, 0, monitoring)
	for i, task := range run.Tasks {
		cluster := "production"
		if i == 0 {
			cluster = "monitoring"
		}
		for j := range task.Changes {
			task.Changes[j].Cluster = cluster
		}
	}
	return run
}
