package repository

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/helm/home"
)

func TestAChartIsFoundWithoutParsingTheWholeIndex(t *testing.T) {
	const index = `apiVersion: v1
entries:
  app:
  - apiVersion: v2
    description: |
      version: 9.9.9

      app-two:
    dependencies:
    - name: db
      version: 8.0.0
    name: app
    urls: [https://example.com/app-1.0.0.tgz]
    version: 1.0.0
# a comment
  - version: "1.10.0"
    name: app
    urls: [app-1.10.0.tgz]
  - name: app
    urls: [app-2.0.0-rc.1.tgz]
    version: 2.0.0-rc.1
  app-two:
    - name: app-two
      urls: &shared [two.tgz]
      version: 3.0.0
    - name: app-two
      urls: *shared
      version: 3.1.0
    - name: app-two
      urls: [two.tgz]
      version: v2.0
  flow: [{name: flow, version: 4.0.0, urls: [flow.tgz]}]
generated: "2026-01-01T00:00:00Z"
`
	asJSON, err := yaml.YAMLToJSON([]byte(index))
	Must(t, err)
	h := &home.Home{}
	defer h.Close()
	for _, c := range []struct {
		name, wanted, found string
		inExcerpt           bool
	}{
		{"app", "", "1.10.0", true}, {"app", "1.0.0", "1.0.0", true},
		{"app", "~1.0", "1.0.0", true}, {"app", ">0.0.0-0", "2.0.0-rc.1", true},
		{"app-two", "3.0.0", "3.0.0", true}, {"app-two", "", "3.1.0", false},
		{"flow", "", "4.0.0", false}, {"app", "8.0.0", "", false}, {"none", "", "", false},
	} {
		for form, text := range map[string]string{"YAML": index, "CRLF": strings.ReplaceAll(index, "\n", "\r\n"), "JSON": string(asJSON)} {
			found, holder, err := lookUp(h, []byte(text), c.name, c.wanted)
			Must(t, err)
			version := ""
			if found != nil {
				version = found.Version
			}
			Equal(t, form+" "+c.name+" "+c.wanted, version, c.found)
			Equal(t, "in an excerpt", form == "YAML" && len(holder) < len(text), form == "YAML" && c.inExcerpt)
		}
	}
	Contains(t, string(indexOfURL([]byte(index), "https://example.com/app-1.0.0.tgz")), `["https://example.com/app-1.0.0.tgz"]`)
	Contains(t, string(indexOfURL([]byte(index), "https://example.com/other.tgz")), `"urls": []`)
}

func TestAnIndexThatIsNotPlainGoesToTheParser(t *testing.T) {
	const index = `apiVersion: v1
entries:
  app:
  - name: app
    appVersion: &v 1.10.0
    version: 1.2.0
  - name: app
    version: 1.10.0
generated: "2026-01-01T00:00:00Z"
`
	const newest, between = "version: 1.10.0\n", "1.2.0\n  - name"
	h := &home.Home{}
	defer h.Close()
	for name, c := range map[string]struct{ old, new, found string }{
		"a comment":             {newest, "version: 1.10.0 # latest\n", "1.10.0"},
		"an anchor":             {newest, "version: &w 1.10.0\n", "1.10.0"},
		"an alias":              {newest, "version: *v\n", "1.10.0"},
		"a tag":                 {newest, "version: !!str 1.10.0\n", "1.10.0"},
		"a folded block":        {newest, "version: >-\n      1.10.0\n", "1.10.0"},
		"a tab":                 {newest, "version: 1.10.0\t\n", "1.10.0"},
		"one CRLF":              {newest, "version: 1.10.0\r\n", "1.10.0"},
		"an escape":             {newest, `version: "1.1\x30.0"` + "\n", "1.10.0"},
		"a quoted key":          {newest, "'version': 1.10.0\n    home: 'a\n    version: 1.0.0\n    b'\n", "1.10.0"},
		"a version in a text":   {newest, newest + "    home: 'a\n    version: 1.0.0\n    b'\n", "1.10.0"},
		"a bare dash":           {between, "1.2.0\n  -\n    name", "1.10.0"},
		"an empty item":         {between, "1.2.0\n  -\n  - name", "1.10.0"},
		"a text that wraps":     {between, "1.0.0\n  - name: app\n    version: 0.1.0\n    home: 'a\n   b'\n  - name", "1.10.0"},
		"a text like a heading": {between, "1.0.0\n  - name: app\n    version: 0.1.0\n    home: 'a\n  b:\n    c'\n  - name", "1.10.0"},
		"a line that ends with CR": {
			between, "1.2.0\n  - name: app\n    version: 0.1.0\n    home: a\r  - {name: app, version: 2.0.0}\n  - name", "2.0.0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			found, _, err := lookUp(h, []byte(strings.Replace(index, c.old, c.new, 1)), "app", "")
			Must(t, err)
			Equal(t, "version", found.Version, c.found)
		})
	}
}
