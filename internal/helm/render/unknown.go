package render

import (
	"context"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// NoteUnknown tells a plan that is being made which fields of a revision differ on every run.
func (r *Renderer) NoteUnknown(ctx context.Context, number int) {
	if r.store.Unknown == nil {
		return
	}
	found := r.store.Unknown.Set
	first, err := r.Output(ctx, FirstCases(number)...)
	if err != nil {
		return // The run's own render says why.
	}
	// What earlier tasks drew at random reaches this chart through its values and its lookups.
	other := r.WithLookupsEdited(func(answer object.Object) { found.Perturb([]any{answer["data"], answer["spec"]}) })
	other.Values = object.Object(r.Values).Copy()
	found.Perturb(other.Values)
	secondCases := []Case{{Revision: number, Functions: PinnedFunctions(true)}, {Revision: number}}
	second, err := other.Output(ctx, secondCases...)
	if err != nil { // The chart may check the form of a value.
		second, _ = r.Output(ctx, secondCases...)
	}
	for i := range min(len(first), len(second)) {
		if first[i].Kind() == second[i].Kind() {
			found.Compare(first[i].Object, second[i].Object)
		}
	}
}
