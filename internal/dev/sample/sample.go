// Package sample builds the reports of made-up upgrades, for the tests and the benchmark of the report formats.
package sample

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/rbac"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

// TextWithMarkup contains HTML, Markdown and terminal escapes, all of which a report must show as plain text.
const TextWithMarkup = "a|b</code></summary></pre><script>document.title='x'</script><img src=x>\n# c\x1b[2J\u202e```"

func configMap(name, version string) object.Object {
	return object.Object{"apiVersion": "v1", "kind": "ConfigMap", "data": map[string]any{"name": name}, "metadata": map[string]any{
		"namespace": "shop", "name": name, "labels": map[string]any{"app.kubernetes.io/version": version},
	}}
}

func workload(kind, name, version string) object.Object {
	o := configMap(name, version)
	delete(o, "data")
	o["apiVersion"] = "apps/v1"
	o["kind"] = kind
	container := map[string]any{"name": name, "image": "example.com/" + name + ":" + version, "args": []any{"--port=8080"}}
	o.Set([]any{container}, "spec", "template", "spec", "containers")
	return o
}

func secret(password string) object.Object {
	return object.Object{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"namespace": "shop", "name": "settings"},
		"stringData": map[string]any{"app.yaml": "db: {host: db, password: " + password + "}"}}
}

func entries(changes ...mutation.Change) []change.Entry {
	return change.RenderEntries(change.DisplaySettings{Redactor: &redact.Redactor{}}.MaskAndDiffAll(changes))
}

// Upgrade returns a report with an example of each kind of change, and the given number of objects that only get a new
// label.
func Upgrade(relabelled int) report.Run {
	hook := mutation.ChangeBetween(nil, workload("Job", "migrate", "1.5.0"))
	hook.HookEvents = "pre-upgrade"
	hook.Notes = []string{"runs as a pre-upgrade hook"}
	release := []mutation.Change{hook}
	for i := range relabelled {
		name := fmt.Sprint("part-", i)
		release = append(release, mutation.ChangeBetween(configMap(name, "1.4.2"), configMap(name, "1.5.0")))
	}
	for _, name := range []string{"web", "worker"} {
		release = append(release, mutation.ChangeBetween(workload("Deployment", name, "1.4.2"), workload("Deployment", name, "1.5.0")))
	}
	release = append(release, mutation.ChangeBetween(secret("old-password"), secret("new-password")))
	retired := mutation.ChangeBetween(object.Object{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": "legacy"}},
		nil)
	retired.Cascade = &mutation.CascadedDeletions{}
	for _, name := range []string{"PersistentVolumeClaim orders", "ConfigMap a", "ConfigMap b", "ConfigMap c", "Pod db-0", "Pod db-1"} {
		kind, name, _ := strings.Cut(name, " ")
		dependant := mutation.Dependant{Ref: object.MustBuiltinResource(kind).RefTo("legacy", name), Ephemeral: kind == "Pod"}
		retired.Cascade.Deleted = append(retired.Cascade.Deleted, dependant)
	}
	widget := mutation.ChangeBetween(nil, object.Object{
		"apiVersion": "example.com/v1",
		"kind":       "Widget",
		"metadata":   map[string]any{"name": "w"},
	})
	widget.PredictionReason = "the server cannot check it until its CRD exists"
	drift := mutation.Drift{Ref: configMap("limits", "").Ref(),
		Fields: []mutation.DriftedField{{Path: "data.max", Manager: "kubectl-edit"}}}
	driftWarnings := []string{"release shop/limits has drifted: " + drift.String()}
	return report.Run{
		Ended:   true,
		Skipped: []report.Step{{Task: "Warm the cache", Host: "localhost", Action: "ansible.builtin.command"}},
		Tasks: []report.TaskReport{
			{Play: "Shop", Task: "Upgrade the shop", Host: "localhost", Check: true, Changes: entries(release...), Notices: journal.Notices{
				Releases: []mutation.ReleaseChange{{Namespace: "shop", Name: "shop", Action: "upgrade", From: "shop-1.4.2",
					To: "shop-1.5.0"}},
				Warnings: []string{"policy/v1beta1 is deprecated"},
			}},
			{Play: "Shop", Task: "Check the limits", Host: "localhost", Check: true, Notices: journal.Notices{
				Drift: []mutation.Drift{drift}, Warnings: driftWarnings, RedundantWarnings: driftWarnings,
			}},
			{Play: "Tidy", Task: "Retire the old shop", Host: "localhost", Check: true, Changes: entries(retired, widget)},
		},
	}
}

// WithMarkupEverywhere returns a report that has TextWithMarkup in every field that holds text from a user or a cluster.
func WithMarkupEverywhere() report.Run {
	before, after := workload("Deployment", TextWithMarkup, "1"), workload(TextWithMarkup, TextWithMarkup, TextWithMarkup)
	after.Set(TextWithMarkup, "metadata", "namespace")
	update := mutation.ChangeBetween(before, after)
	update.Notes = []string{TextWithMarkup}
	update.HookEvents = TextWithMarkup
	step := []report.Step{{Task: TextWithMarkup, Host: TextWithMarkup, Action: TextWithMarkup, Message: TextWithMarkup}}
	names := []rbac.Ref{{Kind: TextWithMarkup, Name: TextWithMarkup}}
	granted := slices.Repeat([]rbac.PermissionGroup{{Verbs: []string{TextWithMarkup}, Resources: []string{TextWithMarkup}}}, 3)
	gain := rbac.PermissionChange{Subjects: names, Effect: rbac.Gains, Rights: granted, Roles: names}
	rights := []report.RightsChange{{PermissionChange: gain, Cluster: TextWithMarkup}}
	header := report.Header{
		Playbooks: []string{TextWithMarkup},
		Clusters:  []report.Cluster{{Name: TextWithMarkup, Server: TextWithMarkup, Context: TextWithMarkup}},
	}
	schema := mutation.ChangeBetween(crdWithFields(TextWithMarkup), crdWithFields("other"))
	return report.Run{Header: header, Rights: rights, HostStops: step, Skipped: step, Tasks: []report.TaskReport{{
		Play: TextWithMarkup, Task: TextWithMarkup, Host: TextWithMarkup,
		Changes: entries(update, update, update, mutation.ChangeBetween(nil, after), schema),
		Notices: journal.Notices{Warnings: []string{TextWithMarkup}},
	}}}
}
