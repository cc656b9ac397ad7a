package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/hawser-k8s/hawser/internal/change"
	"github.com/hawser-k8s/hawser/internal/manifest"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/text"
)

// Read returns nil for a file that is missing or empty.
func Read(path string) (object.Object, error) {
	content, err := text.Overlay(nil).ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var set manifest.Set
	if err := set.AddText(path, string(content)); err != nil || len(set.Documents) == 0 {
		return nil, err
	}
	config := set.Documents[0].Object
	if len(set.Documents) > 1 || cmp.Or(config.Kind(), "Config") != "Config" {
		return nil, fmt.Errorf("%s is not a kubeconfig: it must hold one document, of kind Config", path)
	}
	return config, nil
}

// Lock makes the folder of a file and waits for its turn there, since the tasks of many hosts often
// edit one file. The folder is what is locked, because the file is replaced.
func Lock(path string) (unlock func(), err error) {
	folder := filepath.Dir(followed(path))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	handle, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	// Some network file systems cannot lock a folder. The write is atomic all the same.
	for errors.Is(syscall.Flock(int(handle.Fd()), syscall.LOCK_EX), syscall.EINTR) {
	}
	return func() { _ = handle.Close() }, nil
}

// Write replaces a file in one step, with mode 0600. A link stays a link, and the owner stays.
func Write(path string, config object.Object) error {
	path = followed(path)
	file, err := os.CreateTemp(filepath.Dir(path), ".hawser-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if info, err := os.Stat(path); err == nil {
		old, _ := info.Sys().(*syscall.Stat_t)
		_ = file.Chown(int(old.Uid), int(old.Gid)) // Only root may give a file away.
	}
	_, err = file.WriteString(change.YAML(config))
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func followed(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
