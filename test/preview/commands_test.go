package preview

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// publishChart serves the chart app, which has one ConfigMap, from the repository that the variable repository names.
func (s *site) publishChart() {
	dir := s.TempDir()
	WriteFile(s, dir, "app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
	WriteFile(s, dir, "app/templates/map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}}")
	s.shell(fmt.Sprintf("cd %s; export HOME=$PWD; %[2]s package app; %[2]s repo index .", dir, PinnedToolPath(s, Incumbent, "helm")))
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	s.Cleanup(server.Close)
	s.ansible.Args = append(s.ansible.Args, "-e", "repository="+server.URL)
}

// commandLines splits a text into commands. A line that ends in a backslash continues on the next line, after four spaces.
func commandLines(text string) []string {
	return strings.Split(strings.ReplaceAll(strings.TrimSpace(text), "\\\n    ", ""), "\n")
}

// shellTasks makes a task of each line, and prints each one's output and exit code at the end.
func shellTasks(lines string) string {
	var tasks, names []string
	for i, line := range commandLines(lines) {
		line = strings.NewReplacer("NS", "{{ ns }}", "FRESH", "{{ fresh }}", "GROUP", "{{ group }}", "¶", "\n").Replace(line)
		tasks = append(tasks,
			fmt.Sprintf("\n- {shell: {cmd: %s}, register: r%d, failed_when: false, name: %s}", JSON(line), i, JSON(fmt.Sprint("line ", i))))
		names = append(names, fmt.Sprint("r", i))
	}
	return strings.Join(tasks, "") + "\n- debug: {msg: \"{% for r in [" + strings.Join(names, ", ") +
		"] %}<<{{ loop.index0 }} {{ r.rc }} {{ r.stdout | replace('\\n', '|') }}>>{% endfor %}\"}"
}

// outputs returns what shellTasks has printed last, without ages, times and the width of columns.
func outputs(printed string) []string {
	printed = printed[strings.LastIndex(printed, "<<0 "):]
	printed = regexp.MustCompile(`\b\d+s\b|\d{4}-\d\d-\d\d[T ][\d:.]+( \+0000 UTC|Z)?|LAST DEPLOYED: [^|]*`).
		ReplaceAllString(printed, "TIME")
	return regexp.MustCompile(`<<.*?>>`).FindAllString(regexp.MustCompile(`( |\\t)+`).ReplaceAllString(printed, " "), -1)
}

// sameOutputs checks that a playbook's commands print the same in its preview as in its guarded run, and returns that
// output.
func (s *site) sameOutputs(preview func(int, ...string) object.Object, lines string, want ...string) string {
	s.Helper()
	s.write(shellTasks(lines))
	report := preview(1)
	Equal(s, "not previewed", []any{report["incomplete"], report["skipped"]}, []any{[]any{}, []any{}})
	previewed := s.changes()
	stdout, stderr := s.hawser(0, "apply --plan site.plan")
	made := s.changes()
	for _, changes := range [][]string{want, previewed, made} { // Helm creates the objects of one kind at the same time.
		slices.Sort(changes)
	}
	Equal(s, "previewed", previewed, want)
	Equal(s, "made", made, want)
	Lacks(s, stderr, "were not made")
	real := outputs(stdout)
	for i, output := range outputs(stderr) {
		Equal(s, "the preview's output of "+commandLines(lines)[i], output, real[i])
	}
	return strings.ReplaceAll(strings.Join(real, "\n"), s.ns, "NS")
}

func TestKubectlIsPreviewedAsItRuns(t *testing.T) {
	for _, tools := range []string{Newest, Oldest} {
		t.Run(tools, func(t *testing.T) {
			t.Parallel()
			s := siteOn(t, SharedCluster(t, tools))
			s.ansible.Tools = tools
			preview := s.watchedPreview()
			s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: old}}\n---\n{kind: ConfigMap, metadata: {name: kept}, data: {a: b}}")
			WriteFile(t, s.dir, "template.txt", "{{ .data.k }}")
			printed := s.sameOutputs(preview, `
kubectl get namespace FRESH || kubectl create namespace FRESH
kubectl create configmap made --from-literal k=v --from-file=template.txt --dry-run=client -o yaml | kubectl apply -n NS -f -
kubectl create configmap made -n NS
kubectl label configmap made tier=web -n NS && kubectl annotate -n NS cm/kept note=x && kubectl delete configmap old -n NS
kubectl delete configmap old -n NS
kubectl patch cm kept -n NS -p '{"data":{"a":"c"}}'; \
    kubectl patch cm kept -n NS --type json -p '[{"op":"replace","path":"/data/a","value":"c"}]'
kubectl get cm -n NS --show-labels | grep -v kube-root; kubectl get cm made -n NS -o wide --no-headers; kubectl get cm -n NS -l tier -o name
kubectl get cm made -n NS -o json | jq -r .data.k; kubectl get cm made -n NS -o yaml | grep tier; \
    kubectl get cm/kept -n NS -o jsonpath={.data.a}
kubectl get cm made -n NS -o go-template-file=template.txt; \
    kubectl get cm made kept -n NS -o custom-columns=N:.metadata.name --sort-by=.metadata.name
kubectl -n FRESH create secret generic s --from-literal=a=plain && kubectl -n FRESH get secret s -o jsonpath='{.data.a}' | base64 -d
kubectl -n FRESH create deployment web --image=lab.test/app:1 --replicas=0 && kubectl -n FRESH set image deploy/web app=lab.test/app:2
kubectl -n FRESH set env deploy/web A=b; kubectl -n FRESH rollout restart deploy/web; kubectl -n FRESH rollout status deploy/web | tail -1
kubectl -n FRESH wait --for=condition=Available deploy/web; kubectl -n FRESH scale deploy/web --replicas=2 --current-replicas=0
kubectl -n FRESH scale deploy/web --replicas=0; kubectl -n FRESH expose deploy/web --port=80; kubectl get ns FRESH
kubectl create configmap dry -n NS --dry-run=server; kubectl delete cm kept -n NS --dry-run=server; kubectl get cm dry kept -n NS -o name
kubectl apply --server-side -n NS -f - <<EOF¶apiVersion: v1¶kind: ConfigMap¶\
    metadata: {name: $(kubectl get cm kept -n NS -o jsonpath={.data.a})}¶EOF
kubectl get cm kept -n NS -o yaml | sed 's/a: c/a: d/' | kubectl replace -f -; \
    kubectl auth can-i create pods; kubectl get cm kept -n NS -o yaml | kubectl diff -f -`,
				"create Namespace NS-new", "create ConfigMap made", "update ConfigMap made",
				"update ConfigMap kept", "delete ConfigMap old",
				"update ConfigMap kept", "create Secret s", "create Deployment web", "update Deployment web", "update Deployment web",
				"update Deployment web", "update Deployment web", "update Deployment web",
				"create Service web", "create ConfigMap c", "update ConfigMap kept")
			Contains(t, printed, "<<2 1 >>", "<<4 1 >>", "patched (no change)",
				"made 2 TIME tier=web", "created|plain>>", "successfully rolled out", "replaced|yes>>")
			Contains(t, s.read("site.plan"), "restartedAt")
		})
	}
}

func TestCommandsAndTasksSeeEachOthersCRDs(t *testing.T) {
	for _, tools := range []string{Newest, Oldest} {
		t.Run(tools, func(t *testing.T) {
			t.Parallel()
			s := siteOn(t, SharedCluster(t, tools))
			preview := s.watchedPreview()
			s.write(crd("") + `
- shell: |
    kubectl apply -n {{ ns }} -f - <<EOF
    apiVersion: {{ group }}/v1
    kind: Widget
    metadata: {name: a}
    spec: {size: 1}
    ---
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: gadgets.{{ group }}}
    spec:
      {group: {{ group }}, scope: Cluster, names: {kind: Gadget, plural: gadgets}, versions: [{name: v1, served: true, storage: true,
        additionalPrinterColumns: [{name: Shape, type: string, jsonPath: .shape}],
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true} } }]}
    EOF
    kubectl wait --for condition=established crd/gadgets.{{ group }}
- k8s: {api_version: "{{ group }}/v1", kind: Gadget, name: b,
    definition: {shape: "{{ lookup('k8s', api_version=group + '/v1', kind='Widget', namespace=ns, resource_name='a').spec.shape }}"}}
- shell: kubectl create configmap "$(kubectl get gadgets.{{ group }} --no-headers | awk '{print $1 "-" $2}')" -n {{ ns }}`)
			s.applies(preview, "create CustomResourceDefinition widgets.NS.example.com", "create Widget a",
				"create CustomResourceDefinition gadgets.NS.example.com", "create Gadget b", "create ConfigMap b-round")
		})
	}
}

func TestOCIsPreviewedAsItRuns(t *testing.T) {
	s := newSite(t)
	s.sameOutputs(s.watchedPreview(), `
oc create serviceaccount robot -n NS
oc adm policy add-role-to-user view -z robot -n NS; oc adm policy add-role-to-user view ann --rolebinding-name=view -n NS
oc adm policy add-scc-to-user anyuid -z robot -n NS
oc get rolebindings -n NS -o wide; oc policy remove-role-from-user view ann -n NS`,
		"create ServiceAccount robot", "create RoleBinding view", "update RoleBinding view",
		"create ClusterRole system:openshift:scc:anyuid", "create RoleBinding system:openshift:scc:anyuid", "update RoleBinding view")
}

func TestHelmCommandsArePreviewedAsTheyRun(t *testing.T) {
	for _, helm := range []string{"helm", "helm4"} {
		t.Run(helm, func(t *testing.T) {
			s := newSite(t)
			preview := s.watchedPreview()
			s.publishChart()
			s.chart(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: {{ .Values.colour }} } }
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: "pre-install,pre-upgrade"} } }
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 0, selector: {matchLabels: {a: b} },
  template: {metadata: {labels: {a: b} }, spec: {containers: [{name: c, image: lab.test/app}]} } } }`)
			printed := s.sameOutputs(preview, strings.ReplaceAll(`
helm repo add shop {{ repository }} && helm repo update | tail -1 && helm repo list -o json | jq -r '.[].name' && \
    helm search repo app -o json | jq length
echo 'colour: red' > values.yml; helm upgrade --install app ./chart -n FRESH --create-namespace -f values.yml --atomic
helm upgrade app ./chart -n FRESH --set colour=blue --wait | grep REVISION; \
    helm get values app -n FRESH; helm get manifest app -n FRESH | grep colour
helm install fetched shop/app -n NS >/dev/null; helm install fetched shop/app -n NS
helm list -n FRESH -o json | jq -r '.[].status'; helm status app -n FRESH | grep STATUS; helm history app -n FRESH -o json | jq length
helm pull shop/app --untar -d pulled; helm template rendered pulled/app | kubectl apply -n NS -f -
helm uninstall fetched -n NS; helm uninstall fetched -n NS; helm list -q -n NS`, "helm ", helm+" "),
				"create Namespace NS-new", "create ConfigMap hook", "create ConfigMap settings",
				"create Deployment web", "update ConfigMap hook",
				"update ConfigMap settings", "create ConfigMap fetched", "create ConfigMap rendered", "delete ConfigMap fetched")
			Contains(t, printed, "|shop|1>>", "REVISION: 2", "colour: blue", "<<3 1 >>", "deployed|STATUS: deployed|2>>")
		})
	}
}

func TestKubectlFindsTheShadowsFilesHoweverTheyAreNamed(t *testing.T) {
	s := newSite(t)
	preview := s.watchedPreview()
	const folder = `a,b="c[d]`
	for _, name := range []string{"edited", "removed", "kept"} {
		WriteFile(t, s.dir, folder+"/"+name+".yml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: "+name+"}}")
	}
	WriteFile(t, s.dir, folder+"/template", "old")
	s.write(`
- {set_fact: {folder: '{{ playbook_dir }}/` + folder + `'}}
- replace: {path: "{{ folder }}/edited.yml", regexp: edited, replace: new}
- file: {path: "{{ folder }}/removed.yml", state: absent}
- copy: {dest: "{{ folder }}/.hid,den.yml", content: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: hidden}"}
- copy: {dest: "{{ folder }}/template", content: new}
- command: {cmd: "test ! -f removed.yml", chdir: "{{ folder }}"}
- command: sleep 0
- command: {cmd: "kubectl apply -n {{ ns }} -f *.yml", chdir: "{{ folder }}"}
- command: {cmd: "kubectl apply -n {{ ns }} -f edited.yml", chdir: "{{ folder }}"}
- command: {cmd: "kubectl create configmap file -n {{ ns }} --from-file template", chdir: "{{ folder }}"}
- {command: {cmd: "kubectl get -n {{ ns }} -f removed*", chdir: "{{ folder }}"},
    register: r, failed_when: "'does not exist' not in r.stderr"}
- {command: {cmd: "kubectl get ns {{ ns }} -o go-template-file --template template", chdir: "{{ folder }}"},
    register: r, failed_when: r.stdout != "new"}`)
	s.applies(preview, "create ConfigMap hidden", "create ConfigMap new", "create ConfigMap kept", "create ConfigMap file")
}

func TestARollbackOfWhatThePreviewHasWritten(t *testing.T) {
	s := newSite(t)
	preview := s.watchedPreview()
	s.chart("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: {{ .Values.k }} } }")
	s.write("\n- shell: helm4 install app chart -n {{ ns }} --set k=a && " +
		"helm4 upgrade app chart -n {{ ns }} --set k=b && helm4 rollback app -n {{ ns }}")
	s.applies(preview, "create ConfigMap a", "update ConfigMap a", "update ConfigMap a")

	for _, tag := range []string{"1", "2"} {
		s.write(deployment("ns", "web", tag))
		s.run()
	}
	Eventually(t, "the revisions", func() bool { return len(s.ObjectNames(t, "ReplicaSet", s.ns)) == 2 })
	const undo = "\n- {name: undo, command: 'kubectl rollout undo deploy/web -n {{ ns }}'}"
	s.write(deployment("ns", "web", "3") + undo)
	Contains(t, reasons(preview(1), "incomplete")["undo"], "a revision that a controller makes")
	s.write(undo)
	s.applies(preview, "update Deployment web")
}

func TestKubectlSaysThatALaterPatchChangesNothing(t *testing.T) {
	s := newSite(t)
	preview := s.watchedPreview()
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: a}, data: {k: old}}")
	const patch = `kubectl patch configmap a -n {{ ns }} --type json -p '[{"op": "add", "path": "/data", "value": {"k": "v"} }]'`
	s.write("\n- command: " + JSON(patch) + "\n- pause: {seconds: 1}\n- command: " + JSON(patch) +
		"\n  register: again\n  failed_when: \"'no change' not in again.stdout\"")
	s.applies(preview, "update ConfigMap a")
}
