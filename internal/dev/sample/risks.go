package sample

import (
	"fmt"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/rbac"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

func parseYAML(format string, args ...any) object.Object {
	encoded, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	if err != nil {
		panic(err)
	}
	o, _ := object.Decode(encoded) // JSON that has just been encoded cannot fail to decode.
	return o
}

// crdWithFields returns a CRD whose schema has the given fields under spec.backup.
func crdWithFields(fields ...string) object.Object {
	properties := map[string]any{}
	for _, field := range fields {
		properties[field] = map[string]any{"type": "string"}
	}
	crd := parseYAML(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: databases.example.com},
		spec: {group: example.com, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema:
		{type: object, properties: {spec: {type: object, properties: {backup: {type: object}}}}}}}]}}`)
	version := crd.MapsAt("spec", "versions")[0]
	version.Set(properties, "schema", "openAPIV3Schema", "properties", "spec", "properties", "backup", "properties")
	return crd
}

func rbacObject(kind, metadata, fields string) object.Object {
	return parseYAML("{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {%s}, %s}", kind, metadata, fields)
}

func listings(live ...object.Object) (all []rbac.ListResult) {
	for _, scope := range rbac.ScopesToList(rbac.Ref{}) {
		all = append(all, rbac.ListResult{Scope: scope})
	}
	for _, o := range live {
		all[0].Objects = append(all[0].Objects, *rbac.FromObject(o.Ref(), o))
	}
	return all
}

// journalCall returns a journal call with one write for each pair of objects, which are the states before and after the
// write.
func journalCall(server journal.Server, states ...object.Object) *journal.PluginCall {
	c := &journal.PluginCall{Check: true, Ended: true, Servers: []journal.Server{server}}
	for i := 0; i < len(states); i += 2 {
		made := mutation.ChangeBetween(states[i], states[i+1])
		c.Entries = append(c.Entries, journal.Entry{
			Server: server, Ref: made.Ref, Action: made.Action, IsDeletion: made.After == nil, Before: made.Before,
			Result: journal.Result{Outcome: journal.Written, After: made.After},
		})
	}
	return c
}

// RiskyUpgrade returns the report of a previewed playbook for two clusters, with an example of each risk that a report
// points out.
func RiskyUpgrade() report.Run {
	const (
		account = "subjects: [{kind: ServiceAccount, namespace: shop, name: %s}], roleRef: {kind: %s, name: %s}"
		rules   = "rules: [{apiGroups: [''], resources: [configmaps], verbs: [get]}, {apiGroups: [''], resources: [secrets], verbs: [%s]}]"
		service = "{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: admin}, spec: {type: %s}}"
	)
	role := func(verbs string) object.Object {
		return rbacObject("Role", "namespace: shop, name: web", fmt.Sprintf(rules, verbs))
	}
	production := journal.Server{URL: "https://production.example.com:6443", Context: "production"}
	upgrade := journalCall(production,
		crdWithFields("target", "retention"), crdWithFields("target", "schedule"),
		role("get"), role("'*'"),
		nil, rbacObject("ClusterRoleBinding", "name: backup", fmt.Sprintf(account, "backup", "ClusterRole", "cluster-admin")),
		parseYAML(service, "ClusterIP"), parseYAML(service, "LoadBalancer"),
		workload("Deployment", "web", "1.4.2"), workload("Deployment", "web", "1.5.0"),
		nil, workload("Deployment", "backup", "1.5.0"),
		configMap("old-settings", "1.4.2"), nil,
		parseYAML("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: orders}}"), nil,
	)
	upgrade.Entries[1].RBAC = listings(
		rbacObject("RoleBinding", "namespace: shop, name: web", fmt.Sprintf(account, "web", "Role", "web")),
		rbacObject("ClusterRole", "name: cluster-admin", "rules: [{apiGroups: ['*'], resources: ['*'], verbs: ['*']}]"),
	)
	upgrade.Releases = []mutation.ReleaseChange{{Namespace: "shop", Name: "shop", Action: "upgrade", From: "shop-1.4.2", To: "shop-1.5.0"}}
	staging := journal.Server{URL: "https://staging.example.com:6443", Context: "staging"}
	j := &journal.Journal{
		Calls: []*journal.PluginCall{upgrade, journalCall(staging, configMap("flags", "1.4.2"), configMap("flags", "1.5.0"))},
		RunStatus: journal.RunStatus{
			Check: true, Ended: true, Playbooks: []string{"site.yml"}, Started: time.Date(2027, time.January, 4, 9, 30, 0, 0, time.UTC),
		},
	}
	for i, name := range []string{"Upgrade the shop", "Set the flags", "Look for the old cache"} {
		task := journal.Task{Name: name, Host: "localhost", Action: "kubernetes.core.k8s"}
		j.Steps = append(j.Steps, &journal.Step{Key: name, Number: i, Play: "Shop", Task: task, Check: true, ModuleWasCalled: true})
	}
	for i, c := range j.Calls {
		c.Step, j.Steps[i].IsHawserModule, j.Steps[i].Guarded = j.Steps[i].Key, true, true
	}
	probe := j.Steps[2]
	probe.Action, probe.Failed, probe.Failure = "ansible.builtin.assert", true, "Assertion failed"
	return report.FromJournal(j, true)
}
