package helm

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestPluginFromAFolder(t *testing.T) {
	l := newFixture(t)
	dir := t.TempDir() + "/my plugin"
	testenv.WriteFile(t, dir, "plugin.yaml", "name: hello\nversion: 0.1.0\ndescription: Says hello\n"+
		"command: echo hello\nhooks: {install: '$HELM_BIN version --short > $HOME/seen'}\n")
	l.expectChangeOnce("helm_plugin", "{plugin_path: %q}", dir)
	testenv.Contains(t, l.read(l.home, "seen"), "v4.")
	testenv.Equal(t, "helm runs it", l.run(testenv.Incumbent, "helm", "hello"), "hello\n")
	testenv.Equal(t, "list", l.engine.Run(t, "helm_plugin_info", "{plugin_name: hello}")["plugin_list"],
		[]any{testenv.YAML(t, "{name: hello, version: 0.1.0, description: Says hello}")})
	l.expectChangeOnce("helm_plugin", "{plugin_name: hello, state: absent}")
	testenv.Equal(t, "the source stays", filesUnder(t, dir), []string{"plugin.yaml"})
	testenv.Contains(t, l.engine.RunExpectingFailure(t, "helm_plugin", "{plugin_path: %q}", dir+"/none"),
		"Failed to get Helm plugin install")
}

func TestPluginFromGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		testenv.SkipOrFailInCI(t, "needs git")
	}
	l := newFixture(t)
	root := t.TempDir()
	commit := func(version string) {
		testenv.WriteFile(t, root, "work/plugin.yaml", "name: hello\nversion: "+version+"\ncommand: echo hello\n")
		script := exec.Command("sh", "-ec",
			`git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm "$0"; `+
				`git tag "v$0"; git update-server-info; ln -sfn work/.git ../hello.git`, version)
		script.Dir, script.Env = root+"/work", l.engine.Env
		testenv.Must(t, script.Run())
	}
	version := func() string {
		return l.engine.Run(t, "helm_plugin_info", "{}").MapsAt("plugin_list")[0].String("version")
	}
	commit("0.1.0")
	server := httptest.NewServer(http.FileServer(http.Dir(root)))
	defer server.Close()
	url := server.URL + "/hello.git"
	testenv.Contains(t, l.engine.RunExpectingFailure(t, "helm_plugin", "{plugin_path: %q, verify: true}", url),
		"does not support verification")
	testenv.Contains(t, l.engine.Run(t, "helm_plugin", "{plugin_path: %q}", url)["warnings"], "no signature")
	testenv.Equal(t, "again", l.check().engine.Run(t, "helm_plugin", "{plugin_path: %q}", url)["changed"], false)
	commit("0.2.0")
	l.engine.Run(t, "helm_plugin", "{plugin_name: hello, state: latest}")
	testenv.Equal(t, "updated", version(), "0.2.0")
	l.engine.Run(t, "helm_plugin", "{plugin_name: hello, state: absent}")
	l.engine.Run(t, "helm_plugin", "{plugin_path: %q, plugin_version: v0.1.0, verify: false}", url)
	testenv.Equal(t, "pinned", version(), "0.1.0")
}

func TestSignedPlugin(t *testing.T) {
	l := newFixture(t)
	dir, keyring := t.TempDir(), l.keyring()
	testenv.WriteFile(t, dir, "signed/plugin.yaml", "apiVersion: v1\nname: signed\nversion: 0.1.0\ntype: cli/v1\n"+
		"runtime: subprocess\nconfig: {shortHelp: Is signed}\nruntimeConfig: {platformCommand: [{command: echo}]}\n")
	l.run(testenv.Peers, "helm", "plugin", "package", dir+"/signed", "--key", "publisher", "--keyring", keyring, "-d", dir)
	l.engine.RunExpectingFailure(t, "helm_plugin", "{plugin_path: %s/signed-0.1.0.tgz, keyring: %q}", dir, l.keyring())
	l.expectChangeOnce("helm_plugin", "{plugin_path: %s/signed-0.1.0.tgz, keyring: %q}", dir, keyring)
	testenv.Contains(t, l.engine.Run(t, "helm_plugin_info", "{}")["plugin_list"], "Is signed")
}
