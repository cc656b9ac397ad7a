package install

import (
	"reflect"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestRoutingYAMLSpellsOutTheSharedRouteOnce(t *testing.T) {
	real := parseRouting([]byte(`
plugin_routing:
  modules:
    a_first: {redirect: other.collection.first}
    k8s_auth: {action_plugin: kubernetes.core.k8s_info, deprecation: {warning_text: "It has moved."}}
`))
	for name, c := range map[string]struct {
		runtime object.Object
		spelled int
	}{
		"no module of ours":        {real, 0},
		"the drop-in alone":        {routing(nil), 1},
		"beside a real copy's own": {routing(real.Copy()), 1},
	} {
		t.Run(name, func(t *testing.T) {
			text := RoutingYAML(c.runtime)
			if got := strings.Count(text, "hawser.k8s.run"); got != c.spelled {
				t.Errorf("the route is spelled out %d times, want %d:\n%s", got, c.spelled, text)
			}
			got, want := parseRouting([]byte(text)), parseRouting([]byte(object.YAML(c.runtime)))
			if want == nil || !reflect.DeepEqual(got, want) {
				t.Errorf("it reads as %v, want %v", got, want)
			}
		})
	}
}
