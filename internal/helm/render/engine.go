package render

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	helm "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/helmtext"
)

// rendering is one run of Helm's template engine. Hawser calls the engine directly, because Helm 4's actions merge
// values, order documents and post-render differently from Helm 3's.
type rendering struct {
	chart        *chart.Chart // rendering removes its disabled subcharts
	values       map[string]any
	release      common.ReleaseOptions
	capabilities *common.Capabilities
	functions    template.FuncMap
	skipSchema   bool
	helm4Nulls   bool
}

// files renders the chart. It returns each template's output by file name, and NOTES.txt separately.
func (r rendering) files(ctx context.Context) (files map[string]string, notes string, err error) {
	scope, err := r.scope()
	if err != nil {
		return nil, "", err
	}
	wanted := r.chart.Metadata.KubeVersion
	version := r.capabilities.KubeVersion.String()
	if wanted != "" && !chartutil.IsCompatibleRange(wanted, version) {
		return nil, "", fmt.Errorf("chart requires kubeVersion: %s which is incompatible with Kubernetes %s", wanted, version)
	}
	files, err = engine.Engine{CustomTemplateFuncs: r.functions}.RenderWithContext(ctx, r.chart, scope)
	notes = files[path.Join(r.chart.Name(), "templates", "NOTES.txt")]
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	return files, notes, err
}

// scope returns the top-level object that templates see, with .Values, .Release and so on.
func (r rendering) scope() (common.Values, error) {
	if err := chartutil.ProcessDependencies(r.chart, r.values); err != nil {
		return nil, err
	}
	scope, err := util.ToRenderValuesWithSchemaValidation(r.chart, r.values, r.release, r.capabilities, r.skipSchema || !r.helm4Nulls)
	if r.helm4Nulls {
		return scope, err
	}
	values, err := charts.ValuesWithChartDefaults(r.chart, r.values)
	if err != nil {
		return nil, err
	}
	if !r.skipSchema {
		if err := util.ValidateAgainstSchema(r.chart, values); err != nil {
			return nil, fmt.Errorf("%s\n%w", helmtext.SchemaErrorHeading, err)
		}
	}
	scope["Values"] = values
	return scope, nil
}

// sortFiles splits rendered files into documents and hooks, ordered and trimmed as Helm 3 does.
func sortFiles(files map[string]string) ([]RenderedDocument, []*helm.Hook, error) {
	split := map[string]string{}
	for name, content := range files {
		split[name] = splitAsHelm3(content)
	}
	// Helm 4 installs webhook configurations before custom resources, which the webhooks then reject while their server
	// starts. Helm 3's order is kept.
	order := slices.DeleteFunc(slices.Clone(releaseutil.InstallOrder), func(kind string) bool {
		return strings.HasSuffix(kind, "WebhookConfiguration")
	})
	hooks, manifests, err := releaseutil.SortManifests(split, nil, order)
	for _, hook := range hooks {
		hook.Manifest = restored(hook.Manifest)
	}
	documents := make([]RenderedDocument, len(manifests))
	for i, manifest := range manifests {
		documents[i] = RenderedDocument{manifest.Name, restored(manifest.Content)}
	}
	return documents, hooks, err
}

// keptMarker temporarily replaces the second of two consecutive "---" lines. Helm 3 leaves that line in the document,
// and Helm 4 would drop it.
const keptMarker = "#hawser---"

var (
	helm3Separator = regexp.MustCompile(`(?:^|\s*\n)---\s*`)
	leadingMarker  = regexp.MustCompile(`^---(\r?\n|$)`)
)

// splitAsHelm3 rewrites a file's document separators so that Helm 4 splits it into the same documents as Helm 3.
func splitAsHelm3(content string) string {
	documents := helm3Separator.Split(strings.TrimSpace(content), -1)
	for i, document := range documents {
		documents[i] = leadingMarker.ReplaceAllString(document, keptMarker+"$1")
	}
	return strings.Join(documents, "\n---\n")
}

func restored(document string) string {
	document = strings.TrimSpace(document)
	if rest, kept := strings.CutPrefix(document, keptMarker); kept {
		return "---" + rest
	}
	return document
}
