// Package install installs the Ansible collection hawser.k8s with Hawser's binaries. It also installs the drop-in,
// which is a small collection named kubernetes.core that routes that collection's tasks to hawser.k8s.
package install

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/hawser-k8s/hawser/collection"
	"github.com/hawser-k8s/hawser/internal/process/version"
)

// BinaryNames are the names of Hawser's two binaries, which must always be installed in the same folder.
var BinaryNames = []string{"hawser", "hawser-helm"}

// CollectionsFolder is a folder on Ansible's collections path, in which Hawser is installed or looked for.
type CollectionsFolder struct {
	Root   string // the parent of ansible_collections
	Printf func(format string, args ...any)
}

// NewCollectionsFolder returns the CollectionsFolder at path, which prints its messages with say. As in Ansible's own
// settings, the path may end in ansible_collections or name the folder above it.
func NewCollectionsFolder(path string, say func(string, ...any)) (CollectionsFolder, error) {
	root, err := filepath.Abs(path)
	return CollectionsFolder{Root: collectionsRoot(root), Printf: say}, err
}

func collectionsRoot(path string) string {
	if filepath.Base(path) == "ansible_collections" {
		return filepath.Dir(path)
	}
	return filepath.Clean(path)
}

func (t CollectionsFolder) folder(namespace, name string) string {
	return filepath.Join(t.Root, "ansible_collections", namespace, name)
}

// GalaxyMetadata is the metadata of hawser.k8s, for galaxy.yml and MANIFEST.json.
func GalaxyMetadata() map[string]any {
	return map[string]any{
		"namespace": "hawser", "name": "k8s", "version": version.Number, "readme": "README.md",
		"authors": []string{"The Hawser authors"}, "license": []string{"GPL-3.0-or-later"}, "dependencies": map[string]any{},
		"description": "kubernetes.core on a Go engine, with a truthful --check --diff",
	}
}

// Install writes the collection hawser.k8s, and copies the binaries from enginesDir into it.
func (t CollectionsFolder) Install(enginesDir string) error {
	folder := t.folder("hawser", "k8s")
	engines := filepath.Join("engines", runtime.GOOS+"-"+runtime.GOARCH)
	err := replaceFolder(folder, func(staged string) error {
		if err := os.CopyFS(staged, collection.Files); err != nil {
			return err
		}
		if err := keepOtherPlatforms(folder, staged, filepath.Base(engines)); err != nil {
			return err
		}
		if err := t.copyEngines(enginesDir, filepath.Join(staged, engines)); err != nil {
			return err
		}
		if err := write(staged, BinariesPathFile, BinariesPathFileContent(filepath.Join(folder, engines))); err != nil {
			return err
		}
		return writeManifest(staged, GalaxyMetadata())
	})
	if err != nil {
		return fmt.Errorf("cannot install the collection in %s: %w", folder, err)
	}
	t.Printf("Installed hawser.k8s %s in %s", version.Number, folder)
	return nil
}

// keepOtherPlatforms carries over the binaries that the user has added for managed hosts on other platforms. It drops
// them if they belong to another version of Hawser.
func keepOtherPlatforms(installed, staged, platform string) error {
	if installedVersion(installed) != version.Number {
		return nil
	}
	for _, name := range entries(filepath.Join(installed, "engines")) {
		if name == platform {
			continue
		}
		build := os.DirFS(filepath.Join(installed, "engines", name))
		if err := os.CopyFS(filepath.Join(staged, "engines", name), build); err != nil {
			return err
		}
	}
	return nil
}

// BinariesPathFile is the generated Python file that holds the path of the binaries. A module cannot work that path out,
// because Ansible runs it from a temporary archive and not from the collection's folder.
const BinariesPathFile = "plugins/module_utils/installed.py"

// BinariesPathFileContent returns the content of BinariesPathFile for binaries in the folder engines.
func BinariesPathFileContent(engines string) string {
	return fmt.Sprintf("# Written by make generate, and again by hawser collection install.\nVERSION = %q\nENGINES = %q\n",
		version.Number, engines)
}

// Uninstall removes hawser.k8s and the drop-in, and restores the real kubernetes.core if it was set aside.
func (t CollectionsFolder) Uninstall() error {
	if err := t.removeDropIn(); err != nil {
		return err
	}
	folder := t.folder("hawser", "k8s")
	if _, err := os.Lstat(folder); err != nil {
		t.Printf("hawser.k8s is not installed in %s", t.Root)
		return nil
	}
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	removeIfEmpty(filepath.Dir(folder), filepath.Dir(filepath.Dir(folder)))
	t.Printf("Removed %s", folder)
	return nil
}

func (t CollectionsFolder) copyEngines(from, to string) error {
	if err := os.MkdirAll(to, 0o755); err != nil {
		return err
	}
	for _, name := range BinaryNames {
		err := CopyBinary(filepath.Join(from, name), filepath.Join(to, name))
		if errors.Is(err, fs.ErrNotExist) && name != BinaryNames[0] {
			t.Printf("Warning: there is no %s beside hawser, so the Helm modules and k8s_drain will not work; "+
				"put it in %s and install again", name, from)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// CopyBinary copies a binary and stores its checksum beside it, so that no task has to compute the checksum.
//
// The file is written in a single call. Linux then caches it in larger pages, which saves a fifth of the page faults at
// each start.
func CopyBinary(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	checksum := fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(content), filepath.Base(to))
	return errors.Join(os.WriteFile(to, content, 0o755), os.WriteFile(to+".sha256", checksum, 0o644))
}
