package kustomize_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/input/kustomize"
)

func TestErrorsQuoteNoValue(t *testing.T) {
	const resource, secret = "resources: [file]\n", "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
	for name, c := range map[string]struct{ kustomization, file, want string }{
		"an alias":              {resource, secret + "stringData: {k: *hush}", "no anchor"},
		"a tag":                 {resource, secret + "stringData: {k: !!int hush}", "cannot decode"},
		"a complex key":         {resource, secret + "stringData: {{k: hush}}", "key"},
		"a separator":           {resource, secret + "--- hush\n" + secret, "separator"},
		"no name":               {resource, "apiVersion: v1\nkind: Secret\nmetadata: {annotations: {k: hush}}", "missing metadata.name"},
		"a List's item":         {resource, "apiVersion: v1\nkind: List\nitems: [{kind: Secret, stringData: {k: hush}}]", "missing"},
		"a literal":             {"secretGenerator: [{name: a, literals: [k=hush, hush]}]", "", "expected key=value"},
		"a literal's neighbour": {"secretGenerator: [{name: a, literals: [k=hush], envs: [none]}]", "", "none"},
		"an env file":           {"secretGenerator: [{name: a, envs: [file]}]", "k=hush\xe9", "UTF-8"},
		"an inline patch":       {resource + "patches: [{patch: 'stringData: {k: hush}'}]", secret, "inline patch"},
		"a patch's target": {
			resource + "patches: [{patch: '[{\"op\": \"add\", \"path\": \"/k\", \"value\": \"hush\"}]'}]", secret, "must specify a target",
		},
		"a patch and a path": {resource + "patches: [{patch: 'k: hush', path: file}]", secret, "patch and path"},
		"the kustomization":  {"secretGenerator: [{name: a, literals: [*hush]}]", "", "no anchor"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			WriteFile(t, dir, "kustomization.yaml", c.kustomization)
			WriteFile(t, dir, "file", c.file)
			_, err := kustomize.Build(t.Context(), dir, kustomize.Options{})
			Contains(t, err, dir, c.want)
			Lacks(t, err, "hush")
		})
	}
}
