package preview

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestThePreviewNamesWhatTheRunMakes(t *testing.T) {
	t.Parallel()
	const widget = "\n- k8s: {api_version: '{{ group }}/v1', kind: Widget, namespace: '{{ ns }}', name: w, definition: {spec: {%s}}}"
	widgetWith := func(spec string) string { return strings.Replace(widget, "%s", spec, 1) }
	const release = "\n- helm: {name: app, namespace: '{{ ns }}', chart_ref: '{{ charts }}/app', "
	for name, c := range map[string]struct{ before, tasks, want string }{
		"twice is once, and a deletion and a creation are both shown": {
			configMap("ns", "old", "a"),
			configMap("ns", "new", "a") + configMap("ns", "new", "a") +
				"\n- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: old, state: absent}" + configMap("ns", "old", "a"),
			"create ConfigMap new, delete ConfigMap old, create ConfigMap old",
		},
		"every editing module meets what was made": {
			"", freshNamespace + deployment("fresh", "web", "1") + `
- k8s_scale: {api_version: apps/v1, kind: Deployment, namespace: '{{ fresh }}', name: web, replicas: 2, wait: false}
- k8s_json_patch: {api_version: apps/v1, kind: Deployment, namespace: '{{ fresh }}',
    name: web, patch: [{op: add, path: /spec/minReadySeconds, value: 1}]}
- k8s_restart: {kind: Deployment, namespace: '{{ fresh }}', name: web}
- k8s_service: {namespace: '{{ fresh }}', name: web, ports: [{port: 80}]}
- k8s: {kind: Service, namespace: '{{ fresh }}', name: web, state: patched, definition: {metadata: {labels: {a: b}}}}
- k8s: {kind: Node, name: '{{ ns }}'}
- k8s_taint: {name: '{{ ns }}', taints: [{key: a, effect: NoSchedule}]}
- k8s_drain: {name: '{{ ns }}', state: cordon}`,
			"create Namespace NS-new, create Deployment web, update Deployment web, update Deployment web, update Deployment web, " +
				"create Service web, update Service web, create Node NS, update Node NS, update Node NS",
		},
		"a live workload is changed, then scaled": {
			deployment("ns", "web", "1"),
			deployment("ns", "web", "2") +
				"\n- k8s_scale: {api_version: apps/v1, kind: Deployment, namespace: '{{ ns }}', name: web, replicas: 2, wait: false}",
			"update Deployment web, update Deployment web",
		},
		"a selector finds what was made and labelled, and not what was unlabelled": {
			"\n- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: spared, definition: {metadata: {labels: {go: now}}}}" +
				configMap("ns", "old", "a"), `
- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: '{{ item.0 }}', definition: {metadata: {labels: {go: '{{ item.1 }}'}}}}
  loop: [[new, now], [old, now], [spared, never]]
- k8s: {kind: ConfigMap, namespace: '{{ ns }}', state: absent, label_selectors: [go=now]}`,
			"create ConfigMap new, update ConfigMap old, update ConfigMap spared, delete ConfigMap new, delete ConfigMap old",
		},
		"a namespace takes its objects": {
			freshNamespace + configMap("fresh", "a", "a"),
			"\n- k8s: {kind: Namespace, name: '{{ fresh }}', state: absent, wait: true}" + freshNamespace + configMap("fresh", "a", "a"),
			"delete Namespace NS-new, create Namespace NS-new, create ConfigMap a",
		},
		"a new namespace has its default service account": {
			"", freshNamespace + `
- k8s_info: {kind: ServiceAccount, namespace: '{{ fresh }}', name: default, wait: true}
- k8s: {kind: ServiceAccount, namespace: '{{ fresh }}', name: default, state: patched, definition: {automountServiceAccountToken: false}}`,
			"create Namespace NS-new, update ServiceAccount default",
		},
		"a CRD takes its objects": {
			crd("") + widgetWith("size: 1"),
			"\n- k8s: {api_version: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, " +
				"name: 'widgets.{{ group }}', state: absent, wait: true}" +
				crd("") + widgetWith("size: 1") + widgetWith("shape: round"),
			"delete CustomResourceDefinition widgets.NS.example.com, " +
				"create CustomResourceDefinition widgets.NS.example.com, create Widget w",
		},
		"a new field of a changed CRD": {
			crd("") + widgetWith("size: 1"),
			crd("colour: {type: string}") + "\n- pause: {seconds: 1}" + widgetWith("colour: red"),
			"update CustomResourceDefinition widgets.NS.example.com, update Widget w",
		},
		"a new default of a changed CRD": {
			crd("") + widgetWith("size: 1"),
			crd("colour: {type: string, default: red}") + "\n- pause: {seconds: 1}" + widgetWith("colour: red") + widgetWith("size: 2"),
			"update CustomResourceDefinition widgets.NS.example.com, update Widget w",
		},
		"a release through install, upgrade and uninstall": {
			"", release + "values: {extra: true}}" + release + "values: {extra: true}}" + release + "values: {colour: blue}}" + `
- helm_info: {name: app, namespace: '{{ ns }}'}
  register: info
  failed_when: info.status.revision | int != 2 or info.status.status != 'deployed'
- helm: {name: app, namespace: '{{ ns }}', state: absent}
- helm: {name: app, namespace: '{{ ns }}', state: absent}`,
			"create ServiceAccount app-extra, create ConfigMap app, update ConfigMap app, " +
				"delete ServiceAccount app-extra, delete ConfigMap app",
		},
		"a chart's lookup and Capabilities": {
			release + "values: {copies: source}}",
			configMap("ns", "source", "a") + release + "values: {copies: source}}" + crd("") +
				"\n- helm: {name: gated, namespace: '{{ ns }}', chart_ref: '{{ charts }}/gated', values: {group: '{{ group }}'}}",
			"create ConfigMap source, update ConfigMap app, create CustomResourceDefinition widgets.NS.example.com, create Widget gated",
		},
		"the members of a set": {
			"", `
- k8s: {namespace: '{{ ns }}', prune: true, set_name: s,
    definition: [{kind: Secret, metadata: {name: a}}, {kind: Secret, metadata: {name: b}}]}
- k8s: {kind: Secret, namespace: '{{ ns }}', name: b, state: absent}`,
			"create Secret a, create Secret b, delete Secret b",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			if c.before != "" {
				s.write(c.before)
				s.run()
			}
			s.write(c.tasks)
			s.planAndApply(strings.Split(c.want, ", ")...)
		})
	}
}

func TestWhichTasksSeePreviewedWrites(t *testing.T) {
	s := newSite(t)
	s.write(configMap("ns", "a", "a") + configMap("ns", "a", "a") + crd("") + `
- k8s_info: {kind: ConfigMap, namespace: '{{ ns }}', name: a}
  register: info
- k8s_cluster_info:
  register: cluster
- debug:
    msg: >-
      seen {{ info.resources | length }} {{ query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='a') | length }}
      {{ (group ~ '/v1') in cluster.apis }}`)
	for _, c := range []struct {
		mode, seen     string
		changes, hints int
	}{{"off", "seen 0 0 False", 3, 0}, {"", "seen 0 0 False", 2, 1}, {"all", "seen 1 1 True", 2, 0}} {
		s.setenv("HAWSER_PREVIEW=" + c.mode)
		printed := s.run("--check")
		Contains(t, printed, c.seen)
		Equal(t, c.mode+": changes and hints",
			[]int{len(s.changes()), strings.Count(printed, "HAWSER_PREVIEW=all")}, []int{c.changes, c.hints})
	}
	s.setenv("HAWSER_PREVIEW=everything")
	printed, _ := s.ansible.TryPlaybook(t, s.path("site.yml"), "--check")
	Contains(t, printed, "set it to off, writes or all")
}

func TestTheWritesOfATaskWithCheckModeTrueAreNotRemembered(t *testing.T) {
	s := newSite(t)
	s.write(configMap("ns", "asked", "a") + "\n  check_mode: true" + configMap("ns", "asked", "a") + "\n  check_mode: true")
	s.run()
	Equal(t, "questions in a real run", s.changes(), []string{"create ConfigMap asked", "create ConfigMap asked"})

	s.write(configMap("ns", "asked", "a") +
		"\n  check_mode: true" + configMap("ns", "asked", "a") + configMap("ns", "real", "a") + "\n  check_mode: false")
	stdout, _ := s.hawser(1, "diff")
	Equal(t, "written by the preview", s.ObjectNames(t, "ConfigMap", s.ns), []string{})
	Equal(t, "creations of the object that was first asked about", strings.Count(stdout, "create ConfigMap "+s.ns+"/asked"), 1)
	Contains(t, stdout, "create ConfigMap "+s.ns+"/real")
}

func TestAnObjectThatTheServerWouldRefuseFailsThePreview(t *testing.T) {
	s := newSite(t)
	results, printed := Ansible{Tools: Newest, Kubeconfig: s.Kubeconfig,
		Args: append(s.ansible.Args, "--check")}.RunTasks(t, freshNamespace+crd("")+deployment("fresh", "web", "1")+`
- k8s: {kind: Service, namespace: '{{ fresh }}', name: web, definition: {spec: {ports: [{port: 99999}]}}}
- k8s: {api_version: '{{ group }}/v1', kind: Widget, namespace: '{{ fresh }}', name: w, definition: {spec: {size: 10}}}
- k8s: {api_version: apps/v1, kind: Deployment, namespace: '{{ fresh }}', name: web, definition: {spec: {replicas: -1}}}
- k8s: {api_version: apps/v1, kind: Deployment, namespace: '{{ fresh }}', name: web,
    definition: {spec: {selector: {matchLabels: {app: b}}, template: {metadata: {labels: {app: b}}}}}}`+configMap("fresh ~ 2", "a", "a"))
	for i, phrase := range []string{"65535", "spec.size", "spec.replicas", "immutable"} {
		Equal(t, phrase+" fails", results[3+i]["failed"], true)
		Contains(t, results[3+i]["msg"], phrase)
	}
	Equal(t, "warnings of a namespace that no task makes", strings.Count(printed, "an earlier step"), 1)
}

func TestHostsForksPlaysAndClusters(t *testing.T) {
	s := newSite(t)
	other := DedicatedCluster(t)
	other.Apply(t, "", "{kind: Namespace, metadata: {name: %s}}", s.ns)
	elsewhere := "\n  environment: {K8S_AUTH_KUBECONFIG: " + other.Kubeconfig + "}"
	alias := "\n  environment: {K8S_AUTH_KUBECONFIG: " + s.StartProxy(t, nil).Kubeconfig + "}"
	s.ansible.Args = append(s.ansible.Args, "-i", "a,b,c,d,", "-c", "local", "-f", "4")
	WriteFile(t, s.dir, "site.yml", play("all", configMap("ns", "shared", "a")+configMap("ns", "own", "a")+elsewhere)+
		play("a", configMap("ns", "shared", "a")+alias+configMap("ns", "shared", "a")+elsewhere))
	s.planAndApply("create ConfigMap shared", "create ConfigMap own", "create ConfigMap shared")
	Equal(t, "in the other cluster", other.ObjectNames(t, "ConfigMap", s.ns), []string{"own", "shared"})
}

func TestAFirstInstallFromARepositoryThatIsNotAddedYet(t *testing.T) {
	s := newSite(t)
	served := t.TempDir()
	for _, args := range [][]string{{"package", "testdata/app", "-d", served}, {"repo", "index", served}} {
		helm := exec.Command(PinnedToolPath(t, Incumbent, "helm"), args...)
		helm.Env = []string{"HOME=" + t.TempDir()}
		Must(t, helm.Run())
	}
	server := httptest.NewServer(http.FileServer(http.Dir(served)))
	defer server.Close()
	proxy := s.StartProxy(t, nil)
	s.ansible.Kubeconfig = proxy.Kubeconfig
	s.write(freshNamespace + `
- helm_repository: {name: fresh, repo_url: ` + server.URL + `}
- helm: {name: db, namespace: '{{ fresh }}', chart_ref: fresh/app, update_repo_cache: true, values: {generate: true}}
- helm:
    name: app
    namespace: '{{ fresh }}'
    chart_ref: fresh/app
    values: {password: "{{ lookup('kubernetes.core.k8s', kind='Secret', namespace=fresh, resource_name='db').data.password | b64decode }}"}
- name: until it is up
  k8s_info: {api_version: apps/v1, kind: Deployment, namespace: '{{ fresh }}', name: app}
  register: app
  until: app.resources[0].status.replicas | default(0) == 1
  retries: 60
  delay: 1`)
	stdout, _ := s.hawser(1, "diff")
	Contains(t, stdout, "until it is up", "Secret "+s.fresh+"/app: data.password")
	for _, request := range proxy.TakeRequests() {
		if !strings.HasPrefix(request, "GET ") {
			Contains(t, request, "dryRun=All")
		}
	}
	_, err := os.Stat(s.path("helm"))
	Equal(t, "Helm's folder is still missing", os.IsNotExist(err), true)

	s.planAndApply("create Namespace NS-new", "create Secret db", "create ConfigMap db", "create Deployment db",
		"create Secret app", "create ConfigMap app", "create Deployment app")
	s.hawser(0, "diff")
}

func TestADependencyInARepositoryThatIsNotAddedYet(t *testing.T) {
	s := newSite(t)
	served, source, top := t.TempDir(), t.TempDir(), t.TempDir()
	WriteFile(t, source, "Chart.yaml", "{apiVersion: v2, name: part, version: 1.0.0}")
	WriteFile(t, source, "templates/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: part}}")
	WriteFile(t, top, "Chart.yaml",
		"{apiVersion: v2, name: top, version: 1.0.0, dependencies: [{name: part, version: 1.0.0, repository: '@fresh'}]}")
	for _, args := range [][]string{{"package", source, "-d", served}, {"repo", "index", served}} {
		helm := exec.Command(PinnedToolPath(t, Incumbent, "helm"), args...)
		helm.Env = []string{"HOME=" + t.TempDir()}
		Must(t, helm.Run())
	}
	server := httptest.NewServer(http.FileServer(http.Dir(served)))
	defer server.Close()
	s.write(`
- helm_repository: {name: fresh, repo_url: ` + server.URL + `}
- helm: {name: top, namespace: ` + s.ns + `, chart_ref: ` + top + `, dependency_update: true}`)
	s.planAndApply("create ConfigMap part")
}
