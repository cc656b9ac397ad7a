package change_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// widget returns a custom resource with the fields of a YAML flow mapping.
func widget(t *testing.T, fields string) object.Object {
	return YAML(t, "{apiVersion: example.com/v1, kind: Widget, %s}", fields)
}

func entryOf(before, after object.Object) change.Entry {
	return change.RenderEntries([]change.Change{show(before, after)})[0]
}

func headings(e change.Entry) (paths []string) {
	for _, hunk := range e.Hunks(e.Edits) {
		paths = append(paths, hunk.Path)
	}
	return paths
}

func TestThePathOfAChangedValue(t *testing.T) {
	longKey := strings.Repeat("long", 40)
	// In each object, $ stands for a value that changes from 1 to 2.
	for name, c := range map[string]struct{ fields, want string }{
		"a field has its parents":                  {`spec: {strategy: {max: $}}`, "spec.strategy.max"},
		"a container is named by its name":         {`c: [{args: [a], image: x$, name: web}]`, "c[web].image"},
		"an item's first line is a field too":      {`c: [{args: [a$], name: web}]`, "c[web].args"},
		"names nest":                               {`c: [{env: [{name: A}, {name: B, value: v$}], name: web}]`, "c[web].env[B].value"},
		"two mounts of a volume go by their paths": {`m: [{name: v, mountPath: /a}, {name: v, mountPath: /b, x: $}]`, "m[/b].x"},
		"a port with no name goes by its number":   {`p: [{containerPort: 80, hostPort: $}]`, "p[80].hostPort"},
		"one port twice goes by its index":         {`p: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP, to: $}]`, "p[1].to"},
		"a rule goes by its host":                  {`r: [{host: a.test, http: {paths: [{path: /, x: $}]}}]`, "r[a.test].http.paths[/].x"},
		"a toleration goes by its key":             {`t: [{key: gpu, value: v$}]`, "t[gpu].value"},
		"an item with no key goes by its index":    {`l: [{a: 0}, {a: 0, b: $}]`, "l[1].b"},
		"a name that is no scalar names nothing":   {`l: [{name: {first: a}, b: $}]`, "l[0].b"},
		"a list in a list has an index":            {`l: [[a], [b, c, {name: x, v: $}]]`, "l[1][x].v"},
		"a renamed item has both names":            {`c: [{image: x, name: web$}]`, "c[web1 → web2].name"},
		"a key with dots is in brackets":           {`labels: {app.kubernetes.io/version: v$}`, "labels[app.kubernetes.io/version]"},
		"a key that YAML quotes is not quoted":     {`data: {"80": v$}`, "data.80"},
		"a key with a colon is whole":              {`data: {"a: b": v$}`, "data[a: b]"},
		"a key with brackets or quotes is quoted":  {`data: {'a]"b': v$}`, `data["a]\"b"]`},
		"a key cannot end the header's line":       {`data: {"a\n+b": v$}`, `data["a\n+b"]`},
		"an empty key shows":                       {`data: {"": v$}`, `data[""]`},
		"a key on a line of its own is found":      {`data: {` + longKey + `: {a: 0, b: $}}`, "data." + longKey + ".b"},
		"a line of a file has the file's path":     {`data: {app.yaml: "db:\n- name: x\n  port: $\n"}`, "data[app.yaml]"},
		"a line of a quoted file has its path too": {`data: {conf: " db:\r\n  port: $\r\n"}`, "data.conf"},
		"a field after a file is a field":          {`data: {a: "x:\n\n  y: z\n\n", b: v$}`, "data.b"},
		"a script in a list has an index":          {`command: [sh, "a: b\nsleep $\n"]`, "command[1]"},
		"a line separator shifts no field":         {`data: {a: "x\u2028y\u2029z", b: v$, c: x}`, "data.b"},
		"neighbours have their parent":             {`labels: {a: v$, b: v$}`, "labels"},
		"neighbours at the top have a heading":     {`x: $, z: $`, "(top level)"},
	} {
		t.Run(name, func(t *testing.T) {
			state := func(value string) object.Object { return widget(t, strings.ReplaceAll(c.fields, "$", value)) }
			Equal(t, "paths", headings(entryOf(state("1"), state("2"))), []string{c.want})
		})
	}
}

func TestThePathsOfAddedAndRemovedFields(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		want          []string
	}{
		"a new field":           {`spec: {a: 1}`, `spec: {a: 1, b: {c: 1}}`, []string{"spec.b"}},
		"a field of a new type": {`spec: {a: {}}`, `spec: {a: [1]}`, []string{"spec.a"}},
		"a removed item":        {`c: [{name: a}, {name: b}, {name: c}]`, `c: [{name: a}, {name: c}]`, []string{"c[b]"}},
		"a new item that is like the next": {
			`c: [{i: x, name: b}]`, `c: [{i: x, name: a}, {i: x, name: b}]`, []string{"c[a]"}},
		"an item that moves is not renamed": {
			`c: [{i: x, name: a}, {name: m}, {name: n}, {i: x, name: b}]`, `c: [{i: x, name: b}, {name: m}, {name: n}, {i: x, name: a}]`,
			[]string{"c"}},
		"an item replaced by an unlike one": {`c: [{i: x, name: a}]`, `c: [{j: z, name: b}]`, []string{"c"}},
		"an edit after a removed item has the new index": {
			`l: [{a: 1, b: 1, c: 1}, {a: 1, b: 2, c: 2, d: 2}]`, `l: [{a: 1, b: 2, c: 2, d: 3}]`, []string{"l[0]", "l[0].d"}},
		"adjacent lines of two items": {
			`c: [{name: a, z: 1}, {i: 1, name: b}]`, `c: [{name: a, z: 2}, {i: 2, name: b}]`, []string{"c[a].z", "c[b].i"}},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, "paths", headings(entryOf(widget(t, c.before), widget(t, c.after))), c.want)
		})
	}
}

func TestAPathShowsNothingThatTheDiffConceals(t *testing.T) {
	for name, c := range map[string]struct {
		secret string
		hidden []string
	}{
		"a name that is a Secret's value": {secret: "hush-hush-hush"},
		"a name that is a hidden field":   {secret: "another-value", hidden: []string{"env[0].name"}},
	} {
		t.Run(name, func(t *testing.T) {
			display := change.DisplaySettings{Redactor: &redact.Redactor{}}
			Must(t, display.Configure(c.hidden, false))
			display.Redactor.Secrets.AddFromObjects(YAML(t, "{apiVersion: v1, kind: Secret, stringData: {password: %s}}", c.secret))
			state := func(n int) object.Object {
				return widget(t, fmt.Sprintf("env: [{name: hush-hush-hush, same: x, value: %d}]", n))
			}
			e := change.RenderEntries([]change.Change{display.MaskAndDiff(mutation.ChangeBetween(state(1), state(2)))})[0]
			Equal(t, "paths", [][]string{headings(e), e.HunkPaths, e.RunPaths}, [][]string{{"env[0].value"}, {"env[0].value"}, {"env[0]"}})
		})
	}
}
