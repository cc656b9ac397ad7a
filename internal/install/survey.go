package install

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/hawser-k8s/hawser/internal/text"
)

// SearchPath returns Ansible's collections path: from ansible-config if there is one, which also
// knows ansible.cfg, and otherwise from the environment.
func SearchPath(ctx context.Context) []string {
	home := cmp.Or(os.Getenv("ANSIBLE_HOME"), "~/.ansible")
	paths := filepath.SplitList(cmp.Or(os.Getenv("ANSIBLE_COLLECTIONS_PATH"), os.Getenv("ANSIBLE_COLLECTIONS_PATHS"), home+"/collections:/usr/share/ansible/collections"))
	var settings []struct {
		Name  string
		Value json.RawMessage
	}
	askAnsible(ctx, &settings, "ansible-config", "dump", "--format", "json")
	for _, setting := range settings {
		var configured []string
		if setting.Name == "COLLECTIONS_PATHS" && json.Unmarshal(setting.Value, &configured) == nil && len(configured) > 0 {
			paths = configured
		}
	}
	for i, path := range paths {
		absolute, _ := filepath.Abs(text.ExpandPath(path))
		paths[i] = collectionsRoot(absolute)
	}
	return paths
}

// askAnsible leaves into alone if Ansible is not installed or does not answer.
func askAnsible(ctx context.Context, into any, command string, args ...string) {
	if output, err := exec.CommandContext(ctx, command, args...).Output(); err == nil {
		_ = json.Unmarshal(output, into)
	}
}

// Survey warns of what would keep an installation from working as its user expects.
func (t Target) Survey(ctx context.Context, searchPath []string) {
	position := slices.Index(searchPath, t.Root)
	if position < 0 {
		position = len(searchPath)
		t.Say("Warning: %s is not on Ansible's collections path; set ANSIBLE_COLLECTIONS_PATH=%s, unless it is the collections folder beside your playbook", t.Root, t.Root)
	}
	if !isRedirects(t.folder("kubernetes", "core")) {
		return
	}
	besidePlaybook, _ := filepath.Abs("collections")
	for _, root := range append([]string{besidePlaybook}, searchPath[:position]...) {
		folder := Target{Root: root}.folder("kubernetes", "core")
		if _, err := os.Stat(folder); err == nil && !isRedirects(folder) {
			t.Say("Warning: the kubernetes.core in %s comes first, so it wins over the redirects; run 'hawser collection install --drop-in --path %s'", folder, root)
		}
	}
	roots := append([]string{t.Root, besidePlaybook}, searchPath...)
	var listed map[string]any // It adds those of Python's site-packages.
	askAnsible(ctx, &listed, "ansible-galaxy", "collection", "list", "--format", "json")
	for root := range listed {
		roots = append(roots, collectionsRoot(root))
	}
	slices.Sort(roots)
	for _, root := range slices.Compact(roots) {
		folders, _ := filepath.Glob(Target{Root: root}.folder("*", "*"))
		for _, folder := range folders {
			name := filepath.Base(filepath.Dir(folder)) + "." + filepath.Base(folder)
			if name != "kubernetes.core" && importsIncumbent(folder) {
				t.Say("Warning: %s (%s) imports kubernetes.core's Python, which the redirects do not have; those of its plugins will fail", name, folder)
			}
		}
	}
}

func importsIncumbent(folder string) (found bool) {
	_ = filepath.WalkDir(filepath.Join(folder, "plugins"), func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Ext(path) == ".py" {
			source, _ := os.ReadFile(path)
			if found = bytes.Contains(source, []byte("ansible_collections.kubernetes.core")); found {
				return fs.SkipAll
			}
		}
		return nil
	})
	return found
}
