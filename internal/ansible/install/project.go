package install

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxFolders limits the search of the current folder, because the installer is often run in a large home folder.
const maxFolders = 20_000

// pluginFolders are the folders in which a playbook or a role keeps its own Python plugins.
var pluginFolders = []string{
	"library", "module_utils", "action_plugins", "lookup_plugins", "filter_plugins", "inventory_plugins", "connection_plugins",
}

// project describes what was found below the current folder that could affect the drop-in.
type project struct {
	collections []string // collections folders, which Ansible searches first for playbooks beside them
	importers   []string // the project's own plugins that import kubernetes.core's Python
	incomplete  bool
}

// readProject searches breadth first, so that the nearest folders are covered if it reaches maxFolders.
func readProject(top string) (p project) {
	queue := []string{top}
	for visited := 0; len(queue) > 0 && visited < maxFolders; visited++ {
		folder := queue[0]
		queue = queue[1:]
		children, _ := os.ReadDir(folder)
		for _, child := range children {
			name := child.Name()
			path := filepath.Join(folder, child.Name())
			switch {
			case name == "collections" && isFolder(filepath.Join(path, "ansible_collections")):
				p.collections = append(p.collections, path)
			case slices.Contains(pluginFolders, name) && filepath.Base(folder) != "roles":
				p.importers = append(p.importers, importers(path)...)
			case child.IsDir() && mayHoldPlaybooks(path):
				queue = append(queue, path)
			}
		}
	}
	p.incomplete = len(queue) > 0
	return p
}

func mayHoldPlaybooks(folder string) bool {
	name := filepath.Base(folder)
	return !strings.HasPrefix(name, ".") &&
		!slices.Contains([]string{"ansible_collections", setAsideFolder, "node_modules", "site-packages"}, name) &&
		filepath.Dir(folder) != "/" // A container build runs the installer in /, and system folders hold no project.
}

// importers returns the Python files under a folder that import code from kubernetes.core.
func importers(folder string) (files []string) {
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, _ error) error {
		if path := filepath.Join(folder, name); filepath.Ext(name) == ".py" {
			source, _ := os.ReadFile(path)
			if bytes.Contains(source, []byte("ansible_collections.kubernetes.core")) {
				files = append(files, path)
			}
		}
		return nil
	})
	return files
}
