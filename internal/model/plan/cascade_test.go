package plan

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func claim(name string) mutation.Dependant {
	return mutation.Dependant{Ref: object.MustBuiltinResource(object.PersistentVolumeClaim).RefTo("ns", name), UID: name, Created: "2000"}
}

func owner(t *testing.T, apiVersion, kind string) object.Object {
	return YAML(t, "{apiVersion: %s, kind: %s, metadata: {name: ns, uid: u, creationTimestamp: '2020'}}", apiVersion, kind)
}

func deletionOf(o object.Object, cascade mutation.CascadedDeletions) journal.Entry {
	e := step(o, nil)
	e.Cascade = &cascade
	return e
}

func TestWhatADeletionMayTake(t *testing.T) {
	type cascade = mutation.CascadedDeletions
	losing := func(dependants ...mutation.Dependant) cascade { return cascade{Deleted: dependants} }
	blind := func(unlisted mutation.UnlistedKind) cascade {
		return cascade{UnlistedKinds: []mutation.UnlistedKind{unlisted}}
	}
	namespace, role, database := owner(t, "v1", "Namespace"), owner(t, "v1", "ConfigMap"), owner(t, "example.com/v1", "Database")
	fault := mutation.UnlistedKind{Kind: object.PersistentVolumeClaim}
	forbidden := mutation.UnlistedKind{Kind: object.PersistentVolumeClaim, Forbidden: true}
	pod := mutation.Dependant{Ref: object.MustBuiltinResource("Pod").RefTo("ns", "web-abc"), Ephemeral: true}
	for name, c := range map[string]struct {
		of           object.Object
		planned, now cascade
		want         RefusalCause
	}{
		"what the plan names":              {namespace, losing(claim("a")), losing(claim("a")), admitted},
		"less than the plan names":         {namespace, losing(claim("a")), losing(), admitted},
		"one more claim":                   {namespace, losing(claim("a")), losing(claim("a"), claim("b")), UnplannedDependant},
		"a controller's new pod":           {namespace, losing(), losing(pod), admitted},
		"a fault where the preview looked": {namespace, losing(), blind(fault), CannotListDependants},
		"a fault, for any kind of owner":   {role, losing(), blind(fault), CannotListDependants},
		"an API that has become unavailable": {
			namespace, losing(), blind(mutation.UnlistedKind{Kind: "*.example.com"}), CannotListDependants,
		},
		"the same blind spot as in the preview":  {namespace, blind(forbidden), blind(forbidden), admitted},
		"what the preview said it could not see": {namespace, blind(forbidden), losing(claim("a")), admitted},
		"no right to list in a namespace":        {namespace, losing(), blind(forbidden), CannotListDependants},
		"no right to list outside it": {
			namespace, losing(), blind(mutation.UnlistedKind{Kind: "Node", Forbidden: true, OnlyOutsideNamespace: true}), admitted,
		},
		"no right to list an operator's claims":    {database, losing(), blind(forbidden), CannotListDependants},
		"no right to list what it is known to own": {role, losing(claim("a")), blind(forbidden), CannotListDependants},
		"no right to list, and nothing to expect":  {role, losing(), blind(forbidden), admitted},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, name, try(guardOf(t, planOf(deletionOf(c.of, c.planned))), deletionOf(c.of, c.now)), c.want)
		})
	}
}

func TestWhatWasCreatedDuringTheRunMayBeDeleted(t *testing.T) {
	database := owner(t, "example.com/v1", "Database")
	made := func(created string, byController bool) mutation.Dependant {
		dependant := claim("data")
		dependant.Created, dependant.CreatedByController = created, byController
		return dependant
	}
	edited := database.Copy()
	edited.Set([]any{map[string]any{"time": "2021"}}, "metadata", "managedFields")
	edited.Set(int64(1), "spec", "size")
	for name, c := range map[string]struct {
		first journal.Entry
		lost  mutation.Dependant
		want  RefusalCause
	}{
		"a controller's claim for an object that the run created": {step(nil, database), made("2022", true), admitted},
		"an older claim that it has adopted":                      {step(nil, database), made("2019", true), UnplannedDependant},
		"a claim that someone has added":                          {step(nil, database), made("2022", false), UnplannedDependant},
		"a new claim of an object that the run only edited":       {step(database, edited), made("2022", true), UnplannedDependant},
	} {
		t.Run(name, func(t *testing.T) {
			deletion := step(c.first.After, nil)
			deletion.BeforeIsSimulated, deletion.Stored = true, c.first.Before
			g := guardOf(t, planOf(c.first, deletion))
			Equal(t, "the first write", try(g, c.first), admitted)
			Equal(t, name, try(g, deletionOf(c.first.After, mutation.CascadedDeletions{Deleted: []mutation.Dependant{c.lost}})), c.want)
		})
	}
}

func TestWhichHooksMayBeDeletedUnplanned(t *testing.T) {
	owning := hookRemoval(t, "batch/v1", "Job")
	owning.Cascade = &mutation.CascadedDeletions{Deleted: []mutation.Dependant{claim("data")}}
	stranger := hookRemoval(t, "v1", "Service")
	stranger.Before.Delete("metadata", "annotations")
	for name, c := range map[string]struct {
		removal journal.Entry
		allowed bool
	}{
		"a Job that is left from a run since the plan": {hookRemoval(t, "batch/v1", "Job"), true},
		"a Job that owns a claim":                      {owning, false},
		"a Service that is no hook":                    {stranger, false},
		"a custom resource":                            {hookRemoval(t, "example.com/v1", "Database"), false},
		"a claim":                                      {hookRemoval(t, "v1", "PersistentVolumeClaim"), false},
	} {
		t.Run(name, func(t *testing.T) {
			creation := step(nil, c.removal.Before)
			Equal(t, name, try(guardOf(t, planOf(creation)), c.removal) == admitted, c.allowed)
			Equal(t, name+", of a release that is not planned", try(guardOf(t, planOf()), c.removal), Unplanned)
		})
	}
}
