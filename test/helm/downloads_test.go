package helm

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// serve serves a handler without TLS until the test ends.
func (l fixture) serve(handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	l.t.Cleanup(server.Close)
	return server
}

// editIndex replaces what matches a pattern in a folder's index.
func (l fixture) editIndex(dir, pattern, replacement string) {
	testenv.WriteFile(l.t, dir, "index.yaml", regexp.MustCompile(pattern).ReplaceAllString(l.read(dir, "index.yaml"), replacement))
}

// expectRender checks that helm_template gets version 1.0.0 of "demo", in check mode and for real.
func (l fixture) expectRender(options string, formatArgs ...any) {
	l.t.Helper()
	for _, l := range []fixture{l.check(), l} {
		testenv.Contains(l.t, l.engine.Run(l.t, "helm_template", "{"+options+"}", formatArgs...)["stdout"], "v1.0.0")
	}
}

func TestAnIndexThatNamesARegistry(t *testing.T) {
	l := newFixture(t)
	dir, registry := l.publish(t.TempDir(), "1.0.0"), newRegistry()
	var busy atomic.Bool
	base := strings.Replace(l.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if busy.Swap(false) {
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		registry.ServeHTTP(w, r)
	})).URL, "http", "oci", 1)
	l.run(testenv.Incumbent, "helm", "push", dir+"/demo-1.0.0.tgz", base, "--plain-http")
	l.editIndex(dir, `demo-1.0.0.tgz`, base+"/demo:1.0.0")
	l.run(testenv.Incumbent, "helm", "repo", "add", "ours", l.serve(http.FileServer(http.Dir(dir))).URL)
	l.run(testenv.Incumbent, "helm", "template", "ours/demo", "--plain-http")
	busy.Store(true)
	l.expectRender("chart_ref: ours/demo, plain_http: true")
	l.expectRender("chart_ref: ours/demo, plain_http: true, update_repo_cache: true")
}

func TestAnIndexWhoseDigestsAreNotSHA256(t *testing.T) {
	l := newFixture(t)
	dir := l.publish(t.TempDir(), "1.0.0")
	l.editIndex(dir, `digest: \w+`, "digest: d41d8cd98f00b204e9800998ecf8427e")
	l.run(testenv.Incumbent, "helm", "repo", "add", "ours", l.serve(http.FileServer(http.Dir(dir))).URL)
	l.run(testenv.Incumbent, "helm", "template", "ours/demo")
	l.expectRender("chart_ref: ours/demo")
}

func TestSpaceAroundAChartsName(t *testing.T) {
	l := newFixture(t)
	archive := l.publish(t.TempDir(), "1.0.0") + "/demo-1.0.0.tgz\n"
	l.run(testenv.Incumbent, "helm", "template", archive)
	l.expectRender("chart_ref: %q", archive)
}

func TestADownloaderPluginGetsTheTLSFiles(t *testing.T) {
	l := newFixture(t)
	dir, plugin := l.publish(t.TempDir(), "1.0.0"), l.home+"/.local/share/helm/plugins/shelf"
	testenv.WriteFile(t, plugin, "plugin.yaml", "name: shelf\nversion: 1.0.0\ndownloaders: [{command: get, protocols: [shelf]}]\n")
	script := fmt.Sprintf("#!/bin/sh\ntest \"$3\" = %q && cat %q/\"${4##*/}\"\n", l.CAFile, dir)
	testenv.Must(t, os.Chmod(testenv.WriteFile(t, plugin, "get", script), 0o755))
	l.run(testenv.Incumbent, "helm", "pull", "demo", "--repo", "shelf://charts", "--ca-file", l.CAFile, "-d", t.TempDir())
	into := t.TempDir()
	l.engine.Run(t, "helm_pull", "{chart_ref: demo, repo_url: 'shelf://charts', chart_ca_cert: %q, destination: %q}", l.CAFile, into)
	testenv.Equal(t, "files", filesUnder(t, into), []string{"demo-1.0.0.tgz"})
}

func TestAPreviewOfDependenciesUsesTheCachedIndexes(t *testing.T) {
	l := newFixture(t)
	files := http.FileServer(http.Dir(l.publish(t.TempDir(), "1.0.0")))
	url, gone := l.serve(files).URL, l.serve(files)
	l.run(testenv.Incumbent, "helm", "repo", "add", "ours", url)
	l.run(testenv.Incumbent, "helm", "repo", "add", "gone", gone.URL)
	gone.Close()
	l.run(testenv.Incumbent, "helm", "dependency", "update", l.dependentChart(url))
	l.expectRender("chart_ref: %q, dep_up: true", l.dependentChart(url))
}

func TestADownloadThatStalls(t *testing.T) {
	l := newFixture(t).with("HAWSER_REQUEST_TIMEOUT=1")
	server := l.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte("apiVersion: v1\n"))
		w.(http.Flusher).Flush()
		select {
		case <-r.Context().Done():
		case <-time.After(10 * time.Second):
		}
	}))
	testenv.Contains(t, l.engine.RunExpectingFailure(t, "helm_template", "{chart_ref: demo, chart_repo_url: %q}", server.URL),
		"timed out after 1s")
}

func TestAnEmptyFileOfLogins(t *testing.T) {
	l := newFixture(t)
	host := l.registry()
	testenv.WriteFile(t, l.home, ".config/helm/registry/config.json", "")
	l.expectChangeOnce("helm_registry_auth", "{host: %q, %s}", host, login)
}

func TestACredentialHelperOfDocker(t *testing.T) {
	l := newFixture(t)
	host, bin := l.registry(), t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\necho '{\"Username\": \"deploy\", \"Secret\": %q}'\n", password)
	testenv.Must(t, os.Chmod(testenv.WriteFile(t, bin, "docker-credential-test", script), 0o755))
	testenv.WriteFile(t, l.home, ".docker/config.json", fmt.Sprintf(`{"credHelpers": {%q: "test"}}`, host))
	l = l.with("PATH=" + bin + ":/usr/bin:/bin")
	l.run(testenv.Incumbent, "helm", "push", l.publish(t.TempDir(), "1.0.0")+"/demo-1.0.0.tgz", "oci://"+host)
	l.expectRender("chart_ref: oci://%s/demo", host)
}

func TestARepositoryBehindAProxy(t *testing.T) {
	l := newFixture(t)
	files := http.FileServer(http.Dir(l.publish(t.TempDir(), "1.0.0")))
	proxy := l.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		testenv.Equal(t, "host", r.Host, "charts.test")
		testenv.Contains(t, r.UserAgent(), "Helm/")
		files.ServeHTTP(w, r)
	}))
	l = l.with("HTTP_PROXY="+proxy.URL, "http_proxy="+proxy.URL, "NO_PROXY=", "no_proxy=")
	l.run(testenv.Incumbent, "helm", "template", "demo", "--repo", "http://charts.test")
	l.expectRender("chart_ref: demo, chart_repo_url: 'http://charts.test'")
}

func TestADependencyInARepositoryWithTwoNames(t *testing.T) {
	l := newFixture(t)
	dir := l.publish(t.TempDir(), "0.9.0")
	url := l.serve(http.FileServer(http.Dir(dir))).URL
	for _, name := range []string{"first", "second"} {
		l.run(testenv.Incumbent, "helm", "repo", "add", name, url)
	}
	l.publish(dir, "1.0.0")
	l.expectRender("chart_ref: %q, dep_up: true", l.dependentChart(url))
}
