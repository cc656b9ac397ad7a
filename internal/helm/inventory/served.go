package inventory

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// formerlyInExtensions are the kinds whose objects outlived their first API group, with the API version that has them now.
var formerlyInExtensions = map[string]string{
	"Deployment": "apps/v1", "DaemonSet": "apps/v1", "ReplicaSet": "apps/v1",
	"Ingress": "networking.k8s.io/v1", "NetworkPolicy": "networking.k8s.io/v1", "PodSecurityPolicy": "policy/v1beta1",
}

// servedAs returns the resource that has a stored document's object now, whatever its API version was. It is the
// zero Resource if the kind is gone, and with it the object.
func (v *Inventory) servedAs(d revision.Document) (object.Resource, error) {
	ref := d.Ref()
	if ref.Group() == "extensions" {
		ref.APIVersion = cmp.Or(formerlyInExtensions[ref.Kind], ref.APIVersion)
	}
	served, err := v.store.AnyVersion(v.ctx, ref)
	if err != nil {
		return served, fmt.Errorf("%s: %w", d.Describe(), err)
	}
	return served, nil
}

// Served is a stored manifest at the API versions that are served now.
type Served struct {
	Manifest string
	Moved    bool                // some object has another API version in it
	Gone     []revision.Document // the objects that it leaves out, because their kind is gone
}

// AsServed changes nothing of an object but its apiVersion, as the mapkubeapis plugin does.
func (v *Inventory) AsServed(source, manifest string) (Served, error) {
	documents, err := revision.Parse(source, manifest, false)
	var result Served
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
		fmt.Fprintf(&rewritten, "---\n# Source: %s\n%s\n", d.Source, object.Canonical(d.Object))
	}
	if result.Manifest = manifest; result.Moved || len(result.Gone) > 0 {
		result.Manifest = rewritten.String()
	}
	return result, err
}
