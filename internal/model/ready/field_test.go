package ready

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestAField(t *testing.T) {
	o := YAML(t, `{kind: Thing, metadata: {generation: 2}, spec: {n: 3, v: "1.0", on: true, "a.b": c},
  status: {conditions: [{type: Ready, status: "True"}, {type: Other, status: "False"}]}}`)
	for _, c := range []struct {
		path  string
		value any
		state State
	}{
		{"{.spec.n}", int64(3), Ready}, {".spec.v", 1.0, Ready}, {"spec.n", "3", Ready},
		{".spec.n", nil, Ready}, {`.spec.a\.b`, "c", Ready},
		{`.status.conditions[?(@.type=="Ready")].status`, true, Ready}, {`.status.conditions[?(@.type=="Ready")].status`, "true", Pending},
		{".spec.n", int64(4), Pending}, {".spec.missing", nil, Pending}, {".status.conditions[5].type", nil, Pending},
		{".status.conditions[*].status", "True", Failed}, {".spec", "x", Failed},
	} {
		field, err := NewJSONPathCondition(c.path, c.value)
		Must(t, err)
		Equal(t, c.path, field.ReadinessCheck(0)(o).State, c.state)
	}
	o.Set(int64(1), "status", "observedGeneration")
	field, _ := NewJSONPathCondition(".status.conditions[0]", nil)
	Equal(t, "a status that is behind", field.ReadinessCheck(0)(o), GenerationNotObserved)
	for _, path := range []string{"", "{}", ".a[", "{.a}{.b}", ".a b", ".status.phase=Running", "{.a}=b"} {
		_, err := NewJSONPathCondition(path, nil)
		Equal(t, path+" is refused", err != nil, true)
	}
}
