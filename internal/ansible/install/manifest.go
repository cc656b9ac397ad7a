package install

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// manifestEntry describes a file or folder of a collection in the format of ansible-galaxy's FILES.json.
type manifestEntry struct {
	Name         string  `json:"name"`
	Type         string  `json:"ftype"`
	ChecksumType *string `json:"chksum_type"`
	Checksum     *string `json:"chksum_sha256"`
	Format       int     `json:"format"`
}

// writeManifest writes MANIFEST.json and FILES.json, which ansible-galaxy needs to list and verify a collection.
func writeManifest(folder string, info map[string]any) error {
	var files []manifestEntry
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		entry, err := manifestEntryFor(folder, name)
		files = append(files, entry)
		return err
	})
	if err != nil {
		return err
	}
	if err := writeJSON(folder, "FILES.json", map[string]any{"files": files, "format": 1}); err != nil {
		return err
	}
	list, err := manifestEntryFor(folder, "FILES.json")
	if err != nil {
		return err
	}
	return writeJSON(folder, "MANIFEST.json", map[string]any{"collection_info": info, "file_manifest_file": list, "format": 1})
}

// manifestEntryFor returns the FILES.json entry for a path. It follows symbolic links, as ansible-galaxy does.
func manifestEntryFor(folder, name string) (manifestEntry, error) {
	path := filepath.Join(folder, name)
	if isFolder(path) {
		return manifestEntry{Name: name, Type: "dir", Format: 1}, nil
	}
	content, err := os.ReadFile(path)
	checksum := fmt.Sprintf("%x", sha256.Sum256(content))
	return manifestEntry{Name: name, Type: "file", ChecksumType: new("sha256"), Checksum: &checksum, Format: 1}, err
}

func writeJSON(folder, name string, value any) error {
	content, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		return err
	}
	return write(folder, name, string(content))
}

func installedVersion(folder string) string {
	var manifest struct {
		Info struct{ Version string } `json:"collection_info"`
	}
	content, _ := os.ReadFile(filepath.Join(folder, "MANIFEST.json"))
	_ = json.Unmarshal(content, &manifest) // If the manifest cannot be read, the version is "".
	return manifest.Info.Version
}

// nameWithVersion returns a collection's name followed by its installed version, if that is known.
func nameWithVersion(name, folder string) string {
	if number := installedVersion(folder); number != "" {
		return name + " " + number
	}
	return name
}
