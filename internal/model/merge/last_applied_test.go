package merge_test

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func annotated(t *testing.T, annotations map[string]any) object.Object {
	o := secret.with(t, "")
	o.Set(annotations, "metadata", "annotations")
	return o
}

func TestReadRecord(t *testing.T) {
	const standard = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a", "annotations": {}}, "stringData": {"k": "x"}}`
	const folded = `{"data":{"k":"eA=="},"metadata":{}}`
	shape := object.Pack(YAML(t, "data: {s: 0}"))
	for name, c := range map[string]struct {
		annotations map[string]any
		want        string
	}{
		"no annotation":          {map[string]any{}, "null"},
		"a damaged annotation":   {map[string]any{object.LastApplied: "{"}, "null"},
		"kubectl's annotation":   {map[string]any{object.LastApplied: standard}, folded},
		"the compact annotation": {map[string]any{object.AppliedShape: shape}, `{"data":{"s":0}}`},
		"kubectl's annotation wins over the compact one": {
			map[string]any{object.LastApplied: standard, object.AppliedShape: shape}, folded,
		},
	} {
		t.Run(name, func(t *testing.T) {
			record, err := merge.ReadRecord(annotated(t, c.annotations))
			Must(t, err)
			Equal(t, name, JSON(record), c.want)
		})
	}
	_, err := merge.ReadRecord(annotated(t, map[string]any{object.AppliedShape: "v99:x"}))
	Contains(t, err, object.AppliedShape)
}

func TestWriteRecordKeepsOneThatMeansTheSame(t *testing.T) {
	const kubectls = `{"apiVersion":"v1","data":{"k":"eA=="},"kind":"Secret","metadata":{"annotations":{},"name":"a"}}` + "\n"
	target := annotated(t, map[string]any{object.LastApplied: kubectls})
	merge.WriteRecord(target, secret.with(t, "metadata: {name: a}, stringData: {k: x}"))
	Equal(t, "the same", target.Annotation(object.LastApplied), kubectls)
	merge.WriteRecord(target, secret.with(t, "stringData: {k: z}"))
	Equal(t, "another", target.Annotation(object.LastApplied), `{"apiVersion":"v1","kind":"Secret","stringData":{"k":"z"}}`)
}

func TestALargeRecordStillRemoves(t *testing.T) {
	written := pod.with(t, "spec: {containers: [{name: a, image: x}, {name: b, image: "+strings.Repeat("x", 300_000)+"}]}")
	live := written.Copy()
	merge.WriteRecord(live, written)
	record, err := merge.ReadRecord(live)
	Must(t, err)
	Equal(t, "shape", record, YAML(t, "spec: {containers: [{name: a, image: 0}, {name: b, image: 0}]}"))

	small := pod.with(t, "spec: {containers: [{name: a, image: x}]}")
	target, err := merge.ThreeWay(live, record, small, pod.structure(), noDefaults)
	Must(t, err)
	Equal(t, "spec", target["spec"], small["spec"])
	merge.WriteRecord(target, small)
	Equal(t, "annotations", target.Map("metadata", "annotations"), map[string]string{object.LastApplied: JSON(small)})
}
