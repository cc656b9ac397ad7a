package prune

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

type verdicts map[string]struct{ object, reason string }

func (v verdicts) check(t *testing.T, g guard, f facts) {
	t.Helper()
	for name, c := range v {
		reason := g(f, YAML(t, c.object))
		Equal(t, name+": spared for "+reason, reason != "", c.reason != "")
		Contains(t, reason, c.reason)
	}
}

func TestHoldsData(t *testing.T) {
	const statefulSet = "{apiVersion: apps/v1, kind: StatefulSet, " +
		"spec: {volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy: {whenDeleted: %s}}}"
	verdicts{
		"a claim":                 {"{apiVersion: v1, kind: PersistentVolumeClaim}", "add PersistentVolumeClaim to prune_kinds"},
		"a kind that was named":   {"{apiVersion: v1, kind: Namespace}", ""},
		"a custom kind like it":   {"{apiVersion: example.com/v1, kind: PersistentVolume}", ""},
		"the owner of claims":     {fmt.Sprintf(statefulSet, "Delete"), "its claims would go"},
		"one that retains claims": {fmt.Sprintf(statefulSet, "Retain"), ""},
	}.check(t, keepIfHoldsData, facts{kinds: []string{"Namespace"}})
}

func TestOwnsClaims(t *testing.T) {
	refusals := map[string]error{
		"closed": apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no")), "broken": errors.New("timeout"),
	}
	listClaims := func(namespace string) ([]object.Object, error) {
		return []object.Object{YAML(t, "metadata: {namespace: shop, name: data, ownerReferences: [{uid: owner}]}")}, refusals[namespace]
	}
	dependants := func(owner object.Object) *mutation.CascadedDeletions {
		return map[string]*mutation.CascadedDeletions{
			"owner": {Deleted: []mutation.Dependant{{Ref: object.MustBuiltinResource(object.PersistentVolumeClaim).RefTo("shop", "data")}}},
			"blind": {UnlistedKinds: []mutation.UnlistedKind{{Kind: "Part.example.com"}}},
			"down":  {UnlistedKinds: []mutation.UnlistedKind{{Kind: "*.metrics.k8s.io"}, {Kind: "Role", Forbidden: true}}},
		}[owner.UID()]
	}
	const database = "{apiVersion: example.com/v1, kind: Database, metadata: {uid: owner}}"
	verdicts{
		"an owner":                {database, "PersistentVolumeClaim shop/data would go"},
		"another object":          {"metadata: {uid: other}", ""},
		"a pod":                   {"{apiVersion: v1, kind: Pod, metadata: {uid: owner}}", ""},
		"no right to list":        {"metadata: {namespace: closed}", ""},
		"a fault hides the claim": {"metadata: {namespace: broken}", "cannot be listed"},
		"a fault hides its owner": {"metadata: {uid: blind}", "through Part.example.com"},
		"an API that is down":     {"metadata: {uid: down}", ""},
	}.check(t, keepIfOwnsClaims, facts{listClaims: listClaims, dependants: dependants})
	verdicts{"claims may go": {database, ""}}.check(t, keepIfOwnsClaims, facts{kinds: []string{object.PersistentVolumeClaim}})
}

func TestHolder(t *testing.T) {
	const crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: example.com, names: {kind: %s}}}"
	staying := YAML(t, "{apiVersion: example.com/v1, kind: Gadget, metadata: {name: g, namespace: used, ownerReferences: [{uid: owner}]}}")
	verdicts{
		"the record's namespace": {"{apiVersion: v1, kind: Namespace, metadata: {name: home}}", "the record of the set"},
		"a member's namespace":   {"{apiVersion: v1, kind: Namespace, metadata: {name: used}}", "Gadget used/g"},
		"an empty namespace":     {"{apiVersion: v1, kind: Namespace, metadata: {name: empty}}", ""},
		"a member's CRD":         {fmt.Sprintf(crd, "Gadget"), "still in the set"},
		"another CRD":            {fmt.Sprintf(crd, "Widget"), ""},
		"a member's owner":       {"{apiVersion: v1, kind: ConfigMap, metadata: {uid: owner}}", "it owns Gadget used/g"},
	}.check(t, keepIfContainsMember, facts{
		parent: configMaps.RefTo("home", "set"), kept: []object.Object{staying}, keptAre: "still in the set",
	})
}

func TestHelmOwned(t *testing.T) {
	const marks = "meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: shop"
	verdicts{
		"taken over": {"metadata: {annotations: {" + marks + "}}", "the Helm release shop/web"},
		"never":      {"metadata: {labels: {app.kubernetes.io/managed-by: Helm}}", ""},
		"applied with Helm's marks": {
			"metadata: {annotations: {" + marks + ", " + object.LastAppliedAnnotation +
				`: '{"metadata":{"annotations":{"meta.helm.sh/release-name":"web"}}}'}}`, "",
		},
	}.check(t, keepIfHelmOwns, facts{})
}

func TestControlled(t *testing.T) {
	labelled := func(manager, owners string) string {
		return fmt.Sprintf(`metadata: {ownerReferences: [%s], `+
			`managedFields: [{manager: %s, operation: Update, fieldsV1: {"f:metadata": {"f:labels": {"f:%s": {}}}}}]}`,
			owners, manager, object.ApplySetPartOfLabel)
	}
	verdicts{
		"a controller's child":       {labelled("operator", "{controller: true}"), "only inherited"},
		"ours, adopted later":        {labelled("hawser", "{controller: true}"), ""},
		"ours under a field manager": {labelled("ci", "{controller: true}"), ""},
		"relabelled by hand":         {labelled("kubectl", ""), ""},
		"a Service's endpoints":      {"{apiVersion: v1, kind: Endpoints}", "only inherited"},
	}.check(t, keepIfControllerCreated, facts{manager: "ci"})
}

func TestMounted(t *testing.T) {
	named := func(namespace, name string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s}}", namespace, name)
	}
	listPods := func(namespace string) ([]object.Object, error) {
		if namespace == "closed" {
			return nil, errors.New("forbidden")
		}
		return []object.Object{YAML(t, "{metadata: {name: p}, spec: {volumes: [plain, c-2456789bcd]}, status: {phase: %s}}", namespace)},
			nil
	}
	verdicts{
		"in use":           {named("Running", "c-2456789bcd"), "the pod p still uses it"},
		"by an ended pod":  {named("Succeeded", "c-2456789bcd"), ""},
		"another hash":     {named("Running", "c-2456789bcf"), ""},
		"no hash":          {named("Running", "plain"), ""},
		"pods are unknown": {named("closed", "c-2456789bcd"), "cannot be listed"},
	}.check(t, keepIfMounted, facts{listPods: listPods})
}

func TestWhatIsSparedKeepsItsNamespace(t *testing.T) {
	var dropped []object.Object
	for _, d := range Documents(t, `
- {apiVersion: v1, kind: Namespace, metadata: {name: team}}
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: team}}
- {apiVersion: v1, kind: Namespace, metadata: {name: later}}
- {apiVersion: v1, kind: Service, metadata: {name: unplanned, namespace: later}}
- {apiVersion: v1, kind: Service, metadata: {name: old, namespace: team}}`) {
		dropped = append(dropped, d.Object)
	}
	permits := func(ref object.Ref, _ mutation.Action) bool { return ref.Name != "unplanned" }
	noClaims := func(string) ([]object.Object, error) { return nil, nil }
	choice := choose(facts{kinds: []string{"Namespace"}, permits: permits, listClaims: noClaims}, dropped)
	Equal(t, "spared", len(choice.Keep), 4)
	Equal(t, "deleted", []any{len(choice.Delete), choice.Delete[0].Name()}, []any{1, "old"})
}
