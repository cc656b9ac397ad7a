package revert

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/history"
)

func TestTheStateThatTakesAnObjectBack(t *testing.T) {
	const old, edited, theirs = "data: {k: old}", "data: {k: new}", "data: {k: theirs}"
	const another = ", metadata: {uid: other}"
	createdAt := func(time string) string { return ", metadata: {creationTimestamp: '2027-01-04T" + time + "Z'}" }
	managed := func(manager, field string) string {
		return ", metadata: {managedFields: [{manager: " + manager + ", operation: Update, fieldsV1: {'f:spec': {'f:" + field + "': {}}}}]}"
	}
	type entries = []history.Entry
	update, creation, deletion := written(t, old, edited), written(t, "", edited), written(t, old, "")
	for name, c := range map[string]struct {
		entries              entries
		live, want, conflict string
	}{
		"an update goes back":        {entries{update}, edited, old, ""},
		"two updates go back":        {entries{update, written(t, edited, theirs)}, theirs, old, ""},
		"a later update conflicts":   {entries{update}, theirs, old, "data.k has been changed since"},
		"a later deletion conflicts": {entries{update}, "", "", "it has been deleted since"},
		"an edit between two runs conflicts": {
			entries{update, written(t, theirs, "data: {k: last}")}, "data: {k: last}", old, "data.k has been changed since",
		},
		"an edited pod that its controller replaced": {entries{written(t, owned+", "+old, owned+", "+edited)}, "", "", ""},
		"a controller has filled in an added item": {
			entries{written(t, "l: [{name: a}]", "l: [{name: a}, {name: b}]")}, "l: [{name: a}, {name: b, ca: x}]" + filledIn("cainjector"),
			"l: [{name: a}]", "",
		},
		"a person has filled in an added item": {
			entries{written(t, "l: [{name: a}]", "l: [{name: a}, {name: b}]")}, "l: [{name: a}, {name: b, ca: x}]" + filledIn("kubectl"),
			"l: [{name: a}]", "l[1] has been changed since, by kubectl",
		},
		"a Deployment's revision is not counted back": {
			entries{written(t, old+revision("1"), edited+revision("2"))}, edited + revision("3"), old + revision("3"), "",
		},

		"a creation is deleted":             {entries{creation}, edited, "", ""},
		"a creation that is gone already":   {entries{creation}, "", "", ""},
		"a creation and its deletion":       {entries{creation, written(t, edited, "")}, "", "", ""},
		"a creation with later data":        {entries{creation}, theirs, "", "data.k has been changed since"},
		"a creation with a later label":     {entries{creation}, edited + ", metadata: {labels: {a: b}}", "", ""},
		"a creation that somebody repeated": {entries{creation}, edited + another, "", "it has been deleted and created again since"},
		"a creation that a person scaled": {
			entries{written(t, "", "spec: {replicas: 1}")}, "spec: {replicas: 2}" + managed("kubectl-edit", "replicas"), "",
			"spec.replicas has been changed since, by kubectl-edit",
		},
		"a creation that a controller scaled": {
			entries{written(t, "", "spec: {replicas: 1}")}, "spec: {replicas: 2}" + managed("kube-controller-manager", "replicas"), "", "",
		},
		"a creation in doubt that was made": {entries{inDoubt(creation)}, edited + createdAt("12:00:01"), "", ""},
		"a creation in doubt of an older object": {
			entries{inDoubt(creation)}, edited + createdAt("11:00:00"), edited + createdAt("11:00:00"), "",
		},
		"a creation in doubt, and a later object": {
			entries{inDoubt(creation)}, edited + createdAt("13:00:00"), "", "it is not known whether",
		},
		"a creation in doubt, and other data": {entries{inDoubt(creation)}, theirs + createdAt("12:00:01"), "", "it is not known whether"},

		"a deletion is made again":              {entries{deletion}, "", old, ""},
		"an update and a deletion":              {entries{update, written(t, edited, "")}, "", old, ""},
		"a deletion that was not made":          {entries{inDoubt(deletion)}, theirs, theirs, ""},
		"a deletion that somebody took back":    {entries{deletion}, old + another, old + another, ""},
		"a deletion, and another object":        {entries{deletion}, theirs + another, old, "it has been created again since"},
		"a recreation":                          {entries{deletion, written(t, "", edited+another)}, edited + another, old, ""},
		"a deleted pod is left to a controller": {entries{written(t, "kind: Pod, "+owned, "")}, "", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := objectOf(c.entries...).Revert(stored(t, c.live))
			got.Target.Delete(managedFields...)
			Equal(t, "the target", got.Target, stored(t, c.want))
			Contains(t, strings.Join(got.Conflicts, "\n"), c.conflict)
			Equal(t, "there is a conflict", len(got.Conflicts) > 0, c.conflict != "")
		})
	}
}

func revision(number string) string {
	return ", metadata: {annotations: {deployment.kubernetes.io/revision: '" + number + "'}}"
}

func filledIn(manager string) string {
	return ", metadata: {managedFields: [{manager: " + manager + `, fieldsV1: {'f:l': {'k:{"name":"b"}': {'f:ca': {}}}}}]}`
}
