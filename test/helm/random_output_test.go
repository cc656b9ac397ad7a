package helm

import (
	"strings"
	"testing"
	"time"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestRandomOutputIsNoChange(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(configMap("noisy",
		`random: "{{ randAlpha 8 }}", coin: "{{ randInt 0 2 }}", id: "{{ uuidv4 }}", time: "{{ now | date "15:04:05.000" }}",
  revision: "{{ .Release.Revision }}", install: "{{ .Release.IsInstall }}", order: "{{ keys (dict "a" 1 "b" 2 "c" 3) }}"`) +
		configMap("job-{{ randAlpha 5 | lower }}", `greeting: "{{ .Values.greeting }}"`))
	for _, options := range []string{"", "values: {greeting: again}"} {
		testenv.Equal(t, "changed", l.helm(chart, options)["changed"], true)
		for range 3 {
			l.expectNoChange(chart, options)
		}
	}
}

func TestAnObjectMadeOnlyIfMissingIsNotDeleted(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(`{{ if not (lookup "v1" "ConfigMap" .Release.Namespace "once") }}` + "\n" + configMap("once", "") + "{{ end }}")
	l.expectChanges(chart, "", "+ConfigMap once")
	l.expectNoChange(chart, "")
}

func TestEditsBehindRandomOutputAreChanges(t *testing.T) {
	l := newFixture(t)
	subchart := func(template string, more ...string) string {
		return l.chart("",
			append(more, "charts/db/Chart.yaml", "apiVersion: v2\nname: db\nversion: 0.1.0\n", "charts/db/templates/a.yaml", template)...)
	}
	template := configMap("url", `url: "first/{{ randAlpha 8 }}"`)
	l.helm(subchart(template), "")
	l.expectNoChange(subchart(template, "README.md", "new", "templates/NOTES.txt", "new"), "")
	edited := subchart(strings.Replace(template, "first", "second", 1))
	l.expectChanges(edited, "", "~ConfigMap url")
	l.expectNoChange(edited, "")
	testenv.Contains(t, l.Get(t, "Secret", l.ns, "sh.helm.release.v1.app.v2").Label("hawser.dev/digest"), "v2.2.")
}

func TestAnEditForUpgradesOnlyIsAChange(t *testing.T) {
	l := newFixture(t)
	l.helm(l.chart(greeter), "")
	l.expectNoChange(l.chart(greeter+"# only a comment\n"), "")
	l.expectChanges(l.chart(greeter+"{{ if .Release.IsUpgrade }}\n"+configMap("later", "")+"{{ end }}"), "", "+ConfigMap later")
}

func TestWhatALookupFindsIsAChange(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(configMap("copy",
		`found: "{{ (lookup "v1" "ConfigMap" .Release.Namespace "source").data.value }}", noise: "{{ randAlpha 8 }}"`))
	l.Apply(t, l.ns, "{kind: ConfigMap, metadata: {name: source}, data: {value: one}}")
	l.helm(chart, "")
	l.expectNoChange(chart, "")
	l.Apply(t, l.ns, "{kind: ConfigMap, metadata: {name: source}, data: {value: two}}")
	l.expectChanges(chart, "", "~ConfigMap copy")
	testenv.Equal(t, "found", l.data("copy")["found"], "two")
}

func TestAChangeBesideRandomOutputInOneFileIsAChange(t *testing.T) {
	for _, kind := range []string{"ConfigMap", "Secret"} {
		t.Run(kind, func(t *testing.T) {
			l := newFixture(t)
			chart := l.chart(`{{ $source := (lookup "v1" "ConfigMap" .Release.Namespace "source").data }}
apiVersion: v1
kind: ` + kind + `
metadata: {name: file}
` + map[string]string{"ConfigMap": "data", "Secret": "stringData"}[kind] + `:
  order.json: {{ keys (dict "a" 1 "b" 2 "c" 3 "d" 4) | toPrettyJson | quote }}
  ca.pem: {{ (genCA "test" 1).Cert | quote }}
  app.conf: |
    password = {{ randAlpha 8 }}
    {{- range $key, $value := $source }}
    {{ $key }} = {{ $value }}
    {{- end }}
---
{apiVersion: v1, kind: Secret, metadata: {name: bytes}, data: {key: "{{ randBytes 2000 }}"}}
`)
			for _, source := range []string{"{host: one}", "{host: two}", "{port: '1'}", "{port: null}"} {
				l.Apply(t, l.ns, "{kind: ConfigMap, metadata: {name: source}, data: "+source+"}")
				testenv.Equal(t, "changed by "+source, l.helm(chart, "")["changed"], true)
				l.expectNoChange(chart, "")
			}
		})
	}
}

func TestAChartThatFailsWithoutItsOldPassword(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(`{{ $old := lookup "v1" "ConfigMap" .Release.Namespace "db" }}` +
		`{{ if and .Release.IsUpgrade (not $old) }}{{ fail "give the password" }}{{ end }}` + "\n" +
		configMap("db", `password: "{{ dig "data" "password" (randAlpha 9) $old }}", noise: "{{ randAlpha 8 }}"`))
	l.helm(chart, "")
	l.helm(chart, "values: {a: b}")
	l.expectNoChange(chart, "values: {a: b}")
}

func TestDrift(t *testing.T) {
	l := newFixture(t)
	shop := l.shop()
	l.helm(shop, "")
	password := l.Get(t, "Secret", l.ns, "rolled").String("data", "password")
	l.kubectl("label", "configmap/settings", "added=by-hand")
	l.kubectl("patch", "deployment/web", "--subresource=scale",
		"--field-manager=kube-controller-manager", "--type=merge", "-p", `{"spec": {"replicas": 5}}`)
	l.expectNoChange(shop, "drift: correct")

	l.kubectl("delete", "secret/rolled")
	l.kubectl("set", "image", "deployment/web", "web=lab.test/web:2")
	l.kubectl("patch", "widgets."+l.ns+".test/gear", "--type=merge", "-p", `{"spec": {"greeting": "edited"}}`)
	l.expectNoChange(shop, "drift: ignore")
	_, warned := l.expectChanges(shop, "")
	testenv.Contains(t, warned["warnings"], "Secret "+l.ns+"/rolled was deleted",
		"Deployment "+l.ns+"/web was edited", "Widget "+l.ns+"/gear was edited")

	l.expectChanges(shop, "drift: correct, wait: true", "+Secret rolled", "~Deployment web", "~Widget gear")
	testenv.Equal(t, "the password is the same", l.Get(t, "Secret", l.ns, "rolled").String("data", "password"), password)
	testenv.Equal(t, "the autoscaler's replicas", l.Get(t, "Deployment", l.ns, "web").Int("spec", "replicas"), 5)
	testenv.Equal(t, "state", l.state(), "1 deployed")
	l.expectNoChange(shop, "")

	l.kubectl("scale", "deployment/web", "--replicas=0")
	l.expectChanges(shop, "drift: correct", "~Deployment web")
}

func TestARotatedPasswordBesideARandomValue(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		line     string
		upgrades bool
	}{
		"in JSON":      {`dict "db" $password "salt" (randAlphaNum 16) | toJson`, true},
		"beside a key": {`print $password "\n" (genPrivateKey "ecdsa")`, true},
		"hashed":       {`print $password uuidv4 | sha256sum`, false},
		"in htpasswd":  {`htpasswd "admin" $password`, false},
	} {
		t.Run(name, func(t *testing.T) {
			l := newFixture(t)
			chart := l.chart(`{{ $password := (lookup "v1" "Secret" .Release.Namespace "db").data.password | b64dec }}
{apiVersion: v1, kind: Secret, metadata: {name: app}, stringData: {settings: {{ ` + c.line + ` | quote }} } }`)
			l.Apply(t, l.ns, "{kind: Secret, metadata: {name: db}, stringData: {password: made-up<first>}}")
			l.helm(chart, "")
			l.expectNoChange(chart, "")
			time.Sleep(time.Second) // The server's times are in whole seconds.
			l.Apply(t, l.ns, "{kind: Secret, metadata: {name: db}, stringData: {password: made-up<second>}}")
			options := ""
			if !c.upgrades {
				l.expectKept(chart, "", "may be stale: Secret "+l.ns+"/db changed after revision 1")
				time.Sleep(time.Second)
				options = "force: true"
			}
			l.expectChanges(chart, options, "~Secret app")
			l.expectNoChange(chart, "")
		})
	}
}

func TestAnUnusedKeyOfALookedUpSecretIsNoChange(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(`{{ $password := (lookup "v1" "Secret" .Release.Namespace "db").data.password | b64dec }}` + "\n" +
		configMap("app", `url: "{{ $password }}/{{ randAlpha 8 }}", ca: {{ (genCA "test" 1).Cert | quote }}`))
	l.Apply(t, l.ns, "{kind: Secret, metadata: {name: db}, stringData: {password: made-up}}")
	l.helm(chart, "")
	time.Sleep(time.Second)
	l.Apply(t, l.ns, "{kind: Secret, metadata: {name: db}, stringData: {other: made-up-too}}")
	l.expectNoChange(chart, "")
}
