package helm

import (
	"strings"
	"testing"

	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	typedv1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAKindThatIsGone(t *testing.T) {
	t.Parallel()
	for _, options := range []string{"", "state: absent"} {
		t.Run(options, func(t *testing.T) {
			l := newFixture(t)
			l.Apply(t, "", l.gadgets("v1"))
			l.helm(l.chart(greeter+l.gadget("v1", "name: g", "")+
				l.gadget("v1", "name: last, annotations: {helm.sh/hook: pre-delete}", "")), "")
			l.kubectl("delete", "crd", "gadgets."+l.ns+".test")
			l.expectChanges(l.chart(""), options, "-ConfigMap words")
		})
	}
}

func TestAVersionThatIsNoLongerServed(t *testing.T) {
	t.Parallel()
	for options, want := range map[string][]string{
		"":              {"-Gadget dropped", "~Gadget stays"},
		"state: absent": {"+Gadget last", "-Gadget dropped", "-Gadget stays"},
	} {
		t.Run(options, func(t *testing.T) {
			l := newFixture(t)
			l.Apply(t, "", l.gadgets("v1beta1", "v1"))
			l.helm(l.chart(l.gadget("v1beta1", "name: stays", "old: x")+l.gadget("v1beta1", "name: dropped", "")+
				l.gadget("v1beta1", "name: last, annotations: {helm.sh/hook: pre-delete}", "")), "")
			l.Apply(t, "", l.gadgets("v1"))
			l.expectChanges(l.chart(l.gadget("v1", "name: stays", "new: x")), options, want...)
			if options == "" {
				l.expect(l.ns+".test/v1 Gadget", "stays", "{new: x}", "spec")
				back := l.engine.RunExpectingFailure(t, "helm_rollback", "{name: app, namespace: %s, revision: 1}", l.ns)
				testenv.Contains(t, back["msg"], "revision 1 has it at "+l.ns+".test/v1beta1, which the cluster no longer serves")
				testenv.Equal(t, "state", l.state(), "2 deployed")
			}
		})
	}
}

// Until Kubernetes 1.22 an Ingress was also served in the group extensions, and releases of that time still say so.
func TestAKindThatHasChangedItsGroup(t *testing.T) {
	t.Parallel()
	ingress := func(name string) string {
		return "---\n{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: " + name + "}, spec: {rules: [{host: a.test}]} }\n"
	}
	for options, want := range map[string][]string{"": {"-Ingress dropped"}, "state: absent": {"-Ingress dropped", "-Ingress stays"}} {
		t.Run(options, func(t *testing.T) {
			l := newFixture(t)
			l.helm(l.chart(ingress("stays")+ingress("dropped")), "")
			client, err := typedv1.NewForConfig(l.RESTConfig())
			testenv.Must(t, err)
			records := storage.Init(driver.NewSecrets(client.Secrets(l.ns)))
			stored, err := records.Last("app")
			testenv.Must(t, err)
			revision := stored.(*release.Release)
			revision.Manifest = strings.ReplaceAll(revision.Manifest, "networking.k8s.io/v1", "extensions/v1beta1")
			testenv.Must(t, records.Update(revision))
			l.expectChanges(l.chart(ingress("stays")), options, want...)
		})
	}
}

func TestAtomicGoesBackToARevisionWhoseVersionIsGone(t *testing.T) {
	l := newFixture(t)
	l.Apply(t, "", l.gadgets("v1beta1", "v1"))
	l.helm(l.chart(l.gadget("v1beta1", "name: g", "old: x")), "")
	l.Apply(t, "", l.gadgets("v1"))
	l.fails(l.chart(l.gadget("v1", "name: g", "new: x")+neverReady), "atomic: true, timeout: 1s", "has been rolled back")
	l.expect(l.ns+".test/v1 Gadget", "g", "{old: x}", "spec")
}
