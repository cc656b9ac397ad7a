package keep

import (
	"cmp"
	"testing"
	"time"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

var web = revision.Release{Name: "web", Namespace: "shop"}

// live returns an object that belongs to the release and was created at noon. A namespaced kind is in its namespace.
func live(t *testing.T, kind, name, more string) object.Object {
	o := web.WithOwnershipMetadata(YAML(t, "{kind: %s, %s}", kind, more))
	served, builtin := object.BuiltinResource("v1", kind)
	o["apiVersion"] = cmp.Or(served.APIVersion, "example.com/v1")
	for key, value := range map[string]string{"name": name, "uid": kind + name, "creationTimestamp": "2026-01-01T12:00:00Z"} {
		o.Set(value, "metadata", key)
	}
	web.SetObjectNamespace(o, served.Namespaced || !builtin)
	return o
}

func nothingLost(object.Object) ([]mutation.Dependant, error) { return nil, nil }

func TestWhyAnObjectStaysByItself(t *testing.T) {
	settings, claim := live(t, "ConfigMap", "c", ""), live(t, object.PersistentVolumeClaim, "data", "")
	crd := live(t, "CustomResourceDefinition", "a.test", "")
	edited := func(value any, path ...string) object.Object {
		o := settings.Copy()
		o.Set(value, append([]string{"metadata"}, path...)...)
		return o
	}
	policy := func(value string) []revision.Document { return []revision.Document{{Policy: &value}} }
	asHook := []object.Object{YAML(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}")}
	noon := time.Date(2026, 1, 1, 12, 0, 0, 5e8, time.UTC)
	byHand := edited([]any{map[string]any{"manager": "kubectl-create", "time": "2026-01-01T12:00:00Z"}}, "managedFields")
	never := func(object.Ref) bool { return false }
	for name, c := range map[string]struct {
		rules     Rules
		candidate DeletionCandidate
		want      string
	}{
		"dropped from the chart": {Rules{}, DeletionCandidate{Live: settings}, ""},
		"a dropped claim":        {Rules{}, DeletionCandidate{Live: claim}, ""},
		"keep in the chart":      {Rules{}, DeletionCandidate{Live: settings, Documents: policy(" Keep")}, "has the annotation"},
		"keep only on the live object": {
			Rules{Uninstalls: true},
			DeletionCandidate{Live: edited("keep", "annotations", object.HelmResourcePolicyAnnotation)}, "has the annotation",
		},
		"another policy in an upgrade": {Rules{}, DeletionCandidate{Live: settings, Documents: policy("delete")}, ""},
		"another policy in an uninstall": {
			Rules{Uninstalls: true}, DeletionCandidate{Live: settings, Documents: policy("")}, "has the annotation",
		},
		"another release's": {
			Rules{}, DeletionCandidate{Live: edited("db", "annotations", object.HelmReleaseNameAnnotation)},
			"belongs to the release shop/db",
		},
		"unmarked in an upgrade":       {Rules{}, DeletionCandidate{Live: edited(nil, "labels")}, ""},
		"unmarked in an uninstall":     {Rules{Uninstalls: true}, DeletionCandidate{Live: edited(nil, "labels")}, "belongs to no release"},
		"moved to crds/":               {Rules{CRDs: []object.Object{crd}}, DeletionCandidate{Live: crd}, "the chart has it in crds/"},
		"a CRD in a rollback":          {Rules{RollsBack: true}, DeletionCandidate{Live: crd}, "a subchart of that revision"},
		"now a hook":                   {Rules{Hooks: asHook}, DeletionCandidate{Live: settings}, "now a hook"},
		"a hook of its name elsewhere": {Rules{Hooks: asHook}, DeletionCandidate{Live: edited("other", "namespace")}, ""},
		"also a hook, in an uninstall": {Rules{Hooks: asHook, Uninstalls: true}, DeletionCandidate{Live: settings}, ""},
		"older than a failed run":      {Rules{CreatedByRun: never}, DeletionCandidate{Live: settings}, "there before this run"},
		"made by a failed run":         {Rules{CreatedByRun: func(object.Ref) bool { return true }}, DeletionCandidate{Live: settings}, ""},
		"made by a failed revision":    {Rules{}, DeletionCandidate{Live: settings, LeftByFailure: true, FailedSince: noon}, ""},
		"adopted by a failed revision": {
			Rules{}, DeletionCandidate{Live: settings, LeftByFailure: true, FailedSince: noon.Add(time.Second)}, "adopted it",
		},
		"adopted in the second it was made": {
			Rules{}, DeletionCandidate{Live: byHand, LeftByFailure: true, FailedSince: noon}, "adopted it",
		},
		"a claim of a failed revision": {
			Rules{}, DeletionCandidate{Live: claim, LeftByFailure: true, FailedSince: noon}, "may hold data",
		},
		"the record's namespace":          {Rules{}, DeletionCandidate{Live: live(t, "Namespace", "shop", "")}, "holds the record"},
		"that namespace, in an uninstall": {Rules{Uninstalls: true}, DeletionCandidate{Live: live(t, "Namespace", "shop", "")}, ""},
	} {
		c.rules.Release, c.rules.DeletedAlongWith = web, nothingLost
		reason := c.rules.ReasonsToKeep([]DeletionCandidate{c.candidate})[c.candidate.Live.Ref().ID()]
		Equal(t, name+" stays", reason != "", c.want != "")
		Contains(t, reason, c.want)
	}
}
