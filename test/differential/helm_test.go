package differential

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

var helmFiles = map[string]string{
	"src/Chart.yaml":          "apiVersion: v2\nname: demo\nversion: 0.1.0\nappVersion: '7'\n",
	"src/values.yaml":         "greeting: hello\nsize: 1\n",
	"src/templates/NOTES.txt": "Say {{ .Values.greeting }}.\n",
	"src/templates/words.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: words\n" +
		"data:\n  all: {{ toJson .Values | quote }}\n  where: {{ .Release.Name }}\n",
	"src/templates/hook.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: hook, annotations: {helm.sh/hook: pre-install}}\n",
	"values.yaml":             "size: 2\nlist: [a, 1.5]\n",
	"plugin/plugin.yaml":      "name: hello\nversion: 0.1.0\ndescription: Says hello\ncommand: echo\n",
}

var (
	helmCommand = testenv.ExpectedDifference{Path: `r\d+\.command`, Documented: "`command` is the equivalent"}
	helmMessage = "`msg` is the error itself"
)

func TestHelmReleases(t *testing.T) {
	const release = `name: app, namespace: "{{ ns }}", chart_ref: "{{ playbook_dir }}/src"`
	compare(t, testenv.DifferentialScenario{
		Files: helmFiles,
		Kinds: []string{"ConfigMap"},
		Tasks: strings.ReplaceAll(`
- helm: {RELEASE, values: {greeting: hi}}
  check_mode: true
- helm: {RELEASE, values: {greeting: hi}, wait: true}
- helm: {RELEASE, values: {greeting: hi}}
- helm: {RELEASE, values: {greeting: ho}}
  check_mode: true
- helm:
    {RELEASE, values_files: ["{{ playbook_dir }}/values.yaml"], values: {size: 3}, history_max: 2,
     set_values: [{value: "a=1,b=x"}, {value: c=1, value_type: string}, {value: 'd={"e": [1]}', value_type: json},
       {value: 'f\.g=1,h\\.i=2,"j\.k"="two words"'}, {value: 'l=two words,m\.n="1"', value_type: string}]}
- helm: {RELEASE, values: {more: true}, reuse_values: true, reset_values: false}
- helm_info: {name: app, namespace: "{{ ns }}"}
- helm_info: {name: app, namespace: "{{ ns }}", get_all_values: true}
- helm_info: {name: app, namespace: "{{ ns }}", release_state: [failed, pending]}
- helm: {name: other, namespace: "{{ ns }}", chart_ref: /no/such/chart}
- helm: {RELEASE, state: absent}
  check_mode: true
- helm: {RELEASE, state: absent, purge: false}
- helm: {RELEASE, state: absent}
- helm_info: {name: app, namespace: "{{ ns }}", release_state: [uninstalled]}
- helm: {name: none, namespace: "{{ ns }}", state: absent}
- helm: {RELEASE, replace: true, history_max: 1}
- helm: {RELEASE, values: {greeting: back}}
- ansible.builtin.debug: {msg: "{{ r4.stdout_lines | reject('match', 'LAST DEPLOYED') +
    r16.stdout_lines | reject('match', 'LAST DEPLOYED') }}"}
`, "RELEASE", release),
		Volatile: `.*\.updated|r(1|4|5|16)\.stdout(_lines\.2)?`,
		Allowed:  []testenv.ExpectedDifference{helmCommand, {Path: `r9\.msg`, Documented: helmMessage}},
	})
}

func TestHelmWithoutACluster(t *testing.T) {
	dir := t.TempDir()
	for name, content := range helmFiles {
		testenv.WriteFile(t, dir, name, content)
	}
	for _, args := range [][]string{{"package", "src"}, {"repo", "index", "."}} {
		helm := exec.Command(testenv.PinnedToolPath(t, testenv.Incumbent, "helm"), args...)
		helm.Dir, helm.Env = dir, []string{"HOME=" + dir}
		testenv.Must(t, helm.Run())
	}
	repository := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(repository.Close)
	oci := httptest.NewTLSServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(oci.Close)
	compare(t, testenv.DifferentialScenario{
		Files: helmFiles,
		Env:   []string{"HELM_NAMESPACE=default"},
		Tasks: strings.NewReplacer("URL", repository.URL, "HOST", oci.Listener.Addr().String()).Replace(`
- helm_repository: {name: ours, url: "URL"}
- helm_repository: {name: ours, url: "URL"}
- helm_repository: {name: ours, url: "URL/other"}
- helm_repository: {name: ours, url: "URL", force_update: true}
- helm_template: {chart_ref: ours/demo, values: {size: 5}, release_name: mine}
- helm_template: {chart_ref: demo, chart_repo_url: "URL", disable_hook: true, show_only: [templates/w*.yaml]}
- helm_template: {chart_ref: "{{ playbook_dir }}/src", output_dir: "{{ playbook_dir }}/out"}
- ansible.builtin.debug: {msg: "{{ lookup('file', playbook_dir ~ '/out/demo/templates/words.yaml', rstrip=false) }}"}
- helm_pull: {chart_ref: ours/demo, chart_version: 0.1.0, destination: "{{ playbook_dir }}"}
- helm_pull: {chart_ref: ours/demo, chart_version: 0.1.0, destination: "{{ playbook_dir }}"}
- helm_repository: {name: ours, state: absent}
- helm_repository: {name: ours, state: absent}
- helm_plugin: {plugin_path: "{{ playbook_dir }}/plugin"}
- helm_plugin: {plugin_path: "{{ playbook_dir }}/plugin"}
- helm_plugin_info: {}
- helm_plugin: {plugin_name: hello, state: absent}
- helm_plugin: {plugin_name: hello, state: absent}
- helm_plugin: {plugin_name: hello, state: latest}
- helm_registry_auth: {host: "HOST", username: deploy, password: not-checked, insecure: true}
- helm_registry_auth: {host: "HOST", state: absent}
- helm_registry_auth: {host: "HOST", state: absent}
`),
		Allowed: []testenv.ExpectedDifference{
			helmCommand,
			{Path: `r2\.msg`, Documented: helmMessage},
			{Path: `r12\.stdout.*`, Documented: "Helm 4's words"},
			{Path: `r(14|20)\.changed`, Documented: "report a change only when there is one"},
		},
	})
}
