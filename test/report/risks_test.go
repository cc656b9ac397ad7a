package report

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// hawser returns what a command prints on standard output.
func (s site) hawser(t *testing.T, args ...string) string {
	command := s.ansible.HawserCommand(t, args...)
	command.Dir = s.dir
	output, _ := command.Output()
	return string(output)
}

func (s site) diff(t *testing.T, manifests string, flags ...string) string {
	return s.hawser(t, append([]string{"diff", "-n", s.ns, "-f", WriteFile(t, s.dir, "new.yml", manifests)}, flags...)...)
}

const readsPods = "{kind: Role, metadata: {name: reader}, rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]}"

func binding(kind, name, role, user string) string {
	roleKind, role, _ := strings.Cut(role, " ")
	return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: %s}, subjects: [{kind: User, name: %s}],
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %s, name: %s}}`, kind, name, user, roleKind, role)
}

func TestTheVerdictNamesRightsSchemasAndImagesBeforeAnyDiff(t *testing.T) {
	s := newSite(t, Newest)
	const pod = "selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, spec: {containers: [{name: c, image: '%s'}]}}"
	objects := func(verbs, image, backup string) string {
		return fmt.Sprintf(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader},
  rules: [{apiGroups: [""], resources: [secrets], verbs: [%s]}]}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {updateStrategy: {type: OnDelete}, `+pod+`}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: parts.%[3]s.test}, spec: {group: %[3]s.test,
  scope: Namespaced, names: {kind: Part, plural: parts}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema:
  {type: object, properties: {spec: {type: object, properties: {backup: {type: object, properties: {%s}},
  restore: {type: object, properties: {retention: {type: string}}}}}}}}}]}}
`, verbs, image, s.ns, backup)
	}
	s.Apply(t, s.ns, "%s", objects("get", "lab.test/db:0", "target: {type: string}, retention: {type: string}"))
	manifests := objects("get, escalate", "lab.test/db:1", "target: {type: string}") +
		fmt.Sprintf("---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {"+pod+"}}\n---\n", "lab.test/fresh:1") +
		binding("ClusterRoleBinding", s.ns, "ClusterRole cluster-admin", "robot")
	for _, flags := range [][]string{nil, {"--read-only"}} {
		verdict, diffs, _ := strings.Cut(s.diff(t, manifests, flags...), "\n@@")
		Contains(t, verdict, "Cluster: "+s.Server+", context ", "Time: 20",
			"Rights (2):\n  User robot gains cluster-wide: * on *.*; * on the URL * (through ClusterRole cluster-admin)\n",
			"/reader gains in "+s.ns+": escalate on secrets (bound to nobody)", ".test: removes spec.backup.retention (v1)\n",
			"Other images (1):\n  StatefulSet", "New workloads (1):\n  Deployment "+s.ns+"/web: runs lab.test/fresh:1")
		Lacks(t, verdict, "Restarted")
		Lacks(t, diffs, "retention:")
	}
}

func TestRightsComeFromAllTasksAndTheLiveBindings(t *testing.T) {
	s := newSite(t, Newest)
	s.Apply(t, s.ns, readsPods+"\n---\n%s\n---\n%s",
		binding("RoleBinding", "ann", "Role reader", "ann"), binding("RoleBinding", "old", "Role reader", "bob"))
	proxy := s.StartProxy(t, nil)
	s.ansible.Kubeconfig = proxy.Kubeconfig
	s.ansible.Env = append(s.ansible.Env, "PATH="+filepath.Dir(PinnedToolPath(t, Newest, "kubectl"))+":"+os.Getenv("PATH"))
	playbook := s.playbook(t, `
- kubernetes.core.k8s: {kind: RoleBinding, api_version: rbac.authorization.k8s.io/v1, name: old, namespace: '{{ ns }}', state: absent}
- command: kubectl create rolebinding new -n {{ ns }} --role reader --user bob
- kubernetes.core.k8s:
    {kind: Role, api_version: rbac.authorization.k8s.io/v1, name: reader, namespace: '{{ ns }}',
     definition: {rules: [{apiGroups: [""], resources: [pods, secrets], verbs: [get]}]}}`)
	shown := s.hawser(t, "playbook", "diff", playbook, "--", "-e", "ns="+s.ns)
	Contains(t, shown, "Rights (1):\n  User ann, User bob gain in "+s.ns+": get on secrets (through Role "+s.ns+"/reader)\n")
	Equal(t, "lines for the cluster of a module and a command", strings.Count(shown, "Cluster: "+proxy.URL+", context test\n"), 1)
	lists := slices.DeleteFunc(proxy.TakeRequests(), func(request string) bool {
		return !strings.Contains(request, "/clusterroles?limit=")
	})
	Equal(t, "the lists of ClusterRoles", len(lists), 1)
}

func TestRightsThatAUserMayNotLookUp(t *testing.T) {
	s := newSite(t, Newest)
	s.Apply(t, s.ns, readsPods)
	user := s.NewUserWithRules(t, s.ns, "[{apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [get]}]")
	s.ansible.Kubeconfig = s.KubeconfigFor(t, "", user, "")
	shown := s.diff(t, binding("RoleBinding", "a", "Role reader", "ann")+"\n---\n"+binding("RoleBinding", "b", "ClusterRole edit", "bob")+`
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: other},
  rules: [{apiGroups: [""], resources: [events], verbs: [get]}]}`,
		"--read-only")
	Contains(t, shown, "User ann gains in "+s.ns+": get on pods",
		"bob gains in "+s.ns+": all that ClusterRole edit grants, which could not be read",
		"/other gains in "+s.ns+": get on events (its bindings could not be listed)")
}

func TestAReportSaysWhereItAppliesAndWhyTasksFailed(t *testing.T) {
	t.Parallel()
	for _, tools := range []string{Newest, Oldest} {
		t.Run(tools, func(t *testing.T) {
			s := newSite(t, tools)
			other := SharedCluster(t, Oldest)
			playbook := s.playbook(t, `
- kubernetes.core.k8s: {kind: Secret, name: login, namespace: '{{ ns }}', definition: {stringData: {password: made-up-password}}}
- kubernetes.core.k8s: {kind: Namespace, name: '{{ ns }}-other', kubeconfig: `+other.Kubeconfig+`}
- {name: probe, shell: 'echo out""put; echo no login with made-up-password >&2; exit 3', check_mode: false, ignore_errors: true}
- {name: private, fail: {msg: confidential}, no_log: true, ignore_errors: true}
- {set_fact: {key: a-made-up-fact}, no_log: true}
- {name: quote, fail: {msg: 'refused {{ key }}'}, ignore_errors: true}
- {name: items, assert: {that: item < 2, fail_msg: '{{ item }} is too large'}, loop: [1, 2, 3], ignore_errors: true}
- block: [{name: attempt, fail: {msg: the first way is closed}}]
  rescue: [{debug: {msg: rescued}}]
- {name: broken, kubernetes.core.k8s: {kind: Service, name: web, namespace: '{{ ns }}', definition: {spec: {ports: [{port: 99999}]}}}}`)
			shown := s.hawser(t, "playbook", "diff", filepath.Base(playbook), "--", "-e", "ns="+s.ns)
			comment := s.report(t)
			for _, form := range []string{shown, comment} {
				Contains(t, form, "site.yml", s.Server, other.Server, "Invalid value: 99999", "no login with ",
					"rescued: the first way is closed",
					"ignored: the reason is hidden by no", "2 of 3 items: 2 is too large; item", "3 is too large", "exit code 3")
				Lacks(t, form, "made-up-password", "confidential", "a-made-up-fact", "output", "Reason: Unprocessable")
			}
			Contains(t, shown, "Playbook: site.yml\n", "/login ["+s.Server+"]\n", "-other ["+other.Server+"]\n")
		})
	}
}

func TestAPlanDoesNotContainTheAddressOfItsCluster(t *testing.T) {
	s := newSite(t, Newest)
	playbook := s.playbook(t, "\n- kubernetes.core.k8s: {kind: ConfigMap, name: a, namespace: '{{ ns }}'}")
	Contains(t, s.hawser(t, "playbook", "diff", playbook, "--out", "site.plan", "--", "-e", "ns="+s.ns), s.Server)
	saved, err := os.ReadFile(filepath.Join(s.dir, "site.plan"))
	Must(t, err)
	Lacks(t, string(saved), strings.TrimPrefix(s.Server, "https://"))
}

func TestAFailureDoesNotQuoteATemplateOrAVariable(t *testing.T) {
	t.Parallel()
	for _, tools := range []string{Newest, Oldest} {
		t.Run(tools, func(t *testing.T) {
			s := newSite(t, tools)
			const manifest = "kind: Secret\nstringData:\n  dsn: confidential\n  other: %s\n"
			faults := map[string]string{"typo": "{{ a }", "type": "{{ 1 + 'a' }}", "undefined": "{{ nowhere }}", "yaml": "[a"}
			for name, value := range faults {
				WriteFile(t, s.dir, name+".j2", fmt.Sprintf(manifest, value))
			}
			s.ansible.RunPlaybook(t, s.playbook(t, `
- ignore_errors: true
  vars: {settings: {dsn: confidential, other: '{{ elsewhere }}'}}
  block:
  - kubernetes.core.k8s: {template: typo.j2}
  - kubernetes.core.k8s: {template: type.j2}
  - kubernetes.core.k8s: {template: undefined.j2}
  - debug: {msg: "{{ lookup('template', 'typo.j2') }}"}
  - debug: {msg: "{{ lookup('template', 'type.j2') }}"}
  - debug: {msg: "{{ lookup('template', 'undefined.j2') }}"}
  - debug: {msg: "{{ lookup('template', 'yaml.j2') | from_yaml }}"}
  - debug: {msg: "{{ settings | to_json }}"}
  - {debug: {}, when: settings.other}
  - {shell: 'seq 200000 >&2; false', check_mode: false}`), "--check")
			Contains(t, s.report(t), "**Other failures** (10)", "unexpected '}'", "'nowhere' is undefined", "'elsewhere' is undefined",
				"199999; 200000")
			Lacks(t, s.report(t), "confidential", "ignored\n")
		})
	}
}

func TestAListOfBindingsThatFailsIsNotAskedForAgain(t *testing.T) {
	s := newSite(t, Newest)
	var lists atomic.Int64
	s.ansible.Kubeconfig = s.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !strings.HasSuffix(r.URL.Path, "/rolebindings") {
			next.ServeHTTP(w, r)
			return
		}
		lists.Add(1)
		RespondWithStatus(w, http.StatusGatewayTimeout, "Timeout")
	}).Kubeconfig
	s.ansible.RunPlaybook(t, s.playbook(t, `
- loop: [a, b]
  kubernetes.core.k8s: {kind: Role, api_version: rbac.authorization.k8s.io/v1, name: '{{ item }}', namespace: '{{ ns }}',
    definition: {rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}}`))
	Contains(t, s.report(t), "2 created", "its bindings could not be listed")
	Equal(t, "lists", lists.Load(), 1)
}
