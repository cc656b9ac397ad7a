package keep

import (
	"errors"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

const mountsData = "spec: {template: {spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}}}"

func TestWhatANewRevisionStillNeeds(t *testing.T) {
	claim, workload := live(t, object.PersistentVolumeClaim, "data", ""), live(t, "Deployment", "web", mountsData)
	elsewhere := workload.Copy()
	elsewhere.Set("team", "metadata", "namespace")
	withTemplate := live(t, "StatefulSet", "db", "spec: {volumeClaimTemplates: [{metadata: {name: data}}]}")
	for name, c := range map[string]struct {
		staying, candidate object.Object
		want               string
	}{
		"a mounted claim":          {workload, claim, "Deployment shop/web still mounts it"},
		"another claim":            {workload, live(t, object.PersistentVolumeClaim, "logs", ""), ""},
		"a claim of that name":     {elsewhere, claim, ""},
		"a ConfigMap of that name": {workload, live(t, "ConfigMap", "data", ""), ""},
		"a custom kind's claim": {
			live(t, "Gadget", "g", "spec: {storage: [{existingClaim: data}]}"), claim, "Gadget shop/g still mounts it",
		},
		"the name in another field": {live(t, "Gadget", "g", "spec: {volumes: [{name: data}]}"), claim, ""},
		"a StatefulSet's claim": {
			withTemplate, live(t, object.PersistentVolumeClaim, "data-db-0", ""), "StatefulSet shop/db still mounts it",
		},
		"another set's claim": {withTemplate, live(t, object.PersistentVolumeClaim, "data-db-old-0", ""), ""},
		"a namespace in use":  {elsewhere, live(t, "Namespace", "team", ""), "it holds Deployment team/web, which stays"},
		"a CRD in use": {
			live(t, "Gadget", "g", ""), live(t, "CustomResourceDefinition", "d", "spec: {group: example.com, names: {kind: Gadget}}"),
			"it holds Gadget shop/g, which stays",
		},
	} {
		rules := Rules{Release: web, Manifest: []object.Object{c.staying}, DeletedAlongWith: nothingLost}
		Equal(t, name, rules.ReasonsToKeep([]DeletionCandidate{{Live: c.candidate}})[c.candidate.Ref().ID()], c.want)
	}
}

func TestWhatStaysKeepsWhatItNeeds(t *testing.T) {
	candidates := []DeletionCandidate{
		{Live: live(t, "Namespace", "shop", "")},
		{Live: live(t, "PersistentVolume", "disk", "")},
		{Live: live(t, object.PersistentVolumeClaim, "data", "spec: {volumeName: disk}")},
		{Live: live(t, "Deployment", "web", mountsData), Documents: []revision.Document{{Policy: new("keep")}}},
	}
	rules := Rules{Release: web, Uninstalls: true, DeletedAlongWith: nothingLost}
	Equal(t, "objects that stay", len(rules.ReasonsToKeep(candidates)), 4)
	rules.Hooks = []object.Object{live(t, "Job", "check", mountsData)}
	Equal(t, "objects that stay for a hook in an uninstall", len(rules.ReasonsToKeep(candidates[:3])), 0)
}

func TestWhatWouldGoWithAnObject(t *testing.T) {
	owner, workload := live(t, "Gadget", "g", ""), live(t, "Deployment", "web", mountsData)
	lost := func(o object.Object) mutation.Dependant { return mutation.Dependant{Ref: o.Ref(), UID: o.UID()} }
	for want, c := range map[string]struct {
		lost mutation.Dependant
		err  error
	}{
		"": {lost(live(t, object.PersistentVolumeClaim, "logs", "")), nil},
		"PersistentVolumeClaim shop/data would go with it, " +
			"and Deployment shop/web still mounts that": {lost(live(t, object.PersistentVolumeClaim, "data", "")), nil},
		"Deployment shop/web would go with it, and is to stay": {lost(workload), nil},
		"Secret s would go with it, and has the annotation helm.sh/resource-policy": {
			mutation.Dependant{Ref: object.Ref{Kind: "Secret", Name: "s"}, HasKeepPolicy: true}, nil,
		},
		"it is not known what would go with it: no answer": {mutation.Dependant{},
			errors.New("no answer")},
	} {
		losses := func(object.Object) ([]mutation.Dependant, error) { return []mutation.Dependant{c.lost}, c.err }
		rules := Rules{Release: web, Manifest: []object.Object{workload}, DeletedAlongWith: losses}
		Equal(t, "the reason", rules.ReasonsToKeep([]DeletionCandidate{{Live: owner}})[owner.Ref().ID()], want)
	}
}
