package object_test

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

const widgetCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {
  group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets},
  versions: [{name: v1alpha1, served: false}, {name: v1, served: true}]}}`

func TestWhichPoliciesForbidADeletion(t *testing.T) {
	for name, c := range map[string]struct {
		policy string
		want   bool
	}{
		"keep does": {"keep", true},
		"case and spaces are ignored, as Helm does": {" Keep\n", true},
		"no policy does not":                        {"", false},
		"another word does not":                     {"keeper", false},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, "whether it is kept", object.IsKeepPolicy(c.policy), c.want) })
	}
}

func TestWhatIsDeletedWithANamespaceOrACRD(t *testing.T) {
	widget := object.Ref{APIVersion: "example.com/v1", Kind: "Widget", Namespace: "shop", Name: "w"}
	for name, c := range map[string]struct {
		deleted string
		want    bool
	}{
		"its namespace takes it":           {"{apiVersion: v1, kind: Namespace, metadata: {name: shop}}", true},
		"its OpenShift project takes it":   {"{apiVersion: project.openshift.io/v1, kind: Project, metadata: {name: shop}}", true},
		"another namespace leaves it":      {"{apiVersion: v1, kind: Namespace, metadata: {name: other}}", false},
		"its CRD takes it":                 {widgetCRD, true},
		"another group's CRD leaves it":    {strings.Replace(widgetCRD, "example.com", "example.org", 1), false},
		"an ordinary object leaves it too": {"{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}}", false},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, "whether it goes too", YAML(t, c.deleted).IsNamespaceOrCRDOf(widget), c.want)
		})
	}
}

func TestWhichStatefulSetsDeleteTheirClaims(t *testing.T) {
	for name, c := range map[string]struct {
		policy, templates string
		want              bool
	}{
		"whenDeleted: Delete deletes them":   {"whenDeleted: Delete", "{}", true},
		"the default policy keeps them":      {"", "{}", false},
		"whenScaled does not apply":          {"whenScaled: Delete", "{}", false},
		"without templates there is no loss": {"whenDeleted: Delete", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			set := YAML(t, "{apiVersion: apps/v1, kind: StatefulSet, spec: {persistentVolumeClaimRetentionPolicy: {%s}, "+
				"volumeClaimTemplates: [%s]}}", c.policy, c.templates)
			Equal(t, "whether they are deleted", object.DeletesPVCsWithStatefulSet(set), c.want)
		})
	}
}

func TestWhichKindsStoreDataOrInterceptRequests(t *testing.T) {
	for kind, want := range map[string]struct{ storesData, intercepts bool }{
		"PersistentVolumeClaim":        {storesData: true},
		"PersistentVolume":             {storesData: true},
		"Namespace":                    {storesData: true},
		"CustomResourceDefinition":     {storesData: true},
		"MutatingWebhookConfiguration": {intercepts: true},
		"StatefulSet":                  {},
	} {
		t.Run(kind, func(t *testing.T) {
			ref := object.MustBuiltinResource(kind).RefTo("shop", "a")
			Equal(t, "whether it stores data", object.IsDataBearingKind(ref), want.storesData)
			Equal(t, "whether it intercepts requests", object.IsAdmissionConfigOrAPIService(ref), want.intercepts)
		})
	}
}

func TestAnOwnerIsMatchedByANonEmptyUID(t *testing.T) {
	pod := YAML(t, "{metadata: {ownerReferences: [{uid: a}, {uid: ''}]}}")
	Equal(t, "its owner, a stranger and an object without a UID", []bool{pod.IsOwnedBy("a"), pod.IsOwnedBy("b"), pod.IsOwnedBy("")},
		[]bool{true, false, false})
}

func TestWhichResourceANameMeans(t *testing.T) {
	resources := []object.Resource{
		{APIVersion: "apps/v1", Kind: "Deployment", Plural: "deployments", ShortNames: []string{"deploy"}},
		{APIVersion: "example.com/v1", Kind: "Rollout", Plural: "rollouts", ShortNames: []string{"deployments"}},
		{APIVersion: "template.openshift.io/v1", Kind: "Template", Plural: "processedtemplates", Verbs: []string{"create"}},
		{APIVersion: "template.openshift.io/v1", Kind: "Template", Plural: "templates", Verbs: []string{"get"}},
	}
	for name, c := range map[string]struct{ given, want string }{
		"a kind matches":                            {"Deployment", "deployments.apps"},
		"a kind in lower case matches":              {"deployment", "deployments.apps"},
		"a short name matches":                      {"deploy", "deployments.apps"},
		"a plural wins over another's short name":   {"deployments", "deployments.apps"},
		"a readable resource wins within a version": {"Template", "templates.template.openshift.io"},
		"an unknown name matches nothing":           {"widgets", ""},
	} {
		t.Run(name, func(t *testing.T) {
			var found []string
			for _, r := range object.ResourcesNamed(resources, c.given) {
				found = append(found, r.CRDName())
			}
			Equal(t, "the resources", strings.Join(found, " "), c.want)
		})
	}
}

func TestWhichResourcesAreBuiltIn(t *testing.T) {
	for name, c := range map[string]struct{ apiVersion, kind, plural, want string }{
		"a namespaced kind keeps its namespace": {"v1", "Pod", "pods", "Pod shop/a"},
		"a cluster-scoped kind drops it":        {"storage.k8s.io/v1", "StorageClass", "storageclasses", "StorageClass a"},
		"a final y becomes ies":                 {"networking.k8s.io/v1", "NetworkPolicy", "networkpolicies", "NetworkPolicy shop/a"},
		"Endpoints is its own plural":           {"v1", "Endpoints", "endpoints", "Endpoints shop/a"},
		"another version is not built in":       {"apps/v1beta1", "Deployment", "deployments", ""},
	} {
		t.Run(name, func(t *testing.T) {
			byKind, isBuiltin := object.BuiltinResource(c.apiVersion, c.kind)
			byPlural, _ := object.BuiltinResourceByPlural(c.apiVersion, c.plural)
			Equal(t, "the resource by its plural", byPlural, byKind)
			Equal(t, "whether it is built in", []bool{isBuiltin, object.IsBuiltinVersion(c.apiVersion)}, []bool{c.want != "", c.want != ""})
			if isBuiltin {
				Equal(t, "the reference", byKind.RefTo("shop", "a").String(), c.want)
			}
		})
	}
}

func TestACRDServesOnlyItsServedVersions(t *testing.T) {
	crd := YAML(t, widgetCRD)
	want := object.Resource{APIVersion: "example.com/v1", Kind: "Widget", Plural: "widgets", Namespaced: true}
	Equal(t, "the resources", object.ResourcesServedBy(crd), []object.Resource{want})
	Equal(t, "a version that is not served", object.VersionOfCRD(crd, "example.com/v1alpha1")["served"], false)
	Equal(t, "a version that it lacks", object.VersionOfCRD(crd, "example.com/v2"), nil)
	Equal(t, "the default api_version, and another", []bool{want.MatchesAPIVersion("v1"), want.MatchesAPIVersion("apps/v1")},
		[]bool{true, false})
}
