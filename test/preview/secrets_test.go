package preview

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestMaskingDoesNotDependOnTheOrderOfTasks(t *testing.T) {
	s := newSite(t)
	const ofSecret, ofNoLog, short = "made-up-value-of-a-secret", "made-up-value-under-no-log", "pin-42"
	s.write(configMap("ns", "copy", ofSecret) + `
- k8s: {kind: Secret, namespace: '{{ ns }}', name: a, definition: {stringData: {password: ` + ofSecret + `}}}
  no_log: true
- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: b, definition: {data: {licence: ` + ofNoLog + `, lock: ` + short + `}}}
  no_log: true
- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: b, definition: {data: {mode: "{{ mode | default('first') }}"}}}`)
	stdout, stderr := s.hawser(1, "diff -o markdown --out site.plan")
	Lacks(t, stdout+stderr+s.read("site.plan")+s.read("report.json"), ofSecret, ofNoLog, short)
	Contains(t, stdout, "+  k: '***'", "+  mode: first")

	s.run()
	Lacks(t, s.read("report.json"), ofSecret, ofNoLog, short)
	stdout, _ = s.hawser(1, "diff", "-e", "mode=second")
	Lacks(t, stdout, ofNoLog, short) // The no_log task has nothing to write this time.
	Contains(t, stdout, "lock: '***'", "+  mode: second")

	s.ansible.Unset = "ANSIBLE_CALLBACKS_ENABLED"
	s.write(`
- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: b, definition: {data: {licence: ` + ofNoLog + `, lock: ` + short + `}}}
  no_log: true` + deletion("ConfigMap", "b"))
	printed := s.run("--diff")
	Lacks(t, printed, ofNoLog, short)
	Contains(t, printed, "first")
}

func TestCredentialsAreMaskedByTheirForm(t *testing.T) {
	s := newSite(t)
	workload := func(name, container string) string {
		return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: " +
			name + "}, spec: {replicas: 0, selector: {matchLabels: {app: a}}, " +
			"template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, " + container + "}]}}}}"
	}
	s.Apply(t, s.ns, workload("old", "image: 'app:1', env: [{name: DB_PASSWORD, value: made-up-live}]"))
	s.write("\n- k8s: {namespace: '{{ ns }}', definition: [" + workload("old", "image: 'app:2'") + ", " + workload("new",
		`image: 'app:1', env: [{name: DB_PASSWORD, value: made-up-new}, {name: URL, value: 'postgres://app:made-up-url@db/app'}]`) +
		"]}" + `
- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: tls,
    definition: {data: {pem: "-----BEGIN PRIVATE KEY-----\nmade-up-key\n-----END PRIVATE KEY-----"}}}`)
	stdout, stderr := s.hawser(1, "diff -o markdown --out site.plan", "--diff")
	Lacks(t, stdout+stderr+s.read("site.plan")+s.read("report.json"), "made-up")
	Contains(t, stdout, "postgres://app:***@db/app", "+        image: app:2", "BEGIN PRIVATE KEY")
}
