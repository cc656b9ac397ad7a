package inventory

import (
	"cmp"
	"fmt"
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"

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

// AsServed returns a stored hook at API versions that are still served. gone are the objects that it leaves out, because their kind is not.
func (v *Inventory) AsServed(hook *helm.Hook) (_ string, gone []revision.Document, _ error) {
	documents, err := revision.Parse(hook.Path, hook.Manifest, false)
	var manifest strings.Builder
	for _, d := range documents {
		served, err := v.servedAs(d)
		if err != nil {
			return "", nil, err
		} else if served.Kind == "" {
			gone = append(gone, d)
			continue
		}
		d.Object["apiVersion"] = served.APIVersion
		fmt.Fprintf(&manifest, "---\n# Source: %s\n%s\n", hook.Path, object.Canonical(d.Object))
	}
	return manifest.String(), gone, err
}
