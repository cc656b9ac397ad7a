package helm

import (
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAKindThatIsGone(t *testing.T) {
	t.Parallel()
	for _, options := range []string{"", "state: absent"} {
		t.Run(options, func(t *testing.T) {
			l := newLab(t)
			l.Apply(t, "", l.gadgets("v1"))
			l.helm(l.chart(greeter+l.gadget("v1", "name: g", "")+l.gadget("v1", "name: last, annotations: {helm.sh/hook: pre-delete}", "")), "")
			l.kubectl("delete", "crd", "gadgets."+l.ns+".test")
			l.changes(l.chart(""), options, "-ConfigMap words")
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
			l := newLab(t)
			l.Apply(t, "", l.gadgets("v1beta1", "v1"))
			l.helm(l.chart(l.gadget("v1beta1", "name: stays", "old: x")+l.gadget("v1beta1", "name: dropped", "")+
				l.gadget("v1beta1", "name: last, annotations: {helm.sh/hook: pre-delete}", "")), "")
			l.Apply(t, "", l.gadgets("v1"))
			l.changes(l.chart(l.gadget("v1", "name: stays", "new: x")), options, want...)
			if options == "" {
				l.expect(l.ns+".test/v1 Gadget", "stays", "{new: x}", "spec")
				back := l.engine.Fail(t, "helm_rollback", "{name: app, namespace: %s, revision: 1}", l.ns)
				testenv.Contains(t, back["msg"], "revision 1 has it at "+l.ns+".test/v1beta1, which the cluster no longer serves")
				testenv.Equal(t, "state", l.state(), "2 deployed")
			}
		})
	}
}
