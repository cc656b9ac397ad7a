// Package plugin lists, installs, updates and removes Helm plugins.
package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"sigs.k8s.io/yaml"

	"github.com/hawser-k8s/hawser/internal/helm/home"
)

// Plugin is an installed Helm plugin.
type Plugin struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	folder      string
}

// ListInstalled lists the installed plugins.
func ListInstalled(h *home.Home) []Plugin {
	plugins := []Plugin{}
	for _, dir := range filepath.SplitList(h.Settings.PluginsDirectory) {
		entries, _ := os.ReadDir(dir) // A missing folder has no plugins.
		for _, entry := range entries {
			plugin, err := readPlugin(filepath.Join(dir, entry.Name()))
			if err == nil {
				plugins = append(plugins, plugin)
			} else if !os.IsNotExist(err) && !errors.Is(err, syscall.ENOTDIR) {
				h.Warn(fmt.Sprintf("the plugin in %s is left out: %v", filepath.Join(dir, entry.Name()), err))
			}
		}
	}
	return plugins
}

func readPlugin(dir string) (Plugin, error) {
	var file struct {
		Name, Version, Description string
		Config                     struct{ ShortHelp string } // the description, in Helm 4's format
	}
	content, err := os.ReadFile(filepath.Join(dir, "plugin.yaml"))
	if err == nil {
		err = yaml.Unmarshal(content, &file)
	}
	return Plugin{file.Name, file.Version, cmp.Or(file.Description, file.Config.ShortHelp), filepath.Base(dir)}, err
}

// IsInstalledFrom reports whether the plugin at a path or URL is already installed. It does not download the plugin, so
// it goes by the plugin's name or by the folder that Helm would install it in.
func IsInstalledFrom(h *home.Home, source string) bool {
	local, _ := readPlugin(source)
	base := path.Base(strings.TrimRight(source, "/"))
	for _, plugin := range ListInstalled(h) {
		archived := strings.HasPrefix(base, plugin.folder+"-"+plugin.Version+".t") || strings.HasPrefix(base, plugin.folder+".t")
		if plugin.Name == local.Name || local.Name == "" && (plugin.folder == base || archived) {
			return true
		}
	}
	return false
}
