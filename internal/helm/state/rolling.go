package state

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/helm/render"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// warnOfSkippedRestart warns about workloads whose pod annotations contain the time or a random value. Charts do that
// to force new pods on every deploy, which does not happen when Hawser skips the upgrade.
func (c *comparison) warnOfSkippedRestart(ctx context.Context, r *render.Renderer, number int, first render.ParsedManifests) {
	// Only the time and random values differ in this render. A different order of map keys is not a request for new
	// pods.
	functions := render.DeterministicTemplateFuncs(true)
	for _, name := range []string{"keys", "values"} {
		functions[name] = render.DeterministicTemplateFuncs(false)[name]
	}
	again, err := r.RenderAndParse(ctx, render.RandomnessVariant{Revision: number, Functions: functions})
	if names := workloadsWithVaryingAnnotations(first, again); err == nil && len(names) > 0 {
		c.warnings = append(c.warnings, r.Release.String()+" is unchanged, so the pods of "+strings.Join(names, ", ")+
			" were not replaced, though the chart asks for that with the time or a random value in a pod annotation; "+
			"set force: true to upgrade on every run")
	}
}

// workloadsWithVaryingAnnotations returns the workloads whose pod annotations differ between two renders.
func workloadsWithVaryingAnnotations(first, second render.ParsedManifests) []string {
	names := map[string]bool{}
	others := second.ObjectsByKey()
	path := []string{"spec", "template", "metadata", "annotations"}
	for _, one := range first {
		other := object.Object(others[one.Key])
		if other != nil && one.Annotation(object.HelmHookAnnotation) == "" && !object.Equal(one.Map(path...), other.Map(path...)) {
			names[one.Kind()+" "+one.Name()] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}
