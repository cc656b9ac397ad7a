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
	// incumbentVersion is the release of kubernetes.core whose options Hawser has. Claiming it
	// satisfies a requirements.yml, so that ansible-galaxy leaves the drop-in alone.
	incumbentVersion = "6.6.0"
	// marker has the name that 0.1.0 gave it, so that each release knows the other's drop-in.
	marker = "HAWSER-REDIRECTS"
	// spareExtension sorts after .py. Ansible takes the first file of a module's name that is
	// there, so it takes the spare only once the link to the real module leads nowhere.
	spareExtension = ".spare"
)

func isDropIn(folder string) bool { return exists(filepath.Join(folder, marker)) }

func (t Target) core() string { return t.folder("kubernetes", "core") }

// HasDropIn reports whether the target's kubernetes.core is a drop-in, of any release.
func (t Target) HasDropIn() bool { return isDropIn(t.core()) }

// InstallDropIn writes a kubernetes.core that routes tasks to hawser.k8s, and that keeps the
// plugins of a real copy reachable, if the target or one of the places has one.
func (t Target) InstallDropIn(places []Place) error {
	if err := t.setRealCopyAside(); err != nil {
		return err
	}
	real := t.findRealCopy(places)
	err := replace(t.core(), func(staged string) error {
		if err := t.linkPlugins(real, staged); err != nil {
			return err
		}
		if err := writeStandIns(staged); err != nil {
			return err
		}
		return writeMetadata(staged, routing(realRouting(real)))
	})
	if err != nil {
		return fmt.Errorf("cannot install the drop-in in %s: %w", t.core(), err)
	}
	t.Say("Installed the drop-in for kubernetes.core in %s", t.core())
	if real != "" {
		t.Say("Linked it to the real %s in %s, for what imports its Python", titled("kubernetes.core", real), real)
	}
	return nil
}

// writeStandIns gives Hawser's own module to each name that has no real one, and a spare to the others.
func writeStandIns(staged string) error {
	for _, name := range pluginNames("modules", ".py") {
		module := path.Join("plugins/modules", name)
		copies := map[string]string{".py": ".py", ".yml": ".yml"}
		if exists(filepath.Join(staged, module+".py")) {
			copies = map[string]string{".py": spareExtension}
		}
		for from, to := range copies {
			content, err := fs.ReadFile(collection.Files, module+from)
			if err != nil {
				return err
			}
			if exists(filepath.Join(staged, module+to)) { // It is a link, and writing would change the real copy.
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
	if err := write(staged, marker, "This collection routes tasks to hawser.k8s. 'hawser collection uninstall' removes it.\n"); err != nil {
		return err
	}
	info := CollectionInfo()
	info["namespace"] = "kubernetes"
	info["name"] = "core"
	info["version"] = incumbentVersion
	info["description"] = "Routes tasks to hawser.k8s"
	return writeManifest(staged, info)
}

func (t Target) removeDropIn() error {
	if t.HasDropIn() {
		if err := os.RemoveAll(t.core()); err != nil {
			return err
		}
		t.Say("Removed the drop-in in %s", t.core())
	}
	if err := t.putRealCopyBack(); err != nil {
		return err
	}
	removeIfEmpty(filepath.Dir(t.core()), filepath.Join(t.Root, setAsideFolder))
	return nil
}

// pluginNames returns the names of Hawser's plugins of one kind.
func pluginNames(kind, extension string) (names []string) {
	files, _ := fs.Glob(collection.Files, path.Join("plugins", kind, "*"+extension))
	for _, file := range files {
		names = append(names, strings.TrimSuffix(path.Base(file), extension))
	}
	return names
}
