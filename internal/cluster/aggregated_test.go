package cluster

import (
	"slices"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestWhichResourcesKubernetesServesItself(t *testing.T) {
	sorted := slices.Sorted(slices.Values(crdVerbs))
	for name, c := range map[string]struct {
		apiVersion string
		verbs      []string
		want       bool
	}{
		"the core group":                   {"v1", nil, true},
		"a group without a domain":         {"apps/v1", sorted, true},
		"a built-in group under k8s.io":    {"rbac.authorization.k8s.io/v1", sorted, true},
		"an aggregated group under k8s.io": {"metrics.k8s.io/v1beta1", []string{"get", "list"}, false},
		"a custom resource":                {"cert-manager.io/v1", crdVerbs, true},
		"OpenShift's own server":           {"image.openshift.io/v1", sorted, false},
		"a kind of which nothing is known": {"example.com/v1", nil, false},
	} {
		Equal(t, name, servedByKubernetes(object.Resource{APIVersion: c.apiVersion, Verbs: c.verbs}), c.want)
	}
}
