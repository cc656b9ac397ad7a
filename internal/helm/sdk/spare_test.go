package sdk

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestSparing(t *testing.T) {
	const (
		team   = "{apiVersion: v1, kind: Namespace, metadata: {name: team}}"
		crd    = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: example.com, names: {kind: Gadget}}}"
		theirs = "metadata: {annotations: {meta.helm.sh/release-name: db, meta.helm.sh/release-namespace: shop}}"
		ours   = "metadata: {annotations: {meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: shop}}"
	)
	existed := map[string]bool{YAML(t, team).Ref().ID(): true}
	gadget := []object.Ref{{APIVersion: "example.com/v1", Kind: "Gadget", Namespace: "team", Name: "g"}}
	for name, c := range map[string]struct {
		rules      sparing
		live, want string
	}{
		"dropped from the chart":  {sparing{existed: existed}, team, ""},
		"older than a failed run": {sparing{undoing: true, existed: existed}, team, "it was there before this run"},
		"made by a failed run":    {sparing{undoing: true}, team, ""},
		"another release's":       {sparing{}, theirs, "it belongs to the release shop/db"},
		"this release's":          {sparing{}, ours, ""},
		"a namespace in use":      {sparing{staying: gadget}, team, "it holds Gadget team/g, which stays"},
		"a CRD in use":            {sparing{staying: gadget}, crd, "it holds Gadget team/g, which stays"},
		"the record's namespace":  {sparing{home: "team"}, team, "it holds the record of the release"},
	} {
		Equal(t, name, c.rules.reason(revision.Release{Name: "web", Namespace: "shop"}, YAML(t, c.live)), c.want)
	}
}
