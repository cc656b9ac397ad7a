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
	shape := object.CompressToText(YAML(t, "data: {s: 0}"))
	for name, c := range map[string]struct {
		annotations map[string]any
		want        string
	}{
		"no annotation":          {map[string]any{}, "null"},
		"a damaged annotation":   {map[string]any{object.LastAppliedAnnotation: "{"}, "null"},
		"kubectl's annotation":   {map[string]any{object.LastAppliedAnnotation: standard}, folded},
		"the compact annotation": {map[string]any{object.CompactLastAppliedAnnotation: shape}, `{"data":{"s":0}}`},
		"kubectl's annotation wins over the compact one": {
			map[string]any{object.LastAppliedAnnotation: standard, object.CompactLastAppliedAnnotation: shape}, folded,
		},
	} {
		t.Run(name, func(t *testing.T) {
			record, err := merge.ReadLastApplied(annotated(t, c.annotations))
			Must(t, err)
			Equal(t, name, JSON(record), c.want)
		})
	}
	_, err := merge.ReadLastApplied(annotated(t, map[string]any{object.CompactLastAppliedAnnotation: "v99:x"}))
	Contains(t, err, object.CompactLastAppliedAnnotation)
}

func TestWriteRecordKeepsOneThatMeansTheSame(t *testing.T) {
	const kubectls = `{"apiVersion":"v1","data":{"k":"eA=="},"kind":"Secret","metadata":{"annotations":{},"name":"a"}}` + "\n"
	target := annotated(t, map[string]any{object.LastAppliedAnnotation: kubectls})
	merge.WriteLastApplied(target, secret.with(t, "metadata: {name: a}, stringData: {k: x}"))
	Equal(t, "the same", target.Annotation(object.LastAppliedAnnotation), kubectls)
	merge.WriteLastApplied(target, secret.with(t, "stringData: {k: z}"))
	Equal(t, "another", target.Annotation(object.LastAppliedAnnotation), `{"apiVersion":"v1","kind":"Secret","stringData":{"k":"z"}}`)
}

func TestALargeRecordStillRemoves(t *testing.T) {
	written := pod.with(t, "spec: {containers: [{name: a, image: x}, {name: b, image: "+strings.Repeat("x", 300_000)+"}]}")
	live := written.Copy()
	merge.WriteLastApplied(live, written)
	record, err := merge.ReadLastApplied(live)
	Must(t, err)
	Equal(t, "shape", record, YAML(t, "spec: {containers: [{name: a, image: 0}, {name: b, image: 0}]}"))

	small := pod.with(t, "spec: {containers: [{name: a, image: x}]}")
	target, err := merge.ThreeWay(live, record, small, pod.structure(), noDefaults)
	Must(t, err)
	Equal(t, "spec", target["spec"], small["spec"])
	merge.WriteLastApplied(target, small)
	Equal(t, "annotations", target.Map("metadata", "annotations"), map[string]string{object.LastAppliedAnnotation: JSON(small)})
}
