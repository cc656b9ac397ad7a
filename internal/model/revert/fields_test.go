package revert

import (
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestAnEditIsReversedFieldByField(t *testing.T) {
	for name, c := range map[string]struct {
		before, after, live, want, conflicts string
		isInDoubt                            bool
	}{
		"a changed field goes back":              {before: "a: 1", after: "a: 2", live: "a: 2", want: "a: 1"},
		"an added field goes":                    {before: "", after: "a: 2", live: "a: 2", want: ""},
		"a removed field comes back":             {before: "a: 1", after: "", live: "b: 1", want: "a: 1, b: 1"},
		"a later edit of another field stays":    {before: "a: 1, b: 1", after: "a: 2, b: 1", live: "a: 2, b: 3", want: "a: 1, b: 3"},
		"a field that is back already is fine":   {before: "a: 1, b: 1", after: "a: 2, b: 2", live: "a: 1, b: 2", want: "a: 1, b: 1"},
		"a later edit of the field conflicts":    {before: "a: 1", after: "a: 2", live: "a: 3", want: "a: 1", conflicts: "a"},
		"a later removal of the field conflicts": {before: "a: 1", after: "a: 2", live: "b: 1", want: "a: 1, b: 1", conflicts: "a"},
		"a later return of the field conflicts":  {before: "a: 1", after: "", live: "a: 3", want: "a: 1", conflicts: "a"},
		"each conflict is named": {
			before: "m: {a: 1, b: 1}", after: "m: {a: 2, b: 2}", live: "m: {a: 3, b: 3}", want: "m: {a: 1, b: 1}", conflicts: "m.a m.b",
		},
		"a later key keeps a map that the edit added": {before: "", after: "m: {a: 1}", live: "m: {a: 1, b: 1}", want: "m: {b: 1}"},
		"a later item of a named list stays": {
			before: "l: [{name: a, v: 1}]", after: "l: [{name: a, v: 2}]", live: "l: [{name: z}, {name: a, v: 2}]",
			want: "l: [{name: z}, {name: a, v: 1}]",
		},
		"a removed item returns to its place": {
			before: "l: [{name: a}, {name: b}, {name: c}]", after: "l: [{name: a}, {name: c}]",
			live: "l: [{name: a}, {name: c}, {name: z}]",
			want: "l: [{name: a}, {name: b}, {name: c}, {name: z}]",
		},
		"the order of items goes back": {
			before: "l: [{name: a}, {name: b}]", after: "l: [{name: b}, {name: a}]", live: "l: [{name: b}, {name: a, v: 1}]",
			want: "l: [{name: a, v: 1}, {name: b}]",
		},
		"an added item that was edited later conflicts as a whole": {
			before: "l: [{name: a}]", after: "l: [{name: a}, {name: b}]", live: "l: [{name: a}, {name: b, v: 1}]", want: "l: [{name: a}]",
			conflicts: "l[1]",
		},
		"ports of one number differ by protocol": {
			before: "l: [{port: 53}]", after: "l: [{port: 53}, {port: 53, protocol: UDP}]",
			live: "l: [{port: 53, v: 1}, {port: 53, protocol: UDP}]", want: "l: [{port: 53, v: 1}]",
		},
		"a later rule stays": {
			before: "l: [{verbs: [get]}]", after: "l: [{verbs: [list]}]", live: "l: [{verbs: [list]}, {verbs: [watch]}]",
			want: "l: [{verbs: [get]}, {verbs: [watch]}]",
		},
		"a rule that was edited later conflicts": {
			before: "l: [{verbs: [get]}]", after: "l: [{verbs: [list]}]", live: "l: [{verbs: [list, watch]}]", want: "l: [{verbs: [get]}]",
			conflicts: "l",
		},
		"arguments are one value":   {before: "l: [a]", after: "l: [a, b]", live: "l: [a, b, c]", want: "l: [a]", conflicts: "l"},
		"a later finalizer stays":   {before: "", after: "finalizers: [a]", live: "finalizers: [a, z]", want: "finalizers: [z]"},
		"a write in doubt not made": {before: "a: 1", after: "a: 2", live: "a: 1", want: "a: 1", isInDoubt: true},
		"a write in doubt takes its defaults along": {
			before: "", after: "probe: {port: 1}", live: "probe: {port: 1, period: 10}", want: "", isInDoubt: true,
		},
		"a write in doubt may be spelt otherwise": {
			before: "cpu: '1'", after: "cpu: 0.5", live: "cpu: 500m", want: "cpu: '1'", isInDoubt: true,
		},
		"a write in doubt leaves a later label": {
			before: "", after: "labels: {a: b}", live: "labels: {a: b, z: z}", want: "labels: {z: z}", isInDoubt: true,
		},
		"the record of a later apply is no conflict": {
			before: lastApplied(`{"a":1}`), after: lastApplied(`{"a":2}`), live: lastApplied(`{"a":2,"b":1}`),
			want: lastApplied(`{"a":1,"b":1}`),
		},
	} {
		t.Run(name, func(t *testing.T) {
			parse := func(yaml string) map[string]any { return YAML(t, "{kept: 1, %s}", yaml) }
			r := fieldReversal{isInDoubt: c.isInDoubt}
			Equal(t, "the result", r.revert(nil, parse(c.before), parse(c.after), parse(c.live)), parse(c.want))
			var conflicts []string
			for _, path := range r.conflicts {
				conflicts = append(conflicts, path.String())
			}
			Equal(t, "the conflicts", strings.Join(conflicts, " "), c.conflicts)
		})
	}
}

func lastApplied(record string) string {
	return "metadata: {annotations: {" + object.LastAppliedAnnotation + ": '" + record + "'}}"
}

func randomMapping(r *rand.Rand, depth int) map[string]any {
	mapping := map[string]any{}
	for _, key := range []string{"a", "b", "c"} {
		switch choice := r.IntN(5); {
		case choice == 0:
		case choice == 1 && depth > 0:
			mapping[key] = randomMapping(r, depth-1)
		case choice == 2 && depth > 0:
			items := []any{}
			for _, name := range r.Perm(3)[:r.IntN(4)] {
				item := randomMapping(r, depth-1)
				item["name"] = int64(name)
				items = append(items, item)
			}
			mapping[key] = items
		default:
			mapping[key] = r.Int64N(2)
		}
	}
	mapping["kept"] = true
	return mapping
}

// An interrupted undo is finished by running it again, so a second reversal must change nothing.
func TestAReversedEditStaysAsItIsWhenReversedAgain(t *testing.T) {
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 1))
		before, after, live := randomMapping(r, 2), randomMapping(r, 2), randomMapping(r, 2)
		once := (&fieldReversal{}).revert(nil, before, after, live)
		again := fieldReversal{}
		if twice := again.revert(nil, before, after, once); !object.Equal(once, twice) || len(again.conflicts) > 0 {
			t.Fatalf("seed %d, conflicts %v: %s", seed, again.conflicts, JSON([]any{before, after, live, once, twice}))
		}
	}
}
