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

// A mark records how the shadow's copy of a path relates to the real disk. A file or a link in the shadow always
// overrides the real one. An unmarked folder exists only to contain other shadow paths, so the real folder's attributes
// and entries still apply.
type mark byte

const (
	// replaces means that the shadow's copy hides the real path and everything below it. If there is no copy, the path
	// was removed.
	replaces mark = 'r'
	// ownAttributes means that the shadow's copy of a folder gives its mode and owner, but the real folder's entries
	// are still visible.
	ownAttributes mark = 'a'
)

// disk is the real file system overlaid with the shadow's changes. It holds the shadow's lock until it is closed.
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

// entry describes a file, a folder or a link as seen through the shadow. It can also describe a path that does not
// exist.
type entry struct {
	path             string      // the real path, with links in its parent folders resolved
	location         string      // where to read it: either path, or its copy in the shadow
	info             fs.FileInfo // nil if the path does not exist
	shadowed         bool        // the entry is read from the shadow
	hasShadowContent bool        // the entry is in the shadow, or is a folder with some content in the shadow
}

func (e entry) isDir() bool  { return e.info != nil && e.info.IsDir() }
func (e entry) isLink() bool { return e.info != nil && e.info.Mode()&fs.ModeSymlink != 0 }

// lookUp returns the entry at a path. Links in the path's parent folders must already be resolved.
func (d *disk) lookUp(path string) entry {
	copied, err := os.Lstat(d.root + path)
	inShadow := entry{path: path, location: d.root + path, info: copied, shadowed: true, hasShadowContent: true}
	isAbsent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if d.isReplaced(path) || d.marks[path] == ownAttributes || !isAbsent && !inShadow.isDir() {
		return inShadow
	}
	real, _ := os.Lstat(path)
	if real == nil && copied != nil {
		return inShadow
	}
	return entry{path: path, location: path, info: real, hasShadowContent: copied != nil}
}

// children returns the entries of a folder from both the real disk and the shadow, sorted by name.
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

// layers returns the real folder, its copy in the shadow, or both, depending on which contribute to its entries.
func (d *disk) layers(folder entry) (folders []string) {
	if real, err := os.Lstat(folder.path); err == nil && real.IsDir() && !d.isReplaced(folder.path) {
		folders = append(folders, folder.path)
	}
	if folder.hasShadowContent {
		folders = append(folders, d.root+folder.path)
	}
	return folders
}

// resolvedPath is the result of resolving a path: the entry that it ends at, and the folders and links on the way.
type resolvedPath struct {
	entry
	missing    []string // the path's remaining elements, if the entry is missing or is not a folder
	traversed  []entry  // the folders and links that the path goes through
	leavesRoot bool     // the path has a ".." that goes above the root folder
}

// differsFromDisk reports whether the path resolves differently through the shadow than on the real disk.
func (r resolvedPath) differsFromDisk() bool {
	isOnlyInShadow := func(e entry) bool { return e.shadowed && (e.isLink() || !isRealDir(e.path)) }
	return r.hasShadowContent || slices.ContainsFunc(r.traversed, isOnlyInShadow)
}

func isRealDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func (r resolvedPath) fullLocation() string {
	return strings.Join(append([]string{r.location}, r.missing...), "/")
}

// resolve follows an absolute path element by element through the shadow, as the kernel does. If follow is set, it also
// follows a final symbolic link.
func (d *disk) resolve(path string, follow bool) (r resolvedPath, err error) {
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
		r.traversed = append(r.traversed, r.entry)
		next := d.lookUp(filepath.Join(r.path, name))
		if !next.isLink() || !follow && len(names) == 0 {
			r.entry = next
			continue
		}
		target, err := d.target(next)
		if links++; err != nil || links > mostLinks {
			return r, &fs.PathError{Op: "follow", Path: path, Err: syscall.ELOOP}
		}
		r.traversed = append(r.traversed, next)
		if names = append(strings.Split(target, "/"), names...); filepath.IsAbs(target) {
			r.entry = d.lookUp("/")
		}
	}
	return r, nil
}

// target returns the target of a symbolic link, without any prefix that points into the shadow.
func (d *disk) target(link entry) (string, error) {
	target, err := os.Readlink(link.location)
	return d.ReplaceWithRealPaths(target), err
}
