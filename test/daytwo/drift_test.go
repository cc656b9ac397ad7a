package daytwo

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestDriftCanWarnFailOrBeIgnored(t *testing.T) {
	t.Parallel()
	for _, serverSide := range []string{"false", "true"} {
		t.Run("server-side "+serverSide, func(t *testing.T) {
			l := newFixture(t)
			l.try("helm", "server_side: '%s'", serverSide)
			l.expect("ok", "helm", "drift: fail")
			l.Kubectl(t, "-n", l.ns, "patch", "configmap", "app", "-p", `{"data": {"colour": "black", "size": null}}`)
			l.Kubectl(t, "-n", l.ns, "set", "env", "deployment/web", "B=theirs")
			l.Kubectl(t, "-n", l.ns, "patch", "secret", "only-red", "-p", `{"stringData": {"password": "their-password"}}`)
			said := []string{
				"/app was edited (data.colour by kubectl-patch, data.size)",
				"containers[0].env[1].value by kubectl-set", "data.password by",
			}
			Contains(t, l.expect("ok", "helm", "")["warnings"], said...)
			gate := l.expect("failed", "helm", "drift: fail")
			Contains(t, gate["msg"], said...)
			Lacks(t, gate, "-password")
			Contains(t, l.expect("failed", "helm", "drift: fail, values: {colour: green}")["msg"], said...)

			ansible := Ansible{Tools: Newest, Kubeconfig: l.Kubeconfig}
			for _, form := range []string{"text", "markdown", "json", "html"} {
				shown, err := ansible.HawserCommand(t, "helm", "diff", "app", l.chart, "-n", l.ns, "-o", form).Output()
				Must(t, err)
				Contains(t, string(shown), "data.colour", "kubectl-patch")
			}
			shown, err := ansible.HawserCommand(t, "helm", "diff", "app", l.chart, "-n", l.ns,
				"--drift=fail", "--drift-ignore=ConfigMap/app=data.colour").Output()
			Contains(t, err, "exit status 2")
			Contains(t, string(shown), "/app was edited (data.size)")

			const excuses = `drift_ignore: [{kind: ConfigMap, name: app, fields: [data.colour]}, {kind: Secret},
  {kind: Deployment, name: web, fields: ["spec.template.spec.containers[0].env[1]"]}]`
			Equal(t, "corrected objects", len(l.expect("changed", "helm", "drift: correct, "+excuses).List("diff")), 1)
			Equal(t, "afterwards", l.Get(t, "ConfigMap", l.ns, "app")["data"], map[string]string{"colour": "black", "size": "small"})
			l.expect("ok", "helm", "drift: fail, "+excuses)
			Contains(t, l.expect("failed", "helm", "drift_ignore: [{kind: A, fields: ['a[']}]")["msg"], "drift_ignore", "not a field path")

			l.try("k8s", "kind: ConfigMap, name: app, definition: {data: {size: large}}")
			Contains(t, l.try("helm", "%s", excuses)["warnings"], "data.size by hawser", "a later task", "drift_ignore")
			l.expect("changed", "helm", "drift: fail, values: {colour: green}, force_conflicts: %s, "+
				"drift_ignore: [{kind: ConfigMap}, {kind: Secret}, {kind: Deployment}]", serverSide)
		})
	}
}
