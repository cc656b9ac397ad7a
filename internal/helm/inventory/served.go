package inventory

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// formerlyInExtensions maps the kinds that moved out of the "extensions" API group to their current API versions.
var formerlyInExtensions = map[string]string{
	"Deployment": "apps/v1", "DaemonSet": "apps/v1", "ReplicaSet": "apps/v1",
	"Ingress": "networking.k8s.io/v1", "NetworkPolicy": "networking.k8s.io/v1", "PodSecurityPolicy": "policy/v1beta1",
}

// servedAs returns the API resource under which a stored document's object is served now. It returns the zero Resource
// if the kind no longer exists, in which case the object does not either.
func (v *Inventory) servedAs(d revision.Document) (object.Resource, error) {
	ref := d.Ref()
	if ref.Group() == "extensions" {
		ref.APIVersion = cmp.Or(formerlyInExtensions[ref.Kind], ref.APIVersion)
	}
	served, err := v.store.ResolveAnyVersion(v.ctx, ref)
	if err != nil {
		return served, fmt.Errorf("%s: %w", d.Describe(), err)
	}
	return served, nil
}

// ConvertedManifest is a stored manifest, rewritten for the API versions that are served now.
type ConvertedManifest struct {
	Manifest string
	Moved    bool                // some object's apiVersion was changed
	Gone     []revision.Document // the objects that were left out, because their kind no longer exists
}

// ConvertToServedVersions rewrites a stored manifest for the API versions that are served now. Like the mapkubeapis plugin, it changes
// only apiVersion.
func (v *Inventory) ConvertToServedVersions(source, manifest string) (ConvertedManifest, error) {
	documents, err := revision.Parse(source, manifest, false)
	var result ConvertedManifest
	var rewritten strings.Builder
	for _, d := range documents {
		served, err := v.servedAs(d)
		if err != nil {
			return result, err
		} else if served.Kind == "" {
			result.Gone = append(result.Gone, d)
			continue
		}
		result.Moved = result.Moved || served.APIVersion != d.APIVersion()
		d.Object["apiVersion"] = served.APIVersion
		fmt.Fprintf(&rewritten, "---\n# Source: %s\n%s\n", d.Source, object.CanonicalJSON(d.Object))
	}
	if result.Manifest = manifest; result.Moved || len(result.Gone) > 0 {
		result.Manifest = rewritten.String()
	}
	return result, err
}
