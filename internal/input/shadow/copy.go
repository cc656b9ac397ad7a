package shadow

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// The most that is copied for one path.
const (
	mostEntries = 200_000
	mostBytes   = 2 << 30
)

// budget counts what is to be copied.
type budget struct{ entries, bytes int64 }

func (b *budget) spend(e entry) error {
	b.entries++
	b.bytes += e.info.Size()
	if b.entries > mostEntries || b.bytes > mostBytes {
		return &UnsafeError{e.path, fmt.Sprintf("that would take a copy of more than %d files or %d GiB", mostEntries, mostBytes>>30)}
	}
	return nil
}

var errSpecialFile = errors.New("it is a device, a socket or a pipe")

// copy makes a file, an empty folder or a link like an entry. It leaves the attributes to [copyAttributes].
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
	source, err := os.Open(e.at)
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

// copyAttributes gives a copy the owner, mode and time of its original, by which Ansible's modules decide on a change.
// Only root can give a file away, which matters if exact is set.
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
