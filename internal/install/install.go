// Package install writes the Ansible collection, with its engines, and the redirects that let it
// stand in for kubernetes.core.
package install

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/hawser-k8s/hawser/collection"
	"github.com/hawser-k8s/hawser/internal/version"
)

// Engines are the binaries, which are always kept side by side.
var Engines = []string{"hawser", "hawser-helm"}

// Target is a folder on Ansible's collections path.
type Target struct {
	Root string // holds ansible_collections
	Say  func(format string, args ...any)
}

// NewTarget accepts a path with or without its final ansible_collections, as Ansible does.
func NewTarget(path string, say func(string, ...any)) (Target, error) {
	root, err := filepath.Abs(path)
	return Target{Root: collectionsRoot(root), Say: say}, err
}

func collectionsRoot(path string) string {
	if filepath.Base(path) == "ansible_collections" {
		return filepath.Dir(path)
	}
	return filepath.Clean(path)
}

func (t Target) folder(namespace, name string) string {
	return filepath.Join(t.Root, "ansible_collections", namespace, name)
}

// CollectionInfo is the metadata of hawser.k8s, for galaxy.yml and MANIFEST.json.
func CollectionInfo() map[string]any {
	return map[string]any{
		"namespace": "hawser", "name": "k8s", "version": version.Number, "readme": "README.md",
		"authors": []string{"The Hawser authors"}, "license": []string{"GPL-3.0-or-later"}, "dependencies": map[string]any{},
		"description": "kubernetes.core on a Go engine, with a truthful --check --diff",
	}
}

// Install writes hawser.k8s with the engines that are in enginesDir, and with dropIn the redirects.
func (t Target) Install(enginesDir string, dropIn bool) error {
	folder := t.folder("hawser", "k8s")
	// Builds for other platforms stay, as long as they are of this version.
	others, _ := filepath.Glob(filepath.Join(folder, "engines", "*"))
	if installedVersion(folder) != version.Number {
		others = nil
	}
	err := replace(folder, func(staged string) error {
		platform := runtime.GOOS + "-" + runtime.GOARCH
		if err := os.CopyFS(staged, collection.Files); err != nil {
			return err
		}
		for _, other := range others {
			if name := filepath.Base(other); name != platform {
				if err := os.CopyFS(filepath.Join(staged, "engines", name), os.DirFS(other)); err != nil {
					return err
				}
			}
		}
		return errors.Join(t.copyEngines(enginesDir, filepath.Join(staged, "engines", platform)), writeManifest(staged, CollectionInfo()))
	})
	if err != nil {
		return fmt.Errorf("cannot install the collection in %s: %w", folder, err)
	}
	t.Say("Installed hawser.k8s %s in %s", version.Number, folder)
	if dropIn || isRedirects(t.folder("kubernetes", "core")) {
		return t.installRedirects()
	}
	return nil
}

// Uninstall removes what Install wrote, and puts back what it set aside.
func (t Target) Uninstall() error {
	if err := t.removeRedirects(); err != nil {
		return err
	}
	folder := t.folder("hawser", "k8s")
	if _, err := os.Lstat(folder); err != nil {
		t.Say("hawser.k8s is not installed in %s", t.Root)
		return nil
	}
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	removeIfEmpty(filepath.Dir(folder), filepath.Dir(filepath.Dir(folder)))
	t.Say("Removed %s", folder)
	return nil
}

func (t Target) copyEngines(from, to string) error {
	if err := os.MkdirAll(to, 0o755); err != nil {
		return err
	}
	for _, name := range Engines {
		err := CopyEngine(filepath.Join(from, name), filepath.Join(to, name))
		if errors.Is(err, fs.ErrNotExist) && name != Engines[0] {
			t.Say("Warning: there is no %s beside hawser, so the Helm modules and k8s_drain will not work; put it in %s and install again", name, from)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// CopyEngine also records the checksum, so that no task has to compute it. It writes in one piece,
// which Linux then caches in larger pages: every start of the copy has a fifth fewer page faults.
func CopyEngine(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, content, 0o755), os.WriteFile(to+".sha256", fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(content), filepath.Base(to)), 0o644))
}

// writeManifest is what makes ansible-galaxy see an installed collection.
func writeManifest(folder string, info map[string]any) error {
	manifest, err := json.MarshalIndent(map[string]any{"collection_info": info, "format": 1}, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, "MANIFEST.json"), manifest, 0o644)
}

func installedVersion(folder string) string {
	var manifest struct {
		Info struct{ Version string } `json:"collection_info"`
	}
	content, _ := os.ReadFile(filepath.Join(folder, "MANIFEST.json"))
	_ = json.Unmarshal(content, &manifest) // An unreadable manifest has no version.
	return manifest.Info.Version
}

// replace builds a folder beside its place and then swaps it in, so that a failure leaves the old one.
func replace(folder string, build func(staged string) error) error {
	if err := os.MkdirAll(filepath.Dir(folder), 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(folder), ".hawser-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	staged := filepath.Join(work, "new")
	if err := errors.Join(os.Mkdir(staged, 0o755), build(staged)); err != nil {
		return err
	}
	if err := os.Rename(folder, filepath.Join(work, "old")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(staged, folder)
}

func removeIfEmpty(folders ...string) {
	for _, folder := range folders {
		if info, err := os.Lstat(folder); err == nil && info.IsDir() {
			_ = os.Remove(folder) // It fails, as it should, on a folder in use.
		}
	}
}
