package crds

import (
	"fmt"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
)

func TestDiffers(t *testing.T) {
	for name, c := range map[string]struct {
		live, wanted string
		want         bool
	}{
		"the same":                     {"{versions: [{name: v1}]}", "{versions: [{name: v1}]}", false},
		"a default of the server":      {"{conversion: {strategy: None}, scope: Cluster}", "{scope: Cluster}", false},
		"an injected authority":        {"{conversion: {caBundle: real}}", "{conversion: {caBundle: Cg==}}", false},
		"an empty value that it drops": {"{versions: [{name: v1}]}", "{versions: [{name: v1, deprecated: false}]}", false},
		"a new version":                {"{versions: [{name: v1}]}", "{versions: [{name: v1}, {name: v2}]}", true},
		"a dropped property":           {"{versions: [{properties: {a: {}, b: {}}}]}", "{versions: [{properties: {a: {}}}]}", true},
		"a default of false":           {"{versions: [{type: boolean}]}", "{versions: [{type: boolean, default: false}]}", true},
	} {
		Equal(t, name, differs(YAML(t, "spec: "+c.live), YAML(t, "spec: "+c.wanted)), c.want)
	}
}

func TestUpgradeOf(t *testing.T) {
	wanted := revision.Document{Object: YAML(t, "{metadata: {name: a.test}, spec: {versions: [{name: v2}]}}")}
	for live, want := range map[string]string{
		"status: {storedVersions: [v2]}":     "<nil>",
		"status: {storedVersions: [v1, v2]}": "the chart drops the version v1",
		"metadata: {annotations: {meta.helm.sh/release-name: db, meta.helm.sh/release-namespace: shop}}":  "belongs to the release shop/db",
		"metadata: {annotations: {meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: shop}}": "<nil>",
	} {
		_, err := upgradeOf(revision.Release{Name: "web", Namespace: "shop"}, ChartAndLiveCRD{wanted, YAML(t, live)})
		Contains(t, fmt.Sprint(err), want)
	}
}
