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

// Use says what a program will do to a path, and so how much of the path the shadow must take over.
type Use string

// The uses.
const (
	// File is for writing a file, or the attributes of a file or folder. It may follow a link.
	File Use = "file"
	// Folder is for making entries in a folder. An entry that may exist already needs a Write of its own.
	Folder Use = "folder"
	// Tree is for writing anywhere in a folder, perhaps through the links in it.
	Tree Use = "tree"
	// Checkout is Tree for a program that follows no link in the folder, as git does not.
	Checkout Use = "checkout"
	// Link is for putting a link in the place of what is there.
	Link Use = "link"
	// Removal is for removing a path with all that it holds.
	Removal Use = "removal"
	// chart is Tree where only the names of files count as a change, since Helm packs a dependency anew each time.
	chart Use = "chart"
)

// Write returns the path at which a program is to write. Whatever the program does there within its Use, it stays in
// the shadow. The error is an [*UnsafeError] if that cannot be made sure.
func (s *Shadow) Write(path string, use Use) (string, error) {
	if s == nil {
		return path, nil
	}
	absolute, err := s.absolute(path)
	if err == nil {
		err = s.takeOver(absolute, use)
	}
	if _, isUnsafe := errors.AsType[*UnsafeError](err); err != nil && !isUnsafe {
		err = &UnsafeError{path, s.RealPaths(err.Error())}
	}
	if err != nil {
		return "", err
	}
	return filepath.Join(s.Dir, "files") + absolute, nil
}

// takeOver copies each folder and link on the way too, so that the kernel follows the path as the user wrote it, and
// the program's results spell it as they would on the real disk.
func (s *Shadow) takeOver(path string, use Use) error {
	d, err := s.open(true)
	if err != nil {
		return err
	}
	defer d.close()
	r, err := d.resolve(path, use != Link && use != Removal)
	if err != nil {
		return err
	}
	if err := d.checkRoute(r, use); err != nil {
		return err
	}
	for _, e := range r.passed {
		if err := d.pass(d.lookUp(e.path)); err != nil {
			return err
		}
	}
	switch {
	case r.info == nil:
	case len(r.missing) > 0: // A file stands where the path needs a folder, as the program will find.
		return d.copyUp(r.entry)
	case r.isLink():
		err = d.pass(r.entry)
	case use == Folder && r.isDir():
		err = d.pass(r.entry)
	case use == Removal:
		err = d.standIn(r.entry)
	case use == File || !r.isDir():
		err = d.copyUp(r.entry)
	default:
		err = d.copyTree(r.entry, use != Checkout)
	}
	if err == nil {
		d.noteWrite(r, use)
	}
	return err
}

func (d *disk) checkRoute(r route, use Use) error {
	const writable = 2 // W_OK
	parent := d.lookUp(filepath.Dir(r.path))
	if use == Folder && r.isDir() {
		parent = r.entry
	}
	needsParent := use == Folder || (r.info == nil) != (use == Removal)
	switch {
	case r.leavesRoot || slices.Contains(r.missing, ".."):
		return errors.New(`its ".." leads out of the root folder, or out of a folder that does not exist`)
	case within(r.path, d.Dir) || isDevice(r.path) || within(r.path, "/sys"):
		return errors.New("it is no ordinary file")
	case needsParent && syscall.Access(parent.at, writable) != nil:
		return fmt.Errorf("this user may not write in %s", parent.path)
	}
	return nil
}

// pass lets the kernel go through a folder or link within the shadow. An absolute link is given the shadow's own root.
func (d *disk) pass(e entry) error {
	copied := d.root + e.path
	if e.isDir() {
		if e.touched {
			return nil
		}
		if err := errors.Join(os.Mkdir(copied, 0o700), d.giveToOwner(copied)); err != nil {
			return err
		}
		_ = os.Chown(copied, -1, int(statOf(e.info).Gid)) // With setgid, new files get this group. Not every user may give it.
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
	_ = os.Remove(copied) // Symlink reports one that stays.
	if err := os.Symlink(target, copied); err != nil {
		return err
	}
	return errors.Join(copyAttributes(e.info, copied, false), d.mark(e.path, replaces))
}

// copyUp takes over one file, or the attributes of a folder.
func (d *disk) copyUp(e entry) error {
	copied := d.root + e.path
	switch {
	case e.shadowed && !e.isDir() && statOf(e.info).Nlink > 1: // git links the objects of a repository on the same disk.
		return errors.New("it is a hard link")
	case e.shadowed:
		return nil
	case !mayOwn(e.info):
		return errOthersFile
	}
	if err := errors.Join(new(budget).spend(e), d.copy(e, copied)); err != nil {
		return err
	}
	if err := copyAttributes(e.info, copied, true); err != nil {
		if !e.isDir() {
			_ = os.Remove(copied) // It was made a moment ago.
		}
		return err
	}
	return d.mark(e.path, map[bool]mark{true: ownAttributes, false: replaces}[e.isDir()])
}

func mayOwn(info fs.FileInfo) bool { return os.Geteuid() == 0 || int(statOf(info).Uid) == os.Geteuid() }

// standIn puts something empty in the place of what is about to be removed, so that its content need not be copied.
func (d *disk) standIn(e entry) (err error) {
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

// copyTree takes over a folder with all that it holds. It looks at all of it before it copies anything.
func (d *disk) copyTree(top entry, followsLinks bool) error {
	entries, size := []entry{top}, budget{}
	for i := 0; i < len(entries); i++ {
		e := entries[i]
		if err := d.checkInTree(e, top.path, followsLinks); err != nil {
			return &UnsafeError{e.path, err.Error()}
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

// checkLink refuses a link through which a program that writes in a folder could reach anything else.
func (d *disk) checkLink(link entry, top string) error {
	target, err := d.target(link)
	if err != nil {
		return err
	}
	r, err := d.resolve(link.path, true)
	isOutside := func(e entry) bool { return e.isLink() && !within(e.path, top) }
	leaves := !within(r.path, top) || r.leavesRoot || slices.Contains(r.missing, "..") || slices.ContainsFunc(r.passed, isOutside)
	if err == nil && (leaves || filepath.IsAbs(target)) {
		return fmt.Errorf("it is a link that is absolute or leads out of %s", top)
	}
	return err
}

// WriteChart is Write for a chart's folder. It also takes over the charts that it names with file://, which Helm packs into it.
func (s *Shadow) WriteChart(path string) (string, error) {
	if s == nil {
		return path, nil
	}
	const deepest = 5
	charts := []string{path}
	for range deepest {
		var named []string
		for _, folder := range charts {
			file, _ := s.Locate(folder+"/Chart.yaml", true) // Helm reports a chart that cannot be read.
			content, _ := os.ReadFile(file)
			for _, name := range references(content) {
				named = append(named, folder+"/"+name)
				if _, err := s.Untracked().Write(folder+"/"+name, Checkout); err != nil {
					return "", err
				}
			}
		}
		charts = named
	}
	return s.Write(path, chart)
}

// WriteIfShadowed is for a program of which it is not known what it does with a path. It returns the shadow's path if
// earlier tasks have written there, and otherwise the path itself. A folder as general as /tmp is not taken over.
func (s *Shadow) WriteIfShadowed(path string) (string, error) {
	var r route
	_, err := s.reading(filepath.Dir(path), true, func(d *disk, _ route) (string, error) {
		absolute, err := s.absolute(path)
		if err == nil {
			r, err = d.resolve(absolute, true)
		}
		return "", err
	})
	home, _ := os.UserHomeDir() // Without one, there is none to spare.
	switch isGeneral := filepath.Dir(r.path) == "/" || r.path == home; {
	case err != nil || !r.isTouched() || r.isDir() && !r.shadowed && isGeneral:
		return path, err
	case r.isDir():
		return s.Write(path, Checkout)
	}
	return s.Write(path, File)
}
