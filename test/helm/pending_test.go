package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// leavePending rewrites the first revision of a release as a killed install leaves it.
func (l fixture) leavePending(name string) {
	record, base := "sh.helm.release.v1."+name+".v1", base64.StdEncoding
	stored := bytes.NewBufferString(l.Get(l.t, "Secret", l.ns, record).String("data", "release"))
	unpacked, err := gzip.NewReader(base64.NewDecoder(base, base64.NewDecoder(base, stored)))
	testenv.Must(l.t, err)
	content, err := io.ReadAll(unpacked)
	testenv.Must(l.t, err)
	content = bytes.Replace(content, []byte(`"status":"deployed"`), []byte(`"status":"pending-install"`), 1)
	const patch = "{kind: Secret, metadata: {name: %s, labels: {status: pending-install}}, stringData: {release: %q}}"
	l.Apply(l.t, l.ns, patch, record, base.EncodeToString(content))
}
