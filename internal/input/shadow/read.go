package shadow

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// reading gives read the route of a path. It returns the path itself where there is no shadow, or no use for one.
func (s *Shadow) reading(path string, follow bool, read func(*disk, route) (string, error)) (string, error) {
	if s == nil || path == "" || isDevice(path) || strings.HasPrefix(path, s.Dir+"/view-") {
		return path, nil
	}
	d, err := s.open(false)
	if d == nil {
		return path, err
	}
	defer d.close()
	absolute, err := s.absolute(path)
	if err != nil {
		return "", err
	}
	r, err := d.resolve(absolute, follow)
	if err != nil {
		return "", err
	}
	if _, absent := os.Lstat(path); r.info == nil && absent != nil { // It may be no path at all, but a chart's name or a URL.
		return path, nil
	}
	found, err := read(d, r)
	if found == "" {
		return path, err
	}
	return found, err
}

// isDevice is true of the paths that mean something else to each process, such as /dev/stdin.
func isDevice(path string) bool {
	path = filepath.Clean(path)
	return within(path, "/dev") && !within(path, "/dev/shm") || within(path, "/proc")
}

// Locate returns where one file, folder or link lies, for a reader of its attributes or of a file's content.
// For a path that has been removed, it returns one that does not exist.
func (s *Shadow) Locate(path string, follow bool) (string, error) {
	return s.reading(path, follow, func(_ *disk, r route) (string, error) {
		if !r.isTouched() || r.isDir() && !r.shadowed && r.path == filepath.Clean(path) {
			return "", nil
		}
		return r.location(), nil
	})
}

// Layers returns the one or two folders whose entries make up a folder. An entry counts only if [Shadow.Locate] finds it there.
func (s *Shadow) Layers(path string) (folders []string, err error) {
	located, err := s.reading(path, true, func(d *disk, r route) (string, error) {
		if !r.isTouched() {
			return "", nil
		}
		if r.isDir() {
			folders = d.layers(r.entry)
		}
		return r.location(), nil
	})
	if folders == nil {
		folders = []string{located}
	}
	return folders, err
}

// ReadDir returns the entries of a folder, in the order of their names.
func (s *Shadow) ReadDir(path string) (entries []fs.DirEntry, err error) {
	isListed := false
	located, err := s.reading(path, true, func(d *disk, r route) (string, error) {
		if isListed = r.isDir(); !isListed {
			return r.location(), nil
		}
		children, err := d.children(r.entry)
		for _, child := range children {
			entries = append(entries, fs.FileInfoToDirEntry(child.info))
		}
		return "", err
	})
	if isListed || err != nil {
		return entries, err
	}
	return os.ReadDir(located)
}

// Stat is [os.Stat], or without follow [os.Lstat].
func (s *Shadow) Stat(path string, follow bool) (fs.FileInfo, error) {
	located, err := s.Locate(path, follow)
	switch {
	case err != nil:
		return nil, err
	case follow:
		return os.Stat(located)
	}
	return os.Lstat(located)
}

// Glob returns the paths that match a pattern. As in a shell, a wildcard does not match a leading dot.
func (s *Shadow) Glob(pattern string) []string {
	return s.glob(strings.ReplaceAll(pattern, "[!", "[^"), false)
}

// GlobWithDotfiles is [filepath.Glob], by which kubectl expands a pattern.
func (s *Shadow) GlobWithDotfiles(pattern string) []string { return s.glob(pattern, true) }

func (s *Shadow) glob(pattern string, matchesDot bool) (matches []string) {
	if !strings.ContainsAny(pattern, "*?[") {
		if _, err := s.Stat(pattern, false); err == nil {
			return []string{pattern}
		}
		return nil
	}
	folder, name := filepath.Split(pattern)
	folders := []string{folder}
	if strings.ContainsAny(folder, "*?[") {
		folders = s.glob(strings.TrimRight(folder, "/"), matchesDot)
	}
	for _, folder := range folders {
		if folder != "" && !strings.HasSuffix(folder, "/") {
			folder += "/"
		}
		entries, err := s.ReadDir(folder + ".")
		if name == "" && err == nil {
			matches = append(matches, folder)
		}
		for _, e := range entries {
			isHidden := !matchesDot && strings.HasPrefix(e.Name(), ".") && !strings.HasPrefix(name, ".")
			if matched, _ := filepath.Match(name, e.Name()); matched && !isHidden {
				matches = append(matches, folder+e.Name())
			}
		}
	}
	return matches
}

// MissingPath returns a path at which there is nothing, and which [Shadow.RealPaths] turns into the given one.
func (s *Shadow) MissingPath(path string) string { return s.Dir + "/view-0" + path }
