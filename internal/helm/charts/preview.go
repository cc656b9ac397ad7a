package charts

import (
	"cmp"
	"fmt"
	"strings"

	helmregistry "helm.sh/helm/v4/pkg/registry"

	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/registry"
	"github.com/hawser-k8s/hawser/internal/helm/repository"
)

// withPreviewedRepository adds the URL and credentials to a chart's source if its repository or registry login exists
// only in the preview, where Helm cannot find it.
func withPreviewedRepository(h *home.Home, source Source) (Source, error) {
	if !h.IsPreview() || source.Username != "" {
		return source, nil
	}
	if address := cmp.Or(source.RepoURL, source.Ref); helmregistry.IsOCI(address) {
		login, _ := registry.PreviewedLogin(h, registry.Host(address))
		source.Username = login.Username
		source.Password = login.Password
		return source, nil
	}
	name, chart, _ := strings.Cut(source.Ref, "/")
	if source.RepoURL != "" || strings.Contains(source.Ref, "://") || !repository.HasPreviewedChange(h, name) && !h.IndexesAreStale() {
		return source, nil
	}
	entry, err := repository.Get(h, name)
	if entry == nil {
		return source, cmp.Or(err, fetchError(source.Ref, fmt.Errorf("repo %s not found", name)))
	}
	source.owner = entry
	source.Ref = chart
	source.RepoURL = entry.URL
	source.Username = entry.Username
	source.Password = entry.Password
	source.PassCredentials = entry.PassCredentialsAll
	return source, nil
}
