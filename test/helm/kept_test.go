package helm

import (
	"fmt"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func namespace(name string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s}}\n", name)
}

func TestAnUpgradeKeepsWhatAnotherReleaseHasAdopted(t *testing.T) {
	l := newFixture(t)
	l.helm(l.chart(greeter+configMap("moved", "")+configMap("dropped", "")), "")
	l.engine.Run(t, "helm", "{name: other, namespace: %s, chart_ref: %q, take_ownership: true}", l.ns, l.chart(configMap("moved", "")))
	_, real := l.expectChanges(l.chart(greeter), "", "-ConfigMap dropped")
	testenv.Contains(t, real["warnings"], "/moved is not deleted, because it belongs to the release "+l.ns+"/other")
}

func TestANamespaceStaysWithWhatItHolds(t *testing.T) {
	for name, c := range map[string]struct {
		annotations string
		stays       bool // in the chart
		options     string
	}{
		"an object of the chart":        {"", true, ""},
		"a kept object in an upgrade":   {keepPolicy, false, ""},
		"a kept object in an uninstall": {keepPolicy, false, "state: absent, wait: true"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newFixture(t)
			team := l.ns + "-team"
			inner := fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: inner, namespace: %s, annotations: {%s}}}\n",
				team, c.annotations)
			l.helm(l.chart(greeter+namespace(team)+inner), "")
			if !c.stays {
				inner = ""
			}
			_, real := l.expectChanges(l.chart(inner), c.options, "-ConfigMap words")
			testenv.Contains(t, real["warnings"], "Namespace "+team, "because it holds Secret "+team+"/inner")
			testenv.Equal(t, "terminating", l.Get(t, "Namespace", "", team).IsTerminating(), false)
		})
	}
}

func TestAnUpgradeKeepsTheNamespaceOfItsRecord(t *testing.T) {
	l := newFixture(t)
	l.helm(l.chart(namespace(l.ns)+greeter), "take_ownership: true")
	_, real := l.expectChanges(l.chart(""), "", "-ConfigMap words")
	testenv.Contains(t, real["warnings"], "because it holds the record of the release")
}
