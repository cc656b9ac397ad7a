package text

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// PreservedAttribute is an attribute that [WriteFile] preserves from the file that it replaces.
type PreservedAttribute int

// WriteFile can preserve the replaced file's permissions, its owner, or both.
const (
	KeepMode PreservedAttribute = iota
	KeepOwner
)

// WriteFile replaces a file atomically, so that it is never visible half written or with looser permissions. It follows
// symbolic links, and writes directly to a device or a pipe.
func WriteFile(path string, content []byte, mode fs.FileMode, keep ...PreservedAttribute) error {
	old, err := os.Stat(path)
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		return os.WriteFile(path, content, mode)
	}
	path = FollowLinks(path)
	file, err := os.CreateTemp(filepath.Dir(path), ".hawser-")
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if exists && slices.Contains(keep, KeepMode) {
		mode = old.Mode().Perm()
	}
	if exists && slices.Contains(keep, KeepOwner) {
		owner, _ := old.Sys().(*syscall.Stat_t)
		_ = file.Chown(int(owner.Uid), int(owner.Gid)) // The error is ignored, because only root may change a file's owner.
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
