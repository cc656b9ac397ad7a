package script

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// revisionSecret returns the Secret in which Helm stores a revision of the release shop/web.
func revisionSecret(t *testing.T, revision int, chartVersion string) object.Object {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, err := fmt.Fprintf(writer,
		`{"namespace": "shop", "name": "web", "version": %d, "chart": {"metadata": {"name": "web", "version": %q}}}`,
		revision, chartVersion)
	Must(t, errors.Join(err, writer.Close()))
	secret := YAML(t, "{apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.web.v%d}}", revision)
	secret.Set(base64.StdEncoding.EncodeToString(zipped.Bytes()), "stringData", "release")
	secret.MergeStringDataIntoData()
	return secret
}

func TestWhatAHelmCommandDidToItsRelease(t *testing.T) {
	secrets, none := object.MustBuiltinResource("Secret"), mutation.Options{}
	first, second := revisionSecret(t, 1, "1.0"), revisionSecret(t, 2, "2.0")
	create := func(o object.Object) mutation.Mutation { return mutation.NewCreate(secrets, o, none) }
	update := func(o object.Object) mutation.Mutation { return mutation.NewReplace(secrets, o, o, none) }
	for name, c := range map[string]struct {
		verb   string
		writes []mutation.Mutation
		want   string
	}{
		"a first revision is an install": {"upgrade", []mutation.Mutation{create(first), update(first)}, "install:  to web-1.0"},
		"a later revision is an upgrade": {
			"upgrade", []mutation.Mutation{create(second), update(first)}, "upgrade: web-1.0 to web-2.0",
		},
		"a rollback is told by its verb": {
			"rollback", []mutation.Mutation{create(second), update(first)}, "rollback: web-1.0 to web-2.0",
		},
		"a deleted revision is an uninstall": {
			"uninstall", []mutation.Mutation{mutation.NewDelete(secrets, first, metav1.DeleteOptions{})}, "uninstall: web-1.0 to ",
		},
		"a command without writes did nothing": {"list", nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			watcher := &releaseWatcher{verb: c.verb, changed: true}
			for _, m := range c.writes {
				m.IsBookkeeping = true
				watcher.wrote(m, journal.Entry{})
			}
			releases, err := watcher.summarise()
			Must(t, err)
			got := ""
			for _, r := range releases {
				got += fmt.Sprintf("%s: %s to %s", r.Action, r.From, r.To)
			}
			Equal(t, "the release", got, c.want)
		})
	}
}
