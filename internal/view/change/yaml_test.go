package change_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

func configMap(file string) object.Object {
	return object.Object{"apiVersion": "v1", "kind": "ConfigMap", "data": map[string]any{"file": file, "z": "last"}}
}

func TestAnyFileParsesBackTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	parts := []string{"\n", "\n", "\r\n", " ", "  ", "\t", "a", "😀", "#", ": ", "- ", `"`, `\`, "---", "...", "\u0085", "\u00a0", "\u2028",
		"\ufeff", "\x7f", "\x1b",
		"[" + strings.Repeat(`"a, b", `, 40) + "1]"}
	for range 3000 {
		var file string
		for range 1 + random.IntN(6) {
			file += parts[random.IntN(len(parts))]
		}
		o := object.Object{"a": file, "list": []any{file, map[string]any{"k": file}, []any{file}}, strings.Repeat("long", 40): file,
			"z": file}
		written := change.YAML(o)
		parsed, err := yaml.YAMLToJSON([]byte(written))
		if back, _ := object.Decode(parsed); !object.Equal(back, o) {
			t.Fatalf("%q: %v\n%s", file, err, written)
		}
	}
}

func TestOnlyTheChangedLinesOfAFileShow(t *testing.T) {
	for name, c := range map[string]struct {
		opening, line, closing string
		count, every           int
	}{
		"trailing spaces":  {"", "key%d = %d \n", "", 200, 200},
		"CRLF":             {"", "key%d = %d\r\n", "", 200, 200},
		"an emoji":         {"😀\n", "key%d = %d\n", "", 200, 200},
		"one line of JSON": {"[", `{"id":%d,"max":%d},`, "{}] ", 200, 200},
		"scattered":        {"", "key%d = %d\n", "", 2000, 20},
		"among like lines": {"", "%[2]d\n", "", 2000, 20},
	} {
		t.Run(name, func(t *testing.T) {
			file := func(value int) string {
				text := c.opening
				for i := range c.count {
					if i%c.every == 7 {
						text += fmt.Sprintf(c.line, i, value)
					} else {
						text += fmt.Sprintf(c.line, i, 0)
					}
				}
				return text + c.closing
			}
			shown := show(configMap(file(1)), configMap(file(2)))
			for _, diff := range []string{change.RenderEntries([]change.Change{shown})[0].Diff, shown.FileDiff()} {
				changed := regexp.MustCompile(`(?m)^[-+].{0,40}$`).FindAllString(diff, -1)
				Equal(t, name, []int{len(changed), strings.Count(diff, "\n-") + strings.Count(diff, "\n+")},
					[]int{2 * c.count / c.every, len(changed)})
				Equal(t, name+", read back", rewritten(change.ParseHunks(diff)), diff)
			}
		})
	}
}

func TestWhatChangesInsideASecretsFile(t *testing.T) {
	for _, c := range [][4]string{
		{"app.yaml", "db: {host: a, password: hush}", "db: {host: a, password: quiet}\nnew: hush", "inside app.yaml: db.password, new"},
		{"config", `{"list": [{"k": "hush"}]}`, `{"list": [{"k": "quiet"}]}`, "inside config: list[0].k"},
		{"users.yml", "hush7f3a9c2e11: a", "hush7f3a9c2e11: b", "inside users.yml: ***"},
		{"users.yml", "hush12.0123456789abcdef: a", "hush12.0123456789abcdef: b", "inside users.yml: ***"},
		{"users.yml", "hushAb/cdEf+gh==: a", "hushAb/cdEf+gh==: b", "inside users.yml: ***"},
		{"users.yml", "hushXkQpLmZrTvBn: a", "hushXkQpLmZrTvBn: b", "inside users.yml: ***"},
		{"hooks.json", `{"https://example.com/hush/x": 1}`, `{"https://example.com/hush/x": 2}`, "inside hooks.json: ***"},
		{"env", "PASSWORD=hush: 1\nB=c: d", "PASSWORD=hush: 2\nB=c: d", "inside env: ***"},
		{"app.conf", "password hush: 1\nb c: d", "password hush: 2\nb c: d", "inside app.conf: ***"},
		{"config.json", `{"auths": {"eu.example.com:5000": {"insecureSkipTLSVerify": 1}}}`,
			`{"auths": {"eu.example.com:5000": {"insecureSkipTLSVerify": 2}}}`,
			"inside config.json: auths[eu.example.com:5000].insecureSkipTLSVerify"},
		{"app.yaml", "a: 1", "a: 1 # hush", "inside app.yaml: only comments or layout"},
		{"password", "hush: one", "hush: two", ""},
	} {
		secret := func(content string) object.Object {
			return object.Object{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{c[0]: content}}
		}
		shown := show(secret(c[1]), secret(c[2]))
		Equal(t, c[0], strings.Join(shown.Notes, ""), c[3])
		Lacks(t, shown, "hush", "quiet")
	}
}

// rewritten formats parsed diff lines again, and starts a new hunk at each gap in their line numbers.
func rewritten(lines change.Lines) (diff string) {
	start := 0
	for i, line := range lines {
		if i+1 == len(lines) || lines[i+1].Old > line.Old+1 {
			diff += change.Hunk{Lines: lines[start : i+1]}.String()
			start = i + 1
		}
	}
	return diff
}
