package helm

import (
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/sandbox"
	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAPreviewedLoginServesLaterTasksAndIsNotStored(t *testing.T) {
	l := newFixture(t)
	dir, host, site := l.publish(t.TempDir(), "1.0.0"), l.registry(), t.TempDir()
	l.run(testenv.Peers, "helm", "push", dir+"/demo-1.0.0.tgz", "oci://"+host+"/charts", "--username", "deploy", "--password", password)
	testenv.WriteFile(t, site, "site.yml",
		strings.NewReplacer("NS", l.ns, "HOST", host, "HELM", testenv.PinnedToolPath(t, testenv.Incumbent, "helm")).Replace(`
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.helm_registry_auth: {host: "HOST", `+login+`}
    - kubernetes.core.helm: {name: app, namespace: NS, chart_ref: "oci://HOST/charts/demo"}
    - command: HELM upgrade app oci://HOST/charts/demo -n NS --set greeting=again`))
	ansible := testenv.Ansible{Tools: testenv.Newest, Kubeconfig: l.Kubeconfig, Dir: site}
	ansible.Env = append(sandbox.EnvForHomeFolder(l.home), "SSL_CERT_FILE="+l.CAFile)
	previewed, _ := ansible.HawserCommand(t, "playbook", "diff", "site.yml").CombinedOutput()
	testenv.Contains(t, string(previewed), "v1.0.0", "again")
	testenv.Lacks(t, string(previewed), "incomplete", password)
	l.fails("oci://"+host+"/charts/demo", "", "credential")
}
