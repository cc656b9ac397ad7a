package preview

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const mayWrite = "it may write, and is not guarded; "

func TestCommandsArePlannedAndGuarded(t *testing.T) {
	s := newSite(t)
	preview := s.watchedPreview()
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: old}}\n---\n{kind: ConfigMap, metadata: {name: precious}}")
	s.write(`
- shell: kubectl create configmap made --from-literal k={{ v | default('a') }} --dry-run=client -o yaml | kubectl apply -n {{ ns }} -f -
- command: kubectl label configmap made tier=web -n {{ ns }} --overwrite
- command: kubectl delete configmap old -n {{ ns }} --ignore-not-found
  check_mode: false
  changed_when: false
- {command: "kubectl get configmap made -n {{ ns }} -o json", register: got, check_mode: false, changed_when: false}
- k8s: {kind: ConfigMap, name: copy, namespace: "{{ ns }}", definition: {data: "{{ (got.stdout | from_json).data }}"}}`)
	preview(1)
	_, printed := s.hawser(2, "apply --plan site.plan", "-e", "v=b")
	Contains(t, printed, "ConfigMap "+s.ns+"/made", "nothing was written")

	// With only the plan callback, no new preview comes before the real run, so it is the guard that must refuse the
	// write.
	guarded := s.ansible
	guarded.Env = append(s.ansible.Env[:len(s.ansible.Env):len(s.ansible.Env)],
		"ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.plan", "HAWSER_PLAN="+s.path("site.plan"))
	for value, refusal := range map[string]string{
		"b": "it would get another data.k", "a; touch " + s.path("ran") + "; echo": "the program touch is not known",
	} {
		printed, err := guarded.TryPlaybook(t, s.path("site.yml"), "-e", JSON(map[string]string{"v": value}))
		Contains(t, fmt.Sprint(err, printed), "exit status 2", refusal)
	}
	Equal(t, "left", s.ObjectNames(t, "ConfigMap", s.ns), []string{"old", "precious"})
	Lacks(t, SnapshotDisk(t, s.dir), s.path("ran"))

	s.applies(preview, "create ConfigMap made", "update ConfigMap made", "delete ConfigMap old", "create ConfigMap copy")
	Equal(t, "field managers", len(s.Get(t, "ConfigMap", s.ns, "made").List("metadata", "managedFields")), 2)
	Contains(t, s.Get(t, "ConfigMap", s.ns, "made")["metadata"], "kubectl-client-side-apply", "kubectl-label")
	Equal(t, "afterwards", preview(0).Get("verdict", "headline"), "No changes.")
}

func TestACommandThatIsNotWhollyKnownIsSkippedAndRunsAsItIs(t *testing.T) {
	s := newSite(t)
	preview := s.watchedPreview()
	WriteFile(t, s.dir, "wrapper/kubectl",
		"#!/bin/sh\nexec "+PinnedToolPath(t, Newest, "kubectl")+" --kubeconfig "+s.Kubeconfig+" \"$@\"\n")
	for _, name := range strings.Fields("a b c d e f g") {
		s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: %s}}", name)
	}
	s.write(`
- {name: known, command: "kubectl delete configmap a -n {{ ns }}"}
- {name: mixed, shell: "kubectl delete configmap b -n {{ ns }} && touch ran"}
- {name: quiet, shell: "kubectl delete configmap c -n {{ ns }} | xargs echo", check_mode: false, changed_when: false}
- {name: wrapper, command: "wrapper/kubectl delete configmap d -n {{ ns }}"}
- {name: late, shell: "echo x > early; kubectl delete configmap e -n {{ ns }}; flag=--help; kubectl get configmap $flag"}
- {name: in a pod, command: "kubectl exec web -- true", ignore_errors: true}
- {name: items, shell: "kubectl delete configmap {{ item }} -n {{ ns }}", loop: [f, "g | xargs echo; kubectl get ns"]}
- {stat: {path: early}, register: early, failed_when: early.stat.exists != (not ansible_check_mode)}`)
	s.setenv("KUBECONFIG=" + s.KubeconfigFor(t, s.Server, "", s.ns))
	report := preview(1)
	Equal(t, "previewed", s.changes(), []string{"delete ConfigMap a", "delete ConfigMap f"})
	Equal(t, "skipped", reasons(report, "incomplete"), map[string]string{
		"mixed": mayWrite + "the program touch is not known", "quiet": mayWrite + "the program xargs is not known",
		"wrapper":  mayWrite + "its kubectl is a wrapper or another program, which could reach the cluster by itself",
		"late":     mayWrite + "the flag --help of kubectl get is not known",
		"in a pod": mayWrite + "kubectl exec is not known", "items": mayWrite + "the program xargs is not known",
	})
	_, printed := s.hawser(0, "apply --plan site.plan")
	Lacks(t, printed, "were not made")
	Equal(t, "left", s.ObjectNames(t, "ConfigMap", s.ns), []string{})
}

func TestNoWayOfNamingAClusterLeadsToTheRealOne(t *testing.T) {
	s := newSite(t)
	preview := s.watchedPreview()
	s.chart("{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}}")
	proxied := s.ansible.Kubeconfig
	server := strings.TrimSpace(s.Kubectl(t, "--kubeconfig", proxied, "config", "view", "-o", "jsonpath={.clusters[0].cluster.server}"))
	WriteFile(t, s.dir, "home/.kube/config", s.Kubectl(t, "--kubeconfig", proxied, "config", "view", "--raw", "--flatten"))
	WriteFile(t, s.dir, "two",
		JSON(YAML(t, `{current-context: none, clusters: [{name: real, cluster: {server: %q, certificate-authority: %q}}],
  users: [{name: admin, user: {token: %q}}],
  contexts: [{name: none, context: {cluster: real}}, {name: real, context: {cluster: real, user: admin}}]}`,
			server, s.CAFile, s.Token)))
	s.ansible.Kubeconfig = s.path("missing")
	lines := []string{
		"kubectl --kubeconfig " + proxied, "KUBECONFIG=missing:" + proxied + " " + PinnedToolPath(t, Newest, "kubectl"),
		"export KUBECONFIG=two; oc --context=real",
		"kubectl --kubeconfig=two --cluster real --user admin", "unset KUBECONFIG; HOME=$PWD/home kubectl",
		fmt.Sprintf("kubectl -s %s --token=%s --certificate-authority %s", server, s.Token, s.CAFile),
		fmt.Sprintf("kubectl --server=%s --token %s --insecure-skip-tls-verify --as admin --as-group system:masters", server, s.Token),
		"helm --kubeconfig two --kube-context real",
		fmt.Sprintf("helm4 --kube-apiserver %s --kube-token %s --kube-ca-file %s", server, s.Token, s.CAFile),
		fmt.Sprintf("HELM_KUBEAPISERVER=%s HELM_KUBETOKEN=%s HELM_KUBEINSECURE_SKIP_TLS_VERIFY=true helm", server, s.Token),
	}
	var tasks string
	var want []string
	for i, line := range lines {
		verb := map[bool]string{true: " install n%d ./chart", false: " create configmap n%d"}[strings.Contains(line, "helm")]
		tasks += "\n- shell: " + JSON(line+fmt.Sprintf(verb, i)+" -n {{ ns }}")
		want = append(want, fmt.Sprint("create ConfigMap n", i))
	}
	s.write(tasks + `
- {shell: "kubectl --kubeconfig two --context real --as nobody auth can-i list secrets", register: can, failed_when: "can.stdout != 'no'"}`)
	s.applies(preview, want...)
	Lacks(t, s.read("site.plan"), s.Token)
}

func TestAFailingCommandOfAPreview(t *testing.T) {
	const skipped = mayWrite + "it fails in the preview, perhaps for want of what a controller or a skipped task brings"
	for name, c := range map[string]struct {
		tasks      string
		code       int
		incomplete map[string]string
	}{
		"a read of what is not there": {"\n- command: kubectl get cm none -n {{ ns }}", 2, nil},
		"the same after a write": {
			configMap("ns", "a", "1") + "\n- {name: x, command: 'kubectl get cm none -n {{ ns }}', until: false, delay: 60}",
			1, map[string]string{"x": skipped},
		},
		"a read of what the preview has deleted": {
			deletion("ConfigMap", "there") + "\n- command: kubectl get cm there -n {{ ns }}", 2, nil,
		},
		"a write that the server refuses": {
			configMap("ns", "a", "1") + "\n- command: kubectl create cm Bad_Name -n {{ ns }}", 2, nil,
		},
		"a file that is missing": {configMap("ns", "a", "1") + "\n- command: kubectl apply -f none.yml", 2, nil},
		"a file that a skipped task makes": {
			"\n- {name: y, command: make}\n- {name: x, command: kubectl apply -f none.yml}", 1, map[string]string{
				"y": mayWrite + "the program make is not known", "x": skipped,
			},
		},
		"a cluster that a skipped task brings": {"\n- {name: y, command: make}" +
			"\n- {name: x, command: kubectl --kubeconfig none get ns, until: false, delay: 60}", 1,
			map[string]string{"y": mayWrite + "the program make is not known", "x": skipped}},
		"a creation that is not needed": {
			"\n- {command: 'kubectl create cm there -n {{ ns }}', ignore_errors: true}", 0, map[string]string{},
		},
		"an ignored failure of a write": {
			"\n- {name: x, command: kubectl apply -f none.yml, ignore_errors: true}", 1, map[string]string{"x": "it failed"},
		},
		"a rescue that creates": {
			"\n- {block: [command: 'kubectl get cm none -n {{ ns }}'], rescue: [command: 'kubectl create cm none -n {{ ns }}']}",
			1, map[string]string{},
		},
		"a wait for pods": {
			deployment("ns", "web", "1") + "\n- command: kubectl wait pod -l app=web --for condition=Ready -n {{ ns }} --timeout 1h",
			1, map[string]string{},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: there}}")
			s.write(c.tasks)
			if report := s.diffJSON(c.code); c.incomplete != nil {
				Equal(t, "incomplete", reasons(report, "incomplete"), c.incomplete)
			}
		})
	}
}

func TestACommandSaysWhyItsClusterCannotBeOpened(t *testing.T) {
	s := newSite(t)
	s.write("\n- command: kubectl --kubeconfig none get namespaces")
	_, printed := s.hawser(2, "diff")
	Contains(t, printed, s.path("none")+": no such file")
}

func TestAnIgnoredFaultOfACommandMakesThePreviewIncomplete(t *testing.T) {
	s := newSite(t)
	s.useProxy(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/configmaps") {
			http.Error(w, "down", http.StatusBadGateway)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	s.write(`
- {name: list, shell: "kubectl get cm -n {{ ns }} -o name | cat", register: found}
- {command: "kubectl delete {{ item }} -n {{ ns }}", loop: "{{ found.stdout_lines }}"}`)
	Equal(t, "incomplete", reasons(s.diffJSON(1), "incomplete"), map[string]string{"list": "it failed"})
}

func TestACommandsResultIsAnsiblesOwn(t *testing.T) {
	s := newSite(t)
	WriteFile(t, s.dir, "sub/there", "")
	s.write(`
- {command: {cmd: kubectl version --client, chdir: sub, creates: "th*"}, register: a}
- {command: {argv: [kubectl, get, namespace, $NAME, -o, name], removes: sub/there}, environment: {NAME: default}, register: b}
- {shell: {cmd: "cat; kubectl get namespace none", stdin: text, strip_empty_ends: false, executable: /bin/bash},
    ignore_errors: true, register: c}
- {command: "kubectl create service externalname a --external-name example.invalid --tcp 1 -n {{ ns }} --dry-run=server",
    async: 60, poll: 1, register: d}
- {command: "kubectl get namespace default -o name", async: 60, poll: 0, register: job}
- {async_status: {jid: "{{ job.ansible_job_id }}"}, register: e, until: e.finished, delay: 1, check_mode: false}
- debug:
    msg: "<<0 {% for r in [a, b, c, d, e] %}{{ [r.changed, r.failed, r.rc, r.cmd, r.msg[:12],
      r.stdout, r.stdout_lines, r.stderr, r.delta is string] }}{% endfor %}>>"`)
	s.setenv("ANSIBLE_ASYNC_DIR=" + s.path("async"))
	plain := outputs(s.run())
	stdout, stderr := s.hawser(0, "apply --yes")
	for _, got := range [][]string{outputs(stdout), outputs(stderr)} {
		Equal(t, "the results", got, plain)
	}
}

func TestAnAtomicHelmCommandUndoesItsFailureUnderTheGuard(t *testing.T) {
	s := newSite(t)
	preview := s.watchedPreview()
	s.chart(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: "{{ .Values.k }}"}}
---
{apiVersion: v1, kind: Service, metadata: {name: b}, spec: {ports: [{port: {{ .Values.k }} }]}}`)
	s.write("\n- command: helm upgrade --install app ./chart -n {{ ns }} --atomic --set k={{ k | default(1) }}")
	s.applies(preview, "create ConfigMap a", "create Service b")
	Equal(t, "the same again", preview(0).Get("verdict", "headline"), "No changes.")
	Contains(t, preview(1, "-e", "k=1,unused=2")["tasks"], "changes the release's chart or values")

	s.useProxy(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if _, err := os.Stat(s.path("refused")); err != nil && r.Method == http.MethodPatch &&
			strings.Contains(r.URL.Path, "/services/") && !r.URL.Query().Has("dryRun") {
			WriteFile(t, s.dir, "refused", "")
			http.Error(w, "no", http.StatusForbidden)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	stdout, stderr := s.hawser(2, "apply --yes", "-e", "k=2")
	Contains(t, stdout, "has been rolled back")
	Lacks(t, stderr, "The guard refused")
	Equal(t, "the value", s.Get(t, "ConfigMap", s.ns, "a").Get("data", "k"), "1")
}

func TestAnAtomicHelmCommandUninstallsItsFailureUnderTheGuard(t *testing.T) {
	for _, command := range []string{"helm install --atomic", "helm4 install --rollback-on-failure"} {
		t.Run(command, func(t *testing.T) {
			s := newSite(t)
			s.watchedPreview()
			s.chart(`{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {
  helm.sh/hook: "pre-install,pre-delete", helm.sh/hook-delete-policy: hook-succeeded} } }
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {a: b} },
  template: {metadata: {labels: {a: b} }, spec: {containers: [{name: c, image: lab.test/app}]} } } }`)
			s.write("\n- command: " + command + " app ./chart -n {{ ns }} --timeout 2s")
			stdout, stderr := s.hawser(2, "apply --yes")
			Contains(t, stdout, "has been uninstalled")
			Lacks(t, stderr, "The guard refused")
			Equal(t, "revisions", s.ObjectNames(t, "Secret", s.ns), []string{})
			Equal(t, "the Deployment", s.exists("Deployment", s.ns, "web"), false)
		})
	}
}

func TestACommandsSecretsStayOutOfTheReportAndThePlan(t *testing.T) {
	const read, written = "MARKED-read-by-a-command", "MARKED-written-by-a-command"
	s := newSite(t)
	s.Apply(t, s.ns, "{kind: Secret, metadata: {name: source}, stringData: {k: %s}}", read)
	s.write(`
- {shell: "kubectl get secret source -n {{ ns }} -o jsonpath={.data.k} | base64 -d", register: got}
- command: kubectl create configmap copy -n {{ ns }} --from-literal=note={{ got.stdout }}
- shell: kubectl create secret generic made --from-literal k={{ written }} --dry-run=client -o yaml | kubectl apply -n {{ ns }} -f -
- {command: "kubectl create secret generic Bad_Name --from-literal k={{ written }}", ignore_errors: true}
- command: kubectl create secret generic other --unknown={{ written }}`)
	stdout, stderr := s.hawser(1, "diff --out site.plan", "-e", "written="+written)
	Contains(t, stdout, "create ConfigMap", "create Secret", "--unknown")
	Contains(t, stderr, "Bad_Name")
	Lacks(t, stdout+stderr+s.read("site.plan"), "MARKED", "TUFSS0VE")
}

func TestAQuietCommandThatThePreviewLeftToAnsibleStillRuns(t *testing.T) {
	s := newSite(t)
	WriteFile(t, s.dir, "one.yml", "- {command: '{{ item }}', changed_when: false}")
	s.write(`
- {command: "{{ item }}", loop: [kubectl get namespace default, uname], check_mode: false, changed_when: false}
- {include_tasks: one.yml, loop: [kubectl get namespace default, uname]}
- {shell: "flag=--help; kubectl get $flag", changed_when: false}`)
	s.hawser(0, "apply --yes")
}

func TestTheUsersShellRunsAGuardedScript(t *testing.T) {
	s := newSite(t)
	s.write(`
- shell: |
    set -x; kubectl create configmap a -n {{ ns }} --dry-run=client -o yaml > a.yml
    A=b kubectl apply -f - < a.yml | tr a-z A-Z > out; set +x; cat out; kubectl get namespace none 2>&1 | cat; cd none
  failed_when: false
  register: r
- debug: {msg: "<<0 {{ r.rc }} {{ r.stdout_lines }} {{ r.stderr_lines | select('search', 'create|cd') }}>>"}`)
	stdout, _ := s.hawser(0, "apply --yes")
	s.Delete(t, "ConfigMap", s.ns, "a")
	Equal(t, "the result", outputs(stdout), outputs(s.run()))

	// A flag that appears only in the real run must not get the command past the guard, and the rest of the script must
	// not run.
	s.write("\n- shell: kubectl delete configmap a -n {{ ns }} $(cat flag) | cat; echo > later")
	WriteFile(t, s.dir, "flag", "")
	s.hawser(1, "diff --out site.plan")
	WriteFile(t, s.dir, "flag", "--profile=none")
	s.setenv("ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.plan", "HAWSER_PLAN="+s.path("site.plan"))
	printed, _ := s.ansible.TryPlaybook(t, s.path("site.yml"))
	Contains(t, printed, "the command was stopped", "--profile")
	Equal(t, "left", s.ObjectNames(t, "ConfigMap", s.ns), []string{"a"})
	Lacks(t, SnapshotDisk(t, s.dir), "later")
}
