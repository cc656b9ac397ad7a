package release

import (
	"context"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// noteUnknown tells a plan that is being made which fields of the next revision differ on every run.
func (p *plan) noteUnknown(ctx context.Context) {
	if p.target.store.Unknown == nil {
		return
	}
	found := p.target.store.Unknown.Set
	revision := p.renderedAs()
	first, err := p.output(ctx, firstCases(revision)...)
	if err != nil {
		return // The run's own render says why.
	}
	// What earlier tasks drew at random reaches this chart through its values and its lookups.
	other := *p.renderer
	perturbed := *p.lookups
	perturbed.answers = map[string][]object.Object{}
	other.values = object.Object(p.values).Copy()
	other.lookups = &perturbed
	found.Perturb(other.values)
	for question, answers := range p.lookups.answers {
		for _, answer := range answers {
			answer = answer.Copy()
			found.Perturb([]any{answer["data"], answer["spec"]})
			perturbed.answers[question] = append(perturbed.answers[question], answer)
		}
	}
	secondCases := []renderCase{{revision: revision, functions: pinnedFunctions(true)}, {revision: revision}}
	second, err := other.output(ctx, secondCases...)
	if err != nil { // The chart may check the form of a value.
		second, _ = p.output(ctx, secondCases...)
	}
	for i := range min(len(first), len(second)) {
		if first[i].Kind() == second[i].Kind() {
			found.Compare(first[i].Object, second[i].Object)
		}
	}
}
