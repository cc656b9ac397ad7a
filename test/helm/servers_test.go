package helm

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const (
	password = "MARKED-repository-password"
	login    = "username: deploy, password: " + password
)

func requirePassword(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); user != "deploy" || given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// publish packages the chart "demo" into a folder at each version, and indexes the folder. Each package's greeting
// names its version.
func (l fixture) publish(dir string, versions ...string) string {
	for _, version := range versions {
		l.run(testenv.Incumbent, "helm", "package", l.chart(greeter, "values.yaml", "greeting: v"+version), "--version", version, "-d", dir)
	}
	l.run(testenv.Incumbent, "helm", "repo", "index", dir)
	return dir
}

// repository serves a folder with TLS and a password, and returns its URL.
func (l fixture) repository(dir string) string {
	return l.ServeTLS(l.t, requirePassword(http.FileServer(http.Dir(dir)))).URL
}

func newRegistry() http.Handler { return registry.New(registry.Logger(log.New(io.Discard, "", 0))) }

// registry serves an empty OCI registry with TLS and a password, and returns its host.
func (l fixture) registry() string {
	return strings.TrimPrefix(l.ServeTLS(l.t, requirePassword(newRegistry())).URL, "https://")
}

func withPassword(url string) string {
	return strings.Replace(url, "://", "://deploy:"+password+"@", 1)
}

// keyring writes a new signing key, named "publisher".
func (l fixture) keyring() string {
	key, err := openpgp.NewEntity("publisher", "", "publisher@example.com", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	testenv.Must(l.t, err)
	var ring bytes.Buffer
	testenv.Must(l.t, key.SerializePrivate(&ring, nil))
	return testenv.WriteFile(l.t, l.t.TempDir(), "keyring.gpg", ring.String())
}

func (l fixture) read(path ...string) string {
	content, err := os.ReadFile(filepath.Join(path...))
	testenv.Must(l.t, err)
	return string(content)
}

// expectChangeOnce checks that a task reports a change in check mode and in a real run, and no change when it runs again.
func (l fixture) expectChangeOnce(module, args string, formatArgs ...any) {
	l.t.Helper()
	if len(formatArgs) > 0 {
		args = fmt.Sprintf(args, formatArgs...)
	}
	for i, l := range []fixture{l.check(), l.check(), l, l.check(), l} {
		testenv.Equal(l.t, fmt.Sprintf("%s %s, run %d, changed", module, args, i), l.engine.Run(l.t, module, args)["changed"], i < 3)
	}
}
