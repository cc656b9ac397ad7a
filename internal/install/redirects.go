package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hawser-k8s/hawser/collection"
	"github.com/hawser-k8s/hawser/internal/change"
	"github.com/hawser-k8s/hawser/internal/object"
)

const (
	// incumbentVersion is the release of kubernetes.core whose options Hawser has. Claiming it
	// satisfies a requirements.yml, so that ansible-galaxy leaves the redirects alone.
	incumbentVersion = "6.5.0"
	redirectsMarker  = "HAWSER-REDIRECTS"
	setAsideFolder   = "hawser-set-aside" // beside ansible_collections, where Ansible does not look
)

func isRedirects(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, redirectsMarker))
	return err == nil
}

func (t Target) installRedirects() error {
	folder := t.folder("kubernetes", "core")
	if _, err := os.Lstat(folder); err == nil && !isRedirects(folder) {
		aside := t.setAside(t.timesSetAside() + 1)
		if err := move(folder, aside); err != nil {
			return fmt.Errorf("cannot set kubernetes.core aside: %w", err)
		}
		t.Say("Set kubernetes.core aside in %s; 'hawser collection uninstall' puts it back", aside)
	}
	err := replace(folder, func(staged string) error {
		info := CollectionInfo()
		info["namespace"], info["name"], info["version"], info["description"] = "kubernetes", "core", incumbentVersion, "Redirects to hawser.k8s"
		return errors.Join(
			writeManifest(staged, info),
			os.Mkdir(filepath.Join(staged, "meta"), 0o755),
			os.WriteFile(filepath.Join(staged, "meta", "runtime.yml"), []byte(change.YAML(routing())), 0o644),
			os.WriteFile(filepath.Join(staged, redirectsMarker), []byte("This collection only redirects to hawser.k8s. 'hawser collection uninstall' removes it.\n"), 0o644),
		)
	})
	if err != nil {
		return fmt.Errorf("cannot install the redirects in %s: %w", folder, err)
	}
	t.Say("Installed redirects from kubernetes.core in %s", folder)
	return nil
}

// routing redirects every plugin of the collection.
func routing() object.Object {
	runtime := object.Object{"requires_ansible": ">=2.16.0"}
	for _, pattern := range []string{"modules/*.yml", "lookup/*.yml", "filter/*.yml", "connection/*.py"} {
		files, _ := fs.Glob(collection.Files, "plugins/"+pattern)
		for _, file := range files {
			name := strings.TrimSuffix(path.Base(file), path.Ext(file))
			runtime.Set("hawser.k8s."+name, "plugin_routing", path.Dir(pattern), name, "redirect")
		}
	}
	for _, group := range []string{"k8s", "helm"} {
		runtime.Set([]any{map[string]any{"metadata": map[string]any{"extend_group": []any{"hawser.k8s." + group}}}}, "action_groups", group)
	}
	return runtime
}

func (t Target) removeRedirects() error {
	folder := t.folder("kubernetes", "core")
	if isRedirects(folder) {
		if err := os.RemoveAll(folder); err != nil {
			return err
		}
		t.Say("Removed the redirects in %s", folder)
	}
	if _, err := os.Lstat(folder); err != nil && t.timesSetAside() > 0 {
		if err := move(t.setAside(t.timesSetAside()), folder); err != nil {
			return fmt.Errorf("cannot put kubernetes.core back: %w", err)
		}
		t.Say("Put kubernetes.core back in %s", folder)
	}
	if t.timesSetAside() > 0 {
		t.Say("Older copies of kubernetes.core remain in %s", filepath.Join(t.Root, setAsideFolder))
	}
	removeIfEmpty(filepath.Dir(folder), filepath.Join(t.Root, setAsideFolder))
	return nil
}

// setAside numbers the copies, since kubernetes.core may be installed again over the redirects.
func (t Target) setAside(number int) string {
	return filepath.Join(t.Root, setAsideFolder, "kubernetes.core-"+strconv.Itoa(number))
}

func (t Target) timesSetAside() int {
	for times := 0; ; times++ {
		if _, err := os.Lstat(t.setAside(times + 1)); err != nil {
			return times
		}
	}
}

func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return os.Rename(from, to)
}
