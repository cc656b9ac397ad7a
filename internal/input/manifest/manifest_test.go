package manifest_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func load(t *testing.T, content string) (manifest.Set, error) {
	var set manifest.Set
	err := set.AddPath(context.Background(), WriteFile(t, t.TempDir(), "café menu/app.yaml", content), manifest.LoadOptions{})
	return set, err
}

func objects(set manifest.Set) (all []object.Object) {
	for _, document := range set.Documents {
		all = append(all, document.Object)
	}
	return all
}

func asUTF16(s string, bigEndian bool) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		if bigEndian {
			unit = unit>>8 | unit<<8
		}
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const first, second = "kind: A\ndata:\n  text: |\n    é😀\n    two\n", "kind: B\nlist: [1, 2.5]\n"
	const (
		firstJSON  = `{"kind": "A", "data": {"text": "\u00e9\ud83d\ude00\ntwo\n"}}`
		secondJSON = "{\n\t\"kind\": \"B\",\n\t\"list\": [1, 25e-1]\n}"
	)
	const clean = first + "---\n" + second
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, content := range map[string]string{
		"clean":                 clean,
		"byte-order mark":       "\ufeff" + clean,
		"joined with marks":     "\ufeff" + first + "\ufeff---\n" + second,
		"CRLF":                  crlf,
		"PowerShell":            asUTF16("\ufeff"+crlf, false),
		"UTF-16 big-endian":     asUTF16("\ufeff"+clean, true),
		"end markers":           first + "...\n" + second + "...\n",
		"end and start markers": "%YAML 1.1\n---\n" + first + "...\n%YAML 1.1\n---\n" + second + "... # end\n",
		"commented markers":     "--- # one\n" + first + "--- # two\n" + second,
		"empty documents":       "---\n---\n# only a comment\n---\n" + first + "---\nnull\n---\n" + second + "---\n",
		"anchors and merges": "" +
			"- <<: [{kind: A}, {kind: X}]\n  data: {text: &text \"é😀\\ntwo\\n\"}\n- {kind: B, <<: {kind: X, list: [&one 1, 2.5]}}\n",
		"JSON stream":          firstJSON + "\n" + secondJSON,
		"JSON array":           "\ufeff[" + firstJSON + "," + secondJSON + "]",
		"JSON List":            `{"kind": "List", "items": [` + firstJSON + "," + secondJSON + "]}",
		"JSON between markers": firstJSON + "\n---\n" + strings.Replace(secondJSON, "25e-1", "2.5", 1) + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			set, err := load(t, content)
			Must(t, err)
			Equal(t, "objects", JSON(objects(set)), `[{"data":{"text":"é😀\ntwo\n"},"kind":"A"},{"kind":"B","list":[1,2.5]}]`)
			Equal(t, "warnings", set.Warnings, nil)
		})
	}
}

func TestPlainScalars(t *testing.T) {
	for text, want := range map[string]string{
		"yes": "true", "Off": "false", "~": "null", "0644": "420", "0x1F": "31", "1_000": "1000", "1.10": "1.1", "1.0e+3": "1000",
		"-5":               "-5",
		"9007199254740993": "9007199254740993", "99999999999999999999": "99999999999999999999", "!!str 5": `"5"`, "!!binary eA==": `"x"`,
	} {
		Equal(t, text, JSON(YAML(t, "k: "+text)["k"]), want)
	}
	// PyYAML and kubectl parse these scalars differently, so they stay strings.
	for _, text := range []string{"y", "N", "=", "12345e6", "1.0e3", "2026-01-02", "2026-01-02T03:04:05Z", "0o17", "089", "1:30", "<<",
		"-.5"} {
		Equal(t, text, YAML(t, "k: "+text)["k"], text)
	}
	Equal(t, "keys", JSON(YAML(t, "{y: 1, on: 2, 80: 3}")), `{"80":3,"true":2,"y":1}`)
}

func TestMistakesNameFileLineAndCause(t *testing.T) {
	for content, want := range map[string][]string{
		"kind: A\n---\nkind: B\ndata:\n\tk: hush\n":                {"app.yaml:5:", "tab"},
		"kind: A\nmetadata:\n  name: {{ hush }}\n":                 {"app.yaml:3:", "never rendered"},
		"kind: A\nmetadata:\n  name: {{ hush }}-web\n":             {"app.yaml:3:", "never rendered"},
		"kind: A\n{% if hush %}\ndata: {}\n{% endif %}\n":          {"app.yaml:2:", "never rendered"},
		"kind: A\ndata:\n  t: |\n    {{ fine }}\n  k: [hush\n":     {"app.yaml:", "did not find expected"},
		"kind: A\nmetadata:\n  name: 123\n":                        {"app.yaml:3:", "metadata.name must be a string"},
		"kind: A\nmetadata:\n  name:hush\n":                        {"app.yaml:3:", "metadata must be a mapping"},
		"kind: A\n---\nhush\n":                                     {"app.yaml:3:", "must be a mapping"},
		"kind: A\nk: !hush x\n":                                    {"app.yaml:2:", "tag"},
		"kind: A\nk: *hush\n":                                      {"app.yaml", "no anchor"},
		"```yaml\nkind: A\n```\n":                                  {"app.yaml:1:", "Markdown fence"},
		"kind:\u00a0A\nk: v\n":                                     {"app.yaml:1:", "no-break space"},
		"// hush\n{\"kind\": \"A\"}":                               {"app.yaml:1:", "// comment"},
		"kind: A\nk: .inf\n":                                       {"app.yaml:2:", "JSON cannot hold"},
		"kind: A\nk: caf\xe9\n":                                    {"app.yaml", "line 2 is not valid UTF-8"},
		"kind: A\nk: &a [*a]\n":                                    {"app.yaml", "contains itself"},
		"$ANSIBLE_VAULT;1.1;AES256\n3030\n":                        {"app.yaml", "Ansible Vault"},
		"{\"kind\": \"A\",\n \"metadata\": {\"namespace\": true}}": {"app.yaml:2:", "metadata.namespace must be a string"},
	} {
		_, err := load(t, content)
		if err == nil {
			t.Errorf("%q was accepted", content)
			continue
		}
		Contains(t, err, want...)
		Lacks(t, err, "hush", ".inf")
	}
}

func TestEscapedEmoji(t *testing.T) {
	o := YAML(t, "a: '\\ud83d\\ude00'\nb: \"\\ud83d\\ude00\"\nc: |\n  \\ud83d\\ude00\nd: \"x\n  \\uD83D\\uDE00\"\n")
	Equal(t, "values", o, map[string]any{"a": `\ud83d\ude00`, "b": "😀", "c": `\ud83d\ude00` + "\n", "d": "x 😀"})
}

func TestEscapedEmojiAnywhere(t *testing.T) {
	const pair = `\ud83d\ude00`
	Equal(t, "beside a literal one", YAML(t, `{a: '`+pair+`', "`+pair+`": "\\`+pair+`"}`), map[string]any{"a": pair, "😀": `\😀`})
	Equal(t, "on many lines", len(YAML(t, "k:\n"+strings.Repeat(`- "`+pair+"\"\n", 5000)).List("k")), 5000)
}

func TestOtherEncodingsAreToBeSavedAsUTF8(t *testing.T) {
	for name, content := range map[string]string{
		"UTF-16 with no mark":            asUTF16("kind: A\n", false),
		"UTF-16 big-endian with no mark": asUTF16("kind: é\n", true),
		"UTF-32":                         "\xff\xfe\x00\x00k\x00\x00\x00",
		"Latin-1 after a UTF-8 mark":     "\ufeffkind: caf\xe9\n",
	} {
		t.Run(name, func(t *testing.T) {
			_, err := load(t, content)
			Contains(t, err, "app.yaml: line 1", "save the file as UTF-8")
		})
	}
}

func TestDuplicateKeys(t *testing.T) {
	for _, content := range []string{"kind: A\nk: one\nk: two\n", "{\"kind\": \"A\",\n\"k\": \"one\",\n\"k\": \"two\"}"} {
		set, err := load(t, content)
		Must(t, err)
		Equal(t, "value", set.Documents[0].Object["k"], "two")
		Contains(t, set.Warnings, "app.yaml:3", "the last one wins")
	}
}

func TestListsAndLines(t *testing.T) {
	documents := Documents(t,
		"kind: GuestList\nmetadata: {name: a}\nitems: [1]\n---\napiVersion: v1\nkind: SecretList\nitems:\n- metadata: {name: b}\n"+
			"- metadata:\n    name: c\n")
	var got []string
	for _, document := range documents {
		got = append(got, document.Source.DescribeObject(document.Object.Ref()))
	}
	Equal(t, "documents", got, []string{"GuestList a (test.yaml:1)", "Secret b (test.yaml:8)", "Secret c (test.yaml:9)"})
	Equal(t, "a field's line", documents[2].Source.OfField(object.Path{"metadata", "name", "none"}).Line, 10)
}

func TestHashedNames(t *testing.T) {
	content, err := os.ReadFile("testdata/hashed-names.jsonl")
	Must(t, err)
	for line := range bytes.Lines(content) {
		example, err := object.Decode(line)
		Must(t, err)
		o, warned := object.Object(example.Map("object")), false
		manifest.AppendHashToName(o, func(string) { warned = true })
		Equal(t, "name and warning", []any{o.Name(), warned}, []any{example["name"], o["stringData"] != nil || o["binaryData"] != nil})
	}
}

func TestManifestsJoinedWithNoSeparator(t *testing.T) {
	const a, b = "apiVersion: v1\nkind: A\nmetadata: {name: a}\n", "apiVersion: v1\nkind: B\nmetadata: {name: b}\n"
	const noMarker = `: a second manifest starts here without a line of "---"`
	for content, want := range map[string]string{
		a + b:               "app.yaml:4" + noMarker,
		a + "---\n" + a + b: "app.yaml:8" + noMarker,
		"apiVersion: v1\nkind: List\nitems: []\n" + b: "app.yaml:4" + noMarker,
		"kind: List\nitems: []\nitems: []\n":          "app.yaml:3" + noMarker,
		"metadata: {name: a}\nmetadata: {name: b}\n":  "app.yaml:2" + noMarker,
		"kind: List\nitems:\n- kind: A\n  metadata: {}\n  kind: B\n  metadata: {}\n": "" +
			`app.yaml:5: a second manifest starts here without a list item's "- "`,
		a + "kind: A\n":                "",
		a + "metadata: {labels: {}}\n": "",
		a + "ref: {apiVersion: v1, kind: A, apiVersion: v1, kind: B}\n": "",
	} {
		set, err := load(t, content)
		Must(t, err)
		if want == "" {
			Equal(t, content, set.MissingSeparator == nil, true)
			Contains(t, set.Warnings, "the last one wins")
			continue
		}
		Contains(t, set.MissingSeparator, want)
		Equal(t, "warnings", set.Warnings, []string{fmt.Sprint(set.MissingSeparator)})
	}
}
