package release

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"text/template"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	kubefake "helm.sh/helm/v4/pkg/kube/fake"
	"helm.sh/helm/v4/pkg/postrenderer"
	releasecommon "helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"

	"github.com/hawser-k8s/hawser/internal/charts"
	"github.com/hawser-k8s/hawser/internal/object"
)

// renderer renders one chart with one set of values, as often as it is asked.
type renderer struct {
	target *Target
	spec   Spec
	values map[string]any // the user's, with those that are reused
	// defaults, if set, replaces the chart's own values, as --reuse-values does.
	defaults     map[string]any
	capabilities *common.Capabilities
	lookups      lookups
}

// scene is the circumstances of one render.
type scene struct {
	revision    int // 1 is an install
	functions   template.FuncMap
	ownHidden   bool // lookup does not see the release's own objects
	helmVersion string
}

// inputs returns a chart and values that Helm may change.
func (r *renderer) inputs() (*chart.Chart, map[string]any, error) {
	c, err := r.spec.Chart.Copy()
	if err == nil && r.defaults != nil {
		c.Values = object.Object(r.defaults).Copy()
	}
	return c, object.Object(r.values).Copy(), err
}

// render is Helm's own dry run, against a client and a store that are not the cluster's: so it
// costs no request but the chart's lookups.
func (r *renderer) render(ctx context.Context, s scene) (*Revision, error) {
	c, values, err := r.inputs()
	if err != nil {
		return nil, err
	}
	t, hidden := r.target, nothing
	if s.ownHidden {
		hidden = func(o object.Object) bool { return t.owns(o) || o.Annotation(helm.HookAnnotation) != "" }
	}
	configuration := action.NewConfiguration()
	configuration.KubeClient, configuration.Releases = &kubefake.PrintingKubeClient{Out: io.Discard}, storage.Init(driver.NewMemory())
	configuration.Capabilities = r.capabilities.Copy()
	if s.helmVersion != "" {
		configuration.Capabilities.HelmVersion.Version = s.helmVersion
	}
	configuration.CustomTemplateFuncs = template.FuncMap{"lookup": r.lookups.function(hidden)}
	maps.Copy(configuration.CustomTemplateFuncs, s.functions)
	var rendered any
	if s.revision == 1 {
		install := r.install(configuration)
		install.DryRunStrategy = action.DryRunServer
		rendered, err = install.RunWithContext(ctx, c, values)
	} else {
		previous := &Revision{Name: t.Name, Namespace: t.Namespace, Version: s.revision - 1, Info: &helm.Info{Status: releasecommon.StatusDeployed}}
		if err := configuration.Releases.Create(previous); err != nil {
			return nil, err
		}
		upgrade := r.upgrade(configuration)
		upgrade.DryRunStrategy = action.DryRunServer
		rendered, err = upgrade.RunWithContext(ctx, t.Name, c, values)
	}
	if err != nil {
		return nil, explainRender(c, err)
	}
	revision, ok := rendered.(*Revision)
	if !ok {
		return nil, fmt.Errorf("Helm gave a release of the unknown type %T", rendered)
	}
	return revision, nil
}

// install and upgrade hold the settings that a render and a real run share.
func (r *renderer) install(configuration *action.Configuration) *action.Install {
	install := action.NewInstall(configuration)
	install.ReleaseName, install.Namespace, install.SkipSchemaValidation = r.target.Name, r.target.Namespace, r.spec.SkipSchemaValidation
	install.PostRenderer, install.PostRenderStrategy = r.postRenderer(), r.spec.PostRenderer.Strategy
	return install
}

func (r *renderer) upgrade(configuration *action.Configuration) *action.Upgrade {
	upgrade := action.NewUpgrade(configuration)
	upgrade.Namespace, upgrade.SkipSchemaValidation = r.target.Namespace, r.spec.SkipSchemaValidation
	upgrade.PostRenderer, upgrade.PostRenderStrategy = r.postRenderer(), r.spec.PostRenderer.Strategy
	upgrade.ResetValues = true // What is reused is in the inputs already.
	return upgrade
}

func (r *renderer) postRenderer() postrenderer.PostRenderer {
	if r.spec.PostRenderer.Renderer == nil {
		return nil
	}
	return watchedRenderer{r.spec.PostRenderer, &r.target.secrets}
}

// watchedRenderer learns the secrets that a failing post-renderer might print.
type watchedRenderer struct {
	charts.PostRenderer
	secrets *secrets
}

func (w watchedRenderer) Run(manifests *bytes.Buffer) (*bytes.Buffer, error) {
	documents, _ := parse("", manifests.String(), false) // Helm has parsed them.
	w.secrets.learn(objectsOf(documents)...)
	return w.Renderer.Run(manifests)
}
