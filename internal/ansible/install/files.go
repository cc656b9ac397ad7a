package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// replaceFolder builds a folder's new content in a temporary folder and then swaps it in, so that a failure leaves the old
// content intact. The temporary folder has the same parent, so relative links stay valid after the swap.
func replaceFolder(folder string, build func(staged string) error) error {
	if err := os.MkdirAll(filepath.Dir(folder), 0o755); err != nil {
		return err
	}
	staged, err := os.MkdirTemp(filepath.Dir(folder), ".hawser-")
	if err != nil {
		return err
	}
	old := staged + "-old"
	defer func() { _ = errors.Join(os.RemoveAll(staged), os.RemoveAll(old)) }()
	if err := errors.Join(os.Chmod(staged, 0o755), build(staged)); err != nil {
		return err
	}
	if err := os.Rename(folder, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(staged, folder)
}

func write(folder, name, content string) error {
	path := filepath.Join(folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return os.Rename(from, to)
}

func removeIfEmpty(folders ...string) {
	for _, folder := range folders {
		if info, err := os.Lstat(folder); err == nil && info.IsDir() {
			_ = os.Remove(folder) // Remove fails if the folder is not empty, which is intended.
		}
	}
}

// entries returns the names of the entries in a folder, or nothing if the folder cannot be read.
func entries(folder string) (names []string) {
	found, _ := os.ReadDir(folder)
	for _, entry := range found {
		names = append(names, entry.Name())
	}
	return names
}

// exists reports whether anything is at path, including a broken symbolic link.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
