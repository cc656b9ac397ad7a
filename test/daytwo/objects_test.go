package daytwo

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestWaitingForAField(t *testing.T) {
	l := newFixture(t)
	Contains(t, l.expect("failed", "k8s", "kind: ConfigMap, name: a, wait_for: {path: '.data[k'}")["msg"], "wait_for", "not a JSONPath")
	Equal(t, "written", l.ObjectNames(t, "ConfigMap", l.ns), []string{})
	Contains(t, l.try("k8s_info", "kind: ConfigMap, name: a, wait_timeout: 0, wait_for: {path: .data.k}")["msg"], "wait_for was not met")
	Contains(t, l.try("k8s", "kind: ConfigMap, name: a, definition: {data: {k: early}}, "+
		"wait_timeout: 0, wait_for: {path: .data.k, value: late}")["msg"], `is "early"`)
	late := l.try("k8s",
		"kind: Secret, name: a, definition: {stringData: {k: hush}}, wait_timeout: 0, wait_for: {path: .data.k, value: b3RoZXI=}")
	Contains(t, late["msg"], "{.data.k} is ***")
	Lacks(t, late, "aHVzaA", "b3RoZXI")

	l.engine.Kubeconfig = l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Has("watch") {
			l.Apply(t, l.ns, "{kind: ConfigMap, metadata: {name: a}, data: {k: late}}")
		}
		next.ServeHTTP(w, r)
	}).Kubeconfig
	found := l.expect("ok", "k8s_info", "kind: ConfigMap, name: a, wait_for: {path: '{.data.k}', value: late}")
	Equal(t, "found", found.String("resources", "0", "data", "k"), "late")
}

func TestSubresources(t *testing.T) {
	l := newFixture(t)
	l.Apply(t, "", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pools.%s.example.com},
  spec: {group: %[1]s.example.com,
  scope: Namespaced, names: {kind: Pool, plural: pools}, versions: [{name: v1, served: true, storage: true,
  subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}},
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, l.ns)
	pool := "api_version: " + l.ns + ".example.com/v1, kind: Pool, name: p"
	l.expect("failed", "k8s", "%s, subresource: status, definition: {status: {phase: Up}}", pool)
	l.try("k8s", "%s, definition: {spec: {size: 1}}", pool)
	l.try("helm", "")
	for args, after := range map[string]string{
		pool + ", subresource: status, definition: {spec: {size: 9}, status: {phase: Up}}":   `{"status":{"phase":"Up"}}`,
		pool + ", subresource: scale, definition: {spec: {replicas: 2}}":                     `{"spec":{"size":2}}`,
		"kind: Deployment, name: web, subresource: scale, definition: {spec: {replicas: 2}}": `{"spec":{"replicas":2}}`,
	} {
		Equal(t, args, JSON(l.expect("changed", "k8s", "%s", args).Get("diff", "after")), after)
		l.expect("ok", "k8s", "%s", args)
	}
	live := l.Get(t, l.ns+".example.com/v1 Pool", l.ns, "p")
	Equal(t, "the pool", []any{live["spec"], live["status"]}, []any{map[string]int{"size": 2}, map[string]string{"phase": "Up"}})
	Contains(t, l.expect("failed", "k8s", "kind: ConfigMap, name: app, subresource: status, definition: {status: {a: b}}")["msg"],
		"no status subresource")
	Contains(t, l.expect("failed", "k8s", "%s, subresource: status, apply: true", pool)["msg"], "cannot be used with apply")
}

func TestATokenRequest(t *testing.T) {
	l := newFixture(t)
	const request = "{apiVersion: authentication.k8s.io/v1, kind: TokenRequest, metadata: {name: viewer}, spec: {expirationSeconds: 600}}"
	Contains(t, l.try("k8s", "definition: %s", request)["msg"], `serviceaccounts "viewer" not found`)
	l.Apply(t, l.ns, "{kind: ServiceAccount, metadata: {name: viewer}}")
	token := l.expect("ok", "k8s", "definition: %s", request).String("result", "status", "token")
	Contains(t, l.Kubectl(t, "--token", token, "auth", "whoami"), "system:serviceaccount:"+l.ns+":viewer")
	l.try("k8s", "kind: ConfigMap, name: agent")
	Lacks(t, l.expect("changed", "k8s", "kind: ConfigMap, name: agent, definition: {data: {flags: '--login=%s -v'}}", token)["diff"],
		strings.Split(token, ".")[2])
	failed := l.try("k8s", "definition: [%s, {kind: ConfigMap, metadata: {name: In_Valid}}]", request)
	Equal(t, "in a failed result",
		[]any{failed["failed"], failed.Get("result", "results", "0", "result", "status", "token")}, []any{true, "***"})
	l.engine.Check = true
	Contains(t, l.try("k8s", "definition: %s", request).String("result", "status", "token"), "known-only-when-applied")
}

var modes = map[string]string{"patch": "", "apply": "apply: true", "server-side": "apply: true, server_side_apply: {field_manager: m}"}

func TestSwitchingToAnotherAlternative(t *testing.T) {
	t.Parallel()
	const workload = `kind: %s, name: web, definition: {spec: {%s replicas: 0, selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: web, image: lab.test/web, readinessProbe: {%s: {port: 80}}}]}}}}`
	for name, mode := range modes {
		for kind, other := range map[string]string{
			"Deployment": "strategy: {type: Recreate},", "StatefulSet": "updateStrategy: {type: OnDelete},",
		} {
			t.Run(name+" "+kind, func(t *testing.T) {
				l := newFixture(t)
				l.expect("changed", "k8s", workload+", %s", kind, "minReadySeconds: 1,", "httpGet", mode)
				switched := l.expect("changed", "k8s", workload+", %s", kind, other, "tcpSocket", mode)
				Contains(t, switched.Get("diff", "before"), "rollingUpdate", "httpGet")
				live := l.Get(t, kind, l.ns, "web")
				Lacks(t, live["spec"], "rollingUpdate", "httpGet")
				Lacks(t, live, "hawser-switch")
				Equal(t, "a dropped field stays", live.Get("spec", "minReadySeconds") != nil, name == "patch")
				l.expect("ok", "k8s", workload+", %s", kind, other, "tcpSocket", mode)
				l.expect("changed", "k8s", workload+", %s", kind,
					strings.NewReplacer("Recreate", "RollingUpdate", "OnDelete", "RollingUpdate").Replace(other), "httpGet", mode)
			})
		}
	}
}

func TestAPriorityLevelStopsQueuing(t *testing.T) {
	t.Parallel()
	const level = `api_version: flowcontrol.apiserver.k8s.io/v1, kind: PriorityLevelConfiguration, name: %s,
  definition: {spec: {type: Limited, limited: {limitResponse: {type: %s}}}}, %s`
	for name, mode := range modes {
		t.Run(name, func(t *testing.T) {
			l := newFixture(t)
			l.expect("changed", "k8s", level, l.ns, "Queue, queuing: {}", mode)
			l.expect("changed", "k8s", level, l.ns, "Reject", mode)
			l.expect("ok", "k8s", level, l.ns, "Reject", mode)
		})
	}
}

func TestAnOverlayThatUsesAFileAboveIt(t *testing.T) {
	l := newFixture(t)
	ansible := Ansible{Tools: Newest, Kubeconfig: l.Kubeconfig, Dir: t.TempDir()}
	WriteFile(t, ansible.Dir, "shared.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}}")
	overlay := filepath.Dir(WriteFile(t, ansible.Dir, "overlay/kustomization.yaml", "resources: [../shared.yaml]"))
	results, _ := ansible.RunTasks(t, `- debug: {msg: "{{ lookup('kubernetes.core.kustomize', dir='%s') }}"}
- debug: {msg: "{{ lookup('kubernetes.core.kustomize', dir='%[1]s', load_restrictor='LoadRestrictionsNone') }}"}
- debug: {msg: "{{ lookup('kubernetes.core.kustomize', dir='%[1]s', load_restrictor='LoadRestrictionsNone', binary_path='%s') }}"}`,
		overlay, PinnedToolPath(t, Peers, "kustomize"))
	for i, phrase := range []string{"is not in or below", "name: shared", "name: shared"} {
		Contains(t, results[i]["msg"], phrase)
	}
	for restrictor, phrase := range map[string]string{
		"LoadRestrictionsRootOnly": "is not in or below", "LoadRestrictionsNone": "1 to create", "none": "it must be",
	} {
		printed, _ := ansible.HawserCommand(t, "diff", "-n", l.ns, "-k", overlay, "--load-restrictor", restrictor).CombinedOutput()
		Contains(t, string(printed), phrase)
	}
}
