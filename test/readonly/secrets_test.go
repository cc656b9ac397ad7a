package readonly

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestSecretsThatMayNotBeReadAreListedAndThePlanAdmitsNoChangeToThem(t *testing.T) {
	s := newSite(t)
	s.chart("{apiVersion: v1, kind: ConfigMap, metadata: {name: released}}")
	s.Apply(t, s.ns, `{kind: Secret, metadata: {name: password}, stringData: {password: first-password}}
---
{kind: Secret, metadata: {name: concealed}}
---
{kind: Secret, metadata: {name: old}}`)
	reader := s.kubeconfigOf("pull-request", "")
	secrets := `
- k8s: {kind: Secret, name: password, namespace: "{{ ns }}", wait: true, preflight: true,
    definition: {stringData: {password: s3cond-Passw0rd}}}
  register: password
  failed_when: password is not changed
- k8s: {kind: Secret, name: concealed, namespace: "{{ ns }}"}
  no_log: true
- k8s: {kind: Secret, name: old, namespace: "{{ ns }}", state: absent}`
	s.write(secrets + `
- k8s: {kind: ConfigMap, name: copy, namespace: "{{ ns }}", definition: {data: {a: "{{ password.result.data.password | b64decode }}"}}}`)
	report, printed := s.hawser(reader, 1, "playbook diff site.yml --read-only --out site.plan")
	Contains(t, report, "The preview is incomplete: 3 Secrets or releases could not be compared. The rest: 1 to create",
		"Secret "+s.ns+"/password", "Secret "+s.ns+"/old")
	Lacks(t, report+printed+s.read("site.plan"), "s3cond-Passw0rd", "concealed")

	_, refusal := s.hawser(s.Kubeconfig, 2, "playbook apply site.yml --plan site.plan")
	Contains(t, refusal, "update Secret "+s.ns+"/password", "delete Secret "+s.ns+"/old", "Nothing was written")
	guarded := s.ansible(s.Kubeconfig, "ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.plan", "HAWSER_PLAN="+s.dir+"/site.plan")
	printed, _ = guarded.TryPlaybook(t, s.dir+"/site.yml")
	Contains(t, printed, "the plan does not update it")
	Equal(t, "the password", s.Get(t, "Secret", s.ns, "password").String("data", "password"), "Zmlyc3QtcGFzc3dvcmQ=")

	s.write(`
- k8s: {kind: Namespace, name: "{{ ns }}", state: absent}`)
	report, _ = s.hawser(reader, 1, "playbook diff site.yml --read-only -o json")
	Contains(t, YAML(t, report).Get("verdict", "destroyed"), "Secret")
	s.write(`
- k8s_info: {kind: Secret, name: password, namespace: "{{ ns }}"}
  ignore_errors: true
- command: kubectl apply -f -
  args: {stdin: '{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "password"} }'}`)
	_, printed = s.hawser(reader, 2, "playbook diff site.yml --read-only")
	Contains(t, printed, "cannot get resource", "failed=1", "ignored=1")

	report, _ = s.hawser(reader, 1, "helm diff app ./app --read-only")
	Contains(t, report, "1 Release could not be compared. The rest changes nothing.", "Release "+s.ns+"/app")
	Lacks(t, report, "No changes")
}

func TestAPlanOfManifestsAppliesWhileItsUnreadSecretsNeedNoChange(t *testing.T) {
	s := newSite(t)
	const set = " -n NS -f site --prune --set-name site"
	WriteFile(t, s.dir, "site/a.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: b}}")
	WriteFile(t, s.dir, "site/b.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: b}}")
	s.hawser(s.Kubeconfig, 0, "apply --yes"+set)
	reader := s.kubeconfigOf("pull-request", "")
	WriteFile(t, s.dir, "site/c.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}")
	report, _ := s.hawser(reader, 1, "diff --read-only --out site.plan -o json"+set)
	Equal(t, "not compared", len(YAML(t, report).List("verdict", "uncompared")), 2)
	s.hawser(s.Kubeconfig, 0, "apply --plan site.plan")

	WriteFile(t, s.dir, "site/b.yaml", "")
	report, _ = s.hawser(reader, 1, "diff --read-only --out site.plan"+set)
	Contains(t, report, "Secret "+s.ns+"/b")
	_, refusal := s.hawser(s.Kubeconfig, 2, "apply --plan site.plan")
	Contains(t, refusal, "delete Secret "+s.ns+"/b")
	Equal(t, "the Secrets", s.ObjectNames(t, "Secret", s.ns), []string{"a", "b"})
}
