package fieldmanager

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"pgregory.net/rapid"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestAMergedListHasTheOrderThatTheServersLibraryGives(t *testing.T) {
	converter := applyconfigurations.NewTypeConverter(scheme.Scheme)
	rapid.Check(t, func(t *rapid.T) {
		draw := func(label string) (object.Object, *typed.TypedValue) {
			volumes := []any{}
			for _, name := range rapid.SliceOfNDistinct(rapid.StringMatching("[a-g]"), 1, 6, rapid.ID).Draw(t, label) {
				volumes = append(volumes, map[string]any{"name": name})
			}
			pod := object.Object{"apiVersion": "v1", "kind": "Pod", "spec": map[string]any{"volumes": volumes}}
			converted, err := converter.ObjectToTyped(&unstructured.Unstructured{Object: pod})
			Must(t, err)
			return pod, converted
		}
		stored, theirStored := draw("stored")
		applied, theirApplied := draw("applied")
		theirs, err := theirStored.Merge(theirApplied)
		Must(t, err)
		Equal(t, "merged", Writer{}.shapeOf(stored).merge(map[string]any(stored), map[string]any(applied)), theirs.AsValue().Unstructured())
	})
}
