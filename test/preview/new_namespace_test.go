package preview

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// The objects of a new namespace are dry-run in the context's namespace. The rules of that namespace, such as a
// LimitRange, must not affect them.
func TestNothingOfTheContextsNamespaceShowsInANewOne(t *testing.T) {
	t.Parallel()
	const limits = "{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [%s]}}"
	const labelled = "{apiVersion: v1, kind: Namespace, metadata: {name: NS, labels: {pod-security.kubernetes.io/%s: restricted}}}"
	for name, rules := range map[string]string{
		"defaults": fmt.Sprintf(limits, "{type: Container, default: {memory: 77Mi}}") + "\n---\n" + fmt.Sprintf(labelled, "warn") +
			"\n---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}, imagePullSecrets: [{name: foreign}]}",
		"refusals": fmt.Sprintf(limits, "{type: PersistentVolumeClaim, min: {storage: 77Mi}}") +
			"\n---\n" + fmt.Sprintf(labelled, "enforce") +
			"\n---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: foreign}, spec: {hard: {count/deployments.apps: 0}}}",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			Eventually(t, "the default account", func() bool { return s.exists("ServiceAccount", s.ns, "default") })
			s.Kubectl(t, "apply", "-n", s.ns, "-f", WriteFile(t, s.dir, "rules.yml", strings.ReplaceAll(rules, "NS", s.ns)))
			s.ansible.Kubeconfig = s.KubeconfigFor(t, "", "", s.ns)
			pod := func(name, resources string) string {
				return fmt.Sprintf(`
- k8s: {kind: Pod, namespace: '{{ fresh }}', name: %s,
    definition: {spec: {containers: [{name: c, image: lab.test/app, resources: {%s} }]} } }`, name, resources)
			}
			s.write(freshNamespace + pod("large", "requests: {memory: 128Mi}") + pod("plain", "") + deployment("fresh", "web", "1") +
				"\n- k8s: {kind: Pod, namespace: '{{ fresh }}', name: large, definition: {metadata: {labels: {a: b} } } }" +
				"\n- k8s: {namespace: '{{ fresh }}', definition: " + claim("data") + "}")
			stdout, stderr := s.hawser(1, "diff")
			Contains(t, stdout, "128Mi", "restartPolicy: Always")
			Lacks(t, stdout+stderr, "77Mi", "limits:", "limit-ranger", "foreign", "PodSecurity")

			s.write(freshNamespace + pod("wrong", "requests: {memory: 2Mi}, limits: {memory: 1Mi}"))
			stdout, stderr = s.hawser(2, "diff")
			Contains(t, stdout+stderr, "must be less than or equal to memory limit of 1Mi")
		})
	}
}
