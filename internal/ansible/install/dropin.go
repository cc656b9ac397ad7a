package install

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/hawser-k8s/hawser/collection"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

const (
	// kubernetesCoreVersion is the release of kubernetes.core whose options Hawser supports. The drop-in claims this
	// version, so that it satisfies a requirements.yml and ansible-galaxy does not replace it.
	kubernetesCoreVersion = "6.6.0"
	// markerFile is the file that identifies a kubernetes.core folder as Hawser's drop-in. Its name must not change, or
	// drop-ins that are already installed would be mistaken for the real collection.
	markerFile = "HAWSER-REDIRECTS"
	// fallbackExtension is the extension of Hawser's fallback copy of a module. Ansible uses the first existing file that
	// has a module's name, and this sorts after .py, so the fallback is used only if the link to the real module
	// breaks.
	fallbackExtension = ".spare"
)

func isDropIn(folder string) bool { return exists(filepath.Join(folder, markerFile)) }

func (t CollectionsFolder) kubernetesCoreFolder() string { return t.folder("kubernetes", "core") }

// HasDropIn reports whether the kubernetes.core in this folder is Hawser's drop-in, from any release of Hawser.
func (t CollectionsFolder) HasDropIn() bool { return isDropIn(t.kubernetesCoreFolder()) }

// InstallDropIn writes a kubernetes.core collection that routes tasks to hawser.k8s. If a real kubernetes.core is
// installed here or in one of the search folders, the drop-in links to its plugins, so that code that imports them still works.
func (t CollectionsFolder) InstallDropIn(folders []SearchFolder) error {
	if err := t.setRealCopyAside(); err != nil {
		return err
	}
	real := t.findRealCopy(folders)
	err := replaceFolder(t.kubernetesCoreFolder(), func(staged string) error {
		if err := t.linkPlugins(real, staged); err != nil {
			return err
		}
		if err := writeModuleStubs(staged); err != nil {
			return err
		}
		return writeMetadata(staged, routing(realRouting(real)))
	})
	if err != nil {
		return fmt.Errorf("cannot install the drop-in in %s: %w", t.kubernetesCoreFolder(), err)
	}
	t.Printf("Installed the drop-in for kubernetes.core in %s", t.kubernetesCoreFolder())
	if real != "" {
		t.Printf("Linked it to the real %s in %s, for what imports its Python", nameWithVersion("kubernetes.core", real), real)
	}
	return nil
}

// writeModuleStubs adds Hawser's Python module for each module that the real kubernetes.core does not provide. Where the
// real module is linked, Hawser's is added as a fallback.
func writeModuleStubs(staged string) error {
	for _, name := range pluginNames("modules", ".py") {
		module := path.Join("plugins/modules", name)
		copies := map[string]string{".py": ".py", ".yml": ".yml"}
		if exists(filepath.Join(staged, module+".py")) {
			copies = map[string]string{".py": fallbackExtension}
		}
		for from, to := range copies {
			content, err := fs.ReadFile(collection.Files, module+from)
			if err != nil {
				return err
			}
			// The file is a link, so writing to it would change the real kubernetes.core.
			if exists(filepath.Join(staged, module+to)) {
				continue
			}
			if err := write(staged, module+to, string(content)); err != nil {
				return err
			}
		}
	}
	return nil
}

func writeMetadata(staged string, runtime object.Object) error {
	if err := write(staged, "meta/runtime.yml", RoutingYAML(runtime)); err != nil {
		return err
	}
	const notice = "This collection routes tasks to hawser.k8s. 'hawser collection uninstall' removes it.\n"
	if err := write(staged, markerFile, notice); err != nil {
		return err
	}
	info := GalaxyMetadata()
	info["namespace"] = "kubernetes"
	info["name"] = "core"
	info["version"] = kubernetesCoreVersion
	info["description"] = "Routes tasks to hawser.k8s"
	return writeManifest(staged, info)
}

func (t CollectionsFolder) removeDropIn() error {
	if t.HasDropIn() {
		if err := os.RemoveAll(t.kubernetesCoreFolder()); err != nil {
			return err
		}
		t.Printf("Removed the drop-in in %s", t.kubernetesCoreFolder())
	}
	if err := t.putRealCopyBack(); err != nil {
		return err
	}
	removeIfEmpty(filepath.Dir(t.kubernetesCoreFolder()), filepath.Join(t.Root, setAsideFolder))
	return nil
}

// pluginNames returns the names of Hawser's plugins of one kind, such as "modules" or "lookup".
func pluginNames(kind, extension string) (names []string) {
	files, _ := fs.Glob(collection.Files, path.Join("plugins", kind, "*"+extension))
	for _, file := range files {
		names = append(names, strings.TrimSuffix(path.Base(file), extension))
	}
	return names
}
