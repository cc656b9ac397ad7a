package pods

import (
	"bufio"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAHelmWaitNamesWhatKeepsThePodsBack(t *testing.T) {
	t.Parallel()
	c, dir := NodeCluster(t, Newest), t.TempDir()
	ns := c.NewNamespace(t)
	WriteFile(t, dir, "Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
	WriteFile(t, dir, "templates/web.yaml",
		`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {a: b} },
  template: {metadata: {labels: {a: b} }, spec: {containers: [{name: web, image: "lab.test/missing:1", imagePullPolicy: Never}]} } } }`)
	play := WriteFile(t, t.TempDir(), "play.yml", "[{hosts: localhost, gather_facts: false, "+
		"tasks: [{kubernetes.core.helm: {name: app, namespace: "+ns+", chart_ref: "+dir+", wait: true}}]}]")
	command := Ansible{Tools: Newest, Kubeconfig: c.Kubeconfig}.Command(t, "ansible-playbook", play)
	output, err := command.StderrPipe()
	Must(t, err)
	Must(t, command.Start())
	var said string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if said == "" && strings.HasSuffix(lines.Text(), "ErrImageNeverPull") {
			said = lines.Text()
			c.Kubectl(t, "-n", ns, "set", "image", "deployment/web", "web="+Image)
		}
	}
	Must(t, command.Wait())
	Equal(t, "said", said, "waiting: [localhost] Deployment "+ns+"/web: 0 of 1 replicas are available; ErrImageNeverPull")
}
