package change_test

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

func TestTheImagesThatChange(t *testing.T) {
	for spec, want := range map[string]string{
		"containers: [{name: web, image: 'web:N'}]": "web web:1 web:2",
		"containers: [{name: web, args: [-v, '--reloader=example.com/reload:vN']}]": "" +
			"--reloader example.com/reload:v1 example.com/reload:v2",
		"containers: [{name: web, command: [--helper-image, 'example.com/help:N']}]": "" +
			"--helper-image example.com/help:1 example.com/help:2",
		"containers: [{name: web, env: [{name: RELATED_IMAGE_DB, value: 'db:N'}]}]": "RELATED_IMAGE_DB db:1 db:2",
		"sidecarImage: 'side:N'":                                     "spec.sidecarImage side:1 side:2",
		"image: {registry: example.com, repository: db, tag: 'N'}":   "spec.image example.com/db:1 example.com/db:2",
		"args: ['--peer=db.example.com:543N', '--url=http://a/b:N']": "",
		"args: ['--image-pull-policy=N', '--image-gc=N']":            "",
		"env: [{name: ADDRESS, value: 'db:543N'}]":                   "",
	} {
		state := func(n string) string {
			return "{apiVersion: example.com/v1, kind: App, spec: {" + strings.NewReplacer(":N", ":"+n, "N'", n+"'").Replace(spec) + "}}"
		}
		var got []string
		for _, image := range show(YAML(t, "%s", state("1")), YAML(t, "%s", state("2"))).Images {
			got = append(got, image.Container, image.From, image.To)
		}
		Equal(t, spec, strings.Join(got, " "), want)
	}
}

func TestAHookNamesTheImageThatItRuns(t *testing.T) {
	hook := mutation.ChangeBetween(nil, YAML(t, "{apiVersion: v1, kind: Pod, spec: {containers: [{name: migrate, image: 'migrate:2'}]}}"))
	hook.HookEvents = "pre-upgrade"
	Equal(t, "images", change.DisplaySettings{Redactor: &redact.Redactor{}}.MaskAndDiff(hook).Images,
		[]change.ImageChange{{Container: "migrate", To: "migrate:2"}})
}

func TestANewWorkloadNamesItsImages(t *testing.T) {
	created := YAML(t, "{apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [{name: web, image: 'web:1'}]}}}}")
	Equal(t, "created", show(nil, created).Images, []change.ImageChange{{Container: "web", To: "web:1"}})
	Equal(t, "deleted", len(show(created, nil).Images), 0)
}
