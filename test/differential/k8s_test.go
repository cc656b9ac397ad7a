package differential

import (
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const deployment = `{spec: {paused: true, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: ` +
	`[{name: a, image: "lab.test/a:1", env: [{name: A, value: "1"}, {name: B, value: "2"}]}, {name: b, image: "lab.test/b:1"}]}}}}`

func TestWriting(t *testing.T) {
	compare(t, testenv.DifferentialScenario{
		Kinds: []string{"ConfigMap", "Secret", "Service"},
		Files: map[string]string{
			"files/two.yml": "kind: ConfigMap\nmetadata: {name: f1}\ndata: {a: '0644'}\n" +
				"---\n---\nkind: Secret\nmetadata: {name: f2}\nstringData: {k: v}\n",
			"templates/a.j2": "kind: ConfigMap\nmetadata: {name: t1}\ndata:\n{% for n in [1, 2] %}\n" +
				"  k{{ n }}: '{{ ns }}'\n{% endfor %}\n{% include 'more.j2' %}\n",
			"more.j2": "  back: 'a\\b'\n",
			"templates/b.j2": "kind: ConfigMap\nmetadata: {name: t2}\ndata:\n" +
				"  <% if true %>\n  a: '[[ 1 + 1 ]] {{ kept }}'\n  <% endif %>\n",
		},
		Tasks: `
- k8s: {kind: cm, name: a, namespace: "{{ ns }}", definition: {data: {a: "1", gone: x}}}
- k8s: {kind: configmaps, name: ignored, namespace: "{{ ns }}",
    definition: {metadata: {name: a}, data: {a: "1"}}, wait: "yes", wait_timeout: "5"}
- k8s: {kind: ConfigMap, name: a, namespace: "{{ ns }}", definition: {data: {b: "2", gone: null}}, merge_type: merge}
- k8s: {kind: ConfigMap, name: a, namespace: "{{ ns }}", definition: {data: {c: "<é>"}}, apply: true, force: true}
- k8s: {kind: ConfigMap, name: a, namespace: "{{ ns }}", definition: {data: {d: "4"}}, apply: true}
- k8s: {kind: ConfigMap, name: a, namespace: "{{ ns }}", definition: {data: {e: "5"}}, force: true}
  check_mode: true
- k8s: {kind: ConfigMap, name: a, namespace: "{{ ns }}", definition: {data: {e: "5"}}, force: true, hidden_fields: [data.e, metadata.uid]}
- k8s: {kind: ConfigMap, name: a, namespace: "{{ ns }}", definition: {data: {s: "1"}}, apply: true, server_side_apply: {field_manager: m}}
- k8s: {kind: ConfigMap, name: born, namespace: "{{ ns }}", state: patched, apply: true}
- k8s: {namespace: "{{ ns }}", state: patched,
    definition: [{kind: ConfigMap, metadata: {name: x1}}, {kind: ConfigMap, metadata: {name: a}}]}
- k8s: {src: two.yml, namespace: "{{ ns }}", apply: true}
- k8s: {template: [a.j2, {path: b.j2, variable_start_string: "[[", variable_end_string: "]]",
    block_start_string: "<%", block_end_string: "%>", lstrip_blocks: true}], namespace: "{{ ns }}"}
- k8s: {namespace: "{{ ns }}", definition: {kind: ConfigMapList, apiVersion: v1, items: [{metadata: {name: listed}}]}}
- k8s: {namespace: "{{ ns }}", definition: {kind: List, apiVersion: v1, items: []}}
- k8s: {namespace: "{{ ns }}", label_selectors: ["x==z", "!absent"],
    definition: ["{kind: ConfigMap, metadata: {name: kept, labels: {x: z}}}", {kind: ConfigMap, metadata: {name: left}}]}
- k8s: {kind: Secret, name: hashed, namespace: "{{ ns }}", append_hash: true, definition: {data: {k: dg==}}}
- k8s: {kind: ConfigMap, generate_name: gen-, namespace: "{{ ns }}"}
- k8s: {definition: {kind: SelfSubjectAccessReview, apiVersion: authorization.k8s.io/v1, spec: {resourceAttributes: {verb: get}}}}
- k8s: {kind: Service, name: s, namespace: "{{ ns }}", definition: {spec: {ports: [{port: 1, name: a}, {port: 2, name: b}]}}}
- k8s: {kind: Service, name: s, namespace: "{{ ns }}", definition: {spec: {ports: [{port: 3, name: c}, {port: 2, $patch: delete}]}}}
`,
		Volatile: `r16.result.metadata.name|live.ConfigMap.gen-.metadata.name`,
		Allowed:  []testenv.ExpectedDifference{{Path: `r[37].leftover_fields.*`, Documented: "`leftover_fields`"}},
	})
}

func TestDiffOfOneObject(t *testing.T) {
	compare(t, testenv.DifferentialScenario{
		Tasks: `
- k8s: {kind: Deployment, name: d, namespace: "{{ ns }}", definition: ` + deployment + `, hidden_fields: [status, metadata]}
  diff: true
- k8s_info: {kind: Deployment, name: d, namespace: "{{ ns }}", wait: true, wait_sleep: 1,
    wait_condition: {type: Progressing, status: Unknown, reason: DeploymentPaused}, hidden_fields: [status, metadata]}
- k8s: {kind: Deployment, name: d, namespace: "{{ ns }}", definition: ` + deployment + `, hidden_fields: [status, metadata]}
  diff: true
- k8s:
    kind: Deployment
    name: d
    namespace: "{{ ns }}"
    hidden_fields: [status]
    definition: {spec: {replicas: 2,
      template: {spec: {containers: [{name: a, image: "lab.test/a:2", args: [x], env: [{name: B, value: "3"}, {name: C, value: "4"}]}]}}}}
  diff: true
  check_mode: true
- k8s: {kind: Deployment, name: d, namespace: "{{ ns }}", state: absent}
  diff: true
`,
		Allowed: []testenv.ExpectedDifference{
			{Path: `r[04].diff.*`, Documented: "a diff for creation and deletion"},
			{Path: `r3.diff.(before|after).metadata.*`, Documented: "Diffs leave out server bookkeeping"},
		},
	})
}

func TestDeleting(t *testing.T) {
	compare(t, testenv.DifferentialScenario{
		Kinds: []string{"ConfigMap", "Secret"},
		Tasks: `
- k8s:
    namespace: "{{ ns }}"
    definition:
      - {kind: Secret, metadata: {name: a, labels: {x: "{{ ns }}"}}}
      - {kind: Secret, metadata: {name: b, labels: {x: "{{ ns }}"}}}
      - {kind: Secret, metadata: {name: c}}
      - {kind: Secret, metadata: {name: d}}
      - {kind: Secret, metadata: {name: e}}
      - {kind: ConfigMap, metadata: {name: stays, labels: {x: "{{ ns }}"}}}
- k8s: {state: absent, kind: Secret, name: none, namespace: "{{ ns }}"}
- k8s: {state: absent, kind: Secret, name: c}
- k8s: {state: absent, kind: Secret, namespace: "{{ ns }}"}
- k8s: {state: absent, kind: Secret, name: "", namespace: "{{ ns }}", delete_all: true}
- k8s: {state: absent, kind: Secret, definition: "", namespace: "{{ ns }}", delete_all: true}
- k8s: {state: absent, kind: Secret, delete_all: true, label_selectors: ["x={{ ns }}"]}
- k8s: {state: absent, kind: Secret, name: c, namespace: "{{ ns }}"}
  check_mode: true
- k8s: {state: absent, kind: Secret, name: c, namespace: "{{ ns }}",
    label_selectors: [no=match], wait: true, delete_options: {propagationPolicy: Background}}
- k8s: {state: absent, kind: Secret, label_selectors: ["x={{ ns }}"]}
- k8s: {state: absent, kind: Secret, label_selectors: ["x={{ ns }}"]}
- k8s: {state: absent, kind: Secret, namespace: "{{ ns }}", delete_all: true}
- k8s: {state: absent, kind: Secret, namespace: "{{ ns }}", delete_all: true}
`})
}

func TestFailing(t *testing.T) {
	compare(t, testenv.DifferentialScenario{
		Kinds: []string{"ConfigMap"},
		Tasks: `
- k8s: {kind: ConfigMap, name: a, bogus: 1, state: gone}
- k8s: {kind: ConfigMap, name: a, generate_name: b}
- k8s: {kind: ConfigMap, name: a, apply: true, merge_type: merge}
- k8s: {kind: ConfigMap, name: a, server_side_apply: {force_conflicts: true}}
- k8s: {state: absent, namespace: "{{ ns }}", delete_all: true}
- k8s_info: {kind: ConfigMap, template: x}
- k8s_info: {kind: ConfigMap, bogus: x}
- k8s: {kind: ConfigMap, name: B_, namespace: "{{ ns }}"}
- k8s: {kind: Nope, name: a}
- k8s: {kind: ConfigMap, name: a, namespace: "{{ ns }}", impersonate_user: nobody}
- k8s: {kind: ConfigMap, name: a, namespace: "{{ ns }}", wait: true,
    wait_timeout: 1, wait_sleep: 1, wait_condition: {type: X, status: true}}
- k8s: {namespace: "{{ ns }}", continue_on_error: true,
    definition: [{kind: ConfigMap, metadata: {name: B_}}, {kind: Nope, metadata: {name: b}}, {kind: ConfigMap, metadata: {name: c}}]}
- k8s: {namespace: "{{ ns }}",
    concurrency: "{{ 1 if query('ansible.builtin.fileglob',
      lookup('env', 'ANSIBLE_COLLECTIONS_PATH') ~ '/ansible_collections/hawser/k8s/*') else omit }}",
    definition: [{kind: ConfigMap, metadata: {name: d}}, {kind: ConfigMap, metadata: {name: B_}}, {kind: ConfigMap, metadata: {name: e}}]}
- ansible.builtin.debug:
    msg:
      - "{{ r7.msg is match('Failed to create object: ') }} {{ 'a lowercase RFC 1123 subdomain' in r7.msg }}"
      - "{{ r8.msg is match('Failed to find exact match for v1.Nope by') }}"
      - "{{ r9.msg is match('Failed to retrieve requested object: ') }}"
      - "{{ r10.msg is match('.ConfigMap. .a.: Timed out waiting on resource') }}"
`,
		Allowed: []testenv.ExpectedDifference{
			{Path: `r(7|8|9|10|12).msg|r11.result.results.[01].error.msg`, Documented: "Error messages are sentences"},
			{Path: `r(7|9|12).(status|error)|r11.result.results.0.error.status`, Documented: "the HTTP status as `error` and `status`"},
			{Path: `r(7|8|9).result|r12.(changed|result.*)`, Documented: "A task that fails midway reports what it changed"},
			{Path: `r6.msg`, Documented: "`metadata_only`"},
		},
	})
}

func TestReading(t *testing.T) {
	compare(t, testenv.DifferentialScenario{
		Files: map[string]string{
			"base/kustomization.yaml": "namePrefix: p-\nresources: [o.yaml]\nconfigMapGenerator: [{name: g, literals: [a=b]}]\n",
			"base/o.yaml": "apiVersion: v1\nkind: Service\nmetadata: {name: s}\n" +
				"---\napiVersion: v1\nkind: Namespace\nmetadata: {name: n1}\n",
		},
		Tasks: `
- k8s: {namespace: "{{ ns }}",
    definition: [{kind: Secret, metadata: {name: a, labels: {x: one}}, data: {k: dg==}}, {kind: Secret, metadata: {name: b}}]}
- k8s_info: {kind: Secret, namespace: "{{ ns }}"}
- k8s_info: {kind: secrets, namespace: "{{ ns }}", name: a, label_selectors: [no=match], hidden_fields: [data.k]}
- k8s_info: {kind: Secret, label_selectors: [x], field_selectors: ["metadata.namespace={{ ns }}"], wait: true}
- k8s_info: {kind: Secret, name: a}
- k8s_info: {kind: Secret, name: none, namespace: "{{ ns }}", wait: true, wait_timeout: 1, wait_sleep: 1}
- k8s_info: {kind: Nope}
- k8s_info: {kind: Deployment, api_version: apps/v0}
- k8s_cluster_info: {}
  no_log: true
- ansible.builtin.debug:
    msg:
      one: "{{ query('kubernetes.core.k8s', kind='Secret', namespace=ns, resource_name='a') }}"
      all: "{{ query('kubernetes.core.k8s', kind='Secret', namespace=ns) }}"
      bare: "{{ lookup('kubernetes.core.k8s', kind='Secret', namespace=ns, resource_name='a') }}"
      defined: "{{ query('kubernetes.core.k8s', resource_definition={'kind': 'Secret', 'metadata': {'name': 'b', 'namespace': ns}}) }}"
      none: "{{ query('kubernetes.core.k8s', kind='Secret', namespace=ns, resource_name='none') }}"
      version: "{{ lookup('kubernetes.core.k8s', cluster_info='version') }}"
      groups: "{{ lookup('kubernetes.core.k8s', cluster_info='api_groups') | reject('search', 'example') }}"
      name: "{{ {'kind': 'ConfigMap', 'metadata': {'name': 'x'}, 'data': {'é': '<'}} | kubernetes.core.k8s_config_resource_name }}"
      built: "{{ lookup('kubernetes.core.kustomize', dir=playbook_dir ~ '/base', opt_dirs=['` + testenv.RepositoryRoot() +
			`/.tools/peers/bin']) }}"
`,
		Volatile: `r8.version.client`,
	})
}
