package module_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/engine/kubeconfig"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func readKubeconfig(t *testing.T, path string) object.Object {
	t.Helper()
	config, err := kubeconfig.Read(path)
	testenv.Must(t, err)
	return config
}

func TestKubeconfigIsPrivateAndWorks(t *testing.T) {
	l := newEditingFixture(t)
	path := filepath.Join(t.TempDir(), "new", "config")
	task := fmt.Sprintf(`{path: %q, current_context: c, clusters: [{name: c, cluster: {server: %q, certificate-authority: %q}}],
  users: [{name: u, user: {token: %s}}], contexts: [{name: c, context: {cluster: c, user: u}}]}`, path, l.Server, l.CAFile, l.Token)
	testenv.Equal(t, "changed in check mode", l.check.Run(t, "kubeconfig", task)["changed"], true)
	testenv.Equal(t, "after check mode", readKubeconfig(t, path), nil)
	result := l.real.Run(t, "kubeconfig", task)
	testenv.Lacks(t, result, l.Token)
	testenv.Equal(t, "dest", result["dest"], path)
	info, err := os.Stat(path)
	testenv.Must(t, err)
	testenv.Equal(t, "mode", info.Mode().String(), "-rw-------")
	testenv.Equal(t, "again", l.real.Run(t, "kubeconfig", task)["changed"], false)
	testenv.Contains(t, engineFor(path).Run(t, "k8s_info", `{kind: Namespace, name: %s}`, l.ns)["resources"], l.ns)
}

func TestKubeconfigBehaviours(t *testing.T) {
	t.Parallel()
	dir, engine := t.TempDir(), engineFor("")
	path := testenv.WriteFile(t, dir, "config", "\ufeff"+`extensions: [{name: mine}]
preferences: {extensions: [{name: kept}]}
clusters: [{name: c, cluster: {server: "https://u:old-secret@127.0.0.1"}}]
users:
- {name: merged, user: {token: old-secret, exec: {command: x, args: [old-secret], env: [{name: KEY, value: old-secret}]}}}
- {name: replaced, user: {token: old-secret}}
- {name: kept, user: {password: old-secret}}
- {name: removed, user: {auth-provider: {name: oidc, config: {id-token: old-secret}}}}
`)
	link := filepath.Join(dir, "link")
	testenv.Must(t, os.Symlink(path, link))
	result := engine.Run(t, "kubeconfig",
		`{path: %q, preferences: {colors: true}, clusters: [{name: c, cluster: {insecure-skip-tls-verify: "yes"}}], users: [
  {name: merged, user: {token: new-secret, exec: {command: z}}}, {name: replaced, behavior: replace, user: {tokenFile: /t}},
  {name: kept, behavior: keep, user: {password: new-secret}}, {name: removed, behavior: remove},
  {name: missing, behavior: remove}, {name: added, behavior: keep, user: {password: 1234}}]}`, link)
	testenv.Lacks(t, result, "-secret", "1234\"")
	testenv.Contains(t, result["diff"], "token: '*** (before)'", "token: '*** (after)'", "name: KEY")
	testenv.Equal(t, "file", readKubeconfig(t, path), testenv.YAML(t, `extensions: [{name: mine}]
preferences: {colors: true, extensions: [{name: kept}]}
clusters: [{name: c, cluster: {server: "https://u:old-secret@127.0.0.1", insecure-skip-tls-verify: true}}]
users:
- {name: merged, user: {token: new-secret, exec: {command: z, args: [old-secret], env: [{name: KEY, value: old-secret}]}}}
- {name: replaced, user: {tokenFile: /t}}
- {name: kept, user: {password: old-secret}}
- {name: added, user: {password: "1234"}}`))

	before, dest := readKubeconfig(t, path), filepath.Join(dir, "dest")
	for _, changed := range []bool{true, false} {
		testenv.Equal(t, "changed, with dest",
			engine.Run(t, "kubeconfig", `{path: %q, dest: %q, current_context: x}`, path, dest)["changed"], changed)
	}
	testenv.Contains(t, engine.RunExpectingFailure(t, "kubeconfig", `{path: %q, clusters: [{name: new}]}`, path),
		`the cluster \"new\"`, "server")
	testenv.Equal(t, "path, after those", readKubeconfig(t, path), before)

	for _, content := range []string{
		"kind: Secret\n", "$ANSIBLE_VAULT;1.1;AES256\n3132\n", "users: {a: old-secret}\n", "users: [{token: old-secret\n",
	} {
		other := testenv.WriteFile(t, dir, "other", content)
		result = engine.RunExpectingFailure(t, "kubeconfig", `{path: %q, users: [{name: u}]}`, other)
		testenv.Contains(t, result, other)
		testenv.Lacks(t, result, "old-secret")
	}
}

func TestKubeconfigTasksTakeTurns(t *testing.T) {
	t.Parallel()
	const forks = 20
	path := filepath.Join(t.TempDir(), "config")
	var group sync.WaitGroup
	for i := range forks {
		command := testenv.ModuleRunner{}.Command(t, "kubeconfig", `{path: %q, users: [{name: u%d}]}`, path, i)
		group.Go(func() { _ = command.Run() })
	}
	group.Wait()
	testenv.Equal(t, "users", len(readKubeconfig(t, path).List("users")), forks)
}
