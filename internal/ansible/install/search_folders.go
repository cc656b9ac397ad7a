package install

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/input/text"
)

// SearchFolder is a folder in which Ansible looks for collections.
type SearchFolder struct {
	Root   string // the parent of ansible_collections
	Reason string // why Ansible looks there, as a phrase for messages
}

const reasonPythonPackages = "among Python's packages"

// CollectionsPath returns Ansible's collections path. It asks ansible-config, which also reads ansible.cfg, and falls back
// to the environment if that program is not installed.
func CollectionsPath(ctx context.Context) (folders []SearchFolder) {
	paths, origin := pathFromEnvironment()
	if configured, from := listSetting(ctx, "COLLECTIONS_PATHS"); len(configured) > 0 {
		paths = configured
		origin = from
	}
	for _, path := range paths {
		absolute, _ := filepath.Abs(text.ExpandPath(path))
		folders = append(folders, SearchFolder{collectionsRoot(absolute), "on the collections path (" + origin + ")"})
	}
	return folders
}

func pathFromEnvironment() (paths []string, origin string) {
	for _, variable := range []string{"ANSIBLE_COLLECTIONS_PATH", "ANSIBLE_COLLECTIONS_PATHS"} {
		if value := os.Getenv(variable); value != "" {
			return filepath.SplitList(value), "env: " + variable
		}
	}
	home := cmp.Or(os.Getenv("ANSIBLE_HOME"), "~/.ansible")
	return []string{home + "/collections", "/usr/share/ansible/collections"}, "default"
}

// WithSitePackagesFolders returns the search path followed by the folders in Python's site-packages that hold
// collections. Ansible searches those last.
func WithSitePackagesFolders(ctx context.Context, searchPath []SearchFolder) []SearchFolder {
	var listed map[string]any
	runAnsibleJSON(ctx, &listed, "ansible-galaxy", "collection", "list", "--format", "json")
	folders := slices.Clone(searchPath)
	for _, folder := range slices.Sorted(maps.Keys(listed)) {
		if root := collectionsRoot(folder); indexOfFolder(folders, root) < 0 {
			folders = append(folders, SearchFolder{root, reasonPythonPackages})
		}
	}
	return folders
}

// indexOfFolder returns the index of the search folder with this root, or -1.
func indexOfFolder(folders []SearchFolder, root string) int {
	return slices.IndexFunc(folders, func(folder SearchFolder) bool { return sameFolder(folder.Root, root) })
}

func sameFolder(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return a == b || errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// runAnsibleJSON runs one of Ansible's commands and decodes its JSON output. If the command fails, into is not changed.
func runAnsibleJSON(ctx context.Context, into any, command string, args ...string) {
	if output, err := exec.CommandContext(ctx, command, args...).Output(); err == nil {
		_ = json.Unmarshal(output, into)
	}
}

// listSetting returns the value of one of Ansible's list settings and where it was set, or nothing if ansible-config
// fails.
func listSetting(ctx context.Context, name string) (values []string, origin string) {
	var settings []struct {
		Name, Origin string
		Value        json.RawMessage
	}
	runAnsibleJSON(ctx, &settings, "ansible-config", "dump", "--format", "json")
	for _, setting := range settings {
		if setting.Name == name && json.Unmarshal(setting.Value, &values) == nil {
			return values, setting.Origin
		}
	}
	return nil, ""
}

// EnabledCallbacks returns the callback plugins that the environment or ansible.cfg enables.
func EnabledCallbacks(ctx context.Context) []string {
	if enabled := os.Getenv("ANSIBLE_CALLBACKS_ENABLED"); enabled != "" {
		return strings.Split(enabled, ",")
	}
	if !slices.ContainsFunc(configFiles(), mayEnableCallbacks) { // Avoid ansible-config, which takes as long as several tasks.
		return nil
	}
	enabled, _ := listSetting(ctx, "CALLBACKS_ENABLED")
	return enabled
}

// configFiles returns every path at which Ansible may find its configuration file.
func configFiles() []string {
	home, _ := os.UserHomeDir() // If there is no home folder, Ansible finds no file there either.
	files := []string{"ansible.cfg", filepath.Join(home, ".ansible.cfg"), "/etc/ansible/ansible.cfg"}
	if named := os.Getenv("ANSIBLE_CONFIG"); named != "" {
		files = append(files, named, filepath.Join(named, "ansible.cfg"))
	}
	return files
}

func mayEnableCallbacks(file string) bool {
	content, _ := os.ReadFile(file) // Ansible also ignores a file that it cannot read.
	isExpandedByAnsible := strings.ContainsAny(file, "~$")
	return isExpandedByAnsible || regexp.MustCompile(`(?im)^\s*callback(s_enabled|_whitelist)`).Match(content)
}
