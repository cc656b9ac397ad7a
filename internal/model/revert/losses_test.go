package revert

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
)

func expectLine(t *testing.T, lines []string, want string) {
	t.Helper()
	Contains(t, strings.Join(lines, "\n"), want)
	Equal(t, "there is a line", len(lines) > 0, want != "")
}

func TestWhatCannotComeBackOfAnObject(t *testing.T) {
	type entries = []history.Entry
	withFields := func(fields string) string {
		return crd + ", spec: {versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {" + fields +
			"}}}}]}"
	}
	const suspended = job + ", spec: {suspend: true}"
	for name, c := range map[string]struct {
		entries    entries
		live, want string
	}{
		"a deleted ConfigMap":           {entries{written(t, "data: {}", "")}, "", ""},
		"a deleted claim":               {entries{written(t, claim, "")}, "", "its data"},
		"a deleted volume":              {entries{written(t, "kind: PersistentVolume", "")}, "", "its data"},
		"a claim that was made again":   {entries{written(t, claim, "")}, claim + ", metadata: {uid: new}", "its data"},
		"a claim that was not deleted":  {entries{inDoubt(written(t, claim, ""))}, claim, ""},
		"a claim that the run had made": {entries{written(t, "", claim), written(t, claim, "")}, "", ""},
		"a new Job":                     {entries{written(t, "", job)}, job, "what the Job did"},
		"a new Job that is suspended":   {entries{written(t, "", suspended)}, suspended, ""},
		"a Job that was resumed":        {entries{written(t, suspended, job)}, job, "what the Job did"},
		"a deleted Job":                 {entries{written(t, job, "")}, "", "the Job runs again"},
		"a hook":                        {entries{asHook(written(t, "", job)), asHook(written(t, job, ""))}, "", "what it did as a hook"},
		"a hook that does not run":      {entries{asHook(written(t, "", "data: {}"))}, "data: {}", ""},
		"a deleted hook":                {entries{asHook(written(t, job, ""))}, "", "it is not made again"},
		"a controller's pod":            {entries{written(t, "kind: Pod, "+owned, "")}, "", "only its controller replaces it"},
		"a service account's token": {
			entries{written(t, "kind: Secret, type: kubernetes.io/service-account-token", "")}, "", "its token",
		},
		"an object that was not read": {
			entries{written(t, "metadata: {uid: ''}", "data: {}")}, "data: {}", "its earlier state is unknown",
		},
		"a finalizer that was taken off": {
			entries{written(t, "metadata: {deletionTimestamp: x}", "data: {}")}, "", "already being deleted",
		},
		"a dropped field": {entries{written(t, withFields("a: {}, b: {}"), withFields("a: {}"))}, crd, "dropped fields, such as b"},
		"an added field":  {entries{written(t, withFields("a: {}"), withFields("a: {}, b: {}"))}, crd, ""},
		"a dropped version": {
			entries{written(t, crd+", spec: {versions: [{name: v1}, {name: v2}]}", crd+", spec: {versions: [{name: v2}]}")}, crd,
			"the dropped version v1",
		},
	} {
		t.Run(name, func(t *testing.T) { expectLine(t, objectOf(c.entries...).Losses(stored(t, c.live)), c.want) })
	}
}

func TestWhatTheServerDoesNotLetAnUpdateTakeBack(t *testing.T) {
	size := func(size string) string { return claim + ", spec: {resources: {requests: {storage: " + size + "}}}" }
	const v1 = crd + ", spec: {versions: [{name: v1, storage: true}]}"
	const both = crd + ", spec: {versions: [{name: v1}, {name: v2, storage: true}]}"
	for name, c := range map[string]struct{ target, live, want, loss string }{
		"a claim cannot shrink":           {size("1Gi"), size("2Gi"), size("2Gi"), "its size of 1Gi"},
		"a claim of the same size":        {size("1Gi"), size("1Gi"), size("1Gi"), ""},
		"a version that was never stored": {v1, both + ", status: {storedVersions: [v1]}", v1, ""},
		"a stored version stays": {
			v1, both + ", status: {storedVersions: [v1, v2]}",
			crd + ", spec: {versions: [{name: v1, storage: true}, {name: v2, storage: false}]}", "it keeps the version v2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			target := stored(t, c.target)
			expectLine(t, KeepIrreversibleFields(target, stored(t, c.live)), c.loss)
			Equal(t, "the target", target, stored(t, c.want))
		})
	}
}

func TestWhatCannotComeBackOfAWrite(t *testing.T) {
	request := func(yaml string) history.Entry {
		e := written(t, "", yaml)
		e.IsNotStored = true
		return e
	}
	toSubresource := func(name string) history.Entry {
		e := written(t, "spec: {replicas: 1}", "spec: {replicas: 2}")
		e.Subresource = name
		return e
	}
	unlisted := func(yaml string, kind mutation.UnlistedKind) history.Entry {
		e := written(t, yaml, "")
		e.Cascade = &mutation.CascadedDeletions{UnlistedKinds: []mutation.UnlistedKind{kind}}
		return e
	}
	forbidden := mutation.UnlistedKind{Kind: "Secret", Forbidden: true}
	for name, c := range map[string]struct {
		entry history.Entry
		want  string
	}{
		"a token":                         {request("apiVersion: authentication.k8s.io/v1, kind: TokenRequest"), "stays valid"},
		"a review":                        {request("apiVersion: authentication.k8s.io/v1, kind: TokenReview"), ""},
		"another request":                 {request("kind: Binding"), "it leaves no object"},
		"a scale":                         {toSubresource("scale"), ""},
		"an approval":                     {toSubresource("approval"), "its subresource approval"},
		"a namespace with unlisted kinds": {unlisted("kind: Namespace", forbidden), "such as Secret"},
		"a ConfigMap and forbidden kinds": {unlisted("data: {}", forbidden), ""},
		"a ConfigMap and a failed list":   {unlisted("data: {}", mutation.UnlistedKind{Kind: "Secret"}), "such as Secret"},
	} {
		t.Run(name, func(t *testing.T) { expectLine(t, lossesOfEntry(c.entry), c.want) })
	}
}
