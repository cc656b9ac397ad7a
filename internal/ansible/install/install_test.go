package install

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const (
	corePath = "ansible_collections/kubernetes/core/"
	imports  = "from ansible_collections.kubernetes.core.plugins.module_utils import x"
)

func newTarget(t *testing.T) (CollectionsFolder, *strings.Builder) {
	said := &strings.Builder{}
	return CollectionsFolder{Root: t.TempDir(), Printf: func(format string, args ...any) { fmt.Fprintf(said, format+"\n", args...) }}, said
}

func writeRealCopy(t *testing.T, folder, content string) {
	WriteFile(t, folder, "plugins/modules/k8s.py", content)
	WriteFile(t, folder, "plugins/module_utils/x.py", content)
}

func TestWhichRealCopyIsLinked(t *testing.T) {
	for name, c := range map[string]struct {
		copies []string // real copies of kubernetes.core, in the collections folders own, first and second
		want   string
	}{
		"the one that it replaces": {[]string{"first/" + corePath, "own/" + corePath}, "own/" + corePath},
		"the last one set aside": {
			[]string{"own/hawser-set-aside/kubernetes.core-1", "own/hawser-set-aside/kubernetes.core-2"},
			"own/hawser-set-aside/kubernetes.core-2",
		},
		"the next on the path":    {[]string{"first/" + corePath, "second/" + corePath}, "first/" + corePath},
		"one set aside elsewhere": {[]string{"second/hawser-set-aside/kubernetes.core-1"}, "second/hawser-set-aside/kubernetes.core-1"},
		"none":                    {nil, "stand_in.run"},
	} {
		t.Run(name, func(t *testing.T) {
			target, _ := newTarget(t)
			top := target.Root
			target.Root = filepath.Join(top, "own")
			for _, folder := range c.copies {
				writeRealCopy(t, filepath.Join(top, folder), folder)
			}
			Must(t, target.InstallDropIn([]SearchFolder{{Root: top + "/first"}, {Root: top + "/second"}}))
			module, err := os.ReadFile(filepath.Join(target.kubernetesCoreFolder(), "plugins/modules/k8s.py"))
			Must(t, err)
			Contains(t, string(module), c.want)
			standIn, err := os.ReadFile(filepath.Join(target.kubernetesCoreFolder(), "plugins/modules/kubeconfig.py"))
			Must(t, err)
			Contains(t, string(standIn), "stand_in.run")
		})
	}
}

func TestARealCopyThatIsARelativeLink(t *testing.T) {
	target, _ := newTarget(t)
	writeRealCopy(t, filepath.Join(target.Root, "checkout"), "real")
	Must(t, os.MkdirAll(filepath.Dir(target.kubernetesCoreFolder()), 0o755))
	Must(t, os.Symlink("../../checkout", target.kubernetesCoreFolder()))
	Must(t, target.InstallDropIn(nil))
	content, err := os.ReadFile(filepath.Join(target.kubernetesCoreFolder(), "plugins/module_utils/x.py"))
	Must(t, err)
	Equal(t, "what the drop-in reaches", string(content), "real")
	Must(t, target.Uninstall())
	link, err := os.Readlink(target.kubernetesCoreFolder())
	Must(t, err)
	Equal(t, "the link afterwards", link, "../../checkout")
}

func TestRoutingKeepsWhatHawserLacks(t *testing.T) {
	runtime := routing(parseRouting([]byte(`
action_groups: {k8s: [k8s, k8s_future]}
plugin_routing:
  action: {k8s: {redirect: kubernetes.core.k8s_info}}
  modules: {k8s: {deprecation: {}}, k8s_auth: {redirect: community.okd.k8s_auth}}`)))
	Equal(t, "a module of Hawser's", runtime.Get("plugin_routing", "modules", "k8s"), map[string]string{"action_plugin": "hawser.k8s.run"})
	Equal(t, "its action", runtime.Get("plugin_routing", "action", "k8s"), nil)
	Equal(t, "another module", runtime.String("plugin_routing", "modules", "k8s_auth", "redirect"), "community.okd.k8s_auth")
	Equal(t, "other members of the group", memberNames(runtime, "k8s"), []string{"k8s_future"})
}

func TestSurvey(t *testing.T) {
	for file, want := range map[string]string{
		"collections/" + corePath + "README.md":            "collections/ansible_collections/kubernetes/core comes first",
		"plays/prod/collections/" + corePath + "README.md": "--path HERE/plays/prod/collections'",
		"plays/collections/" + corePath + markerFile:       "",
		".git/collections/" + corePath + "README.md":       "",

		"library/mine.py": "Warning: HERE/library/mine.py imports kubernetes.core's Python, and there is no real copy",

		"roles/web/library/cloud/mine.py":                         "HERE/roles/web/library/cloud/mine.py imports",
		"roles/library/action_plugins/mine.py":                    "HERE/roles/library/action_plugins/mine.py imports",
		"a/collections/ansible_collections/x/y/plugins/module.py": "Warning: x.y (HERE/a/collections/ansible_collections/x/y) imports",
		"library/notes.md":                                        "",
		"scripts/mine.py":                                         "",
	} {
		t.Run(file, func(t *testing.T) {
			target, said := newTarget(t)
			Must(t, target.InstallDropIn(nil))
			said.Reset()
			here := t.TempDir()
			WriteFile(t, here, file, imports)
			target.WarnOfProblems([]SearchFolder{{Root: target.Root}}, here)
			if got := strings.ReplaceAll(said.String(), here, "HERE"); !strings.Contains(got, want) || (want == "") != (got == "") {
				t.Errorf("it said %q, want %q", got, want)
			}
		})
	}
}
