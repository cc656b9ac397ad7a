package pod

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
)

// stagingArea stages downloaded files in a hidden folder inside their destination until all have arrived. Every access goes
// through an [os.Root], so no name or link can lead out of the destination.
type stagingArea struct {
	folder  string
	root    *os.Root // nil in a dry run if the destination does not exist
	staging string   // the hidden folder; empty in a dry run
	isNew   bool     // the destination did not exist
	entries []entry
}

func openStagingArea(folder string, dryRun bool) (*stagingArea, error) {
	_, err := os.Stat(folder)
	in := &stagingArea{folder: folder, isNew: errors.Is(err, fs.ErrNotExist)}
	if in.isNew && dryRun {
		return in, nil
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	if in.root, err = os.OpenRoot(folder); err != nil || dryRun {
		return in, err
	}
	in.staging = ".hawser-" + rand.Text()
	if err := in.root.Mkdir(in.staging, 0o700); err != nil {
		in.close()
		return nil, fmt.Errorf("cannot write in %s: %w", folder, errors.Unwrap(err))
	}
	return in, nil
}

func (in *stagingArea) close() {
	if in.staging != "" {
		_ = in.root.RemoveAll(in.staging)
		if in.isNew {
			_ = os.Remove(in.folder)
		}
	}
	if in.root != nil {
		_ = in.root.Close()
	}
}

func (in *stagingArea) addFile(name string, executable bool, content io.Reader) (err error) {
	e := entry{name: name, mode: 0o666}
	if executable {
		e.mode = 0o777
	}
	if in.staging != "" {
		e.staged = path.Join(in.staging, strconv.Itoa(len(in.entries)))
		file, openErr := in.root.OpenFile(e.staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, e.mode)
		if openErr != nil {
			return openErr
		}
		defer func() { err = cmp.Or(err, file.Close()) }()
		content = io.TeeReader(content, file)
	}
	e.sum, err = checksum(content)
	in.entries = append(in.entries, e)
	return err
}

// addHardLink stages a hard link as a copy of the file that it links to.
func (in *stagingArea) addHardLink(name string, original entry) error {
	if in.staging == "" {
		original.name = name
		in.entries = append(in.entries, original)
		return nil
	}
	file, err := in.root.Open(original.staged)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return in.addFile(name, original.mode&0o100 != 0, file)
}

func (in *stagingArea) has(name string) bool {
	_, err := in.root.Lstat(name)
	return err == nil
}

// differing returns the entries that are missing or different in a subfolder of the destination, with their paths in
// that subfolder.
func (in *stagingArea) differing(below string) []entry {
	var differing []entry
	for _, e := range in.entries {
		e.name = path.Join(below, e.name)
		if in.isNew || !in.hasIdentical(e) {
			differing = append(differing, e)
		}
	}
	return differing
}

func (in *stagingArea) hasIdentical(e entry) bool {
	if e.isLink() {
		target, err := in.root.Readlink(e.name)
		return err == nil && target == e.link
	}
	info, err := in.root.Stat(e.name)
	if err != nil || e.mode.IsDir() || !info.Mode().IsRegular() {
		return err == nil && e.mode.IsDir() && info.IsDir()
	}
	file, err := in.root.Open(e.name)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	sum, err := checksum(file)
	return err == nil && sum == e.sum
}

// commit moves the files that differ into the destination, and returns their paths.
func (in *stagingArea) commit(below string) ([]string, error) {
	var changed []string
	for _, e := range in.differing(below) {
		if in.staging != "" {
			if err := in.place(e); err != nil {
				return changed, fmt.Errorf("cannot write %s: %w", filepath.Join(in.folder, e.name), err)
			}
		}
		changed = append(changed, filepath.Join(in.folder, e.name))
	}
	in.isNew = false
	return changed, nil
}

// place replaces a file or link atomically. A replaced file keeps its mode and owner.
func (in *stagingArea) place(e entry) error {
	if e.mode.IsDir() {
		return in.root.MkdirAll(e.name, 0o777)
	}
	next := e.staged
	err := in.root.MkdirAll(path.Dir(e.name), 0o777)
	if err == nil && e.isLink() {
		next = path.Join(in.staging, "link")
		err = in.root.Symlink(e.link, next)
	}
	if err != nil {
		return err
	}
	if old, err := in.root.Lstat(e.name); err == nil && old.Mode().IsRegular() && !e.isLink() {
		uid, gid := owner(old)
		_ = in.root.Chown(next, uid, gid) // Only root may change a file's owner, so a failure is ignored.
		if err := in.root.Chmod(next, old.Mode().Perm()); err != nil {
			return err
		}
	} else if err == nil && !old.Mode().IsRegular() && old.Mode()&fs.ModeSymlink == 0 {
		return errors.New("something that is not a file is in the way")
	}
	return in.root.Rename(next, e.name)
}
