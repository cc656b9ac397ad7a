package shadow

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const marksName = "marks"

// A mark says what the shadow's copy of a path means. A file or link in the shadow always counts. A folder without
// a mark only holds other paths of the shadow: it has the attributes, and also the entries, of the real folder.
type mark byte

const (
	// replaces hides the real path and all below it. If the shadow has no copy, the path has been removed.
	replaces mark = 'r'
	// ownAttributes gives a folder the mode and owner of its copy. Its real entries still count.
	ownAttributes mark = 'a'
)

// disk is the real disk as the shadow has changed it, while the shadow is locked.
type disk struct {
	*Shadow
	root  string
	lock  *os.File
	marks map[string]mark
}

func (d *disk) close() { _ = d.lock.Close() }

func (d *disk) readMarks() error {
	content, err := os.ReadFile(filepath.Join(d.Dir, marksName))
	d.marks = map[string]mark{}
	for line := range strings.SplitSeq(string(content), "\x00") {
		if line != "" {
			d.marks[line[1:]] = mark(line[0])
		}
	}
	return err
}

func (d *disk) mark(path string, m mark) error {
	if d.marks[path] == m || d.isReplaced(path) {
		return nil
	}
	file, err := os.OpenFile(filepath.Join(d.Dir, marksName), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	d.marks[path] = m
	_, err = file.WriteString(string(m) + path + "\x00")
	return errors.Join(err, file.Close())
}

func (d *disk) isReplaced(path string) bool {
	for ; path != "/"; path = filepath.Dir(path) {
		if d.marks[path] == replaces {
			return true
		}
	}
	return d.marks["/"] == replaces
}

// entry is a file, folder or link, or the lack of one.
type entry struct {
	path     string      // with no link among its folders
	at       string      // where it lies: at path, or in the shadow
	info     fs.FileInfo // nil if there is nothing
	shadowed bool        // at is in the shadow
	touched  bool        // it is shadowed, or is a folder of which the shadow holds a part
}

func (e entry) isDir() bool  { return e.info != nil && e.info.IsDir() }
func (e entry) isLink() bool { return e.info != nil && e.info.Mode()&fs.ModeSymlink != 0 }

// lookUp takes a path with no link among its folders.
func (d *disk) lookUp(path string) entry {
	copied, err := os.Lstat(d.root + path)
	inShadow := entry{path: path, at: d.root + path, info: copied, shadowed: true, touched: true}
	isAbsent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if d.isReplaced(path) || d.marks[path] == ownAttributes || !isAbsent && !inShadow.isDir() {
		return inShadow
	}
	real, _ := os.Lstat(path)
	if real == nil && copied != nil {
		return inShadow
	}
	return entry{path: path, at: path, info: real, touched: copied != nil}
}

// children returns the entries of a folder, in the order of their names.
func (d *disk) children(folder entry) ([]entry, error) {
	var names []string
	for _, layer := range d.layers(folder) {
		found, err := os.ReadDir(layer)
		if err != nil {
			return nil, err
		}
		for _, one := range found {
			names = append(names, one.Name())
		}
	}
	slices.Sort(names)
	var entries []entry
	for _, name := range slices.Compact(names) {
		if e := d.lookUp(filepath.Join(folder.path, name)); e.info != nil && !strings.HasPrefix(name, folderPrefix) {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// layers returns the folders whose entries make up a folder.
func (d *disk) layers(folder entry) (folders []string) {
	if real, err := os.Lstat(folder.path); err == nil && real.IsDir() && !d.isReplaced(folder.path) {
		folders = append(folders, folder.path)
	}
	if folder.touched {
		folders = append(folders, d.root+folder.path)
	}
	return folders
}

// route is where a path leads, and by which way.
type route struct {
	entry
	missing    []string // if the entry is no folder, the names that the path has below it
	passed     []entry  // the folders and links on the way
	leavesRoot bool     // a ".." was applied to the root folder
}

// isTouched reports whether the real disk would give another answer for the path.
func (r route) isTouched() bool {
	return r.touched || slices.ContainsFunc(r.passed, func(e entry) bool { return e.shadowed && (e.isLink() || !isRealDir(e.path)) })
}

func isRealDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func (r route) location() string { return strings.Join(append([]string{r.at}, r.missing...), "/") }

// resolve follows an absolute path name by name, as the kernel does. With follow, it also follows a link at the end.
func (d *disk) resolve(path string, follow bool) (r route, err error) {
	const mostLinks = 40
	links := 0
	r.entry = d.lookUp("/")
	for names := strings.Split(path, "/"); len(names) > 0; {
		if !r.isDir() {
			r.missing = names
			break
		}
		name := names[0]
		names = names[1:]
		r.leavesRoot = r.leavesRoot || name == ".." && r.path == "/"
		if name == "" || name == "." {
			continue
		}
		r.passed = append(r.passed, r.entry)
		next := d.lookUp(filepath.Join(r.path, name))
		if !next.isLink() || !follow && len(names) == 0 {
			r.entry = next
			continue
		}
		target, err := d.target(next)
		if links++; err != nil || links > mostLinks {
			return r, &fs.PathError{Op: "follow", Path: path, Err: syscall.ELOOP}
		}
		r.passed = append(r.passed, next)
		if names = append(strings.Split(target, "/"), names...); filepath.IsAbs(target) {
			r.entry = d.lookUp("/")
		}
	}
	return r, nil
}

// target returns a link's text as the real run would have it.
func (d *disk) target(link entry) (string, error) {
	target, err := os.Readlink(link.at)
	return d.RealPaths(target), err
}
