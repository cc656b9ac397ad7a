package shadow

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// resolveForRead resolves a path through the shadow and returns what read makes of the result. It returns the path
// unchanged if there is no shadow, if the path is a device, or if read returns "".
func (s *Shadow) resolveForRead(path string, follow bool, read func(*disk, resolvedPath) (string, error)) (string, error) {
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
	// An argument that exists nowhere may not be a path at all, but a chart's name or a URL, so it stays unchanged.
	if _, absent := os.Lstat(path); r.info == nil && absent != nil {
		return path, nil
	}
	found, err := read(d, r)
	if found == "" {
		return path, err
	}
	return found, err
}

// isDevice reports whether a path is under /dev or /proc, where it can mean something different for each process, as
// /dev/stdin does.
func isDevice(path string) bool {
	path = filepath.Clean(path)
	return isWithin(path, "/dev") && !isWithin(path, "/dev/shm") || isWithin(path, "/proc")
}

// PathForStat returns the path from which to read a file's content or any entry's attributes: its copy in the shadow,
// or the real path. If the preview removed the entry, the returned path does not exist.
func (s *Shadow) PathForStat(path string, follow bool) (string, error) {
	return s.resolveForRead(path, follow, func(_ *disk, r resolvedPath) (string, error) {
		if !r.differsFromDisk() || r.isDir() && !r.shadowed && r.path == filepath.Clean(path) {
			return "", nil
		}
		return r.fullLocation(), nil
	})
}

// OverlaidFolders returns the folders that together make up a folder's listing: the real folder, its copy in the shadow, or
// both. The caller must check each entry with [Shadow.PathForStat], because the preview may have removed it.
func (s *Shadow) OverlaidFolders(path string) (folders []string, err error) {
	located, err := s.resolveForRead(path, true, func(d *disk, r resolvedPath) (string, error) {
		if !r.differsFromDisk() {
			return "", nil
		}
		if r.isDir() {
			folders = d.layers(r.entry)
		}
		return r.fullLocation(), nil
	})
	if folders == nil {
		folders = []string{located}
	}
	return folders, err
}

// ReadDir is like [os.ReadDir], but includes the preview's changes.
func (s *Shadow) ReadDir(path string) (entries []fs.DirEntry, err error) {
	isListed := false
	located, err := s.resolveForRead(path, true, func(d *disk, r resolvedPath) (string, error) {
		if isListed = r.isDir(); !isListed {
			return r.fullLocation(), nil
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

// Stat is like [os.Stat], or [os.Lstat] if follow is false, but includes the preview's changes.
func (s *Shadow) Stat(path string, follow bool) (fs.FileInfo, error) {
	located, err := s.PathForStat(path, follow)
	switch {
	case err != nil:
		return nil, err
	case follow:
		return os.Stat(located)
	}
	return os.Lstat(located)
}

// Glob returns the paths that match a pattern, including the preview's changes. As in a shell, a wildcard does not
// match a leading dot.
func (s *Shadow) Glob(pattern string) []string {
	return s.glob(strings.ReplaceAll(pattern, "[!", "[^"), false)
}

// GlobWithDotfiles is like Glob, but a wildcard also matches a leading dot, as it does when kubectl expands a pattern.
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

// PathThatDoesNotExist returns a path that does not exist, and that [Shadow.ReplaceWithRealPaths] converts back to the
// given path in a program's error message.
func (s *Shadow) PathThatDoesNotExist(path string) string { return s.Dir + "/view-0" + path }
