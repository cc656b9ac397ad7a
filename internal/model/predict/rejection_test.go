package predict

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestReasonToDoubt(t *testing.T) {
	pod := mutation.NewCreate(object.MustBuiltinResource("Pod"), YAML(t, "metadata: {namespace: ns, name: p}"), mutation.Options{})
	created := func(yaml string) mutation.Change { return mutation.ChangeBetween(nil, YAML(t, yaml)) }
	const (
		security = `pods "p" is forbidden: violates PodSecurity "restricted"`
		quota    = `pods "p" is forbidden: exceeded quota: q`
		rights   = `pods is forbidden: User "dev" cannot create resource "pods"`
		hook     = "{apiVersion: batch/v1, kind: Job, metadata: {name: h, annotations: {helm.sh/hook: pre-install}}, " +
			"spec: {template: {spec: {serviceAccountName: %s}}}}"
		binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: ns}, " +
			"subjects: [{kind: User, name: %s}]}"
		oldPod = "{apiVersion: v1, kind: Pod, metadata: {namespace: ns, name: old}}"
	)
	for name, c := range map[string]struct {
		message string
		earlier mutation.Change
		doubted bool
	}{
		"Pod Security after an unrelated write": {security, created("{apiVersion: v1, kind: ConfigMap}"), false},
		"Pod Security after its namespace":      {security, created("{apiVersion: v1, kind: Namespace, metadata: {name: ns}}"), true},
		"a quota after a creation":              {quota, created(oldPod), false},
		"a quota after a deletion":              {quota, mutation.ChangeBetween(YAML(t, oldPod), nil), true},
		"rights after a binding":                {rights, created(fmt.Sprintf(binding, "dev")), true},
		"rights after another's binding":        {rights, created(fmt.Sprintf(binding, "ops")), false},
		"a hook with no rights of its own":      {rights, created(fmt.Sprintf(hook, "default")), false},
		"a hook with an account":                {rights, created(fmt.Sprintf(hook, "admin")), true},
	} {
		t.Run(name, func(t *testing.T) {
			earlier := func() []mutation.Change { return []mutation.Change{c.earlier} }
			Equal(t, name, WhyRealRunMaySucceed(metav1.Status{Code: 403, Message: c.message}, pod, earlier) != "", c.doubted)
		})
	}
}

func TestAQuotaCountsTheEarlierWrites(t *testing.T) {
	quota := YAML(t, "{metadata: {name: q}, spec: {hard: {requests.storage: 3Gi}}, status: {used: {requests.storage: 1Gi}}}")
	claim := func(size string) QuotaUsage {
		return QuotaUsageOf(object.MustBuiltinResource(object.PersistentVolumeClaim),
			YAML(t, "spec: {resources: {requests: {storage: %s}}}", size))
	}
	Equal(t, "what fits", QuotaExceededMessage(quota, claim("1Gi"), claim("1Gi")), "")
	Contains(t, QuotaExceededMessage(quota, claim("1Gi"), claim("2Gi")), "exceeded quota: q", "used: requests.storage=2Gi")
}
