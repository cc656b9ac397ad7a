package helm

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/sandbox"
	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// helm3Succeeds reports whether Helm 3 can run a command in the test's home.
func (l fixture) helm3Succeeds(args ...string) bool {
	command := exec.Command(testenv.PinnedToolPath(l.t, testenv.Incumbent, "helm"), args...)
	command.Env = slices.Concat(sandbox.IsolatedEnviron(), l.engine.Env)
	return command.Run() == nil
}

// mutualTLS serves a folder only to clients that have a certificate. It returns the URL, and the flags that give helm
// such a certificate.
func (l fixture) mutualTLS(dir string) (url string, flags []string) {
	certificate, key, err := l.IssueCertificate("charts")
	testenv.Must(l.t, err)
	pair, err := tls.X509KeyPair(certificate, key)
	testenv.Must(l.t, err)
	server := httptest.NewUnstartedServer(http.FileServer(http.Dir(dir)))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	l.t.Cleanup(server.Close)
	return server.URL, []string{
		"--cert-file", testenv.WriteFile(l.t, l.t.TempDir(), "tls.crt", string(certificate)),
		"--key-file", testenv.WriteFile(l.t, l.t.TempDir(), "tls.key", string(key)),
	}
}

func TestARepositorysTLSSettingsServeItsChartsOnAnotherHost(t *testing.T) {
	l := newFixture(t).with("SSL_CERT_FILE=")
	dir := l.publish(t.TempDir(), "1.0.0")
	mirror, certificate := l.mutualTLS(dir)
	url, _ := l.mutualTLS(dir)
	l.run(testenv.Incumbent, "helm", "repo", "index", dir, "--url", mirror)
	l.run(testenv.Incumbent, "helm", append([]string{"repo", "add", "ours", url, "--ca-file", l.CAFile}, certificate...)...)
	l.run(testenv.Incumbent, "helm", "template", "ours/demo")
	l.run(testenv.Incumbent, "helm", "template", "ours/demo", "--insecure-skip-tls-verify")
	l.run(testenv.Incumbent, "helm", "template", mirror+"/demo-1.0.0.tgz")
	l.run(testenv.Incumbent, "helm", "dependency", "update", l.dependentChart(url))

	for name, options := range map[string]string{
		"a name":                   "chart_ref: ours/demo",
		"a name after an update":   "chart_ref: ours/demo, update_repo_cache: true",
		"a name, unverified":       "chart_ref: ours/demo, insecure_registry: true",
		"a URL in the index":       "chart_ref: " + mirror + "/demo-1.0.0.tgz",
		"a dependency":             "dep_up: true, chart_ref: " + l.dependentChart(url),
		"a dependency by an alias": "dep_up: true, chart_ref: " + l.dependentChart("@ours"),
		"a dependency, unverified": "dep_up: true, insecure_registry: true, chart_ref: " + l.dependentChart(url),
	} {
		t.Run(name, func(t *testing.T) {
			for _, l := range []fixture{l.check(), l} {
				testenv.Contains(t, l.engine.Run(t, "helm_template", "{%s}", options)["stdout"], "v1.0.0")
			}
		})
	}
	l.expectChangeOnce("helm_pull", "{chart_ref: ours/demo, chart_version: 1.0.0, destination: %q}", t.TempDir())
	testenv.Contains(t, l.engine.RunExpectingFailure(t, "helm_template", "{chart_ref: %s/unlisted-1.0.0.tgz}", mirror), "certificate")
}

func TestAnUnverifiedRepositoryWithChartsOnAnotherHost(t *testing.T) {
	l := newFixture(t).with("SSL_CERT_FILE=")
	dir := l.publish(t.TempDir(), "1.0.0")
	files := http.FileServer(http.Dir(dir))
	url := l.ServeTLS(t, files).URL
	l.run(testenv.Incumbent, "helm", "repo", "index", dir, "--url", l.ServeTLS(t, files).URL)
	l.run(testenv.Incumbent, "helm", "repo", "add", "ours", url, "--insecure-skip-tls-verify")
	testenv.Equal(t, "Helm 3 fetches a dependency", l.helm3Succeeds("dependency", "update", l.dependentChart(url)), true)
	testenv.Equal(t, "Helm 3 fetches a name", l.helm3Succeeds("template", "ours/demo"), false)
	for _, l := range []fixture{l.check(), l} {
		testenv.Contains(t, l.engine.Run(t, "helm_template", "{chart_ref: %q, dep_up: true}", l.dependentChart(url))["stdout"], "v1.0.0")
		for _, update := range []bool{false, true} {
			testenv.Contains(t, l.engine.RunExpectingFailure(t, "helm_template", "{chart_ref: ours/demo, update_repo_cache: %v}", update),
				"certificate")
		}
	}
}

func TestARepositorysAuthorityServesARedirect(t *testing.T) {
	l := newFixture(t).with("SSL_CERT_FILE=")
	mirror := l.ServeTLS(t, http.FileServer(http.Dir(l.publish(t.TempDir(), "1.0.0")))).URL
	url := l.ServeTLS(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, mirror+r.URL.Path, http.StatusFound)
	})).URL
	l.run(testenv.Incumbent, "helm", "repo", "add", "ours", url, "--ca-file", l.CAFile)
	l.run(testenv.Incumbent, "helm", "template", "ours/demo")
	for _, options := range []string{
		"chart_ref: ours/demo, update_repo_cache: true", fmt.Sprintf("chart_ref: %q, dep_up: true", l.dependentChart(url)),
	} {
		result := l.engine.Run(t, "helm_template", "{%s}", options)
		testenv.Contains(t, result["stdout"], "v1.0.0")
		testenv.Equal(t, "warnings", result["warnings"], nil)
	}
}
