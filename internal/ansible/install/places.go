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

// Place is a folder in which Ansible looks for collections.
type Place struct {
	Root string // holds ansible_collections
	Why  string // why Ansible looks there
}

const amongPackages = "among Python's packages"

// SearchPath returns Ansible's collections path: from ansible-config if there is one, which also
// knows ansible.cfg, and otherwise from the environment.
func SearchPath(ctx context.Context) (places []Place) {
	paths, origin := pathFromEnvironment()
	if configured, from := listSetting(ctx, "COLLECTIONS_PATHS"); len(configured) > 0 {
		paths = configured
		origin = from
	}
	for _, path := range paths {
		absolute, _ := filepath.Abs(text.ExpandPath(path))
		places = append(places, Place{collectionsRoot(absolute), "on the collections path (" + origin + ")"})
	}
	return places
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

// WithPython adds the places among Python's packages, where Ansible looks last.
func WithPython(ctx context.Context, searchPath []Place) []Place {
	var listed map[string]any
	askAnsible(ctx, &listed, "ansible-galaxy", "collection", "list", "--format", "json")
	places := slices.Clone(searchPath)
	for _, folder := range slices.Sorted(maps.Keys(listed)) {
		if root := collectionsRoot(folder); position(places, root) < 0 {
			places = append(places, Place{root, amongPackages})
		}
	}
	return places
}

// position returns the index of root among places, or -1.
func position(places []Place, root string) int {
	return slices.IndexFunc(places, func(place Place) bool { return sameFolder(place.Root, root) })
}

func sameFolder(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return a == b || errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// askAnsible leaves into alone if Ansible is not installed or does not answer.
func askAnsible(ctx context.Context, into any, command string, args ...string) {
	if output, err := exec.CommandContext(ctx, command, args...).Output(); err == nil {
		_ = json.Unmarshal(output, into)
	}
}

// listSetting returns one of Ansible's settings, and where it was set, or nothing if it cannot be asked.
func listSetting(ctx context.Context, name string) (values []string, origin string) {
	var settings []struct {
		Name, Origin string
		Value        json.RawMessage
	}
	askAnsible(ctx, &settings, "ansible-config", "dump", "--format", "json")
	for _, setting := range settings {
		if setting.Name == name && json.Unmarshal(setting.Value, &values) == nil {
			return values, setting.Origin
		}
	}
	return nil, ""
}

// EnabledCallbacks returns those that the environment or ansible.cfg turns on.
func EnabledCallbacks(ctx context.Context) []string {
	if enabled := os.Getenv("ANSIBLE_CALLBACKS_ENABLED"); enabled != "" {
		return strings.Split(enabled, ",")
	}
	if !slices.ContainsFunc(configFiles(), mayEnableCallbacks) { // Asking Ansible takes as long as several tasks.
		return nil
	}
	enabled, _ := listSetting(ctx, "CALLBACKS_ENABLED")
	return enabled
}

// configFiles returns every file that Ansible may take its settings from.
func configFiles() []string {
	home, _ := os.UserHomeDir() // Without one, Ansible has no file there either.
	files := []string{"ansible.cfg", filepath.Join(home, ".ansible.cfg"), "/etc/ansible/ansible.cfg"}
	if named := os.Getenv("ANSIBLE_CONFIG"); named != "" {
		files = append(files, named, filepath.Join(named, "ansible.cfg"))
	}
	return files
}

func mayEnableCallbacks(file string) bool {
	content, _ := os.ReadFile(file) // Ansible passes over a file that it cannot read.
	isExpandedByAnsible := strings.ContainsAny(file, "~$")
	return isExpandedByAnsible || regexp.MustCompile(`(?im)^\s*callback(s_enabled|_whitelist)`).Match(content)
}
