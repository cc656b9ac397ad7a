// Package render renders a chart and values into a revision, as Helm 3 does. It reads the cluster but never writes.
package render

import (
	"context"
	"maps"
	"text/template"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Input holds the chart, values and options from which a release is rendered.
type Input struct {
	Release revision.Release
	Chart   charts.Chart
	Values  map[string]any // the user's values, including those reused from the previous revision
	// Defaults, if set, replaces the chart's own values, as --reuse-values does.
	Defaults     map[string]any
	PostRenderer charts.PostRenderer
	SkipSchema   bool
	Helm4Nulls   bool // treat nulls as Helm 4 does; only used to recognise an older revision
}

// Renderer renders one Input any number of times. Every render sees the same lookup results and capabilities.
type Renderer struct {
	Input
	// ReadClock is set once a template has called the pinned now function.
	ReadClock bool
	// Discovered holds the cluster's .Capabilities once DiscoverCapabilities has read them.
	Discovered *common.Capabilities

	store   *store.Store
	lookups *lookups
}

// New returns a Renderer that reads the cluster through s.
func New(s *store.Store, input Input) *Renderer {
	return &Renderer{Input: input, store: s, lookups: &lookups{store: s, answers: map[lookupArgs][]object.Object{}}}
}

// RandomnessVariant holds the settings that vary between renders of the same Input.
type RandomnessVariant struct {
	Revision    int // the value of .Release.Revision; 1 means an install
	Functions   template.FuncMap
	OwnHidden   bool // lookup does not see the release's own objects
	HelmVersion string
}

// copies returns copies of the chart and the values, because Helm modifies both while it renders.
func (i Input) copies() (*chart.Chart, map[string]any, error) {
	c, err := i.Chart.Copy()
	if err == nil && i.Defaults != nil {
		c.Values = object.Object(i.Defaults).Copy()
	}
	return c, object.Object(i.Values).Copy(), err
}

// ChartWithEnabledSubcharts returns the chart without the subcharts that the values disable.
func (i Input) ChartWithEnabledSubcharts() (*chart.Chart, error) {
	c, values, err := i.copies()
	if err != nil {
		return nil, err
	}
	return c, chartutil.ProcessDependencies(c, values)
}

// Render renders the chart into a revision. It sends no requests except for the chart's lookups.
func (r *Renderer) Render(ctx context.Context, s RandomnessVariant) (*revision.Revision, error) {
	c, values, err := r.copies()
	if err != nil {
		return nil, err
	}
	hidden := func(o object.Object) bool { return s.OwnHidden && r.isOwn(o) }
	run := rendering{
		chart: c, values: values, capabilities: r.Capabilities(), skipSchema: r.SkipSchema, helm4Nulls: r.Helm4Nulls,
		functions: template.FuncMap{"lookup": r.lookups.function(ctx, hidden)},
		release: common.ReleaseOptions{
			Name: r.Release.Name, Namespace: r.Release.Namespace, Revision: s.Revision,
			IsInstall: s.Revision == 1, IsUpgrade: s.Revision > 1,
		},
	}
	maps.Copy(run.functions, s.Functions)
	if now, pinned := s.Functions["now"].(func() time.Time); pinned {
		run.functions["now"] = func() time.Time {
			r.ReadClock = true
			return now()
		}
	}
	if s.HelmVersion != "" {
		run.capabilities.HelmVersion.Version = s.HelmVersion
	}
	files, notes, err := run.files(ctx)
	rev := &revision.Revision{
		Name:      r.Release.Name,
		Namespace: r.Release.Namespace,
		Version:   s.Revision,
		Chart:     c,
		Config:    values,
		Info:      &helm.Info{Notes: notes},
	}
	if err == nil {
		err = maskingPostRenderer{r.PostRenderer, r.store.Secrets}.assemble(ctx, rev, files)
	}
	if err != nil {
		return nil, RedactError(c, values, r.store.Secrets, err)
	}
	return rev, nil
}

// isOwn reports whether a live object belongs to the release, or is a hook that may belong to it.
func (r *Renderer) isOwn(o object.Object) bool {
	return r.Release.Owns(o) || o.Annotation(object.HelmHookAnnotation) != ""
}
