package render

import (
	"testing"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/hawser-k8s/hawser/internal/cluster"
	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestWhichKubernetesARenderWithoutAClusterAssumes(t *testing.T) {
	for wanted, asInHelm3 := range map[string]bool{"": true, ">=1.20.0-0": true, "<1.35.0-0": true, ">=1.35.0-0": false} {
		assumed := offlineCapabilities(&chart.Chart{Metadata: &chart.Metadata{KubeVersion: wanted}})
		Equal(t, "1.34 for "+wanted, assumed.KubeVersion.Minor == "34", asInHelm3)
	}
}

func TestAnAPIThatIsDownCountsAsPresent(t *testing.T) {
	catalog := &cluster.APICatalog{Resources: []object.Resource{{APIVersion: "v1", Kind: "Pod"}}, Unavailable: []string{"metrics.test/v1"}}
	versions := apiVersions(catalog, func() [][]byte {
		return [][]byte{[]byte(`Has (print "metrics.test/v1/" "Sample")`), []byte("Other")}
	})
	for asked, want := range map[string]bool{
		"v1/Pod": true, "metrics.test/v1": true, "metrics.test/v1/Sample": true, "metrics.test/v1/Other": false, "other.test/v1": false,
	} {
		Equal(t, asked, versions.Has(asked), want)
	}
}
