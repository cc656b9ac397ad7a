package report_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/dev/sample"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/rbac"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

// edit returns the entry of a write between two states of an object. A state is "" if there is no object.
func edit(t *testing.T, before, after string) []journal.Entry {
	var states [2]object.Object
	for i, text := range []string{before, after} {
		if text != "" {
			states[i] = YAML(t, "%s", text)
		}
	}
	made := mutation.ChangeBetween(states[0], states[1])
	e := journal.Entry{Ref: made.Ref, Action: made.Action, IsDeletion: after == "", Before: made.Before}
	e.Outcome, e.After = journal.Written, made.After
	for _, scope := range rbac.ScopesToList(rbac.Ref{}) {
		e.RBAC = append(e.RBAC, rbac.ListResult{Scope: scope})
	}
	return []journal.Entry{e}
}

const (
	role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {namespace: a, name: reader, labels: {v: '%d'}}, " +
		"rules: [{apiGroups: [''], resources: [secrets], verbs: [%s], resourceNames: [%s]}]}"
	crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: parts.example.com}, " +
		"spec: {versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {%s}}}}]}}"
	ingress = "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: shop}, spec: {rules: [{host: private.example.com}]}}"
)

func TestWhatTheVerdictSaysOfARisk(t *testing.T) {
	narrow, wide := fmt.Sprintf(role, 1, "get", "private"), fmt.Sprintf(role, 1, "get, list", "private")
	small, large := fmt.Sprintf(crd, ""), fmt.Sprintf(crd, "private: {type: string}")
	const noGain, noLoss = "give nobody a new right", "No CRD that is listed loses a field"
	for name, c := range map[string]struct {
		call         journal.PluginCall
		has, lacking string
	}{
		"a gain": {journal.PluginCall{Entries: edit(t, narrow, wide)}, "list on secrets named private", noGain},
		"a loss": {journal.PluginCall{Entries: edit(t, wide, narrow)}, noGain, "gains in"},
		"a role's label": {
			journal.PluginCall{Entries: edit(t, wide, fmt.Sprintf(role, 2, "get, list", "private"))}, noGain, "Rights",
		},
		"a gain under no_log": {
			journal.PluginCall{Entries: edit(t, narrow, wide), NoLog: true}, "Somebody gains sensitive rights", "private",
		},
		"a gain in hidden rules": {
			journal.PluginCall{Entries: edit(t, narrow, wide), HiddenFields: []object.Path{{"rules"}}}, "Somebody gains", "private",
		},
		"a secret as a name": {
			journal.PluginCall{Entries: edit(t, "", fmt.Sprintf(role, 1, "get", "made-up-password"))}, "named ***", "made-up",
		},
		"a new field":               {journal.PluginCall{Entries: edit(t, small, large)}, noLoss, "@@"},
		"a lost field":              {journal.PluginCall{Entries: edit(t, large, small)}, "removes private (v1)", noLoss},
		"a lost field under no_log": {journal.PluginCall{Entries: edit(t, large, small), NoLog: true}, "removes ***", "private"},
		"a new host under no_log":   {journal.PluginCall{Entries: edit(t, "", ingress), NoLog: true}, "serves the new host ***", "private"},
		"a lost field that is hidden": {
			journal.PluginCall{Entries: edit(t, large, small), HiddenFields: []object.Path{{"spec", "versions"}}}, "removes ***", "private",
		},
		"a new host that is hidden": {
			journal.PluginCall{Entries: edit(t, "", ingress), HiddenFields: []object.Path{{"spec"}}}, "new host ***", "private",
		},
		"a deleted CRD": {journal.PluginCall{Entries: edit(t, large, "")}, "delete CustomResourceDefinition", "@@"},
	} {
		t.Run(name, func(t *testing.T) {
			j := previewOf(c.call)
			j.Passwords = map[string]bool{"made-up-password": true}
			run := report.FromJournal(j, true)
			Contains(t, run.Text(false), c.has)
			Lacks(t, run.Text(false)+run.Markdown(0), c.lacking)
			if c.call.NoLog || c.call.HiddenFields != nil {
				Lacks(t, run.JSON()+run.HTML(), c.lacking)
			}
		})
	}
}

func TestAnIncompletePreviewGivesNoAssurance(t *testing.T) {
	j := previewOf(journal.PluginCall{Entries: edit(t, fmt.Sprintf(role, 1, "get", ""), fmt.Sprintf(role, 2, "get", ""))})
	script := journal.Task{Name: "script", Action: "command"}
	j.Steps = append(j.Steps, &journal.Step{Task: script, Check: true, ModuleWasCalled: true, Skipped: true})
	Lacks(t, report.FromJournal(j, true).Text(false), "give nobody")
}

func TestATaskThatOnlyChecksTakesNoRightBack(t *testing.T) {
	granted := fmt.Sprintf(role, 1, "get", "")
	j := previewOf(journal.PluginCall{Entries: edit(t, "", granted)}, journal.PluginCall{Entries: edit(t, granted, ""), AlwaysCheck: true})
	Contains(t, report.FromJournal(j, false).Text(false), "gains in a: get on secrets")
}

func TestWhatSeveralTasksDoToOneWorkload(t *testing.T) {
	web := func(replicas int, image string) string {
		return fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, "+
			"spec: {replicas: %d, template: {spec: {hostNetwork: true, containers: [{name: c, image: %s}]}}}}", replicas, image)
	}
	const moved, same = "Restarted (1):\n  Deployment web: a → b\n", "Restarted (1):\n  Deployment web\n"
	for name, c := range map[string]struct {
		states       []string
		has, lacking string
	}{
		"it is scaled to 0 and up again":  {[]string{web(2, "a"), web(0, "a"), web(2, "a")}, same, "images"},
		"it gets an image meanwhile":      {[]string{web(2, "a"), web(0, "a"), web(0, "b"), web(2, "b")}, moved, "Other images"},
		"it gets an image and is stopped": {[]string{web(2, "a"), web(2, "b"), web(0, "b")}, "Other images (1)", "Restarted"},
		"it is started and stopped":       {[]string{web(0, "a"), web(2, "a"), web(0, "a")}, "2 to update", "Restarted"},
		"it gets two images in turn":      {[]string{web(2, "a"), web(2, "x"), web(2, "b")}, moved, "a → x"},
		"it gets its old image back":      {[]string{web(2, "a"), web(2, "x"), web(2, "a")}, same, "a → x"},
		"it is created and then edited": {
			[]string{"", web(2, "a"), web(2, "b")}, "New workloads (1):\n  Deployment web: runs b\n", "Restarted",
		},
		"it is deleted and created again": {[]string{web(2, "a"), "", web(2, "b")}, moved, "Exposure"},
		"it is created and deleted again": {[]string{"", web(2, "a"), ""}, "runs a\n", "Restarted"},
	} {
		t.Run(name, func(t *testing.T) {
			var calls []journal.PluginCall
			for i := range len(c.states) - 1 {
				calls = append(calls, journal.PluginCall{Entries: edit(t, c.states[i], c.states[i+1])})
			}
			shown := report.FromJournal(previewOf(calls...), true).Text(false)
			Contains(t, shown, c.has)
			Lacks(t, shown, c.lacking)
		})
	}
}

// withDeletions adds deletions to the sample's last task: the given number of ConfigMaps, and then as many claims.
func withDeletions(configMaps, claims int) report.Run {
	run := sample.RiskyUpgrade()
	for i := range configMaps + claims {
		ref := object.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: fmt.Sprint("lost-", i, "-end")}
		if i >= configMaps {
			ref.Kind = object.PersistentVolumeClaim
		}
		run.Tasks[1].Changes = append(run.Tasks[1].Changes, change.Entry{Ref: ref, Action: mutation.Delete})
	}
	return run
}

func TestTheFirstScreenHasEachRisk(t *testing.T) {
	run := withDeletions(500, 5)
	for i := range 100 {
		run.Header.Clusters = append(run.Header.Clusters, report.Cluster{Server: fmt.Sprint("https://edge-", i)})
	}
	lines := strings.SplitAfter(run.Text(false), "\n")
	first, rest := strings.Join(lines[:80], ""), strings.Join(lines[80:], "")
	Contains(t, first, "Claim lost-504-end", "more, which are listed below", "cluster-admin", "* on secrets", "spec.backup.retention",
		"becomes a LoadBalancer", "example.com/web:1.4.2 → example.com/web:1.5.0")
	Contains(t, rest, "Destroyed, continued (", "  delete ConfigMap lost-499-end\n", "Cluster: https://edge-99\n")
}

func TestClaimsAreNeverFoldedAwayAmongOtherDeletions(t *testing.T) {
	run := withDeletions(5000, 200)
	text, _, _ := strings.Cut(run.Text(false), "more, which are listed below")
	page, _, _ := strings.Cut(run.HTML(), `<details class="more">`)
	comment, _, _ := strings.Cut(run.Markdown(20_000), "**Rights**")
	for _, unfolded := range []string{text, page, comment} {
		Equal(t, "claims", strings.Count(unfolded, "delete PersistentVolumeClaim"), 201)
		Lacks(t, unfolded, "lost-4999-end")
	}
	_, destroyed, _ := strings.Cut(run.JSON(), `"destroyed"`)
	Equal(t, "claims come first in JSON", strings.Index(destroyed, "lost-5199") < strings.Index(destroyed, "ConfigMap"), true)
}

func TestALongLineOfRightsIsAlsoGivenInFull(t *testing.T) {
	run := sample.RiskyUpgrade()
	for i := range 30 {
		right := rbac.PermissionGroup{Verbs: []string{"get"}, Resources: []string{fmt.Sprint("things", i)}}
		run.Rights[1].Rights = append(run.Rights[1].Rights, right)
	}
	for _, view := range []string{run.Text(false), run.Markdown(0), run.HTML()} {
		_, afterTheShortLine, _ := strings.Cut(view, "more resources")
		Contains(t, afterTheShortLine, "get on things29")
	}
}
