package recording

import (
	"fmt"
	"strconv"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

var site = History{Name: history.Name{Namespace: "deploy", Name: "site"}}

func TestWhichWritesWouldTouchTheHistory(t *testing.T) {
	for name, c := range map[string]struct {
		kind, namespace, name string
		isDeletion, want      bool
	}{
		"its Lease":                     {"Lease", "deploy", "site", false, true},
		"another Lease":                 {"Lease", "deploy", "other", false, false},
		"one of its Secrets":            {"Secret", "deploy", "hawser.history.site.1", true, true},
		"a Secret of another history":   {"Secret", "deploy", "hawser.history.site-2.1", true, false},
		"a Secret in another namespace": {"Secret", "shop", "hawser.history.site.1", true, false},
		"the deletion of its namespace": {"Namespace", "", "deploy", true, true},
		"a label on its namespace":      {"Namespace", "", "deploy", false, false},
		"the deletion of another":       {"Namespace", "", "shop", true, false},
	} {
		e := journal.Entry{Ref: object.MustBuiltinResource(c.kind).RefTo(c.namespace, c.name), IsDeletion: c.isDeletion}
		Equal(t, name, site.CheckDoesNotTouchHistory(e) != nil, c.want)
	}
}

func TestWhatKubernetesDeletesWithoutAnOwnerReference(t *testing.T) {
	for deleted, want := range map[string]string{
		"kind: Namespace, metadata: {name: shop}":                                          "[ServiceAccount shop/default]",
		"kind: Service, metadata: {name: db, namespace: shop}":                             "[Endpoints shop/db]",
		"kind: Service, metadata: {name: db, namespace: shop}, spec: {selector: {app: a}}": "[]",
	} {
		Equal(t, deleted, fmt.Sprint(companionsOf([]object.Object{YAML(t, "{apiVersion: v1, %s}", deleted)})), want)
	}
}

func TestABatchIsReadOnlyFromAllItsParts(t *testing.T) {
	encoded, err := history.Batch{Call: "a"}.Encode()
	Must(t, err)
	part := func(number int, version string) object.Object {
		half := len(encoded) / 2
		return site.newSecret("part", history.Run{}, map[string][]byte{
			"version": []byte(version), "part": []byte(strconv.Itoa(number)), "parts": []byte("2"),
			"content": [][]byte{encoded[:half], encoded[half:]}[number-1],
		})
	}
	for name, c := range map[string]struct {
		parts []object.Object
		want  string
	}{
		"in any order":      {[]object.Object{part(2, "1"), part(1, "1")}, "a <nil>"},
		"a missing part":    {[]object.Object{part(1, "1")}, "it is damaged"},
		"no part":           {nil, "it is damaged"},
		"a newer format":    {[]object.Object{part(1, "2"), part(2, "2")}, "upgrade Hawser"},
		"a missing version": {[]object.Object{part(1, ""), part(2, "")}, "it is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			batch, err := decodeBatch(c.parts)
			Contains(t, fmt.Sprintf("%s %v", batch.Call, err), c.want)
		})
	}
}
