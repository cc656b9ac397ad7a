package shadow

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// WriteMode says what a program will do to a path, which decides how much must be copied into the shadow.
type WriteMode string

// These are the ways in which a program can write to a path.
const (
	// File means writing one file, or changing the attributes of a file or a folder. A final symbolic link is followed.
	File WriteMode = "file"
	// Folder means creating new entries in a folder. Overwriting an existing entry needs a separate call for that
	// entry.
	Folder WriteMode = "folder"
	// Tree means writing anywhere under a folder, possibly through the symbolic links in it.
	Tree WriteMode = "tree"
	// Checkout is like Tree, for a program that does not follow the links in the folder, such as git.
	Checkout WriteMode = "checkout"
	// Link means replacing the path with a symbolic link.
	Link WriteMode = "link"
	// Removal means deleting the path and everything under it.
	Removal WriteMode = "removal"
	// chart is like Tree, but only changed file names count as a change, because Helm repacks a dependency with
	// different bytes each time.
	chart WriteMode = "chart"
)

// PathForWriting prepares a path for writing, and returns the path in the shadow that the program must use. As long as the
// program keeps to the given mode, the real disk is not changed. It returns an [*CannotShadowError] if that cannot be
// guaranteed.
func (s *Shadow) PathForWriting(path string, writeMode WriteMode) (string, error) {
	if s == nil {
		return path, nil
	}
	absolute, err := s.absolute(path)
	if err == nil {
		err = s.copyIntoShadow(absolute, writeMode)
	}
	if _, isUnsafe := errors.AsType[*CannotShadowError](err); err != nil && !isUnsafe {
		err = &CannotShadowError{path, s.ReplaceWithRealPaths(err.Error())}
	}
	if err != nil {
		return "", err
	}
	return filepath.Join(s.Dir, "files") + absolute, nil
}

// copyIntoShadow copies a path into the shadow, together with each folder and link on the way. The kernel can then
// follow the path as the user wrote it, and the program's output shows the same path as on the real disk.
func (s *Shadow) copyIntoShadow(path string, writeMode WriteMode) error {
	d, err := s.open(true)
	if err != nil {
		return err
	}
	defer d.close()
	r, err := d.resolve(path, writeMode != Link && writeMode != Removal)
	if err != nil {
		return err
	}
	if err := d.checkRoute(r, writeMode); err != nil {
		return err
	}
	for _, e := range r.traversed {
		if err := d.mirrorParent(d.lookUp(e.path)); err != nil {
			return err
		}
	}
	switch {
	case r.info == nil:
	// A parent in the path is a file and not a folder. It is copied so that the program gets the same error as on the
	// real disk.
	case len(r.missing) > 0:
		return d.copyUp(r.entry)
	case r.isLink():
		err = d.mirrorParent(r.entry)
	case writeMode == Folder && r.isDir():
		err = d.mirrorParent(r.entry)
	case writeMode == Removal:
		err = d.createPlaceholder(r.entry)
	case writeMode == File || !r.isDir():
		err = d.copyUp(r.entry)
	default:
		err = d.copyTree(r.entry, writeMode != Checkout)
	}
	if err == nil {
		d.recordWrite(r, writeMode)
	}
	return err
}

func (d *disk) checkRoute(r resolvedPath, writeMode WriteMode) error {
	const writable = 2 // W_OK
	parent := d.lookUp(filepath.Dir(r.path))
	if writeMode == Folder && r.isDir() {
		parent = r.entry
	}
	needsParent := writeMode == Folder || (r.info == nil) != (writeMode == Removal)
	switch {
	case r.leavesRoot || slices.Contains(r.missing, ".."):
		return errors.New(`its ".." leads out of the root folder, or out of a folder that does not exist`)
	case isWithin(r.path, d.Dir) || isDevice(r.path) || isWithin(r.path, "/sys"):
		return errors.New("it is no ordinary file")
	case needsParent && syscall.Access(parent.location, writable) != nil:
		return fmt.Errorf("this user may not write in %s", parent.path)
	}
	return nil
}

// mirrorParent recreates a parent folder or a link in the shadow, so that the kernel can follow a path through it. An
// absolute link is redirected into the shadow.
func (d *disk) mirrorParent(e entry) error {
	copied := d.root + e.path
	if e.isDir() {
		if e.hasShadowContent {
			return nil
		}
		if err := errors.Join(os.Mkdir(copied, 0o700), d.giveToOwner(copied)); err != nil {
			return err
		}
		// Under setgid, new files inherit this group. The error is ignored, because the user may not be allowed to set
		// it.
		_ = os.Chown(copied, -1, int(statOf(e.info).Gid))
		return os.Chmod(copied, e.info.Mode()|0o700)
	}
	target, err := d.target(e)
	if err != nil {
		return err
	}
	if filepath.IsAbs(target) {
		target = d.root + target
	}
	if present, _ := os.Readlink(copied); present == target {
		return nil
	}
	_ = os.Remove(copied) // If the removal fails, Symlink reports the error.
	if err := os.Symlink(target, copied); err != nil {
		return err
	}
	return errors.Join(copyAttributes(e.info, copied, false), d.mark(e.path, replaces))
}

// copyUp copies one file, or only the attributes of a folder, into the shadow.
func (d *disk) copyUp(e entry) error {
	copied := d.root + e.path
	switch {
	// git hard-links objects from a local repository, so writing to such a file would change the real disk.
	case e.shadowed && !e.isDir() && statOf(e.info).Nlink > 1:
		return errors.New("it is a hard link")
	case e.shadowed:
		return nil
	case !mayOwn(e.info):
		return errOthersFile
	}
	if err := errors.Join(new(copyBudget).spend(e), d.copy(e, copied)); err != nil {
		return err
	}
	if err := copyAttributes(e.info, copied, true); err != nil {
		if !e.isDir() {
			_ = os.Remove(copied) // The copy was just created, so removing it should not fail.
		}
		return err
	}
	if e.isDir() {
		return d.mark(e.path, ownAttributes)
	}
	return d.mark(e.path, replaces)
}

func mayOwn(info fs.FileInfo) bool { return os.Geteuid() == 0 || int(statOf(info).Uid) == os.Geteuid() }

// createPlaceholder creates an empty file or folder in the shadow for a path that is about to be removed, so that its
// content need not be copied.
func (d *disk) createPlaceholder(e entry) (err error) {
	switch {
	case e.isDir():
		err = os.MkdirAll(d.root+e.path, 0o700)
	case !e.shadowed:
		err = os.WriteFile(d.root+e.path, nil, 0o600)
	}
	if err != nil {
		return err
	}
	return d.mark(e.path, replaces)
}

// copyTree copies a folder and all its contents into the shadow. It checks every entry before it copies any.
func (d *disk) copyTree(top entry, followsLinks bool) error {
	entries, size := []entry{top}, copyBudget{}
	for i := 0; i < len(entries); i++ {
		e := entries[i]
		if err := d.checkInTree(e, top.path, followsLinks); err != nil {
			return &CannotShadowError{e.path, err.Error()}
		}
		if err := size.spend(e); err != nil {
			return err
		}
		if e.isDir() {
			children, err := d.children(e)
			if entries = append(entries, children...); err != nil {
				return err
			}
		}
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.shadowed })
	for _, e := range entries {
		if err := d.copy(e, d.root+e.path); err != nil {
			return err
		}
	}
	for _, e := range slices.Backward(entries) {
		if err := copyAttributes(e.info, d.root+e.path, true); err != nil {
			return err
		}
	}
	return d.mark(top.path, replaces)
}

func (d *disk) checkInTree(e entry, top string, followsLinks bool) error {
	switch {
	case !e.shadowed && !mayOwn(e.info):
		return errOthersFile
	case e.info.Mode().IsRegular() && e.shadowed && followsLinks && statOf(e.info).Nlink > 1:
		return errors.New("it is a hard link")
	case !e.isLink() && !e.isDir() && !e.info.Mode().IsRegular():
		return errSpecialFile
	case e.isLink() && followsLinks:
		return d.checkLink(e, top)
	}
	return nil
}

// checkLink returns an error for a symbolic link through which a program could write outside the folder top.
func (d *disk) checkLink(link entry, top string) error {
	target, err := d.target(link)
	if err != nil {
		return err
	}
	r, err := d.resolve(link.path, true)
	isOutside := func(e entry) bool { return e.isLink() && !isWithin(e.path, top) }
	leaves := !isWithin(r.path, top) || r.leavesRoot || slices.Contains(r.missing, "..") || slices.ContainsFunc(r.traversed, isOutside)
	if err == nil && (leaves || filepath.IsAbs(target)) {
		return fmt.Errorf("it is a link that is absolute or leads out of %s", top)
	}
	return err
}

// PathForWritingChart is like PathForWriting for a Helm chart's folder. It also copies the file:// dependencies, which Helm
// packs into the chart.
func (s *Shadow) PathForWritingChart(path string) (string, error) {
	if s == nil {
		return path, nil
	}
	const deepest = 5
	charts := []string{path}
	for range deepest {
		var named []string
		for _, folder := range charts {
			file, _ := s.PathForStat(folder+"/Chart.yaml", true) // If the chart cannot be read, Helm will report that itself.
			content, _ := os.ReadFile(file)
			for _, name := range references(content) {
				named = append(named, folder+"/"+name)
				if _, err := s.WithoutChangeTracking().PathForWriting(folder+"/"+name, Checkout); err != nil {
					return "", err
				}
			}
		}
		charts = named
	}
	return s.PathForWriting(path, chart)
}

// PathForWritingIfShadowed is for a program that may either read or write a path. It returns the path in the shadow if
// earlier tasks have written there, and otherwise the real path. It does not copy a top-level folder such as /tmp, or
// the home folder.
func (s *Shadow) PathForWritingIfShadowed(path string) (string, error) {
	var r resolvedPath
	_, err := s.resolveForRead(filepath.Dir(path), true, func(d *disk, _ resolvedPath) (string, error) {
		absolute, err := s.absolute(path)
		if err == nil {
			r, err = d.resolve(absolute, true)
		}
		return "", err
	})
	home, _ := os.UserHomeDir() // If there is no home folder, there is none to exclude.
	switch isGeneral := filepath.Dir(r.path) == "/" || r.path == home; {
	case err != nil || !r.differsFromDisk() || r.isDir() && !r.shadowed && isGeneral:
		return path, err
	case r.isDir():
		return s.PathForWriting(path, Checkout)
	}
	return s.PathForWriting(path, File)
}
