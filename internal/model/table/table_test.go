package table

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ready"
)

var now = time.Date(2020, 1, 1, 1, 30, 0, 0, time.UTC)

func columns(names ...string) (definitions []metav1.TableColumnDefinition) {
	for _, name := range names {
		definitions = append(definitions, metav1.TableColumnDefinition{Name: name})
	}
	return definitions
}

// These cases are previewed objects that no server would return. test/k8s/table_test.go compares the rest with a real
// server.
func TestCells(t *testing.T) {
	for name, c := range map[string]struct {
		object, columns string
		assumeReady     bool
		want            []any
	}{
		"any kind has a name and an age": {
			object:  `{kind: Other, metadata: {name: a, creationTimestamp: "2020-01-01T00:00:00Z"}}`,
			columns: "Name,Age,Created At", want: []any{"a", "90m", "2020-01-01T00:00:00Z"},
		},
		"an object without a timestamp is new": {
			object: "{kind: Other}", columns: "Age,Created At", want: []any{"0s", "2020-01-01T01:30:00Z"},
		},
		"a new column is unknown": {object: "{kind: Secret}", columns: "Colour,Type", want: []any{"<unknown>", "Opaque"}},
		"a kind of another group is not mistaken for the built-in one": {
			object: "{apiVersion: serving.knative.dev/v1, kind: Service}", columns: "Type", want: []any{"<unknown>"},
		},
		"a key in both data and stringData counts once": {
			object: "{kind: Secret, data: {a: Yg==}, stringData: {a: b, c: d}}", columns: "Data", want: []any{2},
		},
		"a Service gets the server's defaults": {
			object: "{kind: Service, spec: {ports: [{port: 80}]}}", columns: "Type,Port(s)", want: []any{"ClusterIP", "80/TCP"},
		},
		"replicas default to one": {object: "{apiVersion: apps/v1, kind: Deployment}", columns: "Ready", want: []any{"0/1"}},
		"zero replicas stay zero": {
			object: "{apiVersion: apps/v1, kind: ReplicaSet, spec: {replicas: 0}}", columns: "Desired", want: []any{0},
		},
		"a new Pod is pending": {
			object: "{kind: Pod, spec: {containers: [{}]}}", columns: "Ready,Status", want: []any{"0/1", "Pending"},
		},
		"a Pod that is assumed ready has every container ready": {
			object: "{kind: Pod, spec: {containers: [{}, {}]}}", assumeReady: true,
			columns: "Ready,Status,Restarts", want: []any{"2/2", "Running", "0"},
		},
		"a Job that is assumed ready is complete": {
			object: "{apiVersion: batch/v1, kind: Job}", assumeReady: true, columns: "Status,Completions", want: []any{"Complete", "1/1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := YAML(t, c.object)
			if c.assumeReady {
				ready.SetReadyStatus(o)
			}
			Equal(t, "cells", BuiltinRowCells(o, columns(strings.Split(c.columns, ",")...), now), c.want)
		})
	}
}

func TestEveryColumnHasAValueForAMalformedObject(t *testing.T) {
	for groupKind, known := range kinds {
		kind, group, _ := strings.Cut(groupKind, ".")
		for _, body := range []string{"{}", "{spec: a, status: [1]}", "{spec: {selector: {matchLabels: 1}, accessModes: [{}]}}"} {
			o := YAML(t, body)
			maps.Copy(o, object.Object{"kind": kind, "apiVersion": strings.TrimPrefix(group+"/v1", "/")})
			if cells := BuiltinRowCells(o, columns(slices.Collect(maps.Keys(known))...), now); slices.Contains(cells, nil) {
				t.Errorf("%s %s has the cells %v", kind, body, cells)
			}
		}
	}
}

func TestCustomKinds(t *testing.T) {
	crd := YAML(t, `spec: {versions: [{name: v1}, {name: v2, additionalPrinterColumns: [
  {name: Size, type: integer, jsonPath: .spec.size}, {name: Phase, type: string, jsonPath: .status.phase},
  {name: Since, type: date, jsonPath: .spec.since}, {name: Born, type: date, jsonPath: .metadata.creationTimestamp}]}]}`)
	for version, want := range map[string]struct {
		columns []string
		cells   []any
	}{
		"v1": {[]string{"Name", "Age"}, []any{"a", "0s"}},
		"v2": {[]string{"Name", "Size", "Phase", "Since", "Born"}, []any{"a", 3, nil, "90m", "0s"}},
		"v3": {[]string{"Name", "Age"}, []any{"a", "0s"}},
	} {
		o := YAML(t, `{apiVersion: a.test/%s, metadata: {name: a}, spec: {size: 3, since: "2020-01-01T00:00:00Z"}, status: null}`, version)
		var names []string
		for _, column := range CustomResourceColumns(crd, o.APIVersion()) {
			names = append(names, column.Name)
		}
		Equal(t, "columns of "+version, names, want.columns)
		Equal(t, "cells of "+version, CustomResourceRowCells(o, crd, now), want.cells)
	}
}
