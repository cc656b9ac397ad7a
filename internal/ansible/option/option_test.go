package option_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

type inner struct{ Key, Mode string }

type sample struct {
	Name, State, Path string
	Wait              bool
	Count             int64
	Tags              []string
	Values            map[string]any
	Inner             *inner
	Many              []inner
}

func parse(args map[string]any) (sample, option.ParseResult, error) {
	var v sample
	s := &option.Set{}
	declareInner := func(s *option.Set, i *inner) {
		s.StringVar(&i.Key, "key", "").Required().NoLog()
		s.StringVar(&i.Mode, "mode", "").Choices("auto", "true")
	}
	s.StringVar(&v.Name, "name", "").Aliases("title").EnvFallback("SAMPLE_NAME")
	s.StringVar(&v.State, "state", "").Default("present").Choices("present", "absent")
	s.PathVar(&v.Path, "path", "")
	s.BoolVar(&v.Wait, "wait", "")
	s.IntVar(&v.Count, "count", "").Default(5)
	s.StringsVar(&v.Tags, "tags", "")
	s.MapVar(&v.Values, "values", "")
	option.DictVar(s, &v.Inner, "inner", "", declareInner)
	option.ListVar(s, &v.Many, "many", "", declareInner)
	s.MutuallyExclusive("inner", "many")
	s.RequiredIf("state", "absent", "name")
	parsed, err := s.Parse("sample", args)
	return v, parsed, err
}

func TestCoercion(t *testing.T) {
	t.Setenv("HOME", "/home/a")
	t.Setenv("PLACE", "b")
	for args, want := range map[string]string{
		`{}`:                                  `"State":"present"`,
		`{state: null, count: null}`:          `"Count":5`,
		`{title: 1.0}`:                        `"Name":"1.0"`,
		`{name: true}`:                        `"Name":"True"`,
		`{wait: "Yes"}`:                       `"Wait":true`,
		`{wait: 1}`:                           `"Wait":true`,
		`{count: " 7"}`:                       `"Count":7`,
		`{count: 7.0}`:                        `"Count":7`,
		`{tags: "a,b"}`:                       `"Tags":["a","b"]`,
		`{tags: 3}`:                           `"Tags":["3"]`,
		`{path: "~/$PLACE/${PLACE}/$UNSET"}`:  `"Path":"/home/a/b/b/$UNSET"`,
		`{values: "a=1 b='c, d',e=f\\ g"}`:    `"Values":{"a":"1","b":"c, d","e":"f g"}`,
		`{values: '{"a": 9007199254740993}'}`: `"Values":{"a":9007199254740993}`,
		`{values: "{'a': [True, None, 'it\\'s None']}"}`: `"Values":{"a":[true,null,"it's None"]}`,
		`{inner: {key: k, mode: true}}`:                  `"Inner":{"Key":"k","Mode":"true"}`,
		`{many: [{key: a}, "key=b"]}`:                    `"Many":[{"Key":"a","Mode":""},{"Key":"b","Mode":""}]`,
	} {
		got, _, err := parse(YAML(t, args))
		Must(t, err)
		Contains(t, got, want)
	}
}

func TestRefusals(t *testing.T) {
	for args, want := range map[string]string{
		`{wait: maybe}`: "argument 'wait' is of type str and we were " +
			"unable to convert to bool: The value 'maybe' is not a valid boolean",
		`{count: 1.5}`:                "argument 'count' is of type float and we were unable to convert to int",
		`{values: [a]}`:               "argument 'values' is of type list and we were unable to convert to dict",
		`{state: gone}`:               "value of state must be one of: present, absent, got: gone",
		`{state: absent}`:             "state is absent but all of the following are missing: name",
		`{inner: {}}`:                 "missing required arguments: key found in inner",
		`{inner: {key: k, typo: 1}}`:  "Unsupported parameters for (sample) module: inner.typo. Supported parameters include: key, mode.",
		`{inner: {key: k}, many: []}`: "parameters are mutually exclusive: inner|many",
		`{b: 1, a: 1}`: "module: a, b. Supported parameters include: count, " +
			"inner, many, name, path, state, tags, values, wait (title).",
	} {
		_, _, err := parse(YAML(t, args))
		Contains(t, err, want)
	}
}

func TestEnvironmentAndSecrets(t *testing.T) {
	t.Setenv("SAMPLE_NAME", "from the environment")
	got, parsed, err := parse(YAML(t, "{inner: {key: hush, mode: wrong}}"))
	Equal(t, "name, secrets and failure", []any{got.Name, parsed.Secrets, err != nil},
		[]any{"from the environment", []string{"hush"}, true})
	got, parsed, _ = parse(YAML(t, "{name: a, title: b}"))
	Equal(t, "name and warnings", []any{got.Name, parsed.Warnings}, []any{"b", []string{"Both option name and its alias title are set."}})
}

// Every value that Parse accepts satisfies its option's declaration, and no input makes Parse panic.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"wait": "yes", "count": "1e3", "tags": "a,,b"}`, `{"values": "{'a': '\\'}"}`,
		`{"values": "a='b"}`, `{"values": "{'"}`, `{"inner": "key=\\"}`,
		`{"many": [null, 1]}`, `{"count": 1e400}`, `{"count": "NaN"}`,
		`{"path": "~\u0000/${"}`, `{"state": ["present"]}`, `{"tags": [[1], {"a": null}]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var args map[string]any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if decoder.Decode(&args) != nil {
			return
		}
		object.ConvertJSONNumbers(args)
		if got, _, err := parse(args); err == nil &&
			(got.State != "present" && got.State != "absent" || got.Inner != nil && got.Many != nil) {
			t.Fatalf("%s was accepted as %+v", text, got)
		}
	})
}
