package render

import (
	"context"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// MarkUnknownFields renders the chart twice to find the fields that differ on every run, and marks them in the plan as
// known only when applied. It does nothing unless a plan is being made.
func (r *Renderer) MarkUnknownFields(ctx context.Context, number int) {
	if r.store.UnknownTracker == nil {
		return
	}
	found := r.store.UnknownTracker.Set
	first, err := r.RenderAndParse(ctx, VariantsForFirstRender(number)...)
	if err != nil {
		return // The real render reports the error.
	}
	// Random values from earlier tasks reach this chart through its values and lookups, so those are altered in the
	// second render.
	other := r.WithEditedLookupResults(func(answer object.Object) { found.AlterUnknownValues([]any{answer["data"], answer["spec"]}) })
	other.Values = object.Object(r.Values).Copy()
	found.AlterUnknownValues(other.Values)
	secondVariants := []RandomnessVariant{{Revision: number, Functions: DeterministicTemplateFuncs(true)}, {Revision: number}}
	second, err := other.RenderAndParse(ctx, secondVariants...)
	if err != nil { // The chart may reject an altered value, so the second render is repeated with the original values.
		second, _ = r.RenderAndParse(ctx, secondVariants...)
	}
	for i := range min(len(first), len(second)) {
		if first[i].Kind() == second[i].Kind() {
			found.AddChartRenders(first[i].Object, second[i].Object)
		}
	}
}
