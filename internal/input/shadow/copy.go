package shadow

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// These limit how many files and bytes are copied into the shadow for one path.
const (
	maxEntries = 200_000
	maxBytes   = 2 << 30
)

// copyBudget counts the files and bytes to copy, in order to enforce the limits.
type copyBudget struct{ entries, bytes int64 }

func (b *copyBudget) spend(e entry) error {
	b.entries++
	b.bytes += e.info.Size()
	if b.entries > maxEntries || b.bytes > maxBytes {
		return &CannotShadowError{e.path, fmt.Sprintf("that would take a copy of more than %d files or %d GiB", maxEntries, maxBytes>>30)}
	}
	return nil
}

var errSpecialFile = errors.New("it is a device, a socket or a pipe")

// copy copies a file or a symbolic link, or creates an empty folder for a folder. It does not copy attributes; see
// [copyAttributes].
func (d *disk) copy(e entry, to string) error {
	switch {
	case e.isDir():
		return os.MkdirAll(to, 0o700)
	case e.isLink():
		target, err := d.target(e)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case !e.info.Mode().IsRegular():
		return errSpecialFile
	}
	source, err := os.Open(e.location)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err = io.Copy(file, source); errors.Join(err, file.Close()) != nil {
		return errors.Join(fmt.Errorf("cannot copy it: %w", err), os.Remove(to))
	}
	return nil
}

var errOthersFile = errors.New("it belongs to another user or group")

// copyAttributes gives a copy the owner, mode and modification time of the original, because Ansible's modules compare
// those to detect changes. Only root can change the owner; if exact is set, failing to do so is an error.
func copyAttributes(original fs.FileInfo, to string, exact bool) error {
	stat := statOf(original)
	if err := os.Lchown(to, int(stat.Uid), int(stat.Gid)); err != nil && exact {
		return errOthersFile
	}
	if original.Mode()&fs.ModeSymlink != 0 {
		return nil
	}
	return errors.Join(os.Chmod(to, original.Mode()), os.Chtimes(to, original.ModTime(), original.ModTime()))
}
