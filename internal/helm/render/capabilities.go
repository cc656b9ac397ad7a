package render

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// DiscoverCapabilities reads the cluster's version and APIs for .Capabilities. It does nothing the second time.
func (r *Renderer) DiscoverCapabilities(ctx context.Context) error {
	if r.Discovered != nil {
		return nil
	}
	version, err := r.store.ServerVersion(ctx)
	if err != nil {
		return err
	}
	catalog, err := r.store.DiscoverAPIs(ctx)
	if err != nil {
		return err
	}
	r.Discovered = &common.Capabilities{
		KubeVersion: common.KubeVersion{
			Version: version.String("gitVersion"),
			Major:   version.String("major"),
			Minor:   version.String("minor"),
		},
		APIVersions: apiVersions(catalog, r.texts), HelmVersion: common.DefaultCapabilities.HelmVersion,
	}
	return nil
}

// Capabilities returns a copy of what templates see as .Capabilities.
func (r *Renderer) Capabilities() *common.Capabilities {
	capabilities := cmp.Or(r.Discovered, common.DefaultCapabilities).Copy()
	capabilities.APIVersions = slices.Clone(capabilities.APIVersions)
	for _, served := range revision.ResourcesDefinedByCRDs(r.lookups.planned) {
		capabilities.APIVersions = append(capabilities.APIVersions, served.APIVersion, served.APIVersion+"/"+served.Kind)
	}
	return capabilities
}

// offlineCapabilities returns the .Capabilities for rendering without a cluster. They are Helm 3.19's, or Helm 4's if
// the chart requires a newer Kubernetes.
func offlineCapabilities(c *chart.Chart) *common.Capabilities {
	const version = "v1.34.0"
	if wanted := c.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, version) {
		return common.DefaultCapabilities.Copy()
	}
	newer := []string{
		"lifecycle.k8s.io/v1alpha1", "scheduling.k8s.io/v1alpha3", "storagemigration.k8s.io/v1", "storagemigration.k8s.io/v1beta1",
	}
	removed := []string{"autoscaling/v2beta1", "autoscaling/v2beta2", "scheduling.k8s.io/v1alpha1", "storagemigration.k8s.io/v1alpha1"}
	versions := slices.DeleteFunc(slices.Concat(common.DefaultVersionSet, removed), func(v string) bool {
		return slices.Contains(newer, v)
	})
	return &common.Capabilities{
		KubeVersion: common.KubeVersion{Version: version, Major: "1", Minor: "34"},
		APIVersions: versions, HelmVersion: common.DefaultCapabilities.HelmVersion,
	}
}

// apiVersions returns the entries of .Capabilities.APIVersions. An aggregated API that is down counts as present, or an
// upgrade would delete the objects that are conditional on it. Its kinds cannot be discovered, so every capitalised
// word in a chart file that mentions its group is listed as a kind.
func apiVersions(catalog *cluster.APICatalog, texts func() [][]byte) common.VersionSet {
	var versions common.VersionSet
	for _, served := range slices.Concat(catalog.Resources, catalog.Subresources) {
		versions = append(versions, served.APIVersion, served.APIVersion+"/"+served.Kind)
	}
	for _, down := range catalog.Unavailable {
		versions = append(versions, down)
		group := []byte(object.Ref{APIVersion: down}.Group())
		words := regexp.MustCompile(`\b[A-Z][A-Za-z0-9]+`)
		for _, text := range texts() {
			if bytes.Contains(text, group) {
				for _, kind := range words.FindAll(text, -1) {
					versions = append(versions, down+"/"+string(kind))
				}
			}
		}
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

// texts returns the values and chart files, which are all the places where a template could get an API's name.
func (i Input) texts() [][]byte {
	texts := [][]byte{object.CanonicalJSON([]any{i.Values, i.Defaults})}
	charts.WalkWithSubcharts(i.Chart.Chart, func(c *chart.Chart) {
		for _, file := range c.Raw {
			texts = append(texts, file.Data)
		}
	})
	return texts
}

// NeedsCapabilities reports whether a template could use .Capabilities, including through tpl and the values.
func (i Input) NeedsCapabilities() bool {
	const word = "Capabilities"
	needs := bytes.Contains(object.CanonicalJSON([]any{i.Values, i.Defaults}), []byte(word))
	charts.WalkWithSubcharts(i.Chart.Chart, func(c *chart.Chart) {
		needs = needs || c.Metadata.KubeVersion != "" || mentions(c.Raw, word)
	})
	return needs
}

func mentions(files []*common.File, word string) bool {
	return slices.ContainsFunc(files, func(file *common.File) bool { return bytes.Contains(file.Data, []byte(word)) })
}
