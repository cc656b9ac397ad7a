package helm

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestRepositories(t *testing.T) {
	l := newFixture(t)
	dir := l.publish(t.TempDir(), "1.0.0", "1.1.0")
	url := l.repository(dir)
	greeting := func(chart, options string) any {
		l.expectChanges(chart, options, "~ConfigMap words")
		l.expectNoChange(chart, options)
		return l.data("words")["greeting"]
	}
	testenv.Contains(t, l.engine.RunExpectingFailure(t, "helm_repository", "{name: ours, url: %q}", url), "401")
	untrusting := l.with("SSL_CERT_FILE=")
	testenv.Contains(t, untrusting.engine.RunExpectingFailure(t, "helm_repository", "{name: ours, url: %q, %s}", url, login), "certificate")
	l.expectChangeOnce("helm_repository", "{name: ours, url: %q, %s}", url, login)
	testenv.Contains(t, l.run(testenv.Incumbent, "helm", "search", "repo", "demo"), "ours/demo", "1.1.0")

	l.helm(dir+"/demo-1.0.0.tgz", "")
	testenv.Equal(t, "the newest", greeting("ours/demo", ""), "v1.1.0")
	testenv.Equal(t, "a URL", greeting(withPassword(url)+"/demo-1.0.0.tgz", ""), "v1.0.0")
	l.publish(dir, "2.0.0")
	l.fails("ours/demo", "chart_version: 2.0.0", "update_repo_cache")
	testenv.Equal(t, "after an update", greeting("ours/demo", "update_repo_cache: true"), "v2.0.0")

	untrusting.engine.Run(t, "helm_repository", "{name: ours, url: %q, %s, force: true, skip_tls_certs_check: true}", url, login)
	untrusting.expectNoChange("ours/demo", "")
	l.expectChangeOnce("helm_repository", "{name: ours, state: absent}")
	l.fails("ours/demo", "", "repo ours not found")

	// A file in place of the home folder stops root from writing there too.
	l = untrusting.with("HOME=" + testenv.WriteFile(t, l.home, "file", ""))
	testenv.Equal(t, "a constraint",
		greeting("demo", "chart_version: ^1.0, skip_tls_certs_check: true, chart_repo_url: "+withPassword(url)), "v1.1.0")
	testenv.Contains(t, l.engine.RunExpectingFailure(t, "helm_repository", "{name: ours, url: %q}", url), "HELM_CONFIG_HOME")
}

func TestRegistries(t *testing.T) {
	l := newFixture(t)
	dir, host := l.publish(t.TempDir(), "1.0.0", "1.1.0"), l.registry()
	ref := "oci://" + host + "/charts/demo"
	testenv.Contains(t, l.engine.RunExpectingFailure(t, "helm_registry_auth", "{host: %q, username: deploy, password: wrong-one}", host),
		"401")
	testenv.Contains(t, l.with("SSL_CERT_FILE=").engine.RunExpectingFailure(t, "helm_registry_auth", "{host: %q, %s}", host, login),
		"certificate")
	l.with("SSL_CERT_FILE=").expectChangeOnce("helm_registry_auth", "{host: %q, %s, ca_file: %q}", host, login, l.CAFile)
	for _, version := range []string{"1.0.0", "1.1.0"} { // with the login that Hawser stored
		l.run(testenv.Peers, "helm", "push", dir+"/demo-"+version+".tgz", "oci://"+host+"/charts")
	}
	l.expectChanges(ref, "chart_version: 1.0.0", "+ConfigMap words")
	l.expectChanges(ref, "", "~ConfigMap words")
	l.with("SSL_CERT_FILE=").expectNoChange(ref+":1.1.0", "insecure_skip_tls_verify: true")
	l.expectChangeOnce("helm_registry_auth", "{host: 'oci://%s', state: absent}", host)
	l.fails(ref, "", "credential")

	homeless := l.with("HOME=" + testenv.WriteFile(t, l.home, "file", ""))
	homeless.expectChangeOnce("helm_pull", "{chart_ref: %q, chart_version: 1.0.0, destination: %q, %s}", ref, t.TempDir(), login)
	plain := httptest.NewServer(newRegistry())
	defer plain.Close()
	base := strings.Replace(plain.URL, "http", "oci", 1)
	l.run(testenv.Peers, "helm", "push", dir+"/demo-1.1.0.tgz", base, "--plain-http")
	homeless.expectNoChange(base+"/demo", "plain_http: true")
}

func TestDependencies(t *testing.T) {
	l := newFixture(t)
	url := l.ServeTLS(t, http.FileServer(http.Dir(l.publish(t.TempDir(), "1.0.0")))).URL
	chart := l.chart("", "Chart.yaml", "apiVersion: v2\nname: top\nversion: 0.1.0\ndependencies:\n"+
		"- {name: demo, version: ^1.0.0, repository: '"+url+"'}\n- {name: near, version: 0.1.0, repository: 'file://../near'}\n",
		"../near/Chart.yaml", "apiVersion: v2\nname: near\nversion: 0.1.0\n",
		"../near/templates/a.yaml", configMap("near", `noise: "{{ randAlpha 8 }}"`))
	l.fails(chart, "", "missing in charts/ directory: demo, near", "dependency_update")
	l.check().helm(chart, "dep_up: true")
	testenv.Equal(t, "files after check mode", filesUnder(t, chart), []string{"Chart.yaml", "templates/all.yaml"})
	l.with("HOME="+testenv.WriteFile(t, l.home, "file", "")).expectChanges(chart, "dep_up: true", "+ConfigMap words", "+ConfigMap near")
	l.expectNoChange(chart, "dep_up: true")
	l.expectNoChange(chart, "")
	l.inParallel(6, "helm_template", func(int) string { return fmt.Sprintf("{chart_ref: %q, dep_up: true}", chart) })
}

func (l fixture) inParallel(forks int, module string, args func(fork int) string) {
	l.t.Helper()
	outputs, commands := make([]strings.Builder, forks), make([]*exec.Cmd, forks)
	for i := range forks {
		commands[i] = l.engine.Command(l.t, module, args(i))
		commands[i].Stdout = &outputs[i]
		testenv.Must(l.t, commands[i].Start())
	}
	for i, command := range commands {
		testenv.Must(l.t, command.Wait())
		testenv.Lacks(l.t, outputs[i].String(), `"failed"`, `"warnings"`)
	}
}

func TestParallelForks(t *testing.T) {
	l := newFixture(t)
	const forks = 12
	url, hosts := l.repository(l.publish(t.TempDir(), "1.0.0")), make([]string, forks)
	l.inParallel(2*forks, "helm_repository", func(i int) string { return fmt.Sprintf("{name: r%d, url: %q, %s}", i/2, url, login) })
	testenv.Equal(t, "repositories", strings.Count(l.run(testenv.Peers, "helm", "repo", "list"), url), forks)
	l.inParallel(forks, "helm_template", func(i int) string { return fmt.Sprintf("{chart_ref: r%d/demo, update_repo_cache: true}", i) })
	l.inParallel(forks, "helm_registry_auth", func(i int) string {
		hosts[i] = l.registry()
		return fmt.Sprintf("{host: %q, %s}", hosts[i], login)
	})
	testenv.Contains(t, l.read(l.home, ".config/helm/registry/config.json"), hosts...)
}

func TestPull(t *testing.T) {
	l := newFixture(t)
	dir, keyring, into := t.TempDir(), l.keyring(), t.TempDir()
	l.run(testenv.Peers, "helm", "package", l.chart(greeter), "--sign", "--key", "publisher", "--keyring", keyring, "-d", dir)
	url := l.repository(l.publish(dir, "1.0.0", "2.0.0-rc.1"))
	from := fmt.Sprintf("chart_ref: demo, repo_url: %q, %s, chart_ca_cert: %q, destination: %q", url, login, l.CAFile, into)
	l = l.with("SSL_CERT_FILE=")

	l.engine.RunExpectingFailure(t, "helm_pull",
		"{%s, chart_version: 0.1.0, verify_chart: true, verify_chart_keyring: %q}", from, l.keyring())
	testenv.Equal(t, "after a wrong signature", filesUnder(t, into), nil)
	l.expectChangeOnce("helm_pull", "{%s, chart_version: 0.1.0, verify_chart: true, verify_chart_keyring: %q}", from, keyring)
	testenv.Contains(t, l.engine.Run(t, "helm_pull", "{%s, chart_devel: true, provenance: true}", from)["warnings"], "no provenance")
	testenv.Equal(t, "files", filesUnder(t, into), []string{"demo-0.1.0.tgz", "demo-0.1.0.tgz.prov", "demo-2.0.0-rc.1.tgz"})

	l.expectChangeOnce("helm_pull", "{%s, chart_version: 1.0.0, untar_chart: true}", from)
	testenv.Contains(t, l.engine.RunExpectingFailure(t, "helm_pull", "{%s, chart_version: 0.1.0, untar_chart: true}", from), "force: true")
	l.engine.Run(t, "helm_pull", "{%s, chart_version: 0.1.0, untar_chart: true, force: true}", from)
	testenv.Equal(t, "replaced", filesUnder(t, into+"/demo"), []string{"Chart.yaml", "templates/all.yaml"})
	testenv.Must(t, os.Remove(into+"/demo/Chart.yaml"))
	testenv.Contains(t, l.engine.RunExpectingFailure(t, "helm_pull", "{%s, untar_chart: true, force: true}", from), "is not a chart")
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	l := newFixture(t)
	dir := l.publish(t.TempDir(), "1.0.0")
	var told atomic.Bool
	mirror := l.ServeTLS(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		told.Store(r.Header.Get("Authorization") != "")
		http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
	}))
	l.run(testenv.Incumbent, "helm", "repo", "index", dir, "--url", mirror.URL)
	for _, pass := range []bool{false, true} {
		l.engine.Run(t, "helm_pull", "{chart_ref: demo, repo_url: %q, %s, destination: %q, pass_credentials: %v}",
			l.repository(dir), login, t.TempDir(), pass)
		testenv.Equal(t, "the mirror got the password", told.Load(), pass)
	}
}
