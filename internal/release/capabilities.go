package release

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/hawser-k8s/hawser/internal/charts"
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
)

// discover gives the renderer the cluster's .Capabilities, unless it has them.
func (r *renderer) discover(ctx context.Context) error {
	if r.discovered() {
		return nil
	}
	_, connection, err := r.target.configuration(r.target.client.LibraryConfig(ctx))
	if err != nil {
		return err
	}
	version, err := connection.discovery.ServerVersion()
	if err != nil {
		return fmt.Errorf("cannot read the server's version: %w", err)
	}
	served, err := action.GetVersionSet(connection.discovery)
	r.capabilities = &common.Capabilities{
		KubeVersion: common.KubeVersion{Version: version.GitVersion, Major: version.Major, Minor: version.Minor},
		APIVersions: served, HelmVersion: common.DefaultCapabilities.HelmVersion,
	}
	return err
}

func (r *renderer) discovered() bool { return r.capabilities != common.DefaultCapabilities }

// expectCRDs lets the render of an install see the crds/ folders, which Helm applies first.
func (r *renderer) expectCRDs() error {
	c, values, err := r.inputs()
	if err == nil {
		err = chartutil.ProcessDependencies(c, values)
	}
	if err != nil {
		return err
	}
	r.lookups.planned, err = crdsOf(c)
	for _, resource := range servedBy(r.lookups.planned) {
		r.capabilities.APIVersions = append(r.capabilities.APIVersions, resource.APIVersion, resource.APIVersion+"/"+resource.Kind)
	}
	return err
}

func servedBy(documents []document) (resources []cluster.Resource) {
	for _, d := range documents {
		if d.GroupKind() == object.CRD {
			resources = append(resources, cluster.ServedBy(d.Object)...)
		}
	}
	return resources
}

// needsCapabilities is false only if no template can name them, also through tpl.
func (r *renderer) needsCapabilities() bool {
	const word = "Capabilities"
	needs := bytes.Contains(object.Canonical([]any{r.values, r.defaults}), []byte(word))
	charts.Walk(r.spec.Chart.Chart, func(c *chart.Chart) {
		needs = needs || c.Metadata.KubeVersion != "" || mentions(c.Raw, word)
	})
	return needs
}

func mentions(files []*common.File, word string) bool {
	return slices.ContainsFunc(files, func(file *common.File) bool { return bytes.Contains(file.Data, []byte(word)) })
}
