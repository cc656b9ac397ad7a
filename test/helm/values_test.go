package helm

import (
	"encoding/binary"
	"net/http"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const valuesAsJSON = "kind: Values\nall: {{ toJson .Values }}\n"

func (l fixture) renderedValues(options string) (values any, warnings any) {
	l.t.Helper()
	result := l.engine.Run(l.t, "helm_template", "{chart_ref: %q, %s}", l.chart(valuesAsJSON), options)
	return testenv.YAML(l.t, result.String("stdout"))["all"], result["warnings"]
}

func TestValuesMergeAsInHelm(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(valuesAsJSON+"big: {{ .Values.big }} {{ .Values.set }}\n",
		"values.yaml", "a: chart\nb: chart\ngone: chart\nm: {x: chart}\n")
	first := testenv.WriteFile(t, l.home, "first.yaml",
		"a: first\nb: first\nc: first\nm: {y: first}\nscalars: [y, 0644, 1e3, 2024-01-01]\n")
	second := testenv.WriteFile(t, l.home, "second.yaml", "b: second\nc: second\nd: second\n")
	const inline = `{"c": "inline", "d": "inline", "gone": null, "big": 10000000}`
	want := l.run(testenv.Peers, "helm", "template", chart, "-f", first, "-f",
		second, "-f", testenv.WriteFile(t, l.home, "inline.yaml", inline),
		"--set-file", "g="+second, "--set-string", "f=1,g=1", "--set",
		`d=raw,e=raw,f=raw,set=10000000,dotted\.key=it's`, "--set-json", `e=[1]`, "--set-json", `{"m": {"z": 1}}`)
	got := l.engine.Run(t, "helm_template", `{chart_ref: %q, values_files: [%q, %q], values: %s, set_values: [
  {value: "g=%[3]s", value_type: file}, {value: "f=1,g=1", value_type: string}, {value: "d=raw,e=raw,f=raw,set=10000000,dotted\\.key=it's"},
  {value: "e=[1]", value_type: json}, {value: '{"m": {"z": 1}}', value_type: json}]}`, chart, first, second, inline)
	testenv.Equal(t, "rendered", strings.TrimSpace(got.String("stdout")), strings.TrimSpace(want))
}

func TestReuseAndReset(t *testing.T) {
	l := newFixture(t)
	template := configMap("words", `all: "{{ .Values.a }} {{ .Values.b }} {{ .Values.c }}"`)
	old, current := l.chart(template, "values.yaml", "{a: '-', b: '-', c: old}"),
		l.chart(template, "values.yaml", "{a: '-', b: '-', c: new}")
	for options, want := range map[string]string{
		"values: {b: B}":                                         "- B new",
		"values: {b: B}, reuse_values: true":                     "A B old",
		"values: {b: B}, reset_then_reuse_values: true":          "A B new",
		"values: {a: null}, reset_then_reuse_values: true":       " - new",
		"values: {b: B}, reuse_values: true, reset_values: true": "- B new",
		"values: {b: B}, reset_values: false":                    "- B new",
		"reset_values: false":                                    "A - new",
	} {
		l.helm(old, "values: {a: A}")
		l.helm(current, options)
		testenv.Equal(t, options, l.data("words")["all"], want)
		l.expectNoChange(current, options)
	}
}

func TestValuesFilesAsPeopleSaveThem(t *testing.T) {
	l := newFixture(t)
	const clean = "a: {x: 1, z: é}\nb: {x: 1, z: é}\n"
	utf16LE, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+strings.ReplaceAll(clean, "\n", "\r\n"))))
	for name, content := range map[string]string{
		"mon fichier é 100%.yaml": clean,
		"bom":                     "\ufeff" + clean,
		"utf-16":                  string(utf16LE),
		"markers":                 "%YAML 1.1\n--- # first\na: {x: 1, z: é}\n...\nb: {x: 1, z: é}\n...\n---\n# nothing\n",
		"anchors":                 "a: &a {x: 1, z: é}\nb: {<<: *a}",
		"json":                    "{\n\t\"a\": {\"x\": 1, \"z\": \"\\u00e9\"}}\n{\"b\": {\"x\": 1, \"z\": \"é\"}}",
		"duplicate":               "a: 1\n" + clean,
	} {
		files := []string{
			testenv.WriteFile(t, l.home, name, content), testenv.WriteFile(t, l.home, "empty", ""),
			testenv.WriteFile(t, l.home, "comment", "# later"),
		}
		values, warnings := l.renderedValues("values_files: " + testenv.JSON(files))
		if testenv.Equal(t, name, values, testenv.YAML(t, clean)); name == "duplicate" {
			testenv.Contains(t, warnings, "duplicate:2")
		}
	}
}

func TestValuesInAVault(t *testing.T) {
	l := newFixture(t)
	vault := "--vault-password-file=" + testenv.WriteFile(t, l.home, "password", "open-sesame")
	ansible := testenv.Ansible{Tools: testenv.Newest, Kubeconfig: l.Kubeconfig, Dir: l.home, Args: []string{vault}}
	_, err := ansible.Command(t, "ansible-vault", "encrypt", vault,
		testenv.WriteFile(t, l.home, "values.yaml", "greeting: opened")).CombinedOutput()
	testenv.Must(t, err)
	ansible.RunTasks(t, "- helm: "+l.args(l.chart(greeter), "values_files: [values.yaml]"))
	testenv.Equal(t, "greeting", l.data("words")["greeting"], "opened")
}

func TestBadValues(t *testing.T) {
	l := newFixture(t)
	chart, huge := l.chart(greeter), testenv.WriteFile(t, l.home, "huge.yaml", "")
	testenv.Must(t, os.Truncate(huge, 65<<20))
	endless := l.ServeTLS(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "999999999999")
	}))
	bomb := "a: &a [x, x, x, x, x, x, x, x, x]\n"
	for letter := 'b'; letter < 'm'; letter++ {
		bomb += strings.NewReplacer("N", string(letter), "P", string(letter-1)).Replace("N: &N [*P, *P, *P, *P, *P, *P, *P, *P, *P]\n")
	}
	for file, want := range map[string]string{
		testenv.WriteFile(t, l.home, "tab.yaml", "a:\n\tb: MARKED\n"):       "tab.yaml:2: this line is indented with a tab",
		testenv.WriteFile(t, l.home, "jinja.yaml", "a: 1\nb: {{ MARKED }}"): "jinja.yaml:2: this line holds a {{ }}",
		testenv.WriteFile(t, l.home, "scalar.yaml", "password:MARKED\n"):    "scalar.yaml:1: this must be a mapping",
		testenv.WriteFile(t, l.home, "bomb.yaml", bomb):                     "alias",
		huge:                        "larger than the limit",
		endless.URL + "/values.yml": "larger than the limit",
		l.home + "/none.yaml":       "none.yaml: no such file",
	} {
		testenv.Lacks(t, l.fails(chart, "values_files: ['"+file+"']", want), "MARKED")
	}
	testenv.Lacks(t, l.fails(chart, "set_values: [{value: 'pin=12,MARKED'}]", "--set pin=********", "before a comma"), "MARKED")
}

func TestPostRenderers(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(greeter + "---\n" +
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: post-upgrade}}, data: {greeting: hello}}\n")
	script := func(body string) string {
		return "post_renderer: '" + testenv.WriteFile(t, t.TempDir(), "post render.sh", "#!/bin/sh\n"+body) + "'"
	}
	l.helm(chart, "")
	l.expectChanges(chart, script("sed s/hello/script/"), "~ConfigMap words", "+ConfigMap hook")
	testenv.Equal(t, "an executable sees no hooks",
		[]any{l.data("words")["greeting"], l.data("hook")["greeting"]}, []any{"script", "hello"})
	l.expectNoChange(chart, script("sed s/hello/script/"))
	l.fails(chart, script("true"), "printed nothing")
	l.fails(chart, script("echo broken >&2; exit 3"), "exit status 3: broken")
	l.fails(chart, "post_renderer: no-such-thing", "neither an installed plugin nor an executable")

	plugin := t.TempDir()
	testenv.WriteFile(t, plugin, "plugin.yaml", "apiVersion: v1\nname: shout\nversion: 0.1.0\ntype: postrenderer/v1\n"+
		"runtime: subprocess\nruntimeConfig: {platformCommand: [{command: sed, args: [s/hello/plugin/]}]}\n")
	l.engine.Run(t, "helm_plugin", "{plugin_path: %q}", plugin)
	l.expectChanges(chart, "post_renderer: shout", "~ConfigMap words", "~ConfigMap hook")
	testenv.Equal(t, "a plugin sees hooks", l.data("hook")["greeting"], "plugin")
}
